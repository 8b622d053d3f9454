"""Penalised solutions in the units of the data."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from linreg.arrays import Floats, Integers, Rows
from linreg.design.compressed import compressed, is_sparse, low_parts, with_rows
from linreg.design.matrix import BLOCK_CELLS, Matrix, even_slices
from linreg.linalg.coordinates import Coordinates
from linreg.linalg.extended import EPSILON, matmul, unit_scales
from linreg.linalg.moments import Moments


@dataclass(eq=False)
class Solutions:
    """One solution for each of some penalties.

    Attributes
    ----------
    centre, heights
        A point of ``[X, y]`` amid the data, and how far each fit passes above it. Predicting
        from there keeps the digits that a large intercept would cancel.
    gaps
        The certificate of each.
    unexplained
        One minus R², which is NaN if the response is constant.
    """

    centre: Floats
    heights: Floats
    intercepts: Floats
    slopes: Floats
    gaps: Floats
    unexplained: Floats

    @classmethod
    def joined(cls, parts: Sequence[Solutions]) -> Solutions:
        """Those solutions in order, about the centre of the first."""
        centre = parts[0].centre
        if len(parts) == 1:
            return parts[0]
        stacked = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("intercepts", "slopes", "gaps", "unexplained")
        }
        return cls(centre, np.concatenate([part.heights_at(centre) for part in parts]), **stacked)

    def take(self, chosen: Integers) -> Solutions:
        rest = (self.heights, self.intercepts, self.slopes, self.gaps, self.unexplained)
        return Solutions(self.centre, *(values[chosen] for values in rest))

    def heights_at(self, centre: Floats) -> Floats:
        step = centre - self.centre
        return self.heights + self.slopes @ step[:-1] - step[-1]

    def coef(self, intercept: bool) -> Floats:
        """A new array with a row for each solution. Adding zero turns -0.0 into 0.0."""
        before = [self.intercepts[:, None]] if intercept else []
        coef = np.concatenate([*before, self.slopes], axis=1)
        coef += 0.0
        return coef

    def predict(self, matrix: Matrix) -> Floats:
        """A column of predictions for each solution."""
        # Rows with no response read as zero, so their residual is minus the prediction.
        rows, origin = replace(matrix, response=None), np.append(self.centre[:-1], 0.0)
        combine = _residuals(rows, origin, self.heights, self.slopes)
        return self.centre[-1] - rows.map_rows(combine, len(self.heights))

    def mean_squares(self, matrix: Matrix, unit: float = 1.0) -> Floats:
        """The weighted mean squared residual of each solution, in units of ``unit`` squared."""
        combine = _residuals(matrix, self.centre, self.heights, self.slopes)
        shares = row_shares(matrix)

        def add_up(rows: Rows) -> Floats:
            residuals = combine(rows)
            residuals /= unit
            return shares[rows] @ np.square(residuals, out=residuals)

        if is_sparse(matrix):
            blocks = even_slices(
                matrix.n_rows, math.ceil(matrix.n_rows * len(self.heights) / BLOCK_CELLS)
            )
            return np.sum(list(map(add_up, blocks)), axis=0)
        # A block of residuals has a column for each solution, and should stay in the cache too.
        cells = BLOCK_CELLS * matrix.width // (matrix.width + len(self.heights))
        return np.asarray(sum(matrix.map_tasks(lambda blocks: sum(map(add_up, blocks)), cells)))

    def mean_squares_from(self, moments: Moments, unit: float) -> tuple[Floats, Floats]:
        """The same from the moments of the rows, and a bound on the error of each."""
        own, scales = moments.coordinates, unit_scales(moments.norms)
        heights = self.heights_at(np.ldexp(own.shift, own.exponents)[1:])
        vectors = np.vstack([-heights, -self.slopes.T, np.ones(len(heights))])
        mantissa, exponent = math.frexp(unit)
        vectors = np.ldexp(vectors, own.exponents[:, None] - exponent)
        vectors *= ((moments.norms > 0) / scales)[:, None]
        square = np.outer(scales, scales)
        products = matmul(moments.products * square, [vectors], moments.slices)[0]
        sizes = np.abs(vectors)
        errors = (moments.rounding * square) @ sizes + EPSILON * np.abs(products)
        bounds = (errors * sizes).sum(axis=0)
        weight = moments.products[0, 0, 0] * mantissa**2
        return np.einsum("ij,ij->j", products, vectors).clip(0) / weight, bounds / weight


@dataclass(frozen=True, eq=False)
class PenalisedSolution:
    """The coefficients of one fit, with ``centre`` and ``level`` as in :class:`Solutions`."""

    coef: Floats
    centre: Floats
    level: float

    def predict(self, matrix: Matrix) -> Floats:
        own = Coordinates(np.append(0.0, self.centre), np.zeros(matrix.width, dtype=np.int32))
        vector = np.append(self.centre[-1] + self.level, self._slopes)
        if (plain := own.unshifted(vector, abs(self.centre[-1]))) is not None:
            return matrix.dot(plain)
        # Rows with no response read as zero, so their residual is minus the prediction.
        origin = np.append(self.centre[:-1], 0.0)
        return self.centre[-1] - self._residuals(replace(matrix, response=None), origin)

    def residuals(self, matrix: Matrix) -> Floats:
        return self._residuals(matrix, self.centre)

    @property
    def _slopes(self) -> Floats:
        return self.coef[len(self.coef) + 1 - len(self.centre) :]

    def _residuals(self, matrix: Matrix, centre: Floats) -> Floats:
        combine = _residuals(matrix, centre, np.array([self.level]), self._slopes[None])
        return matrix.map_rows(lambda rows: combine(rows)[:, 0])


def row_shares(matrix: Matrix) -> Floats:
    """Each row's share of the total weight, which itself may be too large for a float."""
    weights = matrix.row_weights()
    relative = weights / weights.max()
    return relative / relative.sum()


def _residuals(
    matrix: Matrix, centre: Floats, heights: Floats, slopes: Floats
) -> Callable[[Rows], Floats]:
    """A function that gives a block of rows' residuals, in a column for each solution."""
    if is_sparse(matrix):
        return _sparse_residuals(matrix, centre, heights, slopes)
    shift = np.append(0.0, centre)
    for columns in matrix.indicator_columns():
        heights = heights - slopes[:, columns - 1] @ shift[columns]
        shift[columns] = 0.0
    vectors = np.vstack([-heights, -slopes.T, np.ones(len(heights))])
    own = Coordinates(shift, np.zeros(matrix.width, dtype=np.int32))

    def combine(rows: Rows) -> Floats:
        block = own.read(matrix, rows)
        return block.values @ vectors[block.columns]

    return combine


def _sparse_residuals(
    matrix: Matrix, centre: Floats, heights: Floats, slopes: Floats
) -> Callable[[Rows], Floats]:
    """Only columns that are mostly filled can be far from zero, so only they are shifted."""
    used = np.append(np.flatnonzero(slopes.any(axis=0)), len(centre) - 1)
    columns, shift = compressed(matrix)[used], centre[used]
    vectors = np.ones((len(used), len(heights)))
    np.negative(slopes.T[used[:-1]], out=vectors[:-1])
    full = np.flatnonzero(2 * np.diff(columns.indptr) > matrix.n_rows)
    values = columns[full].toarray() - shift[full, None]
    for column, low in low_parts(matrix).items():
        values[used[full] == column] += low
    shift[full] = 0.0
    stored, heights = with_rows(columns, full, values).T.tocsr(), heights + shift @ vectors
    return lambda rows: stored[rows] @ vectors - heights
