"""pandas and Polars frames, which are quicker to read many columns at a time."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.caching import cached
from linreg.design.tables.table import SHORT, SMALL, Table, precision_of

BULK_COLUMNS = 4
# Up to this many columns, converting a short frame whole costs less than selecting from it.
FEW_COLUMNS = 32


class PandasTable(Table):
    """A pandas frame. Many short columns are read together."""

    def __init__(self, frame: Any) -> None:
        self.frame, self.keys = frame, frame.columns.tolist()
        owners: list[Any] = []
        # A bound method would make a cycle, and keep each Dask partition until a collection.
        fetch = functools.partial(_owned_series, frame, self.keys, owners)
        super().__init__(self.keys, len(frame), fetch, frame.index)
        self.owners = owners

    @cached
    def _precisions(self) -> list[int | None]:
        """For each column of plain numbers, its precision."""
        return [precision_of(d) if is_plain(d) else None for d in self.frame.dtypes.tolist()]

    def _in_bulk(self, names: Sequence[str]) -> bool:
        return _many_short(self, names) or self._converts_whole(names)

    def _converts_whole(self, names: Sequence[str]) -> bool:
        count, width = len(names), len(self.keys)
        most = count > BULK_COLUMNS and width <= (FEW_COLUMNS if self.n_rows < SHORT else 2 * count)
        small = self.n_rows * (width + 1) <= SMALL
        return small and (most or count == width > 1) and set(self._precisions) == {8}

    def non_numeric(self, names: Sequence[str]) -> list[str]:
        if self._in_bulk(names):
            names = [name for name in names if self._precisions[self.position(name)] is None]
        return super().non_numeric(names)

    def blocks(self, names: Sequence[str]) -> list[NDArray[Any]]:
        if self._converts_whole(names):
            whole = self.frame.to_numpy()
            in_order = names == self.names and len(self.positions) == len(names)
            return [whole if in_order else whole[:, list(map(self.position, names))]]
        if not self._in_bulk(names):
            return super().blocks(names)
        blocks = []
        for precision, run in groupby(map(self.position, names), self._precisions.__getitem__):
            positions = list(run)
            if precision is None:
                blocks += super().blocks([self.names[position] for position in positions])
                continue
            span = range(positions[0], positions[-1] + 1)
            chosen = slice(span.start, span.stop) if positions == list(span) else positions
            self.owners.append(self.frame.iloc[:, chosen])
            blocks.append(self.owners[-1].to_numpy())
        return blocks


class PolarsTable(Table):
    """A Polars frame. Many short columns of floats are read together."""

    def __init__(self, frame: Any) -> None:
        super().__init__(frame.columns, frame.height, frame.to_series)
        self.frame = frame

    @cached
    def _are_floats(self) -> list[bool]:
        from polars import Float64

        return [type(dtype) is Float64 for dtype in self.frame.dtypes]

    def non_numeric(self, names: Sequence[str]) -> list[str]:
        if _many_short(self, names):
            names = [name for name in names if not self._are_floats[self.position(name)]]
        return super().non_numeric(names)

    def blocks(self, names: Sequence[str]) -> list[NDArray[Any]]:
        positions = list(map(self.position, names)) if _many_short(self, names) else []
        if positions and all(self._are_floats[p] for p in positions):
            return [(self.frame if names == self.names else self.frame[:, positions]).to_numpy()]
        return super().blocks(names)


def _many_short(table: Table, names: Sequence[str]) -> bool:
    return len(names) > BULK_COLUMNS and table.is_short(names)


def _owned_series(frame: Any, keys: list[Any], owners: list[Any], position: int) -> Any:
    key = keys[position]
    owners.append(frame[key] if isinstance(key, str) else frame.iloc[:, position])
    return owners[-1]


def is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiu" and dtype.itemsize <= 8
