"""The few operations that NumPy rounds, or cannot do, on exact numbers and symbols."""

import math
import sys
import warnings
from fractions import Fraction
from typing import Any

import numpy as np


def count(values: Any) -> Any:
    """The number of entries, in a form that keeps division of integers exact."""
    return Fraction(values.size) if _holds_objects(values) else values.size


def mean(values: Any) -> Any:
    return values.sum() / count(values)


def sign(values: Any) -> Any:
    return _elementwise(np.sign, "sign", values)


def maximum(values: Any, floor: Any) -> Any:
    return _elementwise(np.maximum, "Max", values, floor)


def is_constant(values: Any) -> bool:
    return bool(np.all(values == values[0]))


def undefined(reason: str) -> float:
    """NaN, with a warning at the line that called the formula."""
    warnings.warn(reason, stacklevel=4)
    return math.nan


def as_row(x: Any) -> Any:
    """A scalar as a row of one feature; a row as it is."""
    return x if np.ndim(x) else [x]


def shaped_like(x: Any, row: Any) -> Any:
    """Undo `as_row`, so that a scalar has a scalar gradient."""
    return row if np.ndim(x) else row[0]


def prepend_ones(X: Any) -> Any:
    return np.concatenate([np.ones((X.shape[0], 1), dtype=X.dtype), X], axis=1)


def _holds_objects(values: Any) -> bool:
    return type(values) is np.ndarray and values.dtype.hasobject


def _elementwise(ufunc: np.ufunc, sympy_name: str, values: Any, *rest: Any) -> Any:
    if not _holds_objects(values):
        return ufunc(values, *rest)

    def apply(entry: Any) -> Any:
        if hasattr(entry, "free_symbols"):
            # Whoever made the symbol has imported SymPy; the package never needs to.
            return getattr(sys.modules["sympy"], sympy_name)(entry, *rest)
        return ufunc(entry, *rest, dtype=object) if isinstance(entry, int) else ufunc(entry, *rest)

    return np.frompyfunc(apply, 1, 1)(values)
