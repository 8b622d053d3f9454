"""Gradient descent: the fitter and its result."""
