"""Least squares: the fitters, their result, and what it says and saves."""
