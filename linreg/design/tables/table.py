"""One view of every kind of table: named columns, read on demand and never copied whole."""

from __future__ import annotations

import difflib
import functools
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.design.tables.columns import REAL_KINDS, as_array, library_of, read_column
from linreg.design.tables.labels import Column, Labels, as_numbers
from linreg.errors import InputError

# Below this many rows, fetching a pandas column costs more than copying it.
SHORT = 4096
BULK_COLUMNS = 4
# Up to this many columns, converting a short frame whole costs less than selecting from it.
FEW_COLUMNS = 32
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
        if self.n_rows < SHORT:
            return [np.array(list(run)).T for _, run in groupby(columns, _precision)]
        return _joined(columns)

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

    @functools.cached_property
    def positions(self) -> dict[str, int]:  # type: ignore[override]
        return {name: position for position, name in enumerate(self.names)}

    def _fetch(self, position: int) -> Any:
        return self.array[:, position]

    def non_numeric(self, names: Sequence[str]) -> list[str]:
        return [] if self._real else super().non_numeric(names)

    def blocks(self, names: Sequence[str]) -> list[NDArray[Any]]:
        return [self.array] if self._real and names == self.names else super().blocks(names)


class PandasTable(Table):
    """A pandas frame. Many short columns are read together."""

    def __init__(self, frame: Any) -> None:
        self.frame, self.keys = frame, frame.columns.tolist()
        super().__init__(self.keys, len(frame), self._series, frame.index)

    def _series(self, position: int) -> Any:
        key = self.keys[position]
        series = self.frame[key] if isinstance(key, str) else self.frame.iloc[:, position]
        self.owners.append(series)
        return series

    @functools.cached_property
    def _precisions(self) -> list[int | None]:
        """For each column of plain numbers, its precision."""
        dtypes = self.frame.dtypes.tolist()
        plain = {d: _precision(np.empty(0, d)) for d in set(dtypes) if _is_plain(d)}
        return [plain.get(dtype) for dtype in dtypes]

    def _in_bulk(self, names: Sequence[str]) -> bool:
        return len(names) > BULK_COLUMNS and self.n_rows < SHORT

    def non_numeric(self, names: Sequence[str]) -> list[str]:
        if self._in_bulk(names):
            names = [name for name in names if self._precisions[self.position(name)] is None]
        return super().non_numeric(names)

    def blocks(self, names: Sequence[str]) -> list[NDArray[Any]]:
        if not self._in_bulk(names):
            return super().blocks(names)
        if len(self.keys) <= FEW_COLUMNS and set(self._precisions) == {8}:
            return [self.frame.to_numpy()[:, list(map(self.position, names))]]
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


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiu" and dtype.itemsize <= 8


def _precision(column: NDArray[Any]) -> int:
    """Columns may share an array if this is equal: the dtype tells how the data was rounded."""
    return column.itemsize if column.dtype.kind == "f" else 8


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


def as_table(data: Any) -> Table | None:
    """The data as a table, or None if its columns have no names."""
    library = library_of(data)
    if library == "pandas" and hasattr(data, "iloc") and data.ndim == 2:
        return PandasTable(data)
    if library == "polars" and hasattr(data, "collect"):
        raise InputError("The data is a Polars LazyFrame. Pass data.collect() instead.")
    if library == "polars" and hasattr(data, "columns"):
        return Table(data.columns, data.height, data.to_series)
    if library == "pyarrow" and hasattr(data, "column_names"):
        return Table(data.column_names, data.num_rows, data.column)
    if library == "numpy" and data.dtype.names:
        return _from_mapping({name: data[name] for name in data.dtype.names})
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        keys = dict.fromkeys(key for record in data for key in record)
        return _from_mapping({key: [record.get(key) for record in data] for key in keys})
    return None


def as_predictors(data: Any) -> Table:
    """``X`` as a table, whether or not its columns have names."""
    table = None if type(data) is np.ndarray and not data.dtype.names else as_table(data)
    if table is not None:
        return table
    if library_of(data) in ("pandas", "polars", "pyarrow"):
        table = _from_mapping({series_name(data, "x1"): data})
        table.positional = not series_name(data, "")
        return table
    array = as_array("X", data)
    if array.ndim not in (1, 2):
        raise InputError(
            f"X must have one row for each observation and 1 or 2 dimensions, but it is a "
            f"{type(data).__name__} of shape {array.shape}. Pass (X, y) or (formula, data)."
        )
    return ArrayTable(array if array.ndim == 2 else array[:, None])


def series_name(values: Any, default: str) -> str:
    name = getattr(values, "name", None)
    return default if name is None else tidy_name(name) or default


def index_of(values: Any) -> Any:
    """A pandas object's row labels, or None."""
    return getattr(values, "index", None) if library_of(values) == "pandas" else None


def aligned(name: str, values: Any, n_rows: int, index: Any) -> Any:
    """``values`` in the order of the table's rows: by label if both have labels."""
    if len(values) != n_rows:
        raise InputError(
            f"{name!r} has {len(values):,} values, but the data has {n_rows:,} rows. "
            "Pass one value for each row."
        )
    own = None if index is None else index_of(values)
    if own is None or own.equals(index):
        return values
    if own.is_unique and index.is_unique:
        positions = own.get_indexer(index)
        if (positions >= 0).all():
            return values.iloc[positions]
    raise InputError(
        f"The row labels of {name!r} differ from those of the data, or repeat in another order, "
        "so the rows cannot be paired. Give both the same index, or pass .to_numpy() to pair "
        "them by position."
    )


def _from_mapping(data: Mapping[Any, Any]) -> Table:
    keys, columns = list(data), list(map(_labelled, data.values()))
    sized = [_has_length(values) for values in columns]
    n_rows = next((len(values) for values, has in zip(columns, sized, strict=True) if has), 1)
    index = next((index for index in map(index_of, columns) if index is not None), None)

    def fetch(position: int) -> Any:
        if not sized[position]:
            return [columns[position]] * n_rows
        return aligned(str(keys[position]), columns[position], n_rows, index)

    return Table(keys, n_rows if keys else 0, fetch, index)


def _labelled(values: Any) -> Any:
    """A column may map row labels to values, as those of ``frame.to_dict()`` do."""
    if not isinstance(values, Mapping):
        return values
    from pandas import Series

    return Series(dict(values))


def _has_length(values: Any) -> bool:
    sized = hasattr(values, "__len__") and getattr(values, "ndim", 1) > 0
    return sized and not isinstance(values, str | bytes)
