"""Accuracy and speed of linreg beside its peers."""
