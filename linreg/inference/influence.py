"""What leaving out each row would change, in closed form."""

from __future__ import annotations

import numpy as np

from linreg.arrays import Floats
from linreg.design.matrix import Matrix
from linreg.inference.goodness import df_residual, scaled_residuals
from linreg.solve.solution import Solution

COLUMNS = ["leverage", "std_residual", "student_residual", "cooks_distance", "dffits"]
# Closer to 1 than this, a computed leverage cannot be told from 1.
_ROUNDING = 1e-11


def leverages(solution: Solution, matrix: Matrix) -> Floats:
    """The diagonal of the hat matrix. It is exactly 1 for a row that the fit must go through."""
    leverage = solution.leverage(matrix)
    if matrix.weights is not None:
        leverage *= matrix.weights
    leverage[leverage > 1 - _ROUNDING] = 1.0
    return leverage


def variance_ratio(standard: Floats, df: float) -> Floats:
    """The estimate of σ² with a row left out, over that with it in, from its ``std_residual``."""
    return (df - standard**2) / (df - 1)


def cooks_distance(standard: Floats, leverage: Floats, rank: int) -> Floats:
    """How far all the fitted values move when a row is left out, from its ``std_residual``."""
    return standard**2 / rank * leverage / (1 - leverage)


def influence(solution: Solution, matrix: Matrix) -> Floats:
    """One row for each row of ``matrix``, with the entries that ``COLUMNS`` names."""
    df = df_residual(solution)
    leverage = leverages(solution, matrix)
    h = np.where(leverage < 1, leverage, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        standard = scaled_residuals(solution, matrix) / np.sqrt(1 - h)
        ratio = variance_ratio(standard, df if df > 1 else np.nan)
        student = standard / np.sqrt(np.maximum(ratio, 0))
        cook = cooks_distance(standard, h, solution.rank)
        dffits = student * np.sqrt(h / (1 - h))
    return np.array([leverage, standard, student, cook, dffits]).T
