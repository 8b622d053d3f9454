"""The operator for sparse columns, which are centred inside each product and so stay sparse.

With ``C`` the scaled columns and ``m`` their components along the constant, the products are
``C'C - m m'``. That subtraction costs no digits, since `standardise_sparse` has already shifted
any column whose mean is larger than its deviation.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from linreg.arrays import Booleans, Floats, Integers, Rows
from linreg.caching import cached
from linreg.design.compressed import Compressed, with_data
from linreg.design.matrix import even_slices
from linreg.linalg.coordinates import Coordinates
from linreg.linalg.extended import Cut, cut, product_of_cuts, relative_error
from linreg.linalg.gram import RUN_LENGTH
from linreg.rounding import two_sum
from linreg.solve.enet.elimination import Elimination, border_of
from linreg.solve.enet.operators import FEW_COLUMNS, FromRows, Operator
from linreg.solve.enet.precise import PreciseOperator

# The combinations of columns that are held at once: 8 MB.
COMBINED_CELLS = 2**20
# Copying a column costs about three products with it, so it pays for under this share of them.
COPIED_SHARE = 1 / 4
# The multiplications for each stored entry that a single fit may spend on a Gram matrix. Timed on
# 100,000 and 400,000 rows of ten entries, the fit was quicker without one.
SINGLE_FIT_WORK = 8


class SparseOperator(FromRows):
    """The products of sparse columns, which `of` gives a sparse Gram matrix if that is smaller.

    Attributes
    ----------
    columns
        A row for each of ``[Z, t]``, not yet centred.
    means
        Their components along the unit vector ``constant``, or zeros with no centring.
    fullest_row
        The most entries that any row of the data has.
    """

    def __init__(
        self,
        columns: Compressed,
        means: Floats,
        constant: Floats,
        error: float,
        fullest_row: int,
        gram: Compressed | None,
    ) -> None:
        self.columns, self.means, self.constant = columns, means, constant
        self.size, self.product_error, self.fullest_row = len(means) - 1, error, fullest_row
        self._transposed, self._gram = columns.T, gram

    @classmethod
    def of(
        cls, columns: Compressed, means: Floats, constant: Floats, error: float, single_fit: bool
    ) -> SparseOperator:
        width, n_rows = columns.shape
        counts = np.bincount(columns.indices, minlength=n_rows)
        # A well-filled column meets every other. The rest meet at most once for each pair in a row.
        full = columns[np.flatnonzero(2 * np.diff(columns.indptr) > n_rows)]
        others = counts - np.bincount(full.indices, minlength=n_rows)
        pairs = others @ others
        is_smaller = min(pairs + 2 * full.shape[0] * width, width**2) <= columns.nnz
        is_repaid = not single_fit or pairs <= SINGLE_FIT_WORK * columns.nnz
        gram = _Runs(columns).times(columns.T) if is_smaller and is_repaid else None
        return cls(columns, means, constant, error, int(counts.max()), gram)

    @property
    def cells(self) -> int:
        return int(self.columns.nnz)

    def times(self, vectors: Floats) -> Floats:
        if self._gram is not None:
            return self._centred((self._gram @ vectors.T).T, vectors.dot(self.means))
        used = np.flatnonzero(np.atleast_2d(vectors).any(axis=0))
        if len(used) < COPIED_SHARE * self.size:
            return self.times_on(used, vectors[..., used])
        return self._centred(self._through(self._transposed, vectors), vectors.dot(self.means))

    def times_on(self, columns: Integers, vectors: Floats) -> Floats:
        if self._gram is None:
            products = self._through(self.columns[columns].T, vectors)
        else:
            products = vectors @ self._gram[columns]
        return self._centred(products, vectors.dot(self.means[columns]))

    def block(self, first: Integers, second: Integers) -> Floats:
        if self._gram is None:
            products = _Runs(self.columns[first]).times(self.columns[second].T)
        else:
            products = self._gram[first][:, second]
        return products.toarray() - np.outer(self.means[first], self.means[second])

    def select(self, predictors: Integers) -> SparseOperator:
        if len(predictors) == self.size:
            return self
        kept = np.append(predictors, self.size)
        gram = None if self._gram is None else self._gram[kept][:, kept]
        rest = (self.constant, self.product_error, self.fullest_row, gram)
        return SparseOperator(self.columns[kept], self.means[kept], *rest)

    def around(self, active: Booleans) -> tuple[SparseOperator, Rows]:
        """The cheapest operator that holds the active predictors, and which predictors it holds."""
        if self._gram is None and len(held := active.nonzero()[0]) < COPIED_SHARE * self.size:
            return self.select(held), held
        return self, slice(None)

    def preconditioner(self, on: Floats, l2: Floats) -> Callable[[Floats], Floats]:
        """Nearly inverts the matrix plus ``diag(l2)``, on the columns where ``on`` is 1."""
        if self._elimination is None:
            return partial(np.multiply, on / (1 + l2))
        return self._elimination.inverse(on, l2)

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
        squares = self.fullest_row * (1 + np.vecdot(coef, coef))[..., None]
        return np.minimum(super().error(coef), self.product_error * np.sqrt(squares))

    @cached
    def _elimination(self) -> Elimination | None:
        """It is used if its dense border is no larger than the data, and quick to factorise."""
        if self._gram is None:
            return None
        if len(border := border_of(self._gram)) > min(self.cells / self.size, FEW_COLUMNS):
            return None
        return Elimination(self._gram, self.means, border)

    @cached
    def _runs(self) -> _Runs:
        return _Runs(self.columns)

    def _centred(self, products: Floats, along_constant: Floats) -> Floats:
        products -= along_constant[..., None] * self.means
        return products

    def _through(self, rows: Compressed, vectors: Floats) -> Floats:
        """``C' rows v`` for each vector ``v``."""
        if vectors.ndim == 1:
            return self._runs.times(rows @ vectors)
        products = np.empty((len(vectors), self.size + 1))
        count = math.ceil(len(vectors) * rows.shape[0] / COMBINED_CELLS)
        for run in even_slices(len(vectors), min(count, len(vectors))):
            products[run] = self._runs.times(rows @ vectors[run].T).T
        return products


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
        # Adding the rounder leaves 26 bits, half a float's, so products of slices are exact.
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
        # There are two products in turn, and both factors of each are cut.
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
