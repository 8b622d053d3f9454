"""One view of every kind of table: named columns, read on demand and never copied whole."""

from __future__ import annotations

import difflib
import functools
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.caching import cached
from linreg.design.tables.columns import REAL_KINDS, read_column
from linreg.design.tables.labels import Column, Labels, as_numbers
from linreg.errors import InputError

# Below this many rows, fetching a pandas column costs more than copying it.
SHORT = 4096
# Inputs of up to this many values are copied. Larger ones are borrowed and fingerprinted.
SMALL = 2**19
_REPEATED = -1


class Table:
    """Named columns of one length. ``index`` holds the pandas row labels, if there are any."""

    # Whether the columns came with no names, so that new ones are matched by position.
    positional = False

    def __init__(
        self, keys: Iterable[Any], n_rows: int, fetch: Callable[[int], Any], index: Any = None
    ) -> None:
        self.names, self.positions = _tidy_names(keys)
        self.n_rows, self.index = n_rows, index
        self._fetch = fetch
        self._columns: dict[str, Column] = {}
        # While these live, pandas copies a column before it writes to it.
        self.owners: list[Any] = []

    def position(self, name: str) -> int:
        position = self.positions.get(name if name in self.positions else tidy_name(name))
        if position is None:
            advice = _suggestion(name, self.names)
            if name in getattr(self.index, "names", ()):
                advice = "That is its index. Pass data.reset_index() to use it as a column."
            raise InputError(f"The data has no column {name!r}. {advice}")
        if position == _REPEATED:
            raise InputError(f"The data has several columns named {name!r}. Rename or drop one.")
        return position

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = read_column(name, self._fetch(self.position(name)))
        return self._columns[name]

    def non_numeric(self, names: Sequence[str]) -> list[str]:
        """Those of the columns that hold labels or booleans."""
        columns = ((name, self.column(name)) for name in names)
        return [name for name, c in columns if isinstance(c, Labels) or c.dtype.kind == "b"]

    def blocks(self, names: Sequence[str]) -> list[NDArray[Any]]:
        """Those columns as numbers, side by side in as few arrays as is cheap."""
        columns = [as_numbers(name, self.column(name)) for name in names]
        if len(columns) == 1:
            return [columns[0][:, None]]
        if self.is_short(names):
            runs = groupby(columns, lambda column: precision_of(column.dtype))
            return [np.array(list(run)).T for _, run in runs]
        return _joined(columns)

    def is_short(self, names: Sequence[str]) -> bool:
        """Whether those columns are best copied into one array."""
        return self.n_rows < SHORT or self.n_rows * len(names) <= SMALL

    def renamed(self, names: Sequence[str]) -> Table:
        return Table(names, self.n_rows, self._fetch, self.index)

    def row_label(self, position: int) -> Any:
        return position if self.index is None else self.index[position : position + 1].tolist()[0]


class ArrayTable(Table):
    """A 2-D array, whose columns are known by position."""

    positional = True

    def __init__(self, array: NDArray[Any], names: tuple[str, ...] | None = None) -> None:
        self.array = array
        self.names = numbered_names(array.shape[1]) if names is None else names
        self.n_rows, self.index = len(array), None
        self._columns, self.owners = {}, []
        self._real = array.dtype.kind in REAL_KINDS and array.itemsize <= 8

    @cached
    def positions(self) -> dict[str, int]:  # type: ignore[override]
        return {name: position for position, name in enumerate(self.names)}

    def _fetch(self, position: int) -> Any:
        return self.array[:, position]

    def non_numeric(self, names: Sequence[str]) -> list[str]:
        return [] if self._real else super().non_numeric(names)

    def blocks(self, names: Sequence[str]) -> list[NDArray[Any]]:
        return [self.array] if self._real and names == self.names else super().blocks(names)


def precision_of(dtype: np.dtype[Any]) -> int:
    """Columns may share an array if this is equal: the dtype tells how the data was rounded."""
    return dtype.itemsize if dtype.kind == "f" else 8


def _joined(columns: list[NDArray[Any]]) -> list[NDArray[Any]]:
    """Views that put back together the columns that came from one 2-D array."""
    runs: list[list[NDArray[Any]]] = []
    for column in columns:
        if runs and _continues(runs[-1], column):
            runs[-1].append(column)
        else:
            runs.append([column])
    return [
        np.lib.stride_tricks.as_strided(
            run[0], (len(run[0]), len(run)), (run[0].strides[0], _gap(*run[:2])), writeable=False
        )
        if len(run) > 1
        else run[0][:, None]
        for run in runs
    ]


def _continues(run: list[NDArray[Any]], column: NDArray[Any]) -> bool:
    last = run[-1]
    if column.base is None or column.base is not last.base or column.dtype != last.dtype:
        return False
    gap = _gap(last, column)
    return column.strides == last.strides and (gap == _gap(*run[:2]) if len(run) > 1 else gap > 0)


def _gap(first: NDArray[Any], second: NDArray[Any]) -> int:
    return int(second.ctypes.data - first.ctypes.data)


@functools.lru_cache(maxsize=16)
def numbered_names(count: int) -> tuple[str, ...]:
    return tuple(f"x{number}" for number in range(1, count + 1))


def tidy_name(key: Any) -> str:
    return unicodedata.normalize("NFC", str(key)).lstrip("\ufeff").strip()


def _tidy_names(keys: Iterable[Any]) -> tuple[tuple[str, ...], dict[str, int]]:
    names = tuple([tidy_name(key) for key in keys])
    positions = dict(zip(names, range(len(names)), strict=True))
    if len(positions) < len(names):
        positions |= {name: _REPEATED for i, name in enumerate(names) if positions[name] != i}
    return names, positions


def _suggestion(name: str, names: Sequence[str]) -> str:
    if len(names) == 1 and name in names[0] and any(mark in names[0] for mark in ";\t|, "):
        return f"Its only column is {names[0]!r}. Pass the file's separator to read_csv as sep=."
    folded = {other.casefold(): other for other in reversed(names)}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.5)
    if nearest:
        return f"Did you mean {folded[nearest[0]]!r}?"
    listed = ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
    advice = f"Its columns are {listed}." if names else "It has no columns."
    if any(other.startswith("Unnamed: ") for other in names[1:]) or len(names) == 1:
        advice += " If the file has lines above its header, pass skiprows= to read_csv."
    return advice
