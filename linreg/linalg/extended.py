"""Matrix arithmetic in any precision, at the speed of BLAS.

An *expansion* is a sequence of float arrays, largest first, that stands for their exact sum.
To multiply two, each is cut into *slices* so short that BLAS makes no rounding error on them.
Only the products of what the slices leave are rounded, so each slice adds about 20 bits.

That is Ozaki splitting: Ozaki, Ogita, Oishi and Rump, "Error-free transformations of matrix
multiplication by using fast routines of matrix multiplication and its applications" (2012).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linreg.arrays import Floats
from linreg.rounding import two_product, two_sum

Expansion = Sequence[Floats] | Floats

# The unit roundoff of float64.
EPSILON = 2.0**-53
# The length of vector to assume, about that of a block of rows. A slice then adds 20 bits.
LONG = 2**12


def parts_for(slices: int) -> int:
    """How many floats hold a result of that many slices, with some bits to spare."""
    # A float holds the bits of two slices and more, and one more float is for the rounded terms.
    return (slices + 3) // 2


def relative_error(slices: int, length: int = LONG) -> float:
    """The error of :func:`matmul`, relative to the norms of a row and a column of that length."""
    return 2 * EPSILON * 2.0 ** (-_slice_bits(length) * (slices - 1))


def slices_to_gain(factor: float, length: int = LONG) -> int:
    """How many more slices make an error smaller by ``factor``."""
    return math.ceil(math.log2(factor) / _slice_bits(length)) if factor > 1 else 0


def _slice_bits(length: int) -> float:
    """A slice leaves at most 2**-26 of the vector's norm in each entry."""
    return 26 - math.log2(length) / 2


def accumulate(total: Floats, term: Floats) -> None:
    """Add ``term`` to an expansion in place. Only the smallest part is rounded."""
    for part in total[:-1]:
        part[...], term = two_sum(part, term)
    total[-1] += term


def add(terms: Sequence[Floats], parts: int) -> Floats:
    """The sum of ``terms`` as an expansion whose first part is the rounded sum."""
    total = np.zeros((parts, *np.shape(terms[0])))
    total[0] = terms[0]
    for term in terms[1:]:
        accumulate(total, term)
    for _ in range(parts - 1):
        for i in range(parts - 1, 0, -1):
            total[i - 1], total[i] = two_sum(total[i - 1], total[i])
    return total


def product_terms(a: Expansion, b: Expansion) -> list[Floats]:
    """Arrays whose sum is exactly the elementwise product of two expansions."""
    return [term for x in a for y in b for term in two_product(x, y)]


def divide(numerator: Floats, denominator: Floats) -> Floats:
    """The elementwise quotient of two expansions, by long division, a float at a time."""
    divisors = [part for part in denominator if part.any()]
    rest, digits = numerator, [numerator[0] / denominator[0]]
    while len(digits) < len(numerator):
        rest = add([*rest, *product_terms(divisors, [-digits[-1]])], len(numerator))
        digits.append(rest[0] / denominator[0])
    return add(digits, len(numerator))


class Cut(NamedTuple):
    """``slices[i]`` comes from ``rests[i]``, whose size is ``norms[i]``. One more rest is left."""

    slices: list[Floats]
    rests: list[Floats]
    norms: list[Floats]

    def depth(self, wanted: int) -> int:
        return min(wanted, len(self.slices))


def cut(matrix: Expansion, count: int, axis: int) -> Cut:
    """Take up to ``count`` slices whose dot products along ``axis`` are exact.

    A slice is a vector of whole multiples of a unit, with a norm near 2**26 units. By
    Cauchy-Schwarz no partial sum of a dot product of two passes 2**53, so none is rounded.
    """
    rest = list(matrix)
    result = Cut([], [rest[0]], [])
    for _ in range(count):
        norms = _norms(rest[0], axis)
        if not (norms.any() or any(part.any() for part in rest)):
            break
        # Added to 1.5 times a power of two, either sign stays in one binade, and so on one grid.
        rounder = np.ldexp(1.5, np.frexp(norms)[1] + 26)
        rounder = rounder[:, None] if axis else rounder
        piece = rest[0] + rounder
        piece -= rounder
        rest[0] = rest[0] - piece
        for i in range(len(rest) - 1):
            rest[i], rest[i + 1] = two_sum(rest[i], rest[i + 1])
        result.slices.append(piece)
        result.rests.append(rest[0])
        result.norms.append(norms)
    return result


