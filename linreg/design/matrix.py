"""The numbers of a regression, ``[1, X, y]``, read a block of rows at a time.

A :class:`Matrix` keeps its predictors as they came, so nothing the size of ``X`` is built.
Column 0 is always the ones, even in a model with no intercept, and the last is ``y``.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Floats, Integers, Rows
from linreg.threads import in_threads

Result = TypeVar("Result")

BLOCK_CELLS = 2**17
MIN_BLOCK_ROWS = 1024
# A block's products are a square, which must not cost more to add up than to make.
ROWS_PER_COLUMN = 4
# With less work than this, starting a thread costs more than it saves.
MIN_TASK_BLOCKS = 3
BLOCKS_PER_TASK = 16
# Enough tasks to share out evenly. It is fixed, so that sums do not depend on the machine.
TASK_MULTIPLE = 8
# Past this many levels, sorting the rows by level costs less than multiplying by zeros.
SORTED_LEVELS = 40
# Below this many columns, NumPy's loops run faster down the columns than along the rows.
NARROW = 12
# If no more than one column in this many is shifted, each is quicker on its own.
FEW_SHIFTED = 6


@dataclass(frozen=True)
class Numbers:
    """Neighbouring columns, from column ``start`` of ``[1, X, y]`` on.

    ``values`` is 2-D, of any real dtype and layout. ``low`` holds what rounding took from
    computed powers, so that ``values + low`` has twice the digits.
    """

    start: int
    values: NDArray[Any]
    low: Floats | None = None

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + self.values.shape[1])

    def dot(self, rows: Rows, vector: Floats) -> Floats:
        values, slopes = _gathered(self.values, rows), vector[self.columns]
        return values[:, 0] * slopes if len(slopes) == 1 else values @ slopes


@dataclass(frozen=True)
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


class Block(NamedTuple):
    """Some rows of ``[1, X, y]``, in a fresh array. Columns not in ``columns`` are zero there."""

    columns: Rows
    values: Floats
    low: Floats | None
    weights: Floats | None


class Source(Protocol):
    """Rows in memory, or in partitions that are read again on each call."""

    @property
    def lazy(self) -> bool: ...

    @property
    def n_partitions(self) -> int: ...

    def total(self, function: Callable[[Matrix], Result]) -> Result:
        """Apply ``function`` to each partition, and add the results with ``+``."""


@dataclass(frozen=True)
class Matrix:
    """Complete, finite rows with positive weights.

    Attributes
    ----------
    pieces
        The predictors. They span every row of the input, including those left out.
    n_rows, n_predictors
        The number of rows in use, and of columns in ``X``.
    kept
        The position in the input of each row in use, or None if that is all of them.
    response, weights, groups
        One value for each row in use. ``groups`` holds cluster or fold labels. New rows to
        predict have no response, and read as if it were zero.
    """

    pieces: tuple[Numbers | Indicators, ...]
    n_rows: int
    n_predictors: int
    kept: Integers | None = None
    response: Floats | None = None
    weights: Floats | None = None
    groups: NDArray[Any] | None = None

    lazy = False
    n_partitions = 1

    @property
    def width(self) -> int:
        return self.n_predictors + 2

    def total(self, function: Callable[[Matrix], Result]) -> Result:
        return function(self)

    def take(self, rows: Integers) -> Matrix:
        """The same columns on some of the rows, with no copy of ``X``."""
        per_row = {"response": self.response, "weights": self.weights, "groups": self.groups}
        taken: dict[str, Any] = {name: v[rows] for name, v in per_row.items() if v is not None}
        return replace(self, n_rows=len(rows), kept=self._in_input(rows), **taken)

    def map_tasks(
        self, work: Callable[[list[Rows]], Result], cells: int = BLOCK_CELLS
    ) -> Iterator[Result]:
        """Call ``work`` on runs of blocks that together cover each row once, in threads."""
        blocks = self._blocks(cells)
        count = TASK_MULTIPLE * math.ceil(len(blocks) / (TASK_MULTIPLE * BLOCKS_PER_TASK))
        count = min(count, math.ceil(len(blocks) / MIN_TASK_BLOCKS))
        count -= count % 2 if count > 1 else 0
        return in_threads(work, [blocks[run] for run in _even_slices(len(blocks), count)])

    def map_rows(
        self, function: Callable[[Rows], Floats], *shape: int, cells: int = BLOCK_CELLS
    ) -> Floats:
        """Gather ``function(rows)`` over all blocks into an ``(n_rows, *shape)`` array."""
        result = np.empty((self.n_rows, *shape))

        def fill(blocks: list[Rows]) -> None:
            for rows in blocks:
                result[rows] = function(rows)

        for _ in self.map_tasks(fill, cells):
            pass
        return result

    def read(self, rows: Rows, shift: Floats | None = None) -> Block:
        """Those rows as floats, less ``shift``, which is zero for the ones and for indicators."""
        source = self._in_input(rows)
        columns, place = self._active_columns(rows)
        width = self.width if isinstance(columns, slice) else len(columns)
        values = np.empty((self._count(rows), width), order="C" if self._row_major() else "F")
        values[:, 0] = 1.0
        low = None
        for piece in self.pieces:
            if isinstance(piece, Indicators):
                _fill_indicators(values, piece, source, place)
                continue
            start = place[piece.start]
            target = slice(start, start + piece.values.shape[1])
            offset = None if shift is None else shift[piece.columns]
            _fill_numbers(values[:, target], _gathered(piece.values, source), offset)
            if piece.low is not None:
                low = np.zeros_like(values) if low is None else low
                low[:, target] = piece.low[source]
        response = 0.0 if self.response is None else self.response[rows]
        np.subtract(response, 0.0 if shift is None else shift[-1], out=values[:, -1])
        return Block(columns, values, low, None if self.weights is None else self.weights[rows])

    def dot(self, vector: Floats) -> Floats:
        """``[1, X] @ vector`` in plain floats, straight from the caller's arrays."""

        def combine(rows: Rows) -> Floats:
            source, total = self._in_input(rows), np.full(self._count(rows), vector[0])
            for piece in self.pieces:
                total += piece.dot(source, vector)
            return total

        # One piece at a time is in the cache, so many pieces can have longer blocks.
        return self.map_rows(combine, cells=BLOCK_CELLS * min(len(self.pieces), 8))

    def dense(self, rows: Rows = slice(None)) -> Floats:
        """Those rows of ``X`` in one new array, for work that needs them all at once."""
        block = self.read(rows)
        if isinstance(block.columns, slice):
            return block.values[:, 1:-1]
        values = np.zeros((len(block.values), self.width), order="F")
        values[:, block.columns] = block.values
        return values[:, 1:-1]

    def indicator_columns(self) -> list[Integers]:
        return [p.columns[p.columns > 0] for p in self.pieces if isinstance(p, Indicators)]

    def _count(self, rows: Rows) -> int:
        return len(range(self.n_rows)[rows]) if isinstance(rows, slice) else len(rows)

    def _in_input(self, rows: Any) -> Any:
        return rows if self.kept is None else self.kept[rows]

    def _row_major(self) -> bool:
        if len(self.pieces) != 1 or self.n_predictors < NARROW:
            return False
        piece = self.pieces[0]
        return isinstance(piece, Numbers) and piece.values.strides[1] < piece.values.strides[0]

    def _long_factors(self) -> list[Indicators]:
        factors = (piece for piece in self.pieces if isinstance(piece, Indicators))
        return [factor for factor in factors if len(factor.columns) > SORTED_LEVELS]

    def _blocks(self, cells: int) -> list[Rows]:
        factors = self._long_factors()
        width = self.width - sum(np.count_nonzero(factor.columns) for factor in factors)
        size = cells // (width + 16 * len(factors))
        size = max(size, MIN_BLOCK_ROWS, min(ROWS_PER_COLUMN * width, 4 * MIN_BLOCK_ROWS))
        if not factors:
            return list(_even_slices(self.n_rows, math.ceil(self.n_rows / size)))
        # In level order a block meets few levels, so it needs few of their columns.
        longest = max(factors, key=lambda factor: len(factor.columns))
        levels = len(longest.columns)
        codes = longest.codes[self._in_input(slice(None))].astype(np.min_scalar_type(levels))
        order = np.argsort(codes, kind="stable")
        count = max(math.ceil(self.n_rows / size), min(levels, self.n_rows) // 16)
        if len(factors) > 1:
            count = max(count, self.n_rows // MIN_BLOCK_ROWS)
        return [order[run] for run in _even_slices(self.n_rows, count)]

    def _active_columns(self, rows: Rows) -> tuple[Rows, Integers]:
        """The columns that these rows can fill, and where each column sits among those."""
        factors = self._long_factors()
        if not factors:
            return slice(None), np.arange(self.width)
        active = np.ones(self.width, dtype=bool)
        for factor in factors:
            active[factor.columns] = False
            active[factor.columns[factor.codes[self._in_input(rows)]]] = True
        active[0] = True
        return np.flatnonzero(active), np.where(active, np.cumsum(active) - 1, 0)


def _even_slices(length: int, count: int) -> list[slice]:
    edges = [length * i // count for i in range(count + 1)] if count else []
    return [slice(start, stop) for start, stop in pairwise(edges)]


def _gathered(values: NDArray[Any], rows: Rows) -> NDArray[Any]:
    """Columns that lie apart in memory are far quicker to pick from one at a time."""
    apart = values.strides[0] == values.itemsize and len(values) > MIN_BLOCK_ROWS
    if isinstance(rows, slice) or not apart:
        return values[rows]
    picked = np.empty((values.shape[1], len(rows)), values.dtype)
    for column, target in zip(values.T, picked, strict=True):
        column.take(rows, out=target, mode="clip")
    return picked.T


def shift_columns(values: Floats, shift: Floats) -> None:
    """Subtract ``shift`` from each row, in place."""
    moved = shift.nonzero()[0].tolist()
    if len(moved) * FEW_SHIFTED > len(shift) or len(values) < MIN_BLOCK_ROWS:
        values -= shift
    else:
        for column in moved:
            values[:, column] -= shift[column]


def _fill_numbers(target: Floats, values: NDArray[Any], shift: Floats | None) -> None:
    if shift is None:
        target[...] = values
    else:
        order: Any = "F" if target.strides[0] < target.strides[1] else "C"
        np.subtract(values, shift, out=target, order=order)


def _fill_indicators(values: Floats, piece: Indicators, source: Rows, place: Integers) -> None:
    targets = place[piece.columns]
    values[:, targets[targets > 0]] = 0.0
    entries = 1.0 if piece.values is None else piece.values[source]
    values[np.arange(len(values)), targets[piece.codes[source]]] = entries
    values[:, 0] = 1.0  # Levels with no column of their own wrote here.
