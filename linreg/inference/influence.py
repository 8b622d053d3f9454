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


def influence(solution: Solution, matrix: Matrix) -> Floats:
    """One row for each row of ``matrix``, with the entries that ``COLUMNS`` names."""
    df = df_residual(solution)
    leverage = leverages(solution, matrix)
    rest = np.where(leverage < 1, 1 - leverage, np.nan)
    odds = leverage / rest
    with np.errstate(divide="ignore", invalid="ignore"):
        standard = scaled_residuals(solution, matrix) / np.sqrt(rest)
        squared = standard * standard
        # The variance with the row left out, over the variance with it in.
        shrinkage = np.maximum(df - squared, 0) / (df - 1 if df > 1 else np.nan)
        student = standard / np.sqrt(shrinkage)
        cook = squared * odds / solution.rank
        return np.array([leverage, standard, student, cook, student * np.sqrt(odds)]).T
