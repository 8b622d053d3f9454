"""Least squares with a long factor among the terms, whose levels are eliminated exactly.

The dummies' block of the Gram matrix is diagonal, so nothing of levels by levels is formed.

============ =========================================================================
``factor``   Which term to eliminate, and the rows without it
``moments``  The Schur complement of that block, in extended precision
``solve``    Hands it to the ordinary solver, and puts the levels back
``basis``    An axis for each level, beside the other columns' Gram-Schmidt residuals
``solution`` The fit, whose whitened rows are sparse. ``slopes`` is its dense part
============ =========================================================================
"""
