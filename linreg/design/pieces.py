"""The forms in which a matrix keeps its predictors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Floats, Integers, Rows
from linreg.caching import cached
from linreg.design.double_double import Real

# Columns up to this long (8 kB) stay in the L1 cache, in whatever order they are read.
SHORT_COLUMN = 1024


@dataclass(eq=False)
class Numbers:
    """Neighbouring columns, from column ``start`` of ``[1, X, y]`` on.

    ``values`` is 2-D, of any real dtype and layout. ``low`` holds what rounding took from
    powers and from huge integers, so that ``values + low`` has twice the digits.
    """

    start: int
    values: NDArray[Any]
    low: Floats | None = None

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + self.values.shape[1])

    def rows(self, rows: Rows) -> NDArray[Any]:
        """Columns that lie apart in memory are far quicker to pick from one at a time."""
        values = self.values
        apart = values.strides[0] == values.itemsize and len(values) > SHORT_COLUMN
        if isinstance(rows, slice) or not apart:
            return values[rows]
        picked = np.empty((values.shape[1], len(rows)), values.dtype)
        for column, target in zip(values.T, picked, strict=True):
            column.take(rows, out=target, mode="clip")
        return picked.T

    def dot(self, rows: Rows, vector: Floats) -> Floats:
        values, slopes = self.rows(rows), vector[self.columns]
        return values[:, 0] * slopes if len(slopes) == 1 else values @ slopes


class SparseNumbers(Numbers):
    """``values`` is a SciPy CSR or CSC array. Only the rows that are asked for are made dense."""

    values: Any

    @cached
    def _by_rows(self) -> Any:
        return self.values.tocsr()

    def stored(self, rows: Rows) -> Any:
        return self._by_rows[rows]

    def rows(self, rows: Rows) -> NDArray[Any]:
        return self.stored(rows).toarray()

    def dot(self, rows: Rows, vector: Floats) -> Floats:
        return self.stored(rows) @ vector[self.columns]


def side_by_side(start: int, blocks: list[Real]) -> list[Numbers]:
    pieces = []
    for block in blocks:
        kind = Numbers if isinstance(block.values, np.ndarray) else SparseNumbers
        pieces.append(kind(start, block.values, block.low))
        start += block.values.shape[1]
    return pieces


@dataclass(eq=False)
class Indicators:
    """Columns of which each row fills at most one: a factor, alone or times ``values``.

    A row of level ``codes[i]`` fills column ``columns[codes[i]]`` of ``[1, X, y]``. A level
    with no column of its own, such as the baseline, maps to 0.
    """

    columns: Integers
    codes: Integers
    values: Floats | None = None

    def dot(self, rows: Rows, vector: Floats) -> Floats:
        effects = (vector[self.columns] * (self.columns > 0))[self.codes[rows]]
        return effects if self.values is None else effects * self.values[rows]

    def fill(self, block: Floats, rows: Rows, place: Integers | None) -> None:
        """Write those rows into ``block``, whose column ``place[j]`` is column ``j``.

        Levels with no column of their own write to the first, so the ones must be filled later.
        """
        targets = self.columns if place is None else place[self.columns]
        block[:, targets[targets > 0]] = 0.0
        entries = 1.0 if self.values is None else self.values[rows]
        down, along = (stride // block.itemsize for stride in block.strides)
        # One index into the memory is twice as quick as a pair of them.
        cells = (targets * along).take(self.codes[rows])
        cells += np.arange(len(block)) * down
        block.ravel("K")[cells] = entries