def _norms(matrix: Floats, axis: int) -> Floats:
    vectors = matrix if axis else matrix.T
    if vectors.strides[1] == vectors.itemsize:
        return np.sqrt(np.vecdot(vectors, vectors))
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def matmul(a: Expansion, b: Expansion, slices: int) -> Floats:
    """``a @ b`` as an expansion. Scale first, so that the inner dimension is evenly sized."""
    if slices == 1:
        return np.dot(a[0], b[0])[None]
    return product_of_cuts(cut(a, slices - 1, axis=1), cut(b, slices - 1, axis=0), slices)


def product_of_cuts(left: Cut, right: Cut, slices: int) -> Floats:
    """:func:`matmul` for operands that are already cut. The left may be sparse."""
    return add(_slice_products(left, right, slices), parts_for(slices - 1) if slices > 2 else 2)


def rounded_product(left: Cut, right: Cut, slices: int) -> Floats:
    """The first part of :func:`matmul`, for operands that are already cut."""
    *exact, rounded = _slice_products(left, right, slices)
    if slices > 3 or not exact:
        return add([*exact, rounded], parts_for(slices - 1))[0]
    # The last exact term completes the cancellation, so its sum may be rounded.
    total, *others = exact
    for term in others[:-1]:
        total, error = two_sum(total, term)
        rounded += error
    return (total + others[-1] if others else total) + rounded


def _slice_products(left: Cut, right: Cut, slices: int) -> list[Floats]:
    exact = []
    rounded = left.rests[-1].dot(right.rests[0])
    for level, piece in enumerate(left.slices):
        depth = right.depth(slices - 1 - level)
        exact += [piece.dot(other) for other in right.slices[:depth]]
        if depth < len(right.slices) or right.rests[depth].any():
            rounded += piece.dot(right.rests[depth])
    return [*exact, rounded]


def half_gram(matrix: Expansion, slices: int) -> tuple[list[Floats], Floats]:
    """Terms ``T`` with ``sum(T + T.T) == matrix.T @ matrix``, and the size of the rounded ones."""
    columns = cut(matrix, slices - 1, axis=0)
    middle = columns.depth(slices // 2)
    rest, norms = columns.rests[middle], [*columns.norms, _norms(columns.rests[-1], 0)]
    exact, rounded, squared = [], np.zeros((rest.shape[1],) * 2), False
    size = 0.5 * np.outer(norms[middle], norms[middle])
    for level, piece in enumerate(columns.slices[:middle]):
        depth = columns.depth(slices - 1 - level)
        exact.append(0.5 * piece.T.dot(piece))
        exact += [piece.T.dot(other) for other in columns.slices[level + 1 : depth]]
        if norms[depth].any():
            size += np.outer(norms[level], norms[depth])
            if depth == middle and not squared:
                piece, squared = piece + 0.5 * rest, True  # One product then serves for two.
            rounded += piece.T.dot(columns.rests[depth])
    if not squared:
        rounded += 0.5 * rest.T.dot(rest)
    return [*exact, rounded], size


def congruence(products: Expansion, basis: Floats, slices: int) -> Floats:
    """``basis.T @ products @ basis``, rounded to floats only at the end."""
    return matmul(basis.transpose(0, 2, 1), matmul(products, basis, slices), slices)[0]


def unit_scales(norms: Floats) -> Floats:
    """Powers of two that bring ``norms`` near 1. Multiplying by them is exact."""
    return np.ldexp(1.0, -np.frexp(norms)[1])
