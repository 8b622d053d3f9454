"""The diagonal of the hat matrix, in plain floats."""

from __future__ import annotations

import numpy as np

from linreg.arrays import Booleans, Floats, Rows
from linreg.design.matrix import Matrix
from linreg.inference.norms import row_dots
from linreg.solve.lstsq.solution import Solution

# Below this, 1 − leverage keeps under 11 digits of the 13 that a leverage usually has.
SMALL_COMPLEMENT = 0.02
HIGH_LEVERAGE = 1 - SMALL_COMPLEMENT


def leverages(solution: Solution, matrix: Matrix) -> Floats:
    """Each row's leverage. Where it is near 1, `high_leverage` finds how near."""
    leverage = solution.leverage(matrix)
    if matrix.weights is not None:
        leverage *= matrix.weights
    return leverage


def weighted_whitened(solution: Solution, matrix: Matrix, rows: Rows) -> Floats:
    """Those rows of Q, where √W [1, X] = QR."""
    whitened = solution.whiten(matrix, rows)
    return whitened if matrix.weights is None else whitened * np.sqrt(matrix.weights[rows, None])


def has_leverage_one(solution: Solution, leverage_one: Floats, matrix: Matrix) -> Booleans:
    """Which rows have leverage 1, given the projection on all those that do."""
    found = leverages(solution, matrix) > 1 - 2 * SMALL_COMPLEMENT
    if len(rows := np.flatnonzero(found & ~solution.is_singleton(matrix))):
        along = weighted_whitened(solution, matrix, rows) @ leverage_one
        found[rows] = row_dots(along, along) > 0.5
    return found
