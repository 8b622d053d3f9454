"""Tests of what classical inference assumes about the errors, with their plain meaning.

They are those of Breusch and Pagan (1979) in the form of Koenker (1981), of Durbin and Watson
(1950), and of Jarque and Bera (1980).
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

import numpy as np

from linreg.arrays import Floats
from linreg.design.mapped import Mapped
from linreg.design.matrix import Matrix, Source
from linreg.inference.all_but import AllBut
from linreg.inference.distributions import chi_squared_p_value
from linreg.inference.durbin_watson import durbin_watson
from linreg.inference.goodness import df_residual, residual_std, scaled_residuals
from linreg.inference.norms import norm
from linreg.solve.levels.solution import LevelSolution
from linreg.solve.levels.solve import eliminated_least_squares
from linreg.solve.lstsq.solution import Solution
from linreg.solve.lstsq.solve import least_squares

SIGNIFICANCE = 0.05
# Residuals are good to this share of σ, so squares that vary less differ only by rounding.
_ROUNDING = 1e-12


def breusch_pagan(source: Source, solution: Solution) -> tuple[float, float]:
    """Koenker's form: n R² from regressing the squared residuals on the predictors."""
    squares = Mapped(source, partial(_with_squared_residuals, solution))
    auxiliary, explained = _about_the_mean(squares, solution)
    if auxiliary.rank == 1:
        return math.nan, math.nan
    n, total = auxiliary.n_rows, math.hypot(explained, auxiliary.residual_norm)
    # The squares add up to the degrees of freedom.
    varies = total > _ROUNDING * df_residual(solution) / math.sqrt(n)
    statistic = n * (explained / total) ** 2 if varies else 0.0
    return statistic, chi_squared_p_value(statistic, auxiliary.rank - 1)


def _about_the_mean(source: Source, like: Solution) -> tuple[Solution, float]:
    """A fit of the same predictors and a constant, and the length of what the former explain."""
    if not isinstance(like, LevelSolution):
        solution = least_squares(source, intercept=True)
        return solution, solution.explained_norm
    fit = eliminated_least_squares(source, like.factor)
    constant = np.zeros((1, len(fit.coef)))
    constant[:, fit.level_axes] = fit.levels.lengths / norm(fit.levels.lengths)
    return fit, AllBut.of(fit, constant, fit.effects).length


def jarque_bera(source: Source, solution: Solution) -> tuple[float, float]:
    """How far the residuals' skewness and kurtosis lie from a normal curve's."""
    n = solution.n_rows
    mean, second, third, fourth = source.total(partial(_power_sums, solution)) / n
    variance = second - mean**2
    if variance < _ROUNDING:
        return math.nan, math.nan
    skewness = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
    kurtosis = (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / variance**2
    statistic = float(n / 6 * (skewness**2 + (kurtosis - 3) ** 2 / 4))
    return statistic, chi_squared_p_value(statistic, 2)


def check_assumptions(source: Source, solution: Solution) -> dict[str, tuple[float, float, str]]:
    """The statistic, p-value and meaning of each test. Meanings are short, to fit a terminal."""
    unequal = serial = shape = (math.nan, math.nan)
    in_runs = False
    if residual_std(solution) > 0:
        unequal, shape = breusch_pagan(source, solution), jarque_bera(source, solution)
        statistic, p, in_runs = durbin_watson(source, solution)
        serial = statistic, p
    pattern = "come in runs" if in_runs else "alternate"
    return {
        "Breusch-Pagan": _with_meaning(
            *unequal, "No sign that the spread changes.", "The spread changes: use robust errors."
        ),
        "Durbin-Watson": _with_meaning(
            *serial, "No sign that rows are linked.", f"Errors {pattern}: rows are linked."
        ),
        "Jarque-Bera": _with_meaning(
            *shape, "No sign that errors are not normal.", "Errors are not normal: see a Q-Q plot."
        ),
    }


def _with_meaning(statistic: float, p: float, passed: str, failed: str) -> tuple[float, float, str]:
    if math.isnan(p):
        return statistic, p, "This fit leaves nothing to test."
    return statistic, p, failed if p < SIGNIFICANCE else passed


def _with_squared_residuals(solution: Solution, matrix: Matrix) -> Matrix:
    return replace(matrix, response=np.square(scaled_residuals(solution, matrix)), weights=None)


def _power_sums(solution: Solution, matrix: Matrix) -> Floats:
    residuals = scaled_residuals(solution, matrix)
    squares = residuals * residuals
    return np.array([residuals.sum(), squares.sum(), squares @ residuals, squares @ squares])
