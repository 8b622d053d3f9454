"""One pass over the rows for the Gram matrix of ``[1, X, y]``, in floats or extended precision.

The error estimates follow the rule that rounding errors grow as the root of their number, unless
they line up: Higham and Mary, "A new approach to probabilistic rounding error analysis" (2019).
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from linreg.arrays import Floats, Rows
from linreg.design.matrix import BLOCK_CELLS, Matrix
from linreg.linalg.coordinates import Coordinates, sample_rows
from linreg.linalg.extended import EPSILON, accumulate, add, half_gram, parts_for

# BLAS adds about this many terms in a row, and then starts another sum: OpenBLAS's panel length.
RUN_LENGTH = 256
# The error of such a sum in units of its last digit, if the errors are random and if they line up.
SUM_GROWTH, REPEAT_GROWTH = math.sqrt(RUN_LENGTH), RUN_LENGTH / 2


class Gram(NamedTuple):
    """``products`` is an expansion, and ``rounding`` a cautious estimate of each entry's error."""

    products: Floats
    rounding: Floats


def float_gram(matrix: Matrix, coordinates: Coordinates) -> Gram:
    """The products in plain floats. However many the rows, few errors add up in a row."""
    tasks = matrix.map_tasks(partial(_float_products, matrix, coordinates))
    products, recent = np.zeros((2, matrix.width, matrix.width)), next(tasks)
    size, count = np.abs(recent), 0
    for count, more in enumerate(tasks, 1):
        if count % SUM_GROWTH == 0:
            accumulate(products, recent)
            recent[:] = 0.0
        recent += more
        size += np.abs(more, out=more)
    if count < SUM_GROWTH:
        products[0] = recent
    else:
        products = add([*products, recent], 2)
    norms = np.sqrt(size.diagonal())
    size *= EPSILON * sum_growth(matrix.n_rows)
    # Shifting and weighting round each value too, which costs half a last digit on average.
    size += np.outer(EPSILON * norms, norms) * (0.5 + _inexact_repeats(matrix, coordinates))
    return Gram(products, size)


def extended_gram(matrix: Matrix, coordinates: Coordinates, slices: int) -> Gram:
    """The products to about ``53 + 20 * (slices - 1)`` bits."""
    matrix = replace(matrix, by_columns=True)  # Slices are cut column by column.
    work = partial(_extended_products, matrix, coordinates, slices)
    # Each slice is another array of a block's size, and they should all stay in the cache.
    tasks = matrix.map_tasks(work, 2 * BLOCK_CELLS // slices)
    half, size = next(tasks)
    for more, more_size in tasks:
        for part in more:
            accumulate(half, part)
        size += more_size
    products = add([*half, *half.transpose(0, 2, 1)], len(half))
    norms = np.sqrt(products[0].diagonal())
    rounding = EPSILON * _worst_growth(matrix.n_rows) * (size + size.T)
    rounding += SUM_GROWTH * EPSILON ** len(half) * np.outer(norms, norms)
    return Gram(products, rounding)


def sum_growth(count: int) -> float:
    """The error of a sum of that many terms, in units of its last digit."""
    # One rounding is the product's. The partial sums that are rounded average half of the total.
    return min(SUM_GROWTH, 1 + math.sqrt(count) / 2)


def repeat_growth(matrix: Matrix, coordinates: Coordinates) -> Floats:
    """How far errors may line up in each column's sums, judged by the ties in a sample."""
    columns, values, _, _ = coordinates.read(matrix, sample_rows(matrix))
    values.sort(axis=0)
    ties = np.ones(matrix.width)
    ties[columns] = (values[1:] == values[:-1]).sum(axis=0) / max(len(values) - 1, 1)
    return ties * _worst_growth(matrix.n_rows)


def _worst_growth(n_rows: int) -> float:
    # As `sum_growth`, with errors that add up and each average half of the most that they can be.
    return min(REPEAT_GROWTH, 1 + n_rows / 4)


def _inexact_repeats(matrix: Matrix, coordinates: Coordinates) -> Floats | float:
    """`repeat_growth` for each pair of columns, or 0 where their products add up exactly."""
    if _worst_growth(matrix.n_rows) < SUM_GROWTH:
        return 0.0
    repeats = repeat_growth(matrix, coordinates)
    pairs = np.minimum.outer(repeats, repeats)
    if matrix.weights is None:
        # Counts and dummies have few bits. The 11 of a float16 leave room for an exact sum.
        columns, values, _, _ = coordinates.read(matrix, sample_rows(matrix))
        fractions, inexact = np.frexp(values)[0], np.zeros(matrix.width, dtype=bool)
        inexact[columns] = (fractions != fractions.astype(np.float16)).any(axis=0)
        pairs *= inexact[:, None] | inexact
    return pairs


def _float_products(matrix: Matrix, coordinates: Coordinates, blocks: list[Rows]) -> Floats:
    total = np.zeros((matrix.width, matrix.width))
    for rows in blocks:
        block = coordinates.read(matrix, rows)
        if block.weights is not None:
            np.multiply(block.values, coordinates.root_weights(block.weights), out=block.values)
        total[_square(block.columns)] += block.gram()
        del block  # The next one then takes its memory, and needs no fresh pages.
    return total


def _extended_products(
    matrix: Matrix, coordinates: Coordinates, slices: int, blocks: list[Rows]
) -> tuple[Floats, Floats]:
    half = np.zeros((parts_for(slices), matrix.width, matrix.width))
    size = np.zeros((matrix.width, matrix.width))
    for block in map(matrix.read, blocks):
        rows = coordinates.weigh_exactly(coordinates.exactly(block), block.weights)
        terms, rounded_size = half_gram(rows, slices)
        square = _square(block.columns)
        touched = half[:, *square]
        for term in terms:
            accumulate(touched, term)
        half[:, *square] = touched
        size[square] += rounded_size
    return half, size


def _square(columns: Rows) -> tuple[Any, ...]:
    return (columns, columns) if isinstance(columns, slice) else np.ix_(columns, columns)
