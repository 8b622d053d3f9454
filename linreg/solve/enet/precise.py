"""The operators in extended precision, for when plain floats certify too little.

The products are those of ``linalg.extended``: Ozaki splitting, in a given number of slices.
"""

from __future__ import annotations

import math
from abc import abstractmethod

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.design.matrix import Matrix
from linreg.linalg.coordinates import Coordinates
from linreg.linalg.extended import (
    add,
    divide,
    matmul,
    parts_for,
    product_terms,
    relative_error,
    unit_scales,
)
from linreg.linalg.moments import Moments
from linreg.solve.enet.operators import Operator, combination

# A solution is held in two floats, 106 bits, of which its updates may round the last few.
LEAST_ERROR = 2.0**-100


class PreciseOperator(Operator):
    """Centres and scales inside each product, so that neither step rounds the data.

    A subclass holds the *raw* columns of ``[1, X, y]``: in the coordinates ``own``, and
    multiplied by the powers of two ``units``.

    Parameters
    ----------
    rounded
        The same operator in plain floats, which is good enough to factorise.
    norms
        The length, in the data's units, that each column of ``[X, y]`` is divided by.
    raw_error
        The error of ``_raw_times``.
    """

    precise = True

    def __init__(
        self,
        rounded: Operator,
        own: Coordinates,
        units: Floats,
        norms: Floats,
        raw_error: float,
        centred: bool,
        slices: int,
    ) -> None:
        self.size, self.rows, self._rounded = rounded.size, rounded.rows, rounded
        self._slices, self._parts = slices, parts_for(slices)
        self._scales = 1 / (np.ldexp(norms, -own.exponents[1:] - own.weight_exponent) * units[1:])
        self._shift = own.shift[1:] * units[1:] / units[0]
        self._intercept_unit = math.ldexp(units[0] / units[-1], int(own.exponents[-1]))
        # Centring a vector and then multiplying by it makes four products, each with its error.
        # That is the raw error, and the rounding of the scaled vector, the means and two products.
        error = 4 * self._scales.max() ** 2 * (raw_error + 4 * relative_error(slices))
        self.product_error = max(error, LEAST_ERROR)
        self._means = self._raw_means() if centred else None

    @abstractmethod
    def _raw_times(self, vectors: Floats) -> Floats:
        """Multiply an expansion of column vectors by the products of the raw columns."""

    @property
    def rounded(self) -> Operator:
        return self._rounded

    def block(self, first: Integers, second: Integers) -> Floats:
        return self._rounded.block(first, second)

    def times(self, vectors: Floats) -> Floats:
        return self._times([vectors])

    def correlations(self, coef: Floats, low: Floats | None = None) -> Floats:
        return self._times(_residual(coef, low))

    def intercepts(self, coef: Floats, low: Floats | None) -> Floats:
        """The intercept of each solution in the data's units, with no digits cancelled."""
        raw = self._raw(_residual(coef, low))
        terms = np.vstack([-raw[:, 0], *product_terms(raw[:, 1:], [self._shift[:, None]])])
        return np.array(list(map(math.fsum, terms.T))) / raw[0, -1] * self._intercept_unit

    def _times(self, vectors: list[Floats]) -> Floats:
        products = self._raw_times(self._raw(vectors))[0, 1:].T * self._scales
        return products.reshape(vectors[0].shape)

    def _raw(self, vectors: list[Floats]) -> Floats:
        """An expansion of combinations, as column vectors over the raw ``[1, X, y]``."""
        columns = [np.atleast_2d(part).T for part in vectors]
        raw = np.zeros((self._parts, self.size + 2, columns[0].shape[1]))
        raw[:, 1:] = add(product_terms(columns, [self._scales[:, None]]), self._parts)
        if self._means is not None:
            mean = matmul(self._means, raw[:, 1:], self._slices)
            raw[: len(mean), :1] = -mean
        return raw

    def _raw_means(self) -> Floats:
        ones = np.zeros((1, self.size + 2, 1))
        ones[0, 0] = 1.0
        sums = self._raw_times(ones)
        return divide(add(list(sums[:, 1:, 0]), self._parts), sums[:, 0])[:, None]


class PreciseGramOperator(PreciseOperator):
    """From moments that hold only the columns in use."""

    def __init__(self, rounded: Operator, moments: Moments, norms: Floats, centred: bool) -> None:
        units = unit_scales(moments.norms)
        square = np.outer(units, units)
        self._products, error = moments.products * square, float((moments.rounding * square).max())
        super().__init__(rounded, moments.coordinates, units, norms, error, centred, moments.slices)

    def _raw_times(self, vectors: Floats) -> Floats:
        return matmul(self._products, vectors, self._slices)


class PreciseRowOperator(PreciseOperator):
    """From the rows, on the columns ``kept`` of ``[1, X, y]``."""

    def __init__(
        self,
        rounded: Operator,
        matrix: Matrix,
        own: Coordinates,
        kept: Integers,
        norms: Floats,
        centred: bool,
        slices: int,
    ) -> None:
        block = matrix.read(slice(None))
        places = np.searchsorted(np.arange(matrix.width)[block.columns], kept)
        parts = own.weigh_exactly([part[:, places] for part in own.exactly(block)], block.weights)
        units = unit_scales(np.linalg.norm(parts[0], axis=0))
        self._raw_rows = np.array(parts) * units
        own = Coordinates(own.shift[kept], own.exponents[kept], own.weight_exponent)
        # There are two products in turn, and both factors of each are cut.
        super().__init__(rounded, own, units, norms, 4 * relative_error(slices), centred, slices)

    def _raw_times(self, vectors: Floats) -> Floats:
        used = np.flatnonzero(vectors[0].any(axis=1))
        combined = matmul(self._raw_rows[:, :, used], vectors[:, used], self._slices)
        return matmul(self._raw_rows.transpose(0, 2, 1), combined, self._slices)


def _residual(coef: Floats, low: Floats | None) -> list[Floats]:
    return [combination(-coef, 1.0)] + ([] if low is None else [combination(-low, 0.0)])
