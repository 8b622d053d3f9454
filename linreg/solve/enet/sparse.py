"""The operator for sparse columns, which are centred inside each product and so stay sparse.

With ``C`` the scaled columns and ``m`` their components along the constant, the products are
``C'C - m m'``. That subtraction costs no digits, since `standardise_sparse` has already shifted
any column whose mean is larger than its deviation.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.caching import cached
from linreg.design.compressed import Compressed, with_data
from linreg.design.matrix import even_slices
from linreg.linalg.coordinates import Coordinates
from linreg.linalg.extended import Cut, cut, product_of_cuts, relative_error
from linreg.linalg.gram import RUN_LENGTH
from linreg.rounding import two_sum
from linreg.solve.enet.operators import FEW_COLUMNS, FromRows, Operator, worth_copying
from linreg.solve.enet.precise import PreciseOperator

# The combinations of columns that are held at once: 8 MB.
COMBINED_CELLS = 2**20


class SparseOperator(FromRows):
    """``columns`` has a row for each of ``[Z, t]``, not yet centred.

    ``means`` are their components along the unit vector ``constant``, or zeros with no centring.
    """

    def __init__(
        self,
        columns: Compressed,
        means: Floats,
        constant: Floats,
        error: float,
        gram: Compressed | None = None,
    ) -> None:
        self.columns, self.means, self.product_error = columns, means, error
        self.size, self.constant = len(means) - 1, constant
        self._transposed, self._given_gram = columns.T, gram

    @property
    def cells(self) -> int:
        return int(self.columns.nnz)

    def times(self, vectors: Floats) -> Floats:
        if self._gram is None:
            products = self._uncentred_times(np.atleast_2d(vectors).T).T.reshape(vectors.shape)
        else:
            products = (self._gram @ vectors.T).T
        return products - np.multiply.outer(vectors @ self.means, self.means)

    def block(self, first: Integers, second: Integers) -> Floats:
        if self._gram is None:
            products = _Runs(self.columns[first]).times(self.columns[second].T)
        else:
            products = self._gram[first][:, second]
        return products.toarray() - np.outer(self.means[first], self.means[second])

    def select(self, predictors: Integers) -> Operator:
        kept = np.append(predictors, self.size)
        if len(predictors) <= FEW_COLUMNS:
            return self.restrict(predictors)
        if len(predictors) == self.size:
            return self
        gram = None if self._gram is None else self._gram[kept][:, kept]
        return SparseOperator(
            self.columns[kept], self.means[kept], self.constant, self.product_error, gram
        )

    def kernel(self, scales: Floats) -> Floats:
        columns, means = (
            self.columns[:-1].multiply(scales[:, None]).tocsr(),
            self.means[:-1] * scales,
        )
        cross = np.outer(means @ columns - (means @ means) / 2 * self.constant, self.constant)
        return (columns.T @ columns).toarray() - cross - cross.T

    def combined(self, vector: Floats) -> Floats:
        return vector @ self.columns - self.constant * (self.means @ vector)

    def products_with(self, vectors: Floats) -> Floats:
        return (self.columns @ vectors.T).T - np.multiply.outer(vectors @ self.constant, self.means)

    def error(self, coef: Floats) -> Floats:
        """Columns that seldom share a row add their errors in squares, by Cauchy-Schwarz."""
        squares = self._fullest_row * (1 + np.vecdot(coef, coef))[..., None]
        return np.minimum(super().error(coef), self.product_error * np.sqrt(squares))

    @cached
    def _row_counts(self) -> Integers:
        return np.bincount(self.columns.indices, minlength=self.columns.shape[1])

    @cached
    def _fullest_row(self) -> int:
        return int(self._row_counts.max())

    @cached
    def _runs(self) -> _Runs:
        return _Runs(self.columns)

    @cached
    def _gram(self) -> Compressed | None:
        """``C'C`` as a sparse matrix, if it is sure to be much smaller than ``C``."""
        if self._given_gram is not None:
            return self._given_gram
        # A column meets each well-filled one once, and another for each further entry in its rows.
        n_rows = self.columns.shape[1]
        full = self.columns[np.flatnonzero(2 * np.diff(self.columns.indptr) > n_rows)]
        n_full, others = (
            full.shape[0],
            self._row_counts - np.bincount(full.indices, minlength=n_rows),
        )
        partners = with_data(self.columns, np.ones(self.cells)) @ (others - 1.0)
        entries = np.minimum(partners.clip(0) + n_full + 1, self.size).sum() + n_full * self.size
        if 2 * entries > self.cells:
            return None
        return self._runs.times(self._transposed)

    def _uncentred_times(self, stack: Floats) -> Floats:
        used, transposed = np.flatnonzero(stack.any(axis=1)), self._transposed
        if worth_copying(len(used), self.size):
            stack, transposed = stack[used], self.columns[used].T
        count = math.ceil(stack.shape[1] * transposed.shape[0] / COMBINED_CELLS)
        runs = even_slices(stack.shape[1], max(count, 1))
        return np.hstack([self._runs.times(transposed @ stack[:, run]) for run in runs])


