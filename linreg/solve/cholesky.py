"""Orthogonalise columns from their products, in plain floats."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from linreg.arrays import Booleans, Floats

# Cholesky's own error is of the same form as that of the sums, and no larger.
CHOLESKY_GROWTH = 1.5
# A column whose square is taken as this many times too large has nothing projected on it.
INFLATION = 2.0**200
INVERSE_BLOCK = 64


class Factor(NamedTuple):
    """Each column, split into its projection on those before it and a remainder.

    Attributes
    ----------
    upper
        Above the diagonal, each column along the direction of each earlier remainder.
    vectors
        A unit upper-triangular matrix, with the combination for each remainder in its column.
    lengths, norms
        The length of each remainder, and of each column itself.
    """

    upper: Floats
    vectors: Floats
    lengths: Floats
    norms: Floats


def factorise(
    gram: Floats, intercept: bool, passive: Booleans | None = None, ridge: float = 0.0
) -> Factor | None:
    """The factor, or None if a remainder that later columns need is lost in rounding.

    Nothing is projected on the last column, or on the ``passive`` ones, so theirs may be lost.
    ``ridge`` adds that share to each square.
    """
    padded, squares = gram.copy() if intercept else without_ones(gram), gram.diagonal()
    if ridge:
        np.fill_diagonal(padded, squares * (1 + ridge))
    ends = [-1] if passive is None else [*passive.nonzero()[0].tolist(), -1]
    for column in ends:
        padded[column, column] = INFLATION * (squares[column] or 1.0)
    try:
        upper = np.asarray(np.linalg.cholesky(padded, upper=True), dtype=float)
    except np.linalg.LinAlgError:
        return None
    lengths = upper.diagonal().copy()
    for column in ends[:-1]:
        upper[column, column + 1 :] = 0.0
    vectors = _triangular_inverse(upper / lengths[:, None])
    for column in ends:
        along = upper[:column, column]
        lengths[column] = math.sqrt(max(squares[column] - along.dot(along), 0.0))
    return Factor(upper, vectors, lengths, np.sqrt(squares))


def without_ones(products: Floats) -> Floats:
    """For a fit with no intercept: the ones made orthogonal to all else, so nothing uses them."""
    products = products.copy()
    products[..., 0, 1:] = products[..., 1:, 0] = 0.0
    return products


def _triangular_inverse(upper: Floats) -> Floats:
    """By halves, which takes a sixth of the work of a general inverse and needs no SciPy."""
    if len(upper) <= INVERSE_BLOCK:
        return np.asarray(np.linalg.inv(upper), dtype=float)
    half = len(upper) // 2
    inverse = np.zeros(upper.shape)
    inverse[:half, :half] = first = _triangular_inverse(upper[:half, :half])
    inverse[half:, half:] = second = _triangular_inverse(upper[half:, half:])
    inverse[:half, half:] = -(first @ upper[:half, half:]) @ second
    return inverse
