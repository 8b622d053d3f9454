"""Arrays whose sizes are symbols, so that one run of a `spec` function proves it for all sizes.

An array is the formula for its general entry. Sums and products of arrays become sums of
symbolic length over that formula.

>>> from linreg import spec
>>> w, x = array("w", d), array("x", d)
>>> spec.forward(spec.Model(w, sp.Symbol("b")), x)
b + Sum(w[j]*x[j], (j, 1, d))
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from linreg.book.sums import derivative, index, substitute, unused_index

__all__ = ["Array", "array", "d", "derivative", "gradient", "i", "j", "k", "n", "total"]

n, d, i, j, k = map(index, "ndijk")
# An entry's formula names its position by these, counting the axes from the last.
_AXES = (index("row"), index("column"))


def _elementwise(combine: Callable[..., Any]) -> Callable[..., Array]:
    def apply(*operands: Any) -> Array:
        shapes = {operand.shape for operand in operands if isinstance(operand, Array)}
        if len(shapes) > 1:
            raise ValueError(f"arrays of any size do not broadcast; got shapes {shapes}")
        entries = (
            x.entry if isinstance(x, Array) else sp.sympify(x, strict=True) for x in operands
        )
        return Array(combine(*entries), shapes.pop())

    return apply


def _both_ways(combine: Callable[..., Any]) -> tuple[Callable[..., Array], Callable[..., Array]]:
    return _elementwise(combine), _elementwise(lambda right, left: combine(left, right))


@dataclass(frozen=True)
class Array:
    """A vector or a matrix of symbolic size. Its indices count from 1."""

    entry: sp.Expr
    shape: tuple[sp.Symbol, ...]

    dtype = np.dtype(object)
    __iter__ = None
    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __pow__ = _elementwise(operator.pow)
    __neg__, __abs__ = _elementwise(operator.neg), _elementwise(sp.Abs)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> sp.Expr:
        return sp.Mul(*self.shape)

    @property
    def T(self) -> Array:
        return _tabulate(lambda *at: self[at[::-1]], self.shape[::-1])

    def sum(self) -> sp.Expr:
        if self.ndim == 2:
            return total(lambda row: self[row].sum(), self.shape[0])
        return total(self.__getitem__, self.shape[0])

    def __getitem__(self, position: Any) -> Any:
        """One entry, or one row of a matrix."""
        given = position if isinstance(position, tuple) else (position,)
        if len(given) < self.ndim:
            return _tabulate(lambda column: self[*given, column], self.shape[1:])
        axes = zip(_AXES[-self.ndim :], map(sp.sympify, given), strict=True)
        return substitute(self.entry, dict(axes))

    def __matmul__(self, other: Array) -> Any:
        if self.shape[-1] != other.shape[0]:
            raise ValueError(f"cannot multiply shapes {self.shape} and {other.shape}")
        kept = self.ndim - 1
        return _tabulate(
            lambda *at: total(lambda m: self[*at[:kept], m] * other[m, *at[kept:]], self.shape[-1]),
            self.shape[:-1] + other.shape[1:],
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any) -> Any:
        functions: dict[Any, Any] = {np.sign: sp.sign, np.maximum: sp.Max, np.absolute: sp.Abs}
        if method != "__call__" or ufunc not in functions:
            return NotImplemented
        return _elementwise(functions[ufunc])(*operands)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function is np.outer:
            left, right = args
            return _tabulate(
                lambda row, column: left[row] * right[column], left.shape + right.shape
            )
        if function in (np.shape, np.ndim):
            return getattr(self, function.__name__)
        return NotImplemented


def array(name: str, *shape: sp.Symbol, **assumptions: bool) -> Array:
    """Make a vector or a matrix of real symbols, such as ``array("x", n, d)``.

    >>> abs(array("p", d, positive=True))[k]
    p[k]
    """
    base = sp.IndexedBase(name, shape=shape, real=True, **assumptions)
    return _tabulate(lambda *at: base[at], shape)


def total(term: Callable[[sp.Symbol], sp.Expr], size: sp.Symbol) -> sp.Expr:
    """Sum `term` from 1 to `size`, over j for d features and over i for anything else.

    >>> total(lambda i: array("y", n)[i] ** 2, n)
    Sum(y[i]**2, (i, 1, n))
    """
    placeholder = sp.Dummy(integer=True, positive=True)
    summand = sp.sympify(term(placeholder), strict=True)
    bound = unused_index("j" if size == d else "i", summand)
    return sp.Sum(summand.xreplace({placeholder: bound}), (bound, 1, size))


def gradient(expression: sp.Expr, variables: Array | sp.Symbol) -> Any:
    """Differentiate a scalar by a symbol, or by every entry of an array.

    >>> w = array("w", d)
    >>> gradient(w @ w, w)[k]
    2*w[k]
    """
    if not isinstance(variables, Array):
        return derivative(expression, variables)
    return _tabulate(lambda *at: derivative(expression, variables[at]), variables.shape)


def _tabulate(entry: Callable[..., sp.Expr], shape: tuple[sp.Symbol, ...]) -> Any:
    if not shape:
        return entry()
    at = [sp.Dummy(integer=True, positive=True) for _ in shape]
    return Array(entry(*at).xreplace(dict(zip(at, _AXES[-len(shape) :], strict=True))), shape)
