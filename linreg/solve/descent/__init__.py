"""Gradient descent: posing a regression for it, and the steps themselves."""
