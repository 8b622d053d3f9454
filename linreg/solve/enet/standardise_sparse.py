"""Scale a regression on sparse columns, and leave their centring to the operator."""

from __future__ import annotations

import math

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.design.compressed import (
    Compressed,
    compressed,
    from_dense,
    low_parts,
    with_data,
    with_rows,
)
from linreg.design.matrix import Matrix
from linreg.linalg.coordinates import Coordinates
from linreg.linalg.extended import add, product_terms, unit_scales
from linreg.rounding import two_sum
from linreg.solve.enet.operators import PRODUCT_ERROR
from linreg.solve.enet.problem import Problem
from linreg.solve.enet.sparse import PreciseSparseOperator, SparseOperator
from linreg.solve.enet.standardise import in_precision, varying_in_rows


def from_sparse(
    matrix: Matrix, slices: int, centred: bool, left_out: Integers, single_fit: bool
) -> Problem:
    """The problem on one scaled copy of the stored entries."""
    shifted = _Shifted(matrix, centred)
    own, roots, columns = shifted.own, shifted.roots, shifted.columns
    total = roots @ roots
    weighted = columns.data if matrix.weights is None else columns.data * roots[columns.indices]
    offsets = shifted.means * centred
    squares = shifted.mean_squares * total
    lengths = np.sqrt(np.maximum(squares - total * offsets**2, 0.0))
    means = offsets * math.sqrt(total)

    assert matrix.response is not None
    if centred and (matrix.response == matrix.response[0]).all():
        lengths[-1] = 0.0
    centre, offsets = np.ldexp([own.shift[1:], offsets], own.exponents[1:])
    norms = np.ldexp(lengths, own.exponents[1:] + own.weight_exponent)
    root_weight = math.ldexp(math.sqrt(total), own.weight_exponent)
    varying = varying_in_rows(matrix, norms / root_weight, centre + offsets)
    varying[left_out] = False
    used = varying.nonzero()[0]
    kept = np.append(used, len(varying))

    inverse = np.reciprocal(np.where(lengths, lengths, np.inf))
    scaled = with_data(columns, inverse.repeat(np.diff(columns.indptr)))
    scaled.data *= weighted
    # The products and the means each have an error, in proportion to the uncentred lengths.
    error = 2 * PRODUCT_ERROR * max((squares * inverse**2)[kept].max(), 1.0)
    rounded = SparseOperator.of(
        scaled[kept], (means * inverse)[kept], roots / math.sqrt(total), error, single_fit
    )
    ones = np.ones(len(used))
    problem = Problem(
        rounded, used, centre, offsets, norms[kept], root_weight, matrix.n_rows, ones, ones
    )
    if slices == 1 or problem.trivial:
        return problem
    units = unit_scales(np.sqrt(np.append(total, squares[kept])))
    pattern, raw = shifted.exactly(kept, units)
    chosen = np.append(0, kept + 1)
    own = Coordinates(own.shift[chosen], own.exponents[chosen], own.weight_exponent)
    operator = PreciseSparseOperator(
        rounded, pattern, raw, own, units, norms[kept], centred, slices
    )
    return in_precision(problem, operator)


class _Shifted:
    """The columns of ``[X, y]`` in the coordinates ``own``, which keep their squares in range.

    Only a column whose mean is larger than its deviation is shifted. Such a column fills rows
    that hold over half of the weight, so little is lost by storing it whole.

    Attributes
    ----------
    means, mean_squares
        Weighted, of each column as it is stored.
    """

    def __init__(self, matrix: Matrix, centred: bool) -> None:
        self.columns = columns = compressed(matrix)
        plain, self._weighted = Coordinates.around(matrix, math.inf), matrix.weights is not None
        weights = matrix.weights
        self.roots = (
            np.ones(matrix.n_rows) if weights is None else plain.root_weights(weights)[:, 0]
        )
        self._shares = self.roots**2 / (self.roots @ self.roots)

        # An empty column's power of two is 1, and a subnormal one's must not overflow.
        largest = _reduced(np.maximum, columns, np.abs(columns.data))
        exponents = np.frexp(largest)[1].clip(np.finfo(float).minexp)
        columns.data *= np.ldexp(1.0, -exponents).repeat(np.diff(columns.indptr))
        self.means, self.mean_squares = self._moments(columns)
        shift = self.means * centred
        full = 2 * shift**2 > self.mean_squares
        lows = low_parts(matrix)
        full[list(lows)] = True
        shift[~full] = 0.0

        self._full = full.nonzero()[0]
        values = columns[self._full].toarray()
        shift[full] += (values - shift[full, None]) @ self._shares * centred
        values, self._low = two_sum(values, -shift[full, None])
        for column, low in lows.items():
            row = self._full.searchsorted(column)
            low = self._low[row] + np.ldexp(low, -exponents[column])
            values[row], self._low[row] = two_sum(values[row], low)
        self.columns = with_rows(columns, self._full, values)
        self.means[full], self.mean_squares[full] = self._moments(from_dense(values))
        self.own = Coordinates(
            np.append(0.0, shift), np.append(0, exponents).astype(np.int32), plain.weight_exponent
        )

    def _moments(self, columns: Compressed) -> Floats:
        data = columns.data
        weighted = data * self._shares[columns.indices] if self._weighted else data
        sums = [_reduced(np.add, columns, terms) for terms in (weighted, weighted * data)]
        return np.divide(sums, 1 if self._weighted else len(self._shares))

    def exactly(self, kept: Integers, units: Floats) -> tuple[Compressed, list[Floats]]:
        """The ones and those columns, weighted and times ``units``: a pattern and an expansion."""
        columns, chosen = self.columns, np.append(0, kept)
        low, starts = np.zeros(columns.nnz), columns.indptr[self._full]
        low[starts[:, None] + np.arange(columns.shape[1])] = self._low
        ones = np.ones((1, columns.shape[1]))
        high, rest = (
            with_rows(with_data(columns, data)[chosen], chosen[:1], first)
            for data, first in ((columns.data, ones), (low, 0 * ones))
        )
        raw = [high.data, rest.data]
        if self._weighted:
            raw = list(add(product_terms(raw, [self.roots[high.indices]]), 3))
        return high, [part * units.repeat(np.diff(high.indptr)) for part in raw]


def _reduced(function: np.ufunc, pattern: Compressed, data: Floats) -> Floats:
    """Reduce the entries of each row, by pairwise sums if they are added. An empty row gives 0."""
    filled, result = np.diff(pattern.indptr) > 0, np.zeros(pattern.shape[0])
    result[filled] = function.reduceat(data, pattern.indptr[:-1][filled])
    return result
