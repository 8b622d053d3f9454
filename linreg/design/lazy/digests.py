"""Summaries of some rows that tell whether a later read gave the same ones, in any order.

The fingerprints of `rows.scan` will not do here. They depend on the order of the rows, and on
how each machine's BLAS rounds.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Floats, Rows
from linreg.design.matrix import Matrix, Numbers

Words = NDArray[np.uint64]

BLOCK_ROWS, BLOCK_CELLS = 2**15, 2**20
# How far, relative to its terms, a sum may move when the steps behind its values are reordered.
DOUBLE_DRIFT, SINGLE_DRIFT = 1e-12, 5e-7
_REVERSED = np.dtype(np.uint64).newbyteorder()


@dataclass(frozen=True)
class Checksum:
    """The sum of a hash of each row. It is all in integers, so every bit of a value counts."""

    value: int

    @classmethod
    def of(cls, matrix: Matrix) -> Checksum:
        factors = _factors(matrix.width + 2)
        hashes = np.zeros(matrix.n_rows, np.uint64)
        for piece in matrix.pieces:
            if isinstance(piece, Numbers):
                _add_numbers(hashes, piece.values, factors[piece.columns], matrix.kept)
                continue
            kept = slice(None) if matrix.kept is None else matrix.kept
            terms = factors[piece.columns].take(piece.codes[kept])
            hashes += terms if piece.values is None else terms * _words(piece.values[kept])
        for values, factor in ((matrix.response, factors[-3:-2]), (matrix.weights, factors[-2:-1])):
            if values is not None:
                _add_numbers(hashes, values[:, None], factor, None)
        if matrix.groups is not None:
            hashes += _label_words(matrix.groups) * factors[-1]
        # A plain sum would not notice values that move from one row to another.
        folded = hashes >> 32
        folded ^= hashes
        return cls(int(np.einsum("i,i", folded, hashes)))

    def __add__(self, other: Checksum) -> Checksum:
        return Checksum((self.value + other.value) % 2**64)

    def matches(self, other: Checksum) -> bool:
        return self == other


@dataclass(frozen=True, eq=False)
class Sketch:
    """Each column's sum, and its product with the response, with how far each may drift.

    After a shuffle, Dask adds rows up in a new order each time. So a value such as
    ``x - x.mean()`` differs in its last digits from one read to the next.
    """

    sums: Floats
    drift: Floats

    @classmethod
    def of(cls, matrix: Matrix) -> Sketch:
        beside = np.zeros((matrix.n_rows, 2), order="F")
        if matrix.weights is not None:
            beside[:, 0] = matrix.weights
        if matrix.groups is not None:
            beside[:, 1] = _scrambled(_label_words(matrix.groups)) >> 44

        def sketch(rows: Rows) -> Sketch:
            block, found = matrix.read(rows), np.zeros((2, matrix.width + 2, 2))
            ends = block.values[:, [0, -1]]
            found[:, :-2][:, block.columns] = _products(block.values, ends)
            found[:, -2:] = _products(beside[rows], ends)
            return cls(*found)

        nothing = cls(*np.zeros((2, matrix.width + 2, 2)))
        return sum(matrix.map_tasks(lambda blocks: sum(map(sketch, blocks), nothing)), nothing)

    @np.errstate(all="ignore")
    def __add__(self, other: Sketch) -> Sketch:
        return Sketch(self.sums + other.sums, self.drift + other.drift)

    @np.errstate(all="ignore")
    def matches(self, other: Sketch) -> bool:
        return not (np.abs(self.sums - other.sums) > np.maximum(self.drift, other.drift)).any()


@np.errstate(all="ignore")
def _products(values: Floats, ends: Floats) -> list[Floats]:
    """``values.T @ ends`` and its drift. It uses ``values`` up."""
    products, relative = values.T @ ends, _drift(values)[:, None] + _drift(ends)
    return [products, relative * (np.abs(values, out=values).T @ np.abs(ends))]


def _drift(values: Floats) -> Floats:
    """For each column, the allowance that suits the precision in which it was computed."""
    some = values[:256]
    single = (some == some.astype(np.float32)).all(axis=0) & (some != some.round()).any(axis=0)
    return np.where(single, SINGLE_DRIFT, DOUBLE_DRIFT)


def _add_numbers(hashes: Words, values: NDArray[Any], factors: Words, kept: Any) -> None:
    totals = hashes if kept is None else np.zeros(len(values), np.uint64)
    step = min(BLOCK_ROWS, BLOCK_CELLS // max(len(factors), 1))
    for start in range(0, len(values), step):
        rows = slice(start, start + step)
        totals[rows] += np.einsum("ij,j->i", _words(values[rows]), factors)
    if kept is not None:
        hashes += totals[kept]


def _words(values: NDArray[Any]) -> Words:
    """Floats with their bytes reversed. A product keeps little of its factors' highest bits."""
    return values.astype(np.float64, copy=False).view(_REVERSED).astype(np.uint64)


def _label_words(labels: NDArray[Any]) -> Words:
    if labels.dtype.kind == "U":
        letters = labels[:, None].view(np.uint32)
        words: Words = np.einsum("ij,j->i", letters, _factors(letters.shape[1]))
        return words
    return labels.astype(np.uint64) if labels.dtype.kind in "iub" else _words(labels)


def _factors(count: int) -> Words:
    """Odd numbers with no pattern. They are the same in every process."""
    return _scrambled(np.arange(1, count + 1, dtype=np.uint64)) | np.uint64(1)


def _scrambled(words: Words) -> Words:
    for _ in range(3):
        words = words * np.uint64(0x9E3779B97F4A7C15)
        words ^= words >> 32
    return words
