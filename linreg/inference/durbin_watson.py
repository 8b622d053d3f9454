"""The test of Durbin and Watson (1950) for serial correlation, as in R's lmtest."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain
from typing import Any

import numpy as np

from linreg.arrays import Floats, Rows
from linreg.design.matrix import BLOCK_CELLS, MIN_BLOCK_ROWS, Matrix, Source
from linreg.inference.distributions import chance_negative, normal_cdf
from linreg.inference.goodness import df_residual, scaled_residuals
from linreg.inference.leverage import weighted_whitened
from linreg.inference.norms import as_dense, row_dots
from linreg.solve.levels.solution import LevelSolution
from linreg.solve.lstsq.solution import Solution
from linreg.threads import in_threads

# With fewer rows than this the p-value is exact, and from here on it is normal, as in lmtest.
EXACT_ROWS = 100
# Whitening fills in a factor's zeros, so from this many dummy columns the sums come first. With
# 500 that is ten times as quick.
_SPARSE_COLUMNS = 40
# Summing first squares the cancellation in the whitened columns. This much leaves 8 digits.
_SPARSE_CANCELLATION = 1e4
# Enough rows in a block that its p × p products cost little beside them.
_SPARSE_ROWS = 2**16


def durbin_watson(source: Source, solution: Solution) -> tuple[float, float, bool]:
    """The statistic, twice its smaller tail area, and whether that is the lower tail."""
    n, df = solution.n_rows, df_residual(solution)
    run = source.total(partial(_run_of, solution))
    statistic = float(run.products[-1, -1]) / df
    if df < 2:
        return statistic, math.nan, False
    if n < EXACT_ROWS:
        basis = np.linalg.svd(as_dense(run.head[:, :-1]))[0][:, solution.rank :]
        spectrum = np.linalg.svd(np.diff(basis, axis=0), compute_uv=False) ** 2
        below = chance_negative(np.pad(spectrum, (0, df - len(spectrum))) - statistic)
        return statistic, 2 * min(below, 1 - below), below < 0.5
    # The traces of MA and of its square, where M makes residuals and A differences them twice.
    steps = run.products[:-1, :-1]
    trace = 2 * (n - 1) - float(steps.trace())
    square_trace = 2 * (3 * n - 4) - 4 * (steps.trace() - run.lagged) + row_dots(steps, steps).sum()
    mean = trace / df
    variance = 2 * (square_trace - trace * mean) / (df * (df + 2))
    return statistic, 2 * normal_cdf(-abs(statistic - mean) / math.sqrt(variance)), statistic < mean


@dataclass(frozen=True)
class _Run:
    """Sums over the steps between consecutive rows of ``[Q, residual]``.

    ``products`` sums each step's outer product, and ``lagged`` the dot product of each step of
    Q with the next. The rows at each end let neighbouring runs join, left to right. The arrays
    are sparse where Q is.
    """

    head: Floats
    tail: Floats
    products: Floats
    lagged: float

    @classmethod
    def of(cls, rows: Floats) -> _Run:
        steps = rows[1:] - rows[:-1]
        lagged = float(row_dots(steps[1:, :-1], steps[:-1, :-1]).sum())
        return cls(rows[:EXACT_ROWS].copy(), rows[-2:].copy(), steps.T @ steps, lagged)

    @classmethod
    def of_sparse(cls, rows: Any, whitener: Floats) -> _Run:
        """As ``of(rows @ whitener)``, without forming that."""
        steps, of_q = rows[1:] - rows[:-1], whitener[:, :-1]
        products = whitener.T @ ((steps.T @ steps) @ whitener)
        lagged = float(np.vdot(of_q, (steps[1:].T @ steps[:-1]) @ of_q))
        return cls(rows[:EXACT_ROWS] @ whitener, rows[-2:] @ whitener, products, lagged)

    def __add__(self, other: _Run) -> _Run:
        seam = _Run.of(_stacked([self.tail, other.head[:2]]))
        step = other.head[:1] - self.tail[-1:]
        return _Run(
            _stacked([self.head, other.head])[:EXACT_ROWS],
            _stacked([self.tail, other.tail])[-2:],
            self.products + other.products + step.T @ step,
            self.lagged + other.lagged + seam.lagged,
        )


def _stacked(parts: list[Any]) -> Any:
    from scipy.sparse import vstack

    return np.vstack(parts) if isinstance(parts[0], np.ndarray) else vstack(parts, format="csr")


def _run_of(solution: Solution, matrix: Matrix) -> _Run:
    residuals, basis = scaled_residuals(solution, matrix), solution.basis
    dummies = sum(map(len, matrix.indicator_columns()))
    cancellation = (basis.sizes[:-1] * basis.inverse_lengths).max()
    sparse = dummies >= _SPARSE_COLUMNS and cancellation < _SPARSE_CANCELLATION
    eliminated = isinstance(solution, LevelSolution)
    size = (
        _SPARSE_ROWS if sparse or eliminated else max(MIN_BLOCK_ROWS, BLOCK_CELLS // matrix.width)
    )

    def block(start: int) -> _Run:
        rows = slice(start, start + size)
        if not (sparse or eliminated):
            whitened = weighted_whitened(solution, matrix, rows)
            return _Run.of(np.column_stack([whitened, residuals[rows]]))
        part = matrix.take(np.arange(start, min(rows.stop, matrix.n_rows)))
        if eliminated:
            return _Run.of(_sparse_whitened(solution, part, residuals[rows]))
        return _Run.of_sparse(_sparse_rows(solution, part, residuals[rows]), _whitener(solution))

    return reduce(operator.add, in_threads(block, range(0, matrix.n_rows, size)))


def _sparse_whitened(solution: Solution, matrix: Matrix, residuals: Floats) -> Any:
    """``[Q, residual]`` in the rows' own order, though they are read level by level."""
    from scipy.sparse import csr_array, hstack

    def read(blocks: list[Rows]) -> list[tuple[Rows, Floats]]:
        return [(rows, weighted_whitened(solution, matrix, rows)) for rows in blocks]

    blocks, parts = zip(*chain.from_iterable(matrix.map_tasks(read)), strict=True)
    whitened = _stacked(list(parts))[np.argsort(np.r_[blocks])]
    return hstack([whitened, csr_array(residuals[:, None])], format="csr")


def _sparse_rows(solution: Solution, matrix: Matrix, residuals: Floats) -> Any:
    """The weighted rows of ``[1, X]`` in the solution's coordinates, and then the residuals."""
    from scipy.sparse import csr_array

    own = solution.basis.coordinates
    row_numbers, column_numbers = np.arange(matrix.n_rows), np.arange(matrix.width)

    def entries(rows: Rows) -> tuple[Any, ...]:
        columns, values, _, weights = own.read(matrix, rows)
        if weights is not None:
            values *= own.root_weights(weights)
        values[:, -1] = residuals[rows]
        i, j = np.nonzero(values)
        return values[i, j], row_numbers[rows][i], column_numbers[columns][j]

    found = chain.from_iterable(matrix.map_tasks(lambda blocks: list(map(entries, blocks))))
    values, i, j = map(np.concatenate, zip(*found, strict=True))
    return csr_array((values, (i, j)), shape=(matrix.n_rows, matrix.width))


def _whitener(solution: Solution) -> Floats:
    """What turns those rows into ``[Q, residual]``."""
    basis = solution.basis
    whitener = basis.vectors[0] * np.append(basis.inverse_lengths, 0.0)
    whitener[-1, -1] = 1.0
    return whitener[:, 1 - solution.intercept :]
