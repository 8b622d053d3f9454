"""The diagonal of the hat matrix, and its distance from 1, which diagnostics divide by."""

from __future__ import annotations

import numpy as np

from linreg.arrays import Floats, Integers, Rows
from linreg.design.matrix import Matrix
from linreg.solve.solution import Solution

# Below this, subtracting a leverage from 1 leaves too few digits.
_CLOSE = 1e-3
# A slack that cannot be told from zero: by subtraction, and from the rest of the hat matrix.
NO_SLACK, _NO_SUMMED_SLACK = 1e-11, 1e-16


def leverages(solution: Solution, matrix: Matrix) -> tuple[Floats, Floats]:
    """Each row's leverage, and its slack, 1 - leverage. A row that pins the fit has no slack."""
    leverage = solution.leverage(matrix)
    if matrix.weights is not None:
        leverage *= matrix.weights
    slack = 1 - leverage
    close = np.flatnonzero(slack < _CLOSE)
    # A partition or a sample lacks the other rows.
    whole = matrix.n_rows == solution.n_rows
    if whole and len(close):
        slack[close] = _off_diagonal_squares(solution, matrix, close) / leverage[close]
    slack[close[slack[close] < (_NO_SUMMED_SLACK if whole else NO_SLACK)]] = 0.0
    leverage[close] = 1 - slack[close]
    return leverage, slack


def weighted_whitened(solution: Solution, matrix: Matrix, rows: Rows) -> Floats:
    """Those rows of Q, where √W [1, X] = QR."""
    whitened = solution.whiten(matrix, rows)
    return whitened if matrix.weights is None else whitened * np.sqrt(matrix.weights[rows, None])


def _off_diagonal_squares(solution: Solution, matrix: Matrix, chosen: Integers) -> Floats:
    """h (1 - h) for the chosen rows, with no cancellation: the hat matrix is its own square."""
    targets, numbers = weighted_whitened(solution, matrix, chosen).T, np.arange(matrix.n_rows)

    def squares(rows: Rows) -> Floats:
        hat = weighted_whitened(solution, matrix, rows) @ targets
        hat[numbers[rows, None] == chosen] = 0.0
        return np.einsum("ij,ij->j", hat, hat)

    return np.asarray(sum(matrix.map_tasks(lambda blocks: sum(map(squares, blocks)))))
