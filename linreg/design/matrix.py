"""The numbers of a regression, ``[1, X, y]``, read a block of rows at a time.

A :class:`Matrix` keeps its predictors as they came, so nothing the size of ``X`` is built.
Column 0 is always the ones, even in a model with no intercept, and the last is ``y``.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Booleans, Floats, Integers, Rows
from linreg.design.groups import Groups
from linreg.design.pieces import Indicators, Numbers
from linreg.threads import in_threads

Result = TypeVar("Result")

ALL = slice(None)

# Values in a block: 1 MB, the size of a core's L2 cache.
BLOCK_CELLS = 2**17
# A whole number of the panels in which OpenBLAS takes rows, which are 256 or 384 long.
MIN_BLOCK_ROWS = 768
# A wide block's products are a square, which must not cost more to add up than to make. So it
# has this many rows for each column, up to this many times the least.
ROWS_PER_COLUMN, MOST_MULTIPLES = 4, 5
# Blocks in a thread's task, by timing. With fewer than the first, the hand-over costs more than it
# saves. With more than the second, a thread may wait long for the other's last task.
MIN_TASK_BLOCKS, BLOCKS_PER_TASK = 3, 16
# Tasks share out evenly among 2, 4 or 8 cores. It is fixed, so no sum depends on the machine.
TASK_MULTIPLE = 8
# The rest were found by timing. Past this many levels, sorting the rows by level costs less than
# multiplying by zeros. A block then meets about this many levels.
SORTED_LEVELS, LEVELS_PER_BLOCK = 40, 16
# Below this many columns, NumPy's loops run faster down the columns than along the rows.
NARROW = 12
# Short rows are shifted this many at a time, which makes NumPy's inner loop long.
ROW_RUN = 64


class Block(NamedTuple):
    """Some rows of ``[1, X, y]``, in a fresh array. Columns not in ``columns`` are zero there."""

    columns: Rows
    values: Floats
    low: Floats | None
    weights: Floats | None

    def widened(self, width: int) -> Floats:
        """The values in all the columns of ``[1, X, y]``."""
        if isinstance(self.columns, slice):
            return self.values
        values = np.zeros((len(self.values), width), order="F")
        values[:, self.columns] = self.values
        return values

    def gram(self) -> Floats:
        """``values.T @ values``, through the spare columns that `Matrix.read` leaves after them."""
        width, padded = self.values.shape[1], self.values.base
        assert padded is not None
        padded[:, width:] = 0.0
        return np.asarray(padded.T.dot(padded)[:width, :width])


class Source(Protocol):
    """Rows in memory, or in partitions that are read again on each call."""

    @property
    def lazy(self) -> bool: ...

    @property
    def n_partitions(self) -> int: ...

    def total(self, function: Callable[[Matrix], Result]) -> Result:
        """Apply ``function`` to each partition, and add the results with ``+``."""


@dataclass(eq=False)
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
    response, weights
        One value for each row in use. New rows to predict have no response, and read as if it
        were zero.
    offset
        For each row in use, the sum of the formula's offsets, already taken from ``response``.
    sum_coded
        The levels of each term of factors that sum contrasts have turned into numbers.
    clusters
        For each way of clustering, the label of each row in use.
    folds
        The label of each row's fold, if the caller gave them.
    input_resolution
        For each computed column, the epsilon of the coarsest floats that it is computed from.
    coarse
        The computed columns whose aliasing is judged at their ``input_resolution``.
    inherited_resolution
        For each column, the relative error that an earlier transformation has left in it.
    absorbed
        For each absorbed factor, the level of each row in use.
    untransformed
        The same rows before the within transformation, if this is its result.
    by_columns
        Whether each column of a block must lie whole in memory.
    """

    pieces: tuple[Numbers | Indicators, ...]
    n_rows: int
    n_predictors: int
    kept: Integers | None = None
    response: Floats | None = None
    weights: Floats | None = None
    clusters: tuple[NDArray[Any], ...] = ()
    folds: NDArray[Any] | None = None
    input_resolution: Floats | float = 0.0
    coarse: Booleans | bool = False
    by_columns: bool = False
    offset: Floats | None = None
    sum_coded: tuple[Indicators, ...] = ()
    inherited_resolution: Floats | float = 0.0
    absorbed: tuple[Groups, ...] = ()
    untransformed: Matrix | None = None

    lazy = False
    n_partitions = 1

    def __post_init__(self) -> None:
        self.width = self.n_predictors + 2
        self.factors = [piece for piece in self.pieces if isinstance(piece, Indicators)]
        self._long_factors = [
            factor for factor in self.factors if len(factor.columns) > SORTED_LEVELS
        ]
        # Blocks keep the layout of a single array, unless its rows are too short for NumPy's loops.
        self._order: Any = "F"
        sole = self.pieces[0] if len(self.pieces) == 1 else None
        if self.n_predictors >= NARROW and type(sole) is Numbers and not self.by_columns:
            down, along = sole.values.strides
            self._order = "C" if along < down else "F"

    def total(self, function: Callable[[Matrix], Result]) -> Result:
        return function(self)

    def take(self, rows: Integers) -> Matrix:
        """The same columns on some of the rows, with no copy of ``X``."""
        per_row = {"response": self.response, "weights": self.weights, "folds": self.folds}
        per_row["offset"] = self.offset
        taken: dict[str, Any] = {name: v[rows] for name, v in per_row.items() if v is not None}
        taken["clusters"] = tuple(labels[rows] for labels in self.clusters)
        taken["absorbed"] = tuple(groups.take(rows) for groups in self.absorbed)
        taken["untransformed"] = self.untransformed and self.untransformed.take(rows)
        return replace(self, n_rows=len(rows), kept=self._in_input(rows), **taken)

    @property
    def groupings(self) -> list[Indicators]:
        """The terms that are made of factors alone, however they are coded."""
        return [*(factor for factor in self.factors if factor.values is None), *self.sum_coded]

    def row_weights(self) -> Floats:
        return np.ones(self.n_rows) if self.weights is None else self.weights

    def plus_offset(self, values: Floats) -> Floats:
        """Predictions of ``response``, in one column or several, as predictions of y."""
        return values if self.offset is None else (values.T + self.offset).T

    def map_tasks(
        self, work: Callable[[list[Rows]], Result], cells: int = BLOCK_CELLS
    ) -> Iterator[Result]:
        """Call ``work`` on runs of blocks that together cover each row once, in threads."""
        blocks = self._blocks(cells)
        runs = task_slices(len(blocks), len(blocks) * BLOCK_CELLS)
        return in_threads(work, [blocks[run] for run in runs] or [blocks])

    def sum_blocks(self, function: Callable[[Rows], Floats]) -> Floats:
        """The sum of ``function(rows)`` over all blocks, in a fixed order."""
        return np.asarray(sum(self.map_tasks(lambda blocks: sum(map(function, blocks)))))

    def map_rows(
        self,
        function: Callable[[Rows], Floats],
        *shape: int,
        cells: int = BLOCK_CELLS,
        order: Literal["C", "F"] = "C",
    ) -> Floats:
        """Gather ``function(rows)`` over all blocks into an ``(n_rows, *shape)`` array."""
        result = np.empty((self.n_rows, *shape), order=order)

        def fill(blocks: list[Rows]) -> None:
            for rows in blocks:
                result[rows] = function(rows)

        for _ in self.map_tasks(fill, cells):
            pass
        return result

    def read(self, rows: Rows, shift: Floats | None = None) -> Block:
        """Those rows as floats, less ``shift``, which is zero for the ones and for indicators."""
        source = self._in_input(rows)
        columns, place = self._active_columns(rows) if self._long_factors else (ALL, None)
        width = self.width if isinstance(columns, slice) else len(columns)
        # BLAS multiplies columns in fours, and takes up to twice as long over seven as over eight.
        spare = -width % 4 if self._order == "F" else 0
        values, low = (
            np.empty((self._count(rows), width + spare), order=self._order)[:, :width],
            None,
        )
        level = 0.0 if shift is None else shift[-1]
        shift = shift if shift is not None and np.count_nonzero(shift[:-1]) else None
        # Along a long axis, shifting while copying saves a pass.
        fused = len(values) > MIN_BLOCK_ROWS if self._order == "F" else width > ROW_RUN
        for piece in self.pieces:
            if isinstance(piece, Indicators):
                piece.fill(values, source, place)
                continue
            start, given = piece.start if place is None else place[piece.start], piece.rows(source)
            target = slice(start, start + given.shape[1])
            if fused and shift is not None:
                np.subtract(given, shift[piece.columns], out=values[:, target], order=self._order)
            else:
                values[:, target] = given
            if piece.low is not None:
                low = np.zeros_like(values) if low is None else low
                low[:, target] = piece.low[source]
        values[:, 0] = 1.0
        values[:, -1] = 0.0 if self.response is None else self.response[rows]
        if shift is not None and not fused:
            shift_columns(values, shift[columns])
        elif level:
            values[:, -1] -= level
        return Block(columns, values, low, None if self.weights is None else self.weights[rows])

    def dot(self, vector: Floats) -> Floats:
        """``[1, X] @ vector`` in plain floats, straight from the caller's arrays."""
        if not self.pieces:
            return np.full(self.n_rows, vector[0])

        def combine(rows: Rows) -> Floats:
            source = self._in_input(rows)
            total = self.pieces[0].dot(source, vector)
            total += vector[0]
            for piece in self.pieces[1:]:
                total += piece.dot(source, vector)
            return total

        # Nothing is copied, and one piece at a time is in the cache, so blocks can be long. Eight
        # times the usual length still fits an L3 cache.
        return self.map_rows(combine, cells=BLOCK_CELLS * min(2 + len(self.pieces), 8))

    def dense(self, rows: Rows = slice(None)) -> Floats:
        """Those rows of ``X`` in one new array, for work that needs them all at once."""
        return self.read(rows).widened(self.width)[:, 1:-1]

    def indicator_columns(self) -> list[Integers]:
        return [factor.columns[factor.columns > 0] for factor in self.factors]

    def _count(self, rows: Rows) -> int:
        return len(range(self.n_rows)[rows]) if isinstance(rows, slice) else len(rows)

    def _in_input(self, rows: Any) -> Any:
        return rows if self.kept is None else self.kept[rows]

    def _blocks(self, cells: int) -> list[Rows]:
        factors = self._long_factors
        width = self.width - sum(np.count_nonzero(factor.columns) for factor in factors)
        size = cells // (width + LEVELS_PER_BLOCK * len(factors))
        multiples = min(ROWS_PER_COLUMN * width // MIN_BLOCK_ROWS, MOST_MULTIPLES)
        size = max(size, MIN_BLOCK_ROWS * max(multiples, 1))
        if not factors:
            return list(even_slices(self.n_rows, math.ceil(self.n_rows / size)))
        # In level order a block meets few levels, so it needs few of their columns.
        longest = max(factors, key=lambda factor: len(factor.columns))
        levels = len(longest.columns)
        codes = longest.codes[self._in_input(slice(None))].astype(np.min_scalar_type(levels))
        order = np.argsort(codes, kind="stable")
        count = max(math.ceil(self.n_rows / size), min(levels, self.n_rows) // LEVELS_PER_BLOCK)
        if len(factors) > 1:
            count = max(count, self.n_rows // MIN_BLOCK_ROWS)
        return [order[run] for run in even_slices(self.n_rows, count)]

    def _active_columns(self, rows: Rows) -> tuple[Integers, Integers]:
        """The columns that these rows can fill, and where each column sits among those."""
        active = np.ones(self.width, dtype=bool)
        for factor in self._long_factors:
            active[factor.columns] = False
            active[factor.columns[factor.codes[self._in_input(rows)]]] = True
        active[0] = True
        return np.flatnonzero(active), np.where(active, np.cumsum(active) - 1, 0)


def even_slices(length: int, count: int) -> list[slice]:
    edges = [length * i // count for i in range(count + 1)] if count else []
    return [slice(start, stop) for start, stop in pairwise(edges)]


def task_slices(length: int, cells: int) -> list[slice]:
    """Share out ``length`` items that hold ``cells`` values in all, the same on every machine."""
    blocks = cells // BLOCK_CELLS
    count = TASK_MULTIPLE * math.ceil(blocks / (TASK_MULTIPLE * BLOCKS_PER_TASK))
    count = min(count, blocks // MIN_TASK_BLOCKS)
    return even_slices(length, min(count - count % 2 or 1, length))


def shift_columns(values: Floats, shift: Floats) -> None:
    """Subtract ``shift`` from each row, in place."""
    if len(values) > MIN_BLOCK_ROWS and values.flags.c_contiguous and len(shift) <= ROW_RUN:
        whole = len(values) - len(values) % ROW_RUN
        runs, values = values[:whole].reshape(-1, ROW_RUN * len(shift)), values[whole:]
        runs -= shift[None].repeat(ROW_RUN, axis=0).ravel()
    values -= shift
