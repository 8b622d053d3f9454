"""The weighted Gram matrix of ``[1, X, y]``: all that a fitter needs, and it adds up.

Sums are taken about a shifted origin, and moved to a common one to be added. See Chan, Golub and
LeVeque, "Algorithms for computing the sample variance: analysis and recommendations" (1983).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.caching import cached
from linreg.design.matrix import Matrix
from linreg.linalg.coordinates import PLAIN_EXPONENT, Coordinates
from linreg.linalg.extended import add, product_terms
from linreg.linalg.gram import extended_gram, float_gram
from linreg.linalg.resolution import storage_resolution, value_resolution
from linreg.rounding import two_sum

# The range of a sum of squares that needs no scaling: a plain value's square, and room to add.
SAFE_SQUARES = 2.0 ** (3 * PLAIN_EXPONENT)
# Extended precision shifts only a column this many interquartile ranges from zero. Its values
# are then mostly within a factor of two of the shift, which makes the subtraction exact.
LARGE_OFFSET = 8.0


@dataclass(eq=False)
class Moments:
    """Sums over rows of the products of each pair of columns.

    Attributes
    ----------
    products, rounding
        The sums in ``coordinates``, as an expansion, and an estimate of their error.
    resolution
        How finely each column was stored, relative to its size. It decides aliasing.
    slices
        The precision of the pass: 1 is plain floats, and each further slice adds 20 bits.
    """

    n_rows: int
    log_weight_sum: float
    coordinates: Coordinates
    products: Floats
    rounding: Floats
    resolution: Floats
    slices: int

    @property
    def n_predictors(self) -> int:
        return len(self.rounding) - 2

    @property
    def total_weight(self) -> float:
        return float(np.ldexp(self.products[0, 0, 0], 2 * self.coordinates.weight_exponent))

    @property
    def weighted(self) -> bool:
        """Only weights that are all 1 have both an arithmetic and a geometric mean of 1."""
        return self.total_weight != self.n_rows or self.log_weight_sum != 0

    @cached
    def norms(self) -> Floats:
        """The length of each column, in ``coordinates``."""
        return np.sqrt(np.abs(self.products[0].diagonal()))

    @cached
    def data_rounding(self) -> Floats:
        """The length of the rounding error that each column may have come with."""
        norms = self.norms
        return self.resolution * (norms + np.abs(self.coordinates.shift) * norms[0])

    def __add__(self, other: Moments) -> Moments:
        parts = max(len(self.products), len(other.products))
        common = _common_coordinates(self, other)
        left, right = self.moved(common), other.moved(common)
        return Moments(
            self.n_rows + other.n_rows,
            self.log_weight_sum + other.log_weight_sum,
            common,
            add([*left.products, *right.products], parts),
            left.rounding + right.rounding,
            np.maximum(self.resolution, other.resolution),
            min(self.slices, other.slices),
        )

    def moved(self, target: Coordinates) -> Moments:
        """The same moments in other coordinates."""
        own = self.coordinates
        if target is own:
            return self
        change = own.exponents - target.exponents + (own.weight_exponent - target.weight_exponent)
        products, rounding = self.products, self.rounding
        if change.any():
            products = np.ldexp(products, change[:, None] + change)
            rounding = np.ldexp(rounding, change[:, None] + change)
        step = [s for s in two_sum(own.in_units(target.exponents).shift, -target.shift) if s.any()]
        if step:
            products, rounding = _shifted(products, step), _shifted_error(rounding, step[0])
        return replace(self, coordinates=target, products=products, rounding=rounding)

    def about_zero(self) -> Moments:
        shift = self.coordinates.shift
        return self.moved(replace(self.coordinates, shift=0 * shift)) if shift.any() else self

    def centred(self, intercept: bool = True) -> tuple[Floats, Floats, Floats]:
        """The means of ``[X, y]``, their norms about the means, and their correlations.

        With no intercept the means are taken as zero. A constant column has norm 0.
        """
        moments = self if intercept else self.about_zero()
        sums, own = moments.products[0], moments.coordinates
        offsets = sums[0] / (sums.item(0) if intercept else math.inf)
        offsets[0] = 0.0
        if np.count_nonzero(offsets * sums[0] > 0.9 * sums.diagonal()):
            # Taking these means off in floats would cancel over a digit that the expansion holds.
            moments = moments.moved(replace(own, shift=own.shift + offsets))
            sums, own = moments.products[0], moments.coordinates
            offsets = sums[0] / sums[0, 0]
        products = sums[1:, 1:] - offsets[1:, None] * sums[0, 1:]
        means, norms = (own.shift + offsets)[1:], np.sqrt(np.maximum(products.diagonal(), 0.0))
        inverse = np.reciprocal(np.where(norms, norms, np.inf))
        products *= inverse[:, None]
        products *= inverse
        if own.scaled or own.weight_exponent:
            exponents = own.exponents[1:]
            return (
                np.ldexp(means, exponents),
                np.ldexp(norms, exponents + own.weight_exponent),
                products,
            )
        return means, norms, products

    def select(self, predictors: Sequence[int] | Integers) -> Moments:
        """The moments of those columns of ``X``, in that order."""
        kept = np.concatenate([[0], np.asarray(predictors, dtype=int) + 1, [-1]])
        own = self.coordinates
        return replace(
            self,
            coordinates=replace(own, shift=own.shift[kept], exponents=own.exponents[kept]),
            products=self.products[:, kept[:, None], kept],
            rounding=self.rounding[kept[:, None], kept],
            resolution=self.resolution[kept],
        )


def coordinates_for(matrix: Matrix, slices: int, centre: bool) -> Coordinates:
    """The origin that suits a pass of that many slices over these rows."""
    offset = 0.0 if slices == 1 else LARGE_OFFSET
    return Coordinates.around(matrix, offset if centre else math.inf)


@np.errstate(all="ignore")  # Overflow shows in the result, which is then made again in other units.
def moments_of(
    matrix: Matrix,
    slices: int = 1,
    centre: bool = True,
    coordinates: Coordinates | None = None,
) -> Moments:
    """Read the rows once. Moments that share their ``coordinates`` are the quickest to add."""
    coordinates = coordinates or coordinates_for(matrix, slices, centre)
    moments = _one_pass(matrix, coordinates, slices)
    squares = moments.products[0].diagonal()
    if squares.min() > 1 / SAFE_SQUARES and squares.sum() < SAFE_SQUARES:
        return moments
    scaled = coordinates.scaled_to(matrix)
    if np.array_equal(scaled.exponents, coordinates.exponents):
        return moments
    return _one_pass(matrix, scaled, slices)


def _one_pass(matrix: Matrix, coordinates: Coordinates, slices: int) -> Moments:
    if slices == 1:
        gram, resolution = float_gram(matrix, coordinates), storage_resolution(matrix)
    else:
        gram, resolution = extended_gram(matrix, coordinates, slices), value_resolution(matrix)
    log_weights = 0.0 if matrix.weights is None else float(np.log(matrix.weights).sum())
    return Moments(matrix.n_rows, log_weights, coordinates, *gram, resolution, slices)


def _common_coordinates(first: Moments, second: Moments) -> Coordinates:
    """The heavier side's origin, and for each column the larger units that either side uses."""
    a, b = first.coordinates, second.coordinates
    if a is b:
        return a
    empty_a = (first.norms == 0) & (a.shift == 0)
    empty_b = (second.norms == 0) & (b.shift == 0)
    exponents = np.maximum(
        np.where(empty_a, b.exponents, a.exponents), np.where(empty_b, a.exponents, b.exponents)
    )
    heavier = a if first.total_weight >= second.total_weight else b
    weight_exponent = max(a.weight_exponent, b.weight_exponent)
    return replace(heavier.in_units(exponents), weight_exponent=weight_exponent)


def _shifted(products: Floats, step: list[Floats]) -> Floats:
    """The products once ``step`` is added to every row: ``G + step h' + h step'``."""
    parts = len(products)
    half_weight = 0.5 * products[:, 0, :1]
    h = add([*products[:, 0], *product_terms(half_weight, step)], parts)
    cross = add(product_terms([s[:, None] for s in step], h), parts)
    return add([*products, *cross, *cross.transpose(0, 2, 1)], parts)


def _shifted_error(rounding: Floats, step: Floats) -> Floats:
    cross = np.outer(np.abs(step), rounding[0] + 0.5 * rounding[0, 0] * np.abs(step))
    return rounding + cross + cross.T
