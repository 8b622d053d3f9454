"""Take apart whatever a claim compares: scalars, arrays, tables, models and tuples of them."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp


class ClaimError(AssertionError):
    """A claim is false, cannot be decided, or is stated so that it checks nothing."""


def paired_entries(actual: Any, expected: Any) -> list[tuple[Any, Any]]:
    """Pair the scalars of two values of the same shape. Nothing is broadcast."""
    left, right = _fields(actual), _fields(expected)
    if left is not None and right is not None:
        if len(left) != len(right):
            raise ClaimError(f"one side has {len(left)} parts and the other {len(right)}")
        return [pair for parts in zip(left, right, strict=True) for pair in paired_entries(*parts)]
    first, second = _array(actual), _array(expected)
    if not _shapes_of(actual, first) & _shapes_of(expected, second):
        raise ClaimError(f"the shapes differ: {first.shape} against {second.shape}")
    return list(zip(first.flat, second.flat, strict=True))


def expressions_in(value: Any) -> Iterator[sp.Basic]:
    """Yield each SymPy expression that a value holds."""
    if isinstance(value, sp.MatrixBase):
        yield from value.flat()
    elif isinstance(value, sp.Basic):
        yield value
    elif isinstance(value, np.ndarray):
        yield from expressions_in(list(value.flat) if value.dtype == object else [])
    else:
        for field in _fields(value) or ():
            yield from expressions_in(field)


def symbols_in(value: Any) -> set[sp.Basic]:
    """Collect the free symbols of every expression that a value holds."""
    return {symbol for found in expressions_in(value) for symbol in found.free_symbols}


def holds_array(value: Any) -> bool:
    """Tell whether a value holds an array or a matrix of a definite shape."""
    return isinstance(value, np.ndarray | sp.MatrixBase) or any(
        map(holds_array, _fields(value) or ())
    )


def _fields(value: Any) -> list[Any] | None:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    return list(value) if isinstance(value, tuple | list) else None


def _array(value: Any) -> np.ndarray:
    if isinstance(value, sp.MatrixExpr) and not isinstance(value, sp.MatrixBase):
        whole = np.empty((), dtype=object)
        whole[()] = value
        return whole
    if isinstance(value, sp.MatrixBase | sp.NDimArray):
        return np.array(value.tolist(), dtype=object)
    return np.asarray(value, dtype=object)


def _shapes_of(value: Any, array: np.ndarray) -> set[tuple[int, ...]]:
    """SymPy has no vectors, so its columns also stand for vectors, and its 1 x 1 for scalars."""
    shapes = {array.shape}
    if isinstance(value, sp.MatrixBase) and value.cols == 1:
        shapes |= {(value.rows,), ()} if value.rows == 1 else {(value.rows,)}
    return shapes
