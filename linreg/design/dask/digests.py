"""A digest of some rows, which tells whether a later read gave the same ones in any order.

An array in memory keeps its order, so its `fingerprint` comes from the pass that finds its gaps.
Hashing each row takes over three times as long, which would add half to the time of a fit.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pandas.util import hash_array

from linreg.arrays import Floats, Rows
from linreg.design.matrix import BLOCK_CELLS, Matrix
from linreg.design.pieces import Numbers

Words = NDArray[np.uint64]

# How far, relative to its terms, a sum may move when the steps behind its values are reordered:
# about 4,000 roundings of a float64, or four of a float32.
DOUBLE_DRIFT, SINGLE_DRIFT = 1e-12, 5e-7
# Enough rows to tell whether a column was computed in float32.
FIRST_ROWS = 256
# Columns that hashing holds in the cache beside a piece.
TEMPORARIES = 3
# Bits in a label's hash, so that a float holds the sum of 2^33 of them exactly.
LABEL_BITS = 20


@dataclass(frozen=True, eq=False)
class Digest:
    """Sums over the rows, and how far each may drift. Digests add up."""

    sums: NDArray[Any]
    drift: Floats | float = 0.0

    @classmethod
    def of(cls, matrix: Matrix, shuffled: bool) -> Digest:
        """Every bit counts, unless the rows have been ``shuffled``.

        Dask then adds them up in a new order each time, so a value such as ``x - x.mean()``
        differs in its last digits from one read to the next.
        """
        if not shuffled:
            return _checksum(matrix)
        products, nothing = partial(_products, matrix), cls(*np.zeros((2, matrix.width + 2, 2)))
        return sum(matrix.map_tasks(lambda blocks: sum(map(products, blocks), nothing)), nothing)

    @np.errstate(all="ignore")
    def __add__(self, other: Digest) -> Digest:
        return Digest(self.sums + other.sums, self.drift + other.drift)

    @np.errstate(all="ignore")
    def matches(self, other: Digest) -> bool:
        return not (np.abs(self.sums - other.sums) > np.maximum(self.drift, other.drift)).any()


def _checksum(matrix: Matrix) -> Digest:
    """The sum of a hash of each row, all in integers."""
    numbers = (piece.values for piece in matrix.pieces if isinstance(piece, Numbers))
    widest = max((values.shape[1] for values in numbers), default=1)
    size = BLOCK_CELLS // (widest + TEMPORARIES) + 1
    odd, total = _odd_numbers(matrix.width + 1), np.zeros(1, dtype=np.uint64)
    for start in range(0, matrix.n_rows, size):
        hashes = _row_hashes(matrix, slice(start, start + size), odd)
        # A plain sum would not notice values that move from one row to another.
        total += np.einsum("i,i", hashes ^ (hashes >> 32), hashes)
    return Digest(total)


def _row_hashes(matrix: Matrix, rows: slice, odd: Words) -> Words:
    """For each of those rows, the sum of its values' bits, each times its column's odd number."""
    source: Rows = rows if matrix.kept is None else matrix.kept[rows]
    hashes = _label_hashes(matrix, rows)
    for values, multiplier in ((matrix.response, odd[-2]), (matrix.weights, odd[-1])):
        if values is not None:
            hashes += _words(values[rows]) * multiplier
    for piece in matrix.pieces:
        own = odd[piece.columns]
        if isinstance(piece, Numbers):
            hashes += np.einsum("ij,j->i", _words(piece.rows(source)), own)
            if piece.low is not None:
                hashes += np.einsum("ij,j->i", _words(piece.low[source]), own)
        else:
            levels = own[piece.codes[source]]
            hashes += levels if piece.values is None else levels * _words(piece.values[source])
    return hashes


@np.errstate(all="ignore")
def _products(matrix: Matrix, rows: Rows) -> Digest:
    """Each column's sum, and its product with the response. BLAS would vary with its threads."""
    block, width = matrix.read(rows), matrix.width
    labels = _label_hashes(matrix, rows) >> (64 - LABEL_BITS)
    ends = block.values[:, [0, -1]]
    weights = ends[:, 0] if block.weights is None else block.weights
    values = np.column_stack([block.values, weights, labels])
    places = np.append(np.arange(width)[block.columns], [width, width + 1])
    sums, drift = np.zeros((2, width + 2, 2))
    sums[places] = np.einsum("ij,ik->jk", values, ends)
    sizes = np.einsum("ij,ik->jk", np.abs(values), np.abs(ends))
    drift[places] = sizes * (_drift(values)[:, None] + _drift(ends))
    return Digest(sums, drift)


def _drift(values: Floats) -> Floats:
    """For each column, the allowance that suits the precision in which it was computed."""
    some = values[:FIRST_ROWS]
    single = (some == some.astype(np.float32)).all(axis=0) & (some != some.round()).any(axis=0)
    return np.where(single, SINGLE_DRIFT, DOUBLE_DRIFT)


def _label_hashes(matrix: Matrix, rows: Rows) -> Words:
    """A hash of each row's cluster, fold and absorbed labels."""
    assert matrix.response is not None
    hashes = np.zeros(len(matrix.response[rows]), dtype=np.uint64)
    given = [labels[rows] for labels in (*matrix.clusters, matrix.folds) if labels is not None]
    absorbed = [v for groups in matrix.absorbed for v in groups.levels_at(groups.codes[rows])]
    for labels in (*given, *(v.astype(str) if v.dtype == object else v for v in absorbed)):
        if labels.dtype.kind == "U":
            letters = labels[:, None].view(np.uint32)
            hashes += np.einsum("ij,j->i", letters, _odd_numbers(letters.shape[1]))
        else:
            hashes += labels.astype(np.uint64) if labels.dtype.kind in "iub" else _words(labels)
        hashes = hash_array(hashes)
    return hashes


def _words(values: NDArray[Any]) -> Words:
    """Floats with their bytes reversed, since a product keeps little of the highest bits."""
    reversed_order = np.dtype(np.uint64).newbyteorder()
    return values.astype(np.float64, copy=False).view(reversed_order).astype(np.uint64)


def _odd_numbers(count: int) -> Words:
    """Odd numbers with no pattern. They are the same in every process."""
    return hash_array(np.arange(1, count + 1)) | np.uint64(1)
