"""``poly``, ``scale`` and ``center``: orthogonal polynomials, learned in a form that adds up.

A few weighted points (a Gauss quadrature rule, found as Golub and Welsch do) have the same low
moments as the whole column. Those of two partitions are merged by pooling the points, so one pass
serves any degree.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linreg.arrays import Floats
from linreg.design.double_double import Real
from linreg.design.limits import checked_degree
from linreg.design.transforms.base import State, Transform
from linreg.design.transforms.partials import of_power
from linreg.errors import InputError
from linreg.threads import in_threads

# More rows than the highest degree, so that they usually show enough different values unsorted.
_FIRST_LOOK = 256
# Rows in one task: a few Lanczos vectors of 256 kB each stay in the L2 cache.
_CHUNK = 2**15


@dataclass(frozen=True)
class Poly(Transform):
    """Its state is an origin, the root of the row count, and the three-term recurrence."""

    degree: int = 1
    raw: bool = False
    gives = "basis"

    def __post_init__(self) -> None:
        checked_degree(self.degree)

    @property
    def width(self) -> int:
        return self.degree

    @property
    def state_size(self) -> int:
        return 0 if self.raw else 2 + 2 * self.degree

    def summarise(self, x: Real) -> GaussRule:
        return GaussRule.of(x, self.degree + 1)

    def learn(self, summary: GaussRule, text: str) -> State:
        origin, centres, links = summary.recurrence(text, self.degree)
        return (origin, math.sqrt(summary.count), *centres[:-1].tolist(), *links.tolist())

    def evaluate(self, arguments: list[Real], state: State) -> list[Real]:
        (x,) = arguments
        if self.raw:
            return [x.power(k + 1) for k in range(self.degree)]
        return self._recur(x, state, 1 / state[1])

    def derivative(self, arguments: list[Real], state: State, position: int) -> list[Real]:
        (x,) = arguments
        if self.raw:
            return [of_power(x, k + 1) for k in range(self.degree)]
        columns = [column.values for column in self.evaluate(arguments, state)]
        return self._recur(x, state, 0.0, [1 / state[1], *columns])

    def _recur(
        self, x: Real, state: State, constant: float, added: Sequence[Floats | float] = ()
    ) -> list[Real]:
        """The recurrence from a ``constant``. For slopes, each step has its polynomial added."""
        offsets = x.less(state[0])
        centres, links = state[2 : 2 + self.degree], state[2 + self.degree :]
        columns = [np.full_like(offsets, constant)]
        for k in range(self.degree):
            following = (offsets - centres[k]) * columns[k]
            if added:
                following += added[k]
            if k:
                following -= links[k - 1] * columns[k - 1]
            columns.append(following / links[k])
        return list(map(Real, columns[1:]))


@dataclass(frozen=True)
class Scale(Transform):
    """Its state is an origin, the mean's distance from that, and the divisor."""

    center: bool = True
    scale: bool = True

    @property
    def state_size(self) -> int:
        return 3

    def summarise(self, x: Real) -> GaussRule:
        return GaussRule.of(x, 2)

    def learn(self, summary: GaussRule, text: str) -> State:
        origin, centres, links = summary.recurrence(text, int(self.scale))
        mean, deviation = float(centres[0]), float(links[0]) if self.scale else 0.0
        if not self.center:
            origin, mean, deviation = 0.0, 0.0, math.hypot(origin + mean, deviation)
        if not self.scale:
            return origin, mean, 1.0
        return origin, mean, deviation * math.sqrt(summary.count / (summary.count - 1))

    def evaluate(self, arguments: list[Real], state: State) -> list[Real]:
        origin, mean, divisor = state
        return [Real((arguments[0].less(origin) - mean) / divisor)]

    def derivative(self, arguments: list[Real], state: State, position: int) -> list[Real]:
        return [Real(np.array(1 / state[2]))]


@dataclass(frozen=True)
class GaussRule:
    """At most ``size`` points at ``origin + offsets``, standing for ``weights`` rows each."""

    size: int
    origin: float
    offsets: Floats
    weights: Floats

    @classmethod
    def of(cls, x: Real, size: int) -> GaussRule:
        finite = np.isfinite(x.values)
        rows = slice(None) if finite.all() else finite
        # An origin among the data keeps the digits of timestamps.
        first = np.sort(x.values[rows][:_FIRST_LOOK])
        origin = float(first[len(first) // 2]) if len(first) else 0.0
        offsets = x.less(origin)[rows]

        def summarise(start: int) -> GaussRule:
            chunk = offsets[start : start + _CHUNK]
            return _reduced(size, origin, chunk, np.ones(len(chunk)))

        parts = list(in_threads(summarise, range(0, len(offsets) or 1, _CHUNK)))
        return parts[0] if len(parts) == 1 else _pooled(parts)

    def __add__(self, other: GaussRule) -> GaussRule:
        return _pooled([self, other]) if len(self.offsets) else other

    @property
    def count(self) -> int:
        return round(self.weights.sum())

    def recurrence(self, text: str, degree: int) -> tuple[float, Floats, Floats]:
        """An origin, and the recurrence about it, if the points can bear that degree."""
        found = len(self.offsets)
        if not found:
            raise InputError(f"{text} has no finite value in any row. Leave the term out.")
        if found <= degree:
            raise InputError(
                f"{text} needs at least {degree + 1} different values, but has {found}. "
                + ("Lower the degree." if found > 1 else "Leave the term out.")
            )
        centres, links = _recurrence(self.offsets, self.weights, found)
        # A recipe is saved without rows, so its origin must not be one row's value.
        grid = math.ldexp(1.0, math.frexp(links[0])[1]) if len(links) else 1.0
        rounded = self.origin - math.remainder(self.origin, grid)
        return rounded, centres + (self.origin - rounded), links


def _pooled(parts: list[GaussRule]) -> GaussRule:
    size, origin = parts[0].size, parts[0].origin
    offsets = np.concatenate([part.offsets + (part.origin - origin) for part in parts])
    return _reduced(size, origin, offsets, np.concatenate([part.weights for part in parts]))


def _reduced(size: int, origin: float, offsets: Floats, weights: Floats) -> GaussRule:
    if len(np.unique(offsets[:_FIRST_LOOK])) <= size:
        distinct = np.unique(offsets)
        if len(distinct) <= size:
            totals = np.bincount(np.searchsorted(distinct, offsets), weights, len(distinct))
            return GaussRule(size, origin, distinct, totals.astype(np.float64))
    centres, links = _recurrence(offsets, weights, size)
    points, vectors = np.linalg.eigh(np.diag(centres - centres[0]) + np.diag(links, -1))
    return GaussRule(size, origin, points + centres[0], weights.sum() * vectors[0] ** 2)


def _recurrence(points: Floats, weights: Floats, size: int) -> tuple[Floats, Floats]:
    """The three-term recurrence of the first ``size`` orthonormal polynomials (Lanczos)."""
    unit = 2.0 ** math.frexp(np.abs(points).max())[1]
    scaled = points / unit
    mean = weights @ scaled / weights.sum()
    scaled -= mean
    basis = np.empty((size, len(points)))
    basis[0] = np.sqrt(weights / weights.sum())
    centres, links = np.zeros(size), np.zeros(size - 1)
    for k in range(size):
        following = scaled * basis[k]
        centres[k] = basis[k] @ following
        if k + 1 < size:
            for _ in range(2):
                following -= (basis[: k + 1] @ following) @ basis[: k + 1]
            links[k] = np.linalg.norm(following)
            basis[k + 1] = following / (links[k] or 1.0)
    return (centres + mean) * unit, links * unit
