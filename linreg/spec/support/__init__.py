"""Conversion, checks and scalar arithmetic, kept apart so that each formula reads as written."""
