"""Single numbers that describe a least-squares solution."""

from __future__ import annotations

import math

from linreg.arrays import Floats
from linreg.design.matrix import Matrix
from linreg.inference.norms import norm
from linreg.solve.lstsq.solution import Solution


def df_residual(solution: Solution) -> int:
    return solution.n_rows - solution.rank


def residual_std(solution: Solution) -> float:
    df = df_residual(solution)
    return solution.residual_norm / math.sqrt(df) if df else math.nan


def r_squared(solution: Solution) -> float:
    """Explained over total variation, about the mean if there is an intercept."""
    return _share(solution.explained_norm, solution.residual_norm)


def within_r_squared(solution: Solution) -> float:
    """The same, of the variation that absorbed effects leave."""
    return _share(norm(solution.effects), solution.residual_norm)


def _share(explained: float, residual: float) -> float:
    total = math.hypot(explained, residual)
    return (explained / total) ** 2 if total else math.nan


def adj_r_squared(solution: Solution) -> float:
    df = df_residual(solution)
    if not df:
        return math.nan
    has_constant = solution.intercept or solution.n_absorbed > 0
    return 1 - (1 - r_squared(solution)) * (solution.n_rows - has_constant) / df


def log_likelihood(solution: Solution, log_weight_sum: float) -> float:
    """The normal log-likelihood at its maximum, with each row's variance σ² / weight."""
    if solution.residual_norm == 0:
        return math.inf
    n = solution.n_rows
    log_variance = 2 * math.log(solution.residual_norm) - math.log(n)
    return (log_weight_sum - n * (math.log(2 * math.pi) + 1 + log_variance)) / 2


def aic(solution: Solution, log_weight_sum: float) -> float:
    """Akaike (1974). As in R, the variance counts as a parameter."""
    return 2 * (solution.rank + 1) - 2 * log_likelihood(solution, log_weight_sum)


def bic(solution: Solution, log_weight_sum: float) -> float:
    """Schwarz (1978). As in R, the variance counts as a parameter."""
    penalty = math.log(solution.n_rows) * (solution.rank + 1)
    return penalty - 2 * log_likelihood(solution, log_weight_sum)


def scaled_residuals(solution: Solution, matrix: Matrix) -> Floats:
    """Residuals times √weight, in units of σ, which makes them safe to square."""
    residuals = solution.residuals(matrix)
    if matrix.weights is not None:
        residuals = residuals * matrix.weights**0.5
    return residuals / (residual_std(solution) or math.nan)
