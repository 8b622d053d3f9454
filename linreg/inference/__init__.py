"""Covariances, tests, ANOVA and diagnostics, as small functions of arrays."""
