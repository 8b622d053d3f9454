"""Arithmetic, comparisons and logic: the functions that see one row at a time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from linreg.design.double_double import Real, subtract
from linreg.design.limits import MAX_DEGREE
from linreg.design.tables.labels import Labels, positions_among
from linreg.design.transforms import partials
from linreg.design.transforms.base import State, Transform


@dataclass(frozen=True)
class Identity(Transform):
    """``I(x)``, which only shields its arithmetic from the algebra of terms."""

    def evaluate(self, arguments: list[Real], state: State) -> list[Real]:
        return arguments

    def derivative(self, arguments: list[Real], state: State, position: int) -> list[Real]:
        return [partials.ONE]


@dataclass(frozen=True)
class Offset(Identity):
    """``offset(z)``: a part of the prediction whose coefficient is 1."""


@dataclass(frozen=True)
class Rounded(Transform):
    """A NumPy function, in float64."""

    function: Callable[..., Any]

    def evaluate(self, arguments: list[Real], state: State) -> list[Real]:
        return [Real(self.function(*(argument.values for argument in arguments)))]

    def derivative(self, arguments: list[Real], state: State, position: int) -> list[Real] | None:
        if self.function not in partials.ROUNDED:
            return None
        partial = partials.ROUNDED[self.function][position]
        return [Real(partial(*(argument.values for argument in arguments)))]


@dataclass(frozen=True)
class Precise(Transform):
    """An operation that keeps the low parts of its arguments."""

    function: Callable[..., Real]

    def evaluate(self, arguments: list[Real], state: State) -> list[Real]:
        return [self.function(*arguments)]

    def derivative(self, arguments: list[Real], state: State, position: int) -> list[Real] | None:
        if self.function not in partials.PRECISE:
            return None
        return [partials.PRECISE[self.function][position](*arguments)]


@dataclass(frozen=True)
class Power(Transform):
    def evaluate(self, arguments: list[Real], state: State) -> list[Real]:
        x, k = arguments[0], arguments[1].values
        if k.ndim == 0 and float(k).is_integer() and 1 <= k <= MAX_DEGREE:
            return [x.power(int(k))]
        return [Real(np.power(x.values, k))]

    def derivative(self, arguments: list[Real], state: State, position: int) -> list[Real]:
        x, k = arguments
        return [partials.of_exponent(x, k) if position else partials.of_power(x, k.values)]


@dataclass(frozen=True)
class Log(Transform):
    base: float | None = None

    def evaluate(self, arguments: list[Real], state: State) -> list[Real]:
        natural = np.log(arguments[0].values)
        return [Real(natural if self.base is None else natural / np.log(float(self.base)))]

    def derivative(self, arguments: list[Real], state: State, position: int) -> list[Real]:
        unit = 1.0 if self.base is None else np.log(float(self.base))
        return [Real(1 / (arguments[0].values * unit))]


@dataclass(frozen=True)
class Comparison(Transform):
    function: Callable[..., Any]
    gives = "boolean"

    def evaluate(self, arguments: list[Real], state: State) -> list[Real]:
        a, b = arguments
        truth = self.function(a.values, b.values)
        if a.low is not None or b.low is not None:
            tied = np.isfinite(a.values) & (a.values == b.values)
            truth = np.where(tied, self.function(subtract(a, b).values, 0), truth)
        return [Real(np.where(np.isnan(a.values) | np.isnan(b.values), np.nan, truth))]

    def derivative(self, arguments: list[Real], state: State, position: int) -> list[Real]:
        return [Real(partials.except_at(subtract(*arguments).values == 0, 0.0))]


@dataclass(frozen=True)
class IsLevel(Transform):
    """``g == "b"``, or ``g != "b"``."""

    level: str
    equal: bool
    takes = "labels"
    gives = "boolean"

    def evaluate(self, arguments: list[Labels], state: State) -> list[Real]:
        (labels,) = arguments
        found = positions_among(labels.levels, [self.level])
        return [Real(labels.mapped([(at == 0) == self.equal for at in found], np.nan, float))]


@dataclass(frozen=True)
class Connective(Transform):
    """``|`` or ``&`` in Kleene's three-valued logic, as in R: missing or true is true."""

    decisive: bool
    gives = "boolean"

    def evaluate(self, arguments: list[Real], state: State) -> list[Real]:
        values = np.array(np.broadcast_arrays(*(argument.values for argument in arguments)))
        missing = np.isnan(values)
        decided = (((values != 0) == self.decisive) & ~missing).any(axis=0)
        otherwise = np.where(missing.any(axis=0), np.nan, not self.decisive)
        return [Real(np.where(decided, self.decisive, otherwise))]

    def derivative(self, arguments: list[Real], state: State, position: int) -> list[Real]:
        return [partials.ZERO]


@dataclass(frozen=True)
class Not(Transform):
    gives = "boolean"

    def evaluate(self, arguments: list[Real], state: State) -> list[Real]:
        values = arguments[0].values
        return [Real(np.where(np.isnan(values), np.nan, values == 0))]

    def derivative(self, arguments: list[Real], state: State, position: int) -> list[Real]:
        return [partials.ZERO]
