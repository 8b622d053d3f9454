"""Recognise what the caller's data is held in, and pair up rows that have labels."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from linreg.design.tables.columns import SERIES_LIBRARIES, as_array, is_real, library_of
from linreg.design.tables.sparse import SparseTable
from linreg.design.tables.table import ArrayTable, FrameTable, Table, tidy_name
from linreg.errors import InputError


def as_table(data: Any) -> Table | None:
    """The data as a table, or None if its columns have no names."""
    library = library_of(data)
    if library == "pandas" and hasattr(data, "iloc") and data.ndim == 2:
        types = [d.str if is_real(d) and d.kind != "b" else None for d in data.dtypes.tolist()]
        return FrameTable(data, data.iloc, types, data.index)
    if library == "polars" and hasattr(data, "collect"):
        raise InputError("The data is a Polars LazyFrame. Pass data.collect() instead.")
    if library == "polars" and hasattr(data, "columns"):
        return FrameTable(data, data, [d if d.is_float() else None for d in data.dtypes])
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
    if (table := as_table(data)) is not None:
        return table
    if library_of(data) in SERIES_LIBRARIES:
        table = _from_mapping({series_name(data, "x1"): data})
        table.positional = not series_name(data, "")
        return table
    if library_of(data) == "scipy":
        return SparseTable(data)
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


def check_length(name: str, values: Any, n_rows: int) -> None:
    if len(values) != n_rows:
        raise InputError(
            f"{name!r} has {len(values):,} values, but the data has {n_rows:,} rows. "
            "Pass one value for each row."
        )


def aligned(name: str, values: Any, n_rows: int, index: Any) -> Any:
    """``values`` in the order of the table's rows: by label if both have labels."""
    check_length(name, values, n_rows)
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
