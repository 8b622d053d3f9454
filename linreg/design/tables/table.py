"""One view of every kind of table: named columns, read on demand and never copied whole."""

from __future__ import annotations

import difflib
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.caching import cached
from linreg.design.double_double import Real
from linreg.design.tables.columns import is_real, read_column
from linreg.design.tables.labels import Column, Labels, as_numbers, listed
from linreg.errors import InputError

# Below this many rows, copying a column (32 kB) costs less than a few Python calls to handle it
# alone. Such columns are gathered into one array, which matters when there are thousands.
SHORT = 4096
_REPEATED = -1


class Table:
    """Named columns of one length. ``index`` holds the pandas row labels, if there are any."""

    # Whether the columns came with no names, so that new ones are matched by position.
    positional = False

    def __init__(
        self, keys: Iterable[Any], n_rows: int, fetch: Callable[[Any], Any], index: Any = None
    ) -> None:
        self.names = tuple(map(tidy_name, keys))
        self.n_rows, self.index = n_rows, index
        self._fetch = fetch
        self._columns: dict[str, Column] = {}
        # While these live, pandas copies a column before it writes to it.
        self.owners: list[Any] = []

    @cached
    def positions(self) -> dict[str, int]:
        positions: dict[str, int] = {}
        for position, name in enumerate(self.names):
            positions[name] = _REPEATED if name in positions else position
        return positions

    @staticmethod
    def of(columns: Mapping[str, Column], n_rows: int) -> Table:
        """A table of columns that have been read already."""
        table = Table(columns, n_rows, list(columns.values()).__getitem__)
        table._columns.update(columns)
        return table

    def with_columns(self, columns: Mapping[str, Column]) -> Table:
        """The same rows, with those columns replaced or added."""
        others = {name: self.column(name) for name in self.names if name not in columns}
        return Table.of({**others, **columns}, self.n_rows)

    def position(self, name: str, hint: str = "") -> int:
        """Where a column is. ``hint`` ends the error if it is nowhere."""
        position = self.positions.get(name if name in self.positions else tidy_name(name))
        if position is None:
            raise InputError(f"The data has no column {name!r}. {self._suggestion(name)}{hint}")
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

    def blocks(self, names: Sequence[str]) -> list[Real]:
        """Those columns as numbers, side by side in 2-D arrays."""
        columns = [as_numbers(name, self.column(name)) for name in names]
        if self.n_rows >= SHORT:
            return [column.as_block() for column in columns]
        return [_stacked(list(run)) for _, run in groupby(columns, _precision)]

    def renamed(self, names: Sequence[str]) -> Table:
        return Table(names, self.n_rows, self._fetch, self.index)

    def row_label(self, position: int) -> Any:
        return position if self.index is None else self.index[position : position + 1].tolist()[0]

    def _suggestion(self, name: str) -> str:
        if name in getattr(self.index, "names", ()):
            return "That is its index. Pass data.reset_index() to use it as a column."
        folded = {other.casefold(): other for other in reversed(self.names)}
        if nearest := difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.5):
            return f"Did you mean {folded[nearest[0]]!r}?"
        return f"Its columns are {listed(self.names)}." if self.names else "It has no columns."


class ArrayTable(Table):
    """A 2-D array, whose columns are known by position."""

    positional = True

    def __init__(self, array: NDArray[Any], names: Sequence[str] | None = None) -> None:
        super().__init__((), array.shape[0], array.T.__getitem__)
        # These names are tidy and distinct already, and there may be a million.
        self.names = tuple([f"x{j + 1}" for j in range(array.shape[1])] if names is None else names)
        self._array = array

    def non_numeric(self, names: Sequence[str]) -> list[str]:
        return [] if is_real(self._array.dtype) else super().non_numeric(names)

    def blocks(self, names: Sequence[str]) -> list[Real]:
        whole = is_real(self._array.dtype) and names == self.names
        return [Real.of(self._array)] if whole else super().blocks(names)


class FrameTable(Table):
    """A pandas or Polars frame, which can give neighbouring columns of one type as one array.

    ``cells`` takes ``[rows, columns]`` by position. ``types`` has None for each column that does
    not hold plain numbers.
    """

    def __init__(self, frame: Any, cells: Any, types: list[Any], index: Any = None) -> None:
        owners: list[Any] = []
        # A bound method would make a cycle, and keep each Dask partition until a collection.
        super().__init__(list(frame.columns), len(frame), partial(_owned, cells, owners), index)
        self.owners, self._cells, self._types = owners, cells, types

    def non_numeric(self, names: Sequence[str]) -> list[str]:
        return super().non_numeric([n for n in names if self._types[self.position(n)] is None])

    def blocks(self, names: Sequence[str]) -> list[Real]:
        def neighbours(item: tuple[int, str]) -> tuple[int, Any]:
            position = self.position(item[1])
            return position - item[0], self._types[position]

        blocks: list[Real] = []
        apart: list[str] = []
        for (shift, dtype), items in groupby(enumerate(names), neighbours):
            places, run = zip(*items, strict=True)
            span = slice(places[0] + shift, places[-1] + shift + 1)
            if dtype is not None and len(run) > 1 and self._is_cheap(span):
                blocks += [*super().blocks(apart), Real.of(self._fetch(span).to_numpy())]
                apart = []
            else:
                apart += run
        return blocks + super().blocks(apart)

    def _is_cheap(self, span: slice) -> bool:
        """Whether those columns are short, or are one array already."""
        if self.n_rows < SHORT:
            return True
        # The rows are cut first, since pandas 2 would copy the whole columns and then cut them.
        head = self._cells[:2]
        cells = getattr(head, "iloc", head)
        return np.may_share_memory(*(cells[:, span].to_numpy() for _ in range(2)))


def _owned(cells: Any, owners: list[Any], columns: Any) -> Any:
    owners.append(cells[:, columns])
    return owners[-1]


def _precision(column: Real) -> tuple[int, bool]:
    """Columns may share an array if this is equal: the dtype tells how the data was rounded."""
    return column.values.itemsize if column.values.dtype.kind == "f" else 8, column.low is None


def _stacked(columns: list[Real]) -> Real:
    low = None if columns[0].low is None else np.array([column.low for column in columns]).T
    return Real(np.array([column.values for column in columns]).T, low)


def tidy_name(key: Any) -> str:
    return unicodedata.normalize("NFC", str(key)).lstrip("\ufeff").strip()
