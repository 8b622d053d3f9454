"""One pass over the rows for the products of ``[1, X, y]``: fast, or as precise as asked."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from linreg.arrays import Booleans, Floats, Rows
from linreg.design.matrix import BLOCK_CELLS, Block, Matrix, Numbers
from linreg.solve.coordinates import Coordinates, sample_rows
from linreg.solve.extended import EPSILON, accumulate, add, half_gram, parts_for

# How far a column may be from what it stands for, relative to its size. The figure for
# float64 covers a trip through a text file at 15 digits, which is how R and Excel write.
ROUNDED = 2.5e-15
# Whole numbers and carried powers are exact. This bound keeps the work on them finite.
EXACT = 2.0**-64
# BLAS adds a few hundred terms in a row. Their rounding errors mostly cancel, but those of
# repeated values line up. These are the last digits to allow for in each case.
SUM_GROWTH, REPEAT_GROWTH = 16.0, 128.0
# Products of numbers with no more bits than this leave room for an exact sum.
SHORT_BITS = 11


class CrossProducts(NamedTuple):
    """``products`` is an expansion, and ``rounding`` a cautious estimate of its error."""

    products: Floats
    rounding: Floats
    resolution: Floats


def fast_pass(matrix: Matrix, coordinates: Coordinates) -> CrossProducts:
    """The products in plain floats. Runs of blocks are added without further error."""
    runs = matrix.map_tasks(partial(_fast_products, matrix, coordinates))
    products = np.zeros((2, matrix.width, matrix.width))
    products[0] = next(runs)
    size = np.abs(products[0])
    for run in runs:
        accumulate(products, run)
        size += np.abs(run)
    norms = np.sqrt(size.diagonal())
    size *= EPSILON * min(SUM_GROWTH, 1 + math.sqrt(matrix.n_rows) / 2)
    size += (EPSILON * norms)[:, None] * norms * (0.5 + repeat_growth(matrix, coordinates))
    return CrossProducts(products, size, _storage_resolution(matrix))


def precise_pass(matrix: Matrix, coordinates: Coordinates, slices: int) -> CrossProducts:
    """The products to about ``53 + 20 * (slices - 1)`` bits."""
    storage = _storage_resolution(matrix)
    work = partial(_precise_products, matrix, coordinates, slices, storage)
    # Each slice is another array of a block's size, and they should all stay in the cache.
    runs = matrix.map_tasks(work, 2 * BLOCK_CELLS // slices)
    half, size, exact = next(runs)
    for more, more_size, more_exact in runs:
        for part in more:
            accumulate(half, part)
        size += more_size
        exact &= more_exact
    products = add([*half, *half.transpose(0, 2, 1)], len(half))
    norms = np.sqrt(products[0].diagonal())
    rounding = EPSILON * _worst_growth(matrix.n_rows) * (size + size.T)
    rounding += SUM_GROWTH * EPSILON ** len(half) * np.outer(norms, norms)
    return CrossProducts(products, rounding, np.where(exact | _carried(matrix), EXACT, storage))


def _fast_products(matrix: Matrix, coordinates: Coordinates, blocks: list[Rows]) -> Floats:
    total = np.zeros((matrix.width, matrix.width))
    # Overflow shows in the result, and the caller then rescales.
    with np.errstate(all="ignore"):
        for rows in blocks:
            columns, values, _, weights = coordinates.read(matrix, rows)
            if weights is not None:
                values *= coordinates.root_weights(weights)
            total[_square(columns)] += np.dot(values.T, values)
    return total


def _precise_products(
    matrix: Matrix, coordinates: Coordinates, slices: int, storage: Floats, blocks: list[Rows]
) -> tuple[Floats, Floats, Booleans]:
    half = np.zeros((parts_for(slices), matrix.width, matrix.width))
    size = np.zeros((matrix.width, matrix.width))
    exact = np.ones(matrix.width, dtype=bool)
    with np.errstate(all="ignore"):
        for block in map(matrix.read, blocks):
            exact[block.columns] = _whole_numbers(block, exact, storage)
            rows = coordinates.weigh_exactly(coordinates.exactly(block), block.weights)
            terms, rounded_size = half_gram(rows, slices)
            square = _square(block.columns)
            touched = half[:, *square]
            for term in terms:
                accumulate(touched, term)
            half[:, *square] = touched
            size[square] += rounded_size
    return half, size, exact


def _worst_growth(n_rows: int) -> float:
    return min(REPEAT_GROWTH, 1 + n_rows / 4)


def repeat_growth(matrix: Matrix, coordinates: Coordinates, exact: bool = True) -> Floats:
    """For each pair of columns, how far errors may line up, judged by the ties in a sample.

    With ``exact``, products of numbers with few bits, such as counts and dummies, have no error.
    """
    if _worst_growth(matrix.n_rows) < SUM_GROWTH:
        return np.zeros((matrix.width, matrix.width))
    columns, values, _, weights = coordinates.read(matrix, sample_rows(matrix))
    values.sort(axis=0)
    ties, short = np.ones(matrix.width), np.ones(matrix.width, dtype=bool)
    ties[columns] = (values[1:] == values[:-1]).mean(axis=0)
    short[columns] = (np.ldexp(np.frexp(values)[0], SHORT_BITS) % 1 == 0).all(axis=0)
    inexact = ~np.outer(short, short) | (weights is not None or not exact)
    return np.minimum.outer(ties, ties) * inexact * _worst_growth(matrix.n_rows)


def may_be_exact(matrix: Matrix) -> Booleans:
    """The columns that a precise pass could find to be exact, judged by a sample."""
    columns, values, _, _ = matrix.read(sample_rows(matrix))
    exact = np.ones(matrix.width, dtype=bool)
    exact[columns] = (values == np.rint(values)).all(axis=0)
    return exact | _carried(matrix)


def _carried(matrix: Matrix) -> Booleans:
    carried = np.zeros(matrix.width, dtype=bool)
    for piece in matrix.pieces:
        if isinstance(piece, Numbers) and piece.low is not None:
            carried[piece.columns] = True
    return carried


def _whole_numbers(block: Block, so_far: Booleans, storage: Floats) -> Booleans:
    """Which columns hold only whole numbers, small enough that their type stores them all."""
    first = block.values[0]
    whole = so_far[block.columns] & (first == np.rint(first))
    candidates = block.values[:, whole]
    stored = storage[block.columns][whole]
    limit = np.where(stored > ROUNDED, 2 / stored, 1 / EPSILON)
    whole[whole] = ((candidates == np.rint(candidates)) & (np.abs(candidates) <= limit)).all(axis=0)
    return whole


def _storage_resolution(matrix: Matrix) -> Floats:
    resolution = np.full(matrix.width, ROUNDED)
    for piece in matrix.pieces:
        if isinstance(piece, Numbers) and piece.values.dtype in (np.float32, np.float16):
            resolution[piece.columns] = np.finfo(piece.values.dtype).eps
    return resolution


def _square(columns: Rows) -> tuple[Any, ...]:
    return (columns, columns) if isinstance(columns, slice) else np.ix_(columns, columns)
