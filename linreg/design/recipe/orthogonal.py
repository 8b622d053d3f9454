"""What ``poly``, ``scale`` and ``center`` learn from a column, in a form that adds up.

A few weighted points (a Gauss rule) have the same low moments as the whole column. Those of
two partitions are merged by pooling the points, so one pass serves any degree.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from linreg.arrays import Floats
from linreg.design.formula.nodes import Call, width
from linreg.errors import InputError
from linreg.threads import in_threads

State = tuple[float, ...]
_FIRST_LOOK = 256
_CHUNK = 2**15


@dataclass(frozen=True)
class Distribution:
    """At most ``size`` points at ``origin + offsets``, standing for ``weights`` rows each."""

    size: int
    origin: float
    offsets: Floats
    weights: Floats

    @classmethod
    def of(cls, call: Call, values: Floats) -> Distribution:
        finite = np.isfinite(values)
        values = values if finite.all() else values[finite]
        # An origin among the data keeps the digits of timestamps.
        first = np.sort(values[:_FIRST_LOOK])
        origin = float(first[len(first) // 2]) if len(first) else 0.0

        def summarise(start: int) -> Distribution:
            offsets = values[start : start + _CHUNK] - origin
            return _reduced(width(call) + 1, origin, offsets, np.ones(len(offsets)))

        parts = list(in_threads(summarise, range(0, len(values) or 1, _CHUNK)))
        return parts[0] if len(parts) == 1 else _pooled(parts)

    def __add__(self, other: Distribution) -> Distribution:
        return _pooled([self, other]) if len(self.offsets) else other


def _pooled(parts: list[Distribution]) -> Distribution:
    size, origin = parts[0].size, parts[0].origin
    offsets = np.concatenate([part.offsets + (part.origin - origin) for part in parts])
    return _reduced(size, origin, offsets, np.concatenate([part.weights for part in parts]))


def _reduced(size: int, origin: float, offsets: Floats, weights: Floats) -> Distribution:
    if len(np.unique(offsets[:_FIRST_LOOK])) <= size:
        distinct = np.unique(offsets)
        if len(distinct) <= size:
            totals = np.bincount(np.searchsorted(distinct, offsets), weights, len(distinct))
            return Distribution(size, origin, distinct, totals.astype(np.float64))
    centres, links = _recurrence(offsets, weights, size)
    points, vectors = np.linalg.eigh(np.diag(centres - centres[0]) + np.diag(links, -1))
    return Distribution(size, origin, points + centres[0], weights.sum() * vectors[0] ** 2)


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


def learn(call: Call, distribution: Distribution) -> State:
    """The numbers that `apply` needs, to treat new rows as it treats these."""
    points, weights, origin = distribution.offsets, distribution.weights, distribution.origin
    degree, count = width(call), round(weights.sum())
    scales = call.function == "poly" or call.option("scale")
    if len(points) <= (degree if scales else 0):
        raise InputError(
            f"{call.text} needs at least {degree + scales} different values, but has "
            f"{len(points)}. " + ("Lower the degree." if degree > 1 else "Leave the term out.")
        )
    centres, links = _recurrence(points, weights, len(points))
    # A recipe is saved without rows, so its origin must not be one row's value.
    grid = math.ldexp(1.0, math.frexp(links[0])[1]) if len(links) else 1.0
    rounded = origin - math.remainder(origin, grid)
    origin, centres = rounded, centres + (origin - rounded)
    if call.function == "poly":
        return (origin, math.sqrt(count), *centres[:degree].tolist(), *links.tolist())
    mean = float(centres[0])
    spread = float(links[0]) if scales else 0.0
    if not call.option("center"):
        origin, mean, spread = 0.0, 0.0, math.hypot(origin + mean, spread)
    return origin, mean, spread * math.sqrt(count / (count - 1)) if scales else 1.0


def state_size(call: Call) -> int:
    return 2 + 2 * width(call) if call.function == "poly" else 3


def apply(call: Call, state: State, values: Floats) -> list[Floats]:
    """The columns of ``scale(values)`` or of ``poly(values)``."""
    offsets = values - state[0]
    if call.function == "scale":
        return [(offsets - state[1]) / state[2]]
    degree = width(call)
    centres, links = state[2 : 2 + degree], state[2 + degree :]
    columns = [np.full_like(offsets, 1 / state[1])]
    for k in range(degree):
        following = (offsets - centres[k]) * columns[k]
        if k:
            following -= links[k - 1] * columns[k - 1]
        columns.append(following / links[k])
    return columns[1:]
