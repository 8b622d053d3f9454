"""Two ways to find the inner products of the *working* columns.

Those are the columns of ``[1, X, y]``, with some replaced by their Gram-Schmidt residuals so far.
A float Gram matrix loses a small residual among the large terms that cancel in it. Its digits are
kept by computing it in each row before multiplying (`RowOperator`), or by holding the Gram matrix
in extended precision (`GramOperator`).
"""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from linreg.arrays import Floats, Integers, Rows
from linreg.caching import cached
from linreg.design.matrix import Matrix
from linreg.linalg.cholesky import term_sizes
from linreg.linalg.combinations import Combinations
from linreg.linalg.extended import EPSILON, add, matmul, relative_error, unit_scales
from linreg.linalg.gram import RUN_LENGTH, SUM_GROWTH, repeat_growth
from linreg.linalg.moments import Moments
from linreg.linalg.resolution import EXACT, value_resolution
from linreg.solve.lstsq.accuracy import TOLERANCE, Products


class Replacements(NamedTuple):
    """Which columns are replaced, and an expansion of the combination that replaces each."""

    columns: Integers
    vectors: Floats


class GramOperator:
    """Multiplies the Gram matrix by the replacements, in the precision that it has.

    ``max_rounds`` is how often it is worth replacing columns.
    """

    def __init__(self, moments: Moments) -> None:
        self.moments, self._slices = moments, moments.slices + 1
        # A round gains five digits or decides a column, and a slice holds six digits.
        self.max_rounds = 0 if moments.slices == 1 else 2 * self._slices + moments.n_predictors

    @property
    def data_rounding(self) -> Floats:
        return self.moments.data_rounding

    def products(self, replaced: Replacements, lengths: Floats) -> Products:
        moments, (columns, vectors) = self.moments, replaced
        scales = unit_scales(moments.norms)[:, None]
        scaled, sizes = vectors / scales, np.abs(vectors[0])
        cross = matmul(moments.products * scales.T, scaled, self._slices)
        corner = matmul(scaled.transpose(0, 2, 1), cross * scales, self._slices)[0]
        # Two products each round an operand and a result.
        own_error = (
            4 * relative_error(self._slices) * np.outer(moments.norms, moments.norms @ sizes)
        )
        rounding = moments.rounding @ sizes + own_error
        return Products(
            _with_columns(moments.products[0], columns, cross[0], corner),
            _with_columns(moments.rounding, columns, rounding, sizes.T @ rounding),
            np.zeros(len(scales)),
        )


class RowOperator:
    """Reads the rows again, and multiplies the replacements in floats. See `GramOperator`."""

    # Each round is a pass over the rows, and four cost about as much as one in extended precision.
    max_rounds = 4

    def __init__(self, moments: Moments, matrix: Matrix) -> None:
        self.moments, self._matrix = moments, matrix

    @cached
    def data_rounding(self) -> Floats:
        return self.moments.data_rounding * value_resolution(self._matrix) / self.moments.resolution

    def products(self, replaced: Replacements, lengths: Floats) -> Products:
        """``lengths`` are those expected of the replacements, or 0 where floats cannot tell."""
        moments, (columns, vectors) = self.moments, replaced
        allowed = self._allowed_errors(replaced, lengths)
        combine = Combinations(moments.coordinates, moments.norms, vectors, allowed)
        tasks = self._matrix.map_tasks(partial(self._multiply, combine, columns))
        cross = add(list(tasks), 2)[0]
        gram = _with_columns(moments.products[0], columns, cross, cross[columns])
        norms, column_errors = np.sqrt(gram.diagonal()), np.zeros(len(gram))
        lined_up = self._growth(replaced) * np.outer(norms, norms[columns])
        rounding = EPSILON * (lined_up + SUM_GROWTH * np.abs(cross))
        rounding = _with_columns(moments.rounding, columns, rounding, rounding[columns])
        column_errors[columns] = combine.errors
        return Products(gram, rounding, column_errors)

    def _allowed_errors(self, replaced: Replacements, lengths: Floats) -> Floats:
        # An error of this share moves no coefficient by more than half the tolerance.
        share = TOLERANCE / (2 * math.sqrt(self.moments.n_rows))
        # An unresolved predictor may be aliased, and a residual may be only the rounding of y.
        is_response = replaced.columns == self._matrix.width - 1
        # Either is found to four bits more, so that the decision does not rest on this error.
        finest = np.where(is_response, share * EPSILON, EXACT) / 16
        sizes = term_sizes(self.moments.norms, replaced.vectors[0])
        return np.where(lengths, share * lengths, finest * np.where(sizes, sizes, np.inf))

    def _growth(self, replaced: Replacements) -> Floats:
        """The last digits to allow for in each product, more where errors can line up."""
        columns, repeats = replaced.columns, repeat_growth(self._matrix, self.moments.coordinates)
        # A residual's last bits are those of what was taken off, which may repeat if it does not.
        taken_off = np.where(replaced.vectors[0], repeats[:, None], np.inf)
        taken_off[columns, range(len(columns))] = repeats[0]
        repeats[columns] = np.maximum(repeats[columns], taken_off.min(axis=0))
        # The half as much again is for the rounding of the weighted residuals themselves.
        return 1.5 * (1 + np.minimum.outer(repeats, repeats[columns]))

    def _multiply(self, combine: Combinations, columns: Integers, blocks: list[Rows]) -> Floats:
        total = np.zeros((self._matrix.width, len(columns)))
        for rows in blocks:
            block, residuals = combine.read(self._matrix, rows)
            weighted = residuals
            if block.weights is not None:
                weighted = residuals * self.moments.coordinates.root_weights(block.weights) ** 2
            cross = np.zeros_like(total)
            cross[block.columns] = _product_in_runs(block.values, weighted)
            cross[columns] = _product_in_runs(residuals, weighted)
            total += cross
        return total


Operator = GramOperator | RowOperator


def _with_columns(square: Floats, columns: Integers, cross: Floats, corner: Floats) -> Floats:
    """A copy of a symmetric matrix with those columns and rows replaced."""
    square = square.copy()
    square[:, columns], square[columns] = cross, cross.T
    square[np.ix_(columns, columns)] = (corner + corner.T) / 2
    return square


def _product_in_runs(left: Floats, right: Floats) -> Floats:
    """``left.T @ right``. BLAS would add a thin product in one long run, and lose digits."""
    length = max(RUN_LENGTH, right.shape[1])
    count = len(left) // length
    whole = count * length
    runs = [part[:whole].reshape(count, length, part.shape[1]) for part in (left, right)]
    sums = np.moveaxis(runs[0].mT @ runs[1], 0, -1).copy()  # NumPy adds a last axis in pairs.
    return np.asarray(sums.sum(axis=-1) + left[whole:].T @ right[whole:])
