"""The factorisation √W [1, X] = QR, and all that follows from it without the response."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from linreg.arrays import Booleans, Floats, Integers, Rows
from linreg.caching import cached
from linreg.design.matrix import Matrix
from linreg.linalg.combinations import Combinations
from linreg.linalg.extended import congruence, unit_scales
from linreg.linalg.moments import moments_of
from linreg.linalg.resolution import storage_resolution
from linreg.solve.lstsq.accuracy import TOLERANCE
from linreg.solve.lstsq.basis import Basis
from linreg.solve.lstsq.relations import simplest_relations

# The relative accuracy of results for each row. Sums of them then keep the promise.
ROW_TOLERANCE = TOLERANCE / 10


@dataclass(eq=False, kw_only=True)
class Factorisation:
    """It holds no rows. Arrays have an entry for each coefficient, with any intercept first.

    Attributes
    ----------
    slices
        The precision that products of the predictors need.
    column_rounding
        For each column of ``[1, X, y]``, the length of the rounding error in the data.
    aliased_in_order
        The columns that earlier ones make up, where those are not the ones left out.
    n_absorbed
        The rank of the effects that were taken out of the columns beforehand.
    """

    intercept: bool
    n_rows: int
    slices: int
    basis: Basis
    column_rounding: Floats
    aliased_in_order: Booleans | None = None
    n_absorbed: int = 0

    @property
    def terms(self) -> slice:
        """The columns of ``[1, X, y]`` that have a coefficient."""
        return slice(1 - self.intercept, -1)

    @property
    def columns(self) -> Integers:
        """The same, as positions."""
        return np.arange(len(self.basis.norms))[self.terms]

    @cached
    def aliased(self) -> Booleans:
        return self.basis.lengths[self.terms] == 0

    @cached
    def n_aliased(self) -> int:
        return int(np.count_nonzero(self.aliased))

    @property
    def rank(self) -> int:
        return len(self.aliased) - self.n_aliased + self.n_absorbed

    @cached
    def inverse_factor(self) -> Floats:
        """The inverse of R: ``inv(X'WX) = inverse_factor @ inverse_factor.T``."""
        own, first = self.basis.coordinates, self.terms.start
        exponents = -own.weight_exponent - own.exponents[self.terms, None]
        inverse = self.basis.inverse_factor[first:, first:]
        return np.ldexp(inverse, exponents) if exponents.any() else inverse

    def relations(self) -> dict[int, Floats]:
        """For each aliased coefficient, the multiples of the others that make up its column."""
        positions, first = np.flatnonzero(self.aliased), self.terms.start
        columns = positions + first
        multiples = simplest_relations(self.basis, columns, self._floors(columns))
        return dict(zip(positions.tolist(), multiples[first:].T, strict=True))

    def sequential_directions(self) -> Floats:
        """In each row, the unit direction among Q's that a column adds to all those before it.

        Here a column that only later ones explain does count, as in R's sequential ANOVA.
        """
        directions = np.diag(np.where(self.aliased, 0.0, 1.0))
        if self.aliased_in_order is None:
            return directions
        first, counted = self.terms.start, ~self.aliased_in_order
        columns = np.flatnonzero(self.aliased & counted) + first
        made_of = -self.basis.vectors[0][:-1, columns]
        made_of[columns, range(len(columns))] = 0.0
        directions[columns - first] = self.basis.along(made_of)[first:].T
        used = np.ix_(counted, ~self.aliased)
        orthonormal = np.zeros_like(directions)
        orthonormal[used] = np.linalg.qr(directions[used].T).Q.T
        return orthonormal

    def whiten(self, matrix: Matrix, rows: Rows) -> Floats:
        """``[1, X] @ inverse_factor`` for one block of rows, without the cancellation."""
        return self._whitener(matrix, rows)

    def leverage(self, matrix: Matrix) -> Floats:
        """``x @ inv(X'WX) @ x`` for each row. Times the row's weight, it is the hat value."""

        def squared_lengths(rows: Rows) -> Floats:
            whitened = self.whiten(matrix, rows)
            return np.einsum("ij,ij->i", whitened, whitened)

        return matrix.map_rows(squared_lengths)

    def is_singleton(self, matrix: Matrix) -> Booleans:
        """Which fitted rows are known to have leverage 1, as the only row of a level."""
        return np.zeros(matrix.n_rows, dtype=bool)

    @property
    def singleton_axes(self) -> Integers:
        """The effects that those rows have to themselves."""
        return np.arange(0)

    def estimable(self, matrix: Matrix) -> Booleans:
        """Which rows obey the relations, to within their own rounding and that of the data."""
        columns = np.flatnonzero(self.aliased) + self.terms.start
        if not len(columns):
            return np.ones(matrix.n_rows, dtype=bool)
        own, vectors = self.basis.coordinates, self.basis.of(columns)[0]
        floors = np.ldexp(self._floors(columns), own.weight_exponent)
        resolution = np.maximum(storage_resolution(matrix), matrix.input_resolution)
        rounding = resolution[:, None] * np.abs(vectors)
        reach = np.sqrt(self.leverage(matrix))

        def misses(rows: Rows) -> Floats:
            active, values, _, _ = own.read(matrix, rows)
            allowed = np.abs(values + own.shift[active]) @ rounding[active]
            allowed += reach[rows, None] * floors
            # The margin is for a row that took a few more operations to compute.
            return (np.abs(values @ vectors[active]) > 8 * allowed).any(axis=1)

        return matrix.map_rows(misses) == 0

    def whitened_products(self, matrix: Matrix, variances: Floats) -> Floats:
        """``Q' diag(variances) Q`` over those rows, from their moments under such weights."""
        basis, own = self.basis, self.basis.coordinates
        weights = variances if matrix.weights is None else variances * matrix.weights
        moments = moments_of(replace(matrix, weights=weights), self.slices, self.intercept)
        moved = moments.moved(replace(own, weight_exponent=moments.coordinates.weight_exponent))
        scales = unit_scales(basis.norms[:-1])
        products = moved.products[:, :-1, :-1] * np.outer(scales, scales)
        vectors = basis.vectors[:, :-1, self.terms] / scales[:, None]
        inner = congruence(products, vectors, self.slices + (self.slices > 1))
        inverse = basis.inverse_lengths[self.terms.start :]
        exponent = 2 * (moved.coordinates.weight_exponent - own.weight_exponent)
        return np.ldexp(inner * inverse[:, None] * inverse, exponent)

    def _floors(self, columns: Integers) -> Floats:
        """The length that the rounding of the data may give to those columns' residuals."""
        return self.column_rounding @ np.abs(self.basis.of(columns)[0])

    @cached
    def _whitener(self) -> Combinations:
        inverse = self.basis.inverse_lengths[self.terms.start :]
        scales = np.ldexp(inverse, -self.basis.coordinates.weight_exponent)
        return self._residuals_of(self.terms, scales)

    def _residuals_of(self, columns: Rows, factors: Floats | None = None) -> Combinations:
        """Computes the Gram-Schmidt residuals of those columns in any rows."""
        basis = self.basis
        vectors, lengths = np.ascontiguousarray(basis.of(columns)), basis.lengths[columns]
        allowed = np.where(lengths, ROW_TOLERANCE * lengths, np.inf)
        return Combinations(basis.coordinates, basis.norms, vectors, allowed, factors)
