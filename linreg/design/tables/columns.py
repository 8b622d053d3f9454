"""Read one column of NumPy, pandas, Polars or PyArrow as numbers or labels."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Floats
from linreg.design.tables.labels import Column, Kind, boolean_labels, tidy_labels
from linreg.errors import InputError

REAL_KINDS = "fiub"
_NUMERIC_OBJECTS = ("floating", "integer", "mixed-integer-float", "decimal", "empty", "boolean")
_DATE_OBJECTS = ("datetime64", "datetime", "date", "timedelta64", "timedelta", "time", "period")


def library_of(value: object) -> str:
    """The library that a value's class comes from, found without importing any."""
    kind: type = type(value)
    return _library_of_class(kind)


@functools.lru_cache(maxsize=64)
def _library_of_class(kind: type) -> str:
    for base in kind.__mro__:
        library = base.__module__.partition(".")[0]
        if library in ("numpy", "pandas", "polars", "pyarrow", "dask", "scipy"):
            return library
    return ""


def as_array(name: str, values: Any) -> NDArray[Any]:
    """Anything array-like as a plain array, in which masked values are missing."""
    if type(values) is np.ndarray:
        return values
    if library_of(values) == "scipy":
        raise InputError(f"{name} is a sparse matrix. Pass {name}.toarray() instead.")
    if hasattr(values, "filled") and hasattr(values, "mask"):
        if not values.mask.any():
            return np.asarray(values.data)
        kind = values.dtype.kind
        wider = values.dtype if kind == "f" else np.float64 if kind in "iub" else object
        return np.asarray(values.astype(wider).filled(np.nan))
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length. Make them all alike.") from None
    # NumPy turns a list's numbers into text beside any text, and its IDs into floats beside a NaN.
    kind = array.dtype.kind
    rounded = kind == "f" and isinstance(values, list) and array.ndim == 1 and _has_huge(array)
    return np.asarray(values, dtype=object) if kind in "US" or rounded else array


def read_column(name: str, values: Any) -> Column:
    if type(values) is np.ndarray and values.ndim == 1:
        return _from_numpy(name, values)
    library = library_of(values)
    if library == "pandas":
        return _from_pandas(name, values)
    if library == "polars":
        return _from_polars(name, values)
    if library == "pyarrow":
        return _from_arrow(name, values)
    array = as_array(name, values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(
            f"{name!r} must be one column with a value for each row, but its shape is "
            f"{array.shape}. Pass one column at a time."
        )
    return _from_numpy(name, array)


def _from_numpy(name: str, array: NDArray[Any]) -> Column:
    kind = array.dtype.kind
    if kind in REAL_KINDS:
        return array if array.itemsize <= 8 else array.astype(np.float64)
    if kind in "cV":
        raise InputError(f"{name!r} holds {array.dtype} values. Convert them to real numbers.")
    import pandas as pd

    if kind in "mM":
        return _factorized(name, pd.Index(array), "date")
    objects = array.astype(object, copy=False)
    content = pd.api.types.infer_dtype(objects, skipna=True)
    if content not in _NUMERIC_OBJECTS:
        return _factorized(name, objects, "date" if content in _DATE_OBJECTS else "text")
    try:
        numbers = np.where(pd.isna(objects), np.nan, objects).astype(np.float64)
    except OverflowError:
        raise InputError(f"{name!r} holds a number too large for a float. Rescale it.") from None
    if content == "integer":
        return _unrounded(name, numbers, objects.tolist)
    return boolean_labels(numbers) if content == "boolean" else numbers


def _unrounded(name: str, numbers: Floats, integers: Callable[[], list[Any]]) -> Column:
    """Integers that were made floats to hold their gaps, or labels if that could merge two IDs."""
    if not _has_huge(numbers):
        return numbers
    return _factorized(name, np.array(integers(), dtype=object), "text")


def _has_huge(numbers: Floats) -> bool:
    return bool((np.abs(numbers) >= 2**53).any())


def _factorized(name: str, values: Any, kind: Kind) -> Column:
    import pandas as pd

    try:
        codes, levels = pd.factorize(values)
    except (TypeError, NotImplementedError):
        raise _nested(name) from None
    return tidy_labels(codes, levels.tolist(), kind)


def _nested(name: str) -> InputError:
    return InputError(f"{name!r} holds lists or records. Give each of their parts a column.")


def _from_pandas(name: str, series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _from_numpy(name, series.to_numpy())
    if dtype.name == "category":
        values = getattr(series, "array", series)
        return tidy_labels(values.codes.copy(), values.categories.tolist(), "category")
    if hasattr(dtype, "pyarrow_dtype"):
        import pyarrow

        return _from_arrow(name, pyarrow.array(series))
    if dtype.kind not in REAL_KINDS:
        dated = dtype.kind in "mM" or dtype.name.startswith("period")
        return _factorized(name, series, "date" if dated else "text")
    if dtype.kind in "iu" and not series.isna().any():
        return series.to_numpy(dtype=dtype.type)
    numbers = series.to_numpy(dtype.type if dtype.kind == "f" else np.float64, na_value=np.nan)
    if dtype.kind in "iu":
        return _unrounded(name, numbers, series.tolist)
    return boolean_labels(numbers) if dtype.kind == "b" else numbers


def _from_polars(name: str, series: Any) -> Column:
    import polars as pl

    dtype = series.dtype
    if dtype.is_nested():
        raise _nested(name)
    if dtype == pl.Boolean:
        return boolean_labels(series.cast(pl.Int8).fill_null(-1).to_numpy())
    if dtype.is_decimal() or dtype == pl.Null:
        return series.cast(pl.Float64).to_numpy()
    if dtype == pl.Int128 or (dtype.is_integer() and series.null_count()):
        return _unrounded(name, series.cast(pl.Float64).to_numpy(), series.to_list)
    if dtype not in (pl.String, pl.Categorical, pl.Enum):
        return _from_numpy(name, series.to_numpy())
    if dtype != pl.Enum:
        levels = series.unique().drop_nulls().cast(pl.String).sort()
        series = series.cast(pl.String).cast(pl.Enum(levels))
    codes = series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    kind: Kind = "text" if dtype == pl.String else "category"
    return tidy_labels(codes, series.dtype.categories.to_list(), kind)


def _from_arrow(name: str, array: Any) -> Column:
    import pyarrow as pa

    dtype = array.type
    if pa.types.is_nested(dtype):
        raise _nested(name)
    if pa.types.is_boolean(dtype):
        return boolean_labels(np.asarray(array.cast(pa.int8()).fill_null(-1)))
    if pa.types.is_decimal(dtype) or pa.types.is_null(dtype):
        return np.asarray(array.cast(pa.float64()))
    if pa.types.is_integer(dtype) and array.null_count:
        return _unrounded(name, np.asarray(array), array.to_pylist)
    if pa.types.is_integer(dtype) or pa.types.is_floating(dtype):
        return np.asarray(array)
    encoded = array.dictionary_encode()
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    kind: Kind = "date" if pa.types.is_temporal(dtype) else "text"
    return tidy_labels(
        np.array(encoded.indices.cast(pa.int32()).fill_null(-1)),
        encoded.dictionary.to_pylist(),
        "category" if pa.types.is_dictionary(dtype) else kind,
    )
