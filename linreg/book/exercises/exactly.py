"""Copy a reader's function so that it runs on fractions and on symbols, as it does on floats.

The copy has the same instructions. Only its floats, and what it finds under names such as
``np.sqrt`` and ``len``, are replaced.
"""

import builtins
import functools
import math
import operator
from collections.abc import Callable
from fractions import Fraction
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import sympy as sp

from linreg.book.exercises.watching import is_readers
from linreg.book.prover import arrays
from linreg.book.prover.calls import Function
from linreg.book.prover.expressions import Node, elementwise, expression, identity
from linreg.spec.support import arithmetic
from linreg.spec.support.conversion import exact


def on_fractions(function: Function) -> Function:
    return _Copier(fraction_of).copy(function)


def on_symbols(function: Function) -> Function:
    return _Copier(symbolic_number).copy(function)


def fraction_of(number: float) -> Fraction:
    """The simple fraction that a float rounds, such as 1/3, or else the decimal that it prints."""
    if number == math.pi:
        return arithmetic.pi(like=np.empty(0, dtype=object))
    simple = Fraction(number).limit_denominator(10**4)
    return simple if math.isclose(simple, number, rel_tol=1e-15) else Fraction(repr(number))


def symbolic_number(number: float) -> sp.Expr:
    return sp.pi if number == math.pi else sp.Rational(fraction_of(number))


class _Copier:
    """Copies a value, with each float in it replaced by what `number` makes of it."""

    def __init__(self, number: Callable[[float], Any]) -> None:
        self._number = number
        self._functions: dict[FunctionType, FunctionType] = {}

    def copy(self, value: Any) -> Any:
        if id(value) in _REPLACEMENTS:
            return _REPLACEMENTS[id(value)]
        if isinstance(value, float) and math.isfinite(value):
            return self._number(float(value))
        if isinstance(value, ModuleType):
            return _Module(value, self.copy)
        if isinstance(value, CodeType):
            return value.replace(co_consts=self.copy(value.co_consts))
        if type(value) is tuple:
            return tuple(map(self.copy, value))
        if isinstance(value, FunctionType) and is_readers(value.__globals__):
            return self._functions.get(value) or self._function(value)
        return value

    def _function(self, function: FunctionType) -> FunctionType:
        namespace: dict[str, Any] = {"__name__": function.__module__, "__builtins__": builtins}
        originals = function.__closure__ or ()
        cells = tuple(CellType() for _ in originals)
        code, defaults = self.copy((function.__code__, function.__defaults__))
        copy = self._functions[function] = FunctionType(code, namespace, None, defaults, cells)
        copy.__kwdefaults__ = function.__kwdefaults__
        for cell, original in zip(cells, originals, strict=True):
            cell.cell_contents = self.copy(original.cell_contents)
        known = vars(builtins) | function.__globals__
        namespace.update({name: self.copy(known[name]) for name in _names(code) & known.keys()})
        return copy


class _Module:
    def __init__(self, module: ModuleType, copy: Function) -> None:
        self._module, self._copy = module, copy

    def __getattr__(self, name: str) -> Any:
        return self._copy(getattr(self._module, name))


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _length(values: Any) -> Any:
    return values.shape[0] if isinstance(values, Node) else len(values)


def _sum(values: Any, start: Any = 0) -> Any:
    return start + values.sum(axis=0) if isinstance(values, Node) else sum(values, start)


def _max(*values: Any) -> Any:
    if len(values) == 1 and isinstance(values[0], Node):
        return arrays.largest(values[0])
    return functools.reduce(_maximum, values if values[1:] else values[0])


def _maximum(left: Any, right: Any) -> Any:
    if isinstance(left, Node) or isinstance(right, Node):
        return elementwise("max", left, right)
    return np.frompyfunc(arithmetic.maximum, 2, 1)(left, right)


def _minimum(left: Any, right: Any) -> Any:
    return -_maximum(-left, -right)


def _array(values: Any, dtype: Any = float) -> Any:
    if isinstance(values, Node):
        return values
    return np.array(values, dtype=object if dtype in (float, np.float64, _float) else dtype)


def _float(value: Any) -> Any:
    return value if isinstance(value, sp.Expr | Fraction) else exact(value)


def _filled(entry: int, shape: Any, dtype: Any = float) -> Any:
    sizes = shape if isinstance(shape, tuple | list) else (shape,)
    if any(isinstance(size, sp.Expr) for size in sizes):
        return arrays.ones(*sizes) if entry else arrays.zeros(*sizes)
    return _array(np.full(shape, entry, dtype=object), dtype)


def _eye(size: Any) -> Any:
    return identity(size) if isinstance(size, sp.Expr) else np.eye(size, dtype=object)


def _inverse(matrix: Any) -> Any:
    if isinstance(matrix, Node):
        return np.linalg.inv(matrix)
    return arithmetic.inverse(np.array(matrix, dtype=object))


def _norm(values: Any) -> Any:
    return arithmetic.sqrt((values**2).sum())


def _column_stack(columns: Any) -> Any:
    if isinstance(columns[-1], Node):
        return arrays.prepend(*map(expression, columns))
    return np.column_stack(columns)


_REPLACEMENTS: dict[int, Any] = {
    id(original): replacement
    for originals, replacement in [
        ((len,), _length),
        ((sum, math.fsum), _sum),
        ((max,), _max),
        ((float,), _float),
        ((np.maximum,), _maximum),
        ((np.minimum,), _minimum),
        ((np.sqrt, math.sqrt), arithmetic.sqrt),
        ((np.log, math.log), arithmetic.log),
        ((np.sign,), arithmetic.sign),
        ((np.square,), lambda values: values**2),
        ((math.pow,), operator.pow),
        ((np.array, np.asarray), _array),
        ((np.zeros, np.empty), functools.partial(_filled, 0)),
        ((np.ones,), functools.partial(_filled, 1)),
        ((np.eye, np.identity), _eye),
        ((np.column_stack,), _column_stack),
        ((np.linalg.inv,), _inverse),
        ((np.linalg.solve,), lambda matrix, right: _inverse(matrix) @ right),
        ((np.linalg.norm,), _norm),
    ]
    for original in originals
}
