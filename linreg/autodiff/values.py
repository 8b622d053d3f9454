"""Recording: a `Value` behaves like a NumPy array, and writes each operation on the tape."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from linreg.autodiff import rules
from linreg.autodiff.rules import UFUNCS, Rule
from linreg.autodiff.tape import Step, Tape, as_floats

# These have no gradient, so they see plain numbers and may steer an if or a loop.
_TESTS: set[np.ufunc] = {np.isnan, np.isinf, np.isfinite}
_TESTS |= {np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal}
_QUERIES = {np.shape, np.ndim, np.size, np.zeros_like, np.ones_like, np.argmax, np.argmin}


def _operator(ufunc: np.ufunc) -> Callable[..., Value]:
    return lambda *operands: record(UFUNCS[ufunc], *operands)


def _both_ways(ufunc: np.ufunc) -> tuple[Callable[..., Value], Callable[..., Value]]:
    return _operator(ufunc), lambda right, left: record(UFUNCS[ufunc], left, right)


def _test(ufunc: np.ufunc) -> Callable[..., Any]:
    return lambda left, right: ufunc(left.data, _plain(right))


class Value:
    """A float or an array of floats, and its position on a tape."""

    __slots__ = ("data", "position", "tape")
    __pandas_priority__ = 5000  # Above a frame's, so that pandas leaves its operators to ours.
    dtype = np.dtype(np.float64)

    def __init__(self, tape: Tape, step: Step) -> None:
        self.data, self.tape, self.position = step.value, tape, tape.append(step)

    __add__, __radd__ = _both_ways(np.add)
    __sub__, __rsub__ = _both_ways(np.subtract)
    __mul__, __rmul__ = _both_ways(np.multiply)
    __truediv__, __rtruediv__ = _both_ways(np.divide)
    __pow__, __rpow__ = _both_ways(np.power)
    __matmul__, __rmatmul__ = _both_ways(np.matmul)
    __neg__, __pos__, __abs__ = map(_operator, (np.negative, np.positive, np.absolute))
    __eq__, __ne__ = _test(np.equal), _test(np.not_equal)
    __lt__, __le__ = _test(np.less), _test(np.less_equal)
    __gt__, __ge__ = _test(np.greater), _test(np.greater_equal)
    # On an object array of values, np.log calls each entry's log(), and so on.
    log, exp, sqrt = map(_operator, (np.log, np.exp, np.sqrt))
    sin, cos, tanh = map(_operator, (np.sin, np.cos, np.tanh))

    shape = property(lambda self: self.data.shape)
    ndim = property(lambda self: self.data.ndim)
    size = property(lambda self: self.data.size)
    T = property(lambda self: self.transpose())

    def sum(self, axis: Any = None, *, keepdims: bool = False) -> Value:
        return record(rules.summation(axis, keepdims), self)

    def mean(self, axis: Any = None, *, keepdims: bool = False) -> Value:
        total = self.sum(axis, keepdims=keepdims)
        return total / (self.size // max(total.size, 1))

    def reshape(self, *shape: Any) -> Value:
        return record(rules.reshaping(shape[0] if len(shape) == 1 else shape), self)

    def ravel(self) -> Value:
        return self.reshape(-1)

    flatten, abs = ravel, __abs__

    def transpose(self, axes: Any = None, *more: int) -> Value:
        order = range(self.ndim)[::-1] if axes is None else [*np.ravel(axes), *more]
        return record(rules.transposition([range(self.ndim)[axis] for axis in order]), self)

    def dot(self, other: Any) -> Value:
        return np.dot(self, other)  # type: ignore[call-overload]

    def __getitem__(self, index: Any) -> Value:
        return record(rules.indexing(copy.deepcopy(index)), self)

    def __len__(self) -> int:
        return len(self.data)

    def __iter__(self) -> Iterator[Value]:
        return (self[i] for i in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.data)

    def __float__(self) -> NoReturn:
        raise TypeError(
            "Turning a tape value into a float would lose its gradient. Use NumPy's functions "
            "(np.log, not math.log), and join values with np.stack."
        )

    def __repr__(self) -> str:
        return f"Value({self.data})"

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        if "out" in options:
            raise TypeError("The tape cannot write into an array. Write a = a + b, not a += b.")
        if method != "__call__" or options or not (ufunc in UFUNCS or ufunc in _TESTS):
            raise TypeError(f"The tape has no rule for this use of np.{ufunc.__name__}. {_REMEDY}")
        if ufunc in _TESTS:
            return ufunc(*map(_plain, operands))
        return record(UFUNCS[ufunc], *operands)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function in _QUERIES:
            return function(*map(_plain, args), **options)
        if function not in _FUNCTIONS:
            raise TypeError(f"The tape has no rule for np.{function.__name__}. {_REMEDY}")
        return _FUNCTIONS[function](*args, **options)


def record(rule: Rule, *operands: Any) -> Any:
    """Apply a rule, and write the step on the tape if any operand is on one."""
    lifted = [operand if type(operand) is Value else lift(operand) for operand in operands]
    tapes = {operand.tape for operand in lifted if type(operand) is Value}
    if not tapes:
        return rule.forward(*lifted)
    tape = tapes.pop()
    if tapes:
        raise ValueError(TWO_TAPES)
    for operand in operands:
        if type(operand) is not Value:
            tape.check_labels(operand)
    data = tuple([x.data if type(x) is Value else tape.snapshot(x) for x in lifted])
    parents = tuple([x.position if type(x) is Value else None for x in lifted])
    return Value(tape, Step(rule.forward(*data), rule, data, parents))


def lift(operand: Any) -> Any:
    """A `Value` if the operand is or holds one, and otherwise plain floats."""
    if type(operand) is Value:
        return operand
    if isinstance(operand, float | int):
        return np.float64(operand)
    array = np.asanyarray(list(operand) if isinstance(operand, Iterator) else operand)
    if array.dtype.hasobject and any(type(entry) is Value for entry in array.flat):
        return _stack(list(array.flat)).reshape(array.shape)
    return as_floats(array)


def _plain(operand: Any) -> Any:
    return operand.data if type(operand) is Value else operand


def _concatenate(parts: Sequence[Any], axis: int = 0) -> Value:
    parts = [lift(part) for part in parts]
    return record(rules.concatenation([part.shape[axis] for part in parts], axis), *parts)


def _stack(parts: Sequence[Any], axis: int = 0) -> Value:
    parts = [lift(part) for part in parts]
    return _concatenate([x.reshape(np.expand_dims(_plain(x), axis).shape) for x in parts], axis)


def _dot(left: Any, right: Any) -> Value:
    ranks = np.ndim(left), np.ndim(right)
    if max(ranks) > 2:
        raise TypeError("The tape has no rule for np.dot beyond matrices. Use @.")
    return record(UFUNCS[np.matmul if min(ranks) else np.multiply], left, right)


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.sum: Value.sum,
    np.mean: Value.mean,
    np.reshape: lambda x, shape: x.reshape(shape),
    np.ravel: Value.ravel,
    np.transpose: Value.transpose,
    np.concatenate: _concatenate,
    np.stack: _stack,
    np.dot: _dot,
    np.outer: lambda x, y: lift(x).reshape(-1, 1) * lift(y).ravel(),
    np.where: lambda test, x, y: record(rules.selection(np.array(_plain(test), bool)), x, y),
}
_REMEDY = "Write it with simpler operations, or give its gradient through primitive(Op(...))."
TWO_TAPES = (
    "These values are on different tapes. The tape gives first derivatives only: do not nest "
    "grad, or keep a value from one call for the next."
)