class _Runs:
    """Multiplies as BLAS does, by short sums that are then added. SciPy's own sums are long."""

    def __init__(self, matrix: Compressed) -> None:
        length = max(RUN_LENGTH, math.isqrt(matrix.shape[1]))
        counts = -(-np.diff(matrix.indptr) // length)
        firsts = np.append(0, counts.cumsum())
        runs, index = np.arange(firsts[-1]), matrix.indptr.dtype
        starts = (matrix.indptr[:-1] - length * firsts[:-1]).repeat(counts) + length * runs
        starts = np.append(starts, matrix.nnz).astype(index)
        self._short = type(matrix)(
            (matrix.data, matrix.indices, starts), (len(runs), matrix.shape[1])
        )
        sums = (np.ones(len(runs)), runs.astype(index), firsts.astype(index))
        self._sums = type(matrix)(sums, (matrix.shape[0], len(runs)))

    def times(self, right: Any) -> Any:
        """``right`` may be dense or sparse, and the result is the same."""
        return self._sums @ (self._short @ right)


class PreciseSparseOperator(PreciseOperator):
    """``raw`` is an expansion of the entries of ``[1, X, y]'``, which lie as in ``pattern``."""

    def __init__(
        self,
        rounded: Operator,
        pattern: Compressed,
        raw: list[Floats],
        own: Coordinates,
        units: Floats,
        norms: Floats,
        centred: bool,
        slices: int,
    ) -> None:
        pieces, rests, longest = [], [raw[0]], _longest(pattern, raw[0])
        # As in `cut`, but in one unit for all entries, so that a slice serves for its transpose.
        for _ in range(slices - 1):
            rounder = math.ldexp(1.5, math.frexp(_longest(pattern, raw[0]))[1] + 26)
            pieces.append(raw[0] + rounder - rounder)
            raw[0] = raw[0] - pieces[-1]
            for i in range(len(raw) - 1):
                raw[i], raw[i + 1] = two_sum(raw[i], raw[i + 1])
            rests.append(raw[0])
        matrices = [[with_data(pattern, data) for data in part] for part in (pieces, rests)]
        self._columns = Cut(matrices[0], matrices[1], [])
        self._transposed = Cut([m.T for m in matrices[0]], [m.T for m in matrices[1]], [])
        error = 4 * relative_error(slices, math.ceil(pattern.nnz * longest**2))
        super().__init__(rounded, own, units, norms, error, centred, slices)

    def _raw_times(self, vectors: Floats) -> Floats:
        products, slices = [], self._slices
        for vector in np.split(vectors, vectors.shape[2], axis=2):
            combined = product_of_cuts(self._transposed, cut(vector, slices - 1, 0), slices)
            products.append(product_of_cuts(self._columns, cut(combined, slices - 1, 0), slices))
        return np.concatenate(products, axis=2)


def _longest(pattern: Compressed, data: Floats) -> float:
    """The largest norm of a row or a column."""
    squares = with_data(pattern, data * data)
    return math.sqrt(max(squares.sum(axis=0).max(), squares.sum(axis=1).max()))
