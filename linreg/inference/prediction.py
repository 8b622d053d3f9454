"""Predictions for new rows, with their intervals."""

from __future__ import annotations

import numpy as np

from linreg.arrays import Floats, Rows
from linreg.design.matrix import Matrix
from linreg.errors import warn
from linreg.inference.covariance import Covariance
from linreg.solve.solution import Solution


def predictions(solution: Solution, matrix: Matrix) -> Floats:
    """NaN for a row whose prediction would depend on which aliased column was left out."""
    values = solution.predict(matrix)
    if not solution.aliased.any():
        return values
    estimable = solution.estimable(matrix)
    if count := np.count_nonzero(~estimable):
        warn(
            f"{count:,} of the new rows {'is' if count == 1 else 'are'} not estimable, and "
            "predicted as NaN. Such a row breaks a relation between columns that held in every "
            "row fitted (see fit.notes), so the data say nothing about it."
        )
    return np.where(estimable, values, np.nan)


def mean_std_errors(solution: Solution, covariance: Covariance, matrix: Matrix) -> Floats:
    """The standard error of the fitted mean at each row."""
    if covariance.meat is None:
        return covariance.sigma * np.sqrt(solution.leverage(matrix))
    combine = covariance.swings and covariance.swings.of_predictions(solution)

    def robust(rows: Rows) -> Floats:
        swings = combine(matrix, rows) if combine else None
        return covariance.std_errors(solution.whiten(matrix, rows), swings)

    return matrix.map_rows(robust)


def intervals(
    solution: Solution,
    covariance: Covariance,
    multiplier: float,
    noisy: bool,
    matrix: Matrix,
) -> Floats:
    """The prediction and its bounds. If ``noisy``, they allow for a new row's own error."""
    values = predictions(solution, matrix)
    spread = mean_std_errors(solution, covariance, matrix)
    if noisy:
        weights = 1.0 if matrix.weights is None else matrix.weights
        spread = np.hypot(spread, covariance.sigma / np.sqrt(weights))
    spread *= multiplier
    return np.array([values, values - spread, values + spread]).T
