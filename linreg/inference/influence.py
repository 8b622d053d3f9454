"""What leaving out each row would change, in closed form."""

from __future__ import annotations

import numpy as np

from linreg.arrays import Floats
from linreg.design.matrix import Matrix
from linreg.inference.goodness import df_residual, scaled_residuals
from linreg.inference.leverage import leverages
from linreg.solve.solution import Solution

COLUMNS = ["leverage", "std_residual", "student_residual", "cooks_distance", "dffits"]


def variance_ratio(standard: Floats, df: float) -> Floats:
    """The estimate of σ² with a row left out, over that with it in, from its ``std_residual``."""
    return (df - standard**2) / (df - 1)


def cooks_distance(standard: Floats, leverage: Floats, slack: Floats, rank: int) -> Floats:
    """How far the fitted values move when a row is left out. ``slack`` is 1 - leverage."""
    return standard**2 / rank * leverage / slack


def influence(solution: Solution, matrix: Matrix) -> Floats:
    """One row for each row of ``matrix``, with the entries that ``COLUMNS`` names."""
    df = df_residual(solution)
    leverage, slack = leverages(solution, matrix)
    slack[slack == 0] = np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        standard = scaled_residuals(solution, matrix) / np.sqrt(slack)
        ratio = variance_ratio(standard, df if df > 1 else np.nan)
        student = standard / np.sqrt(np.maximum(ratio, 0))
        cook = cooks_distance(standard, leverage, slack, solution.rank)
        dffits = student * np.sqrt(leverage / slack)
    return np.array([leverage, standard, student, cook, dffits]).T
