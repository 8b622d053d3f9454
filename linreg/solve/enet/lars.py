"""The lasso's path, by the LARS homotopy.

Let the ℓ₁ weights be λ times fixed ones. Give each column a *value*: its coefficient if it is on
the support, and its correlation with the residual if not. Between knots every value is linear in
λ. At a knot a coefficient reaches zero or a correlation reaches its weight, and sweeping that
column into or out of the Gram matrix changes all the values by one rank-one step.

Osborne, Presnell and Turlach (2000), "A new approach to variable selection in least squares
problems". Efron, Hastie, Johnstone and Tibshirani (2004), "Least angle regression".
Goodnight (1979), "A tutorial on the SWEEP operator".
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from linreg.arrays import Floats
from linreg.solve.enet.factors import inverse_cholesky
from linreg.solve.enet.iterates import Iterates, Weights
from linreg.solve.enet.operators import Operator

# A column with less than this of its square outside the support's span is kept out. The path
# stops when ‖inv(H)‖ may pass ten times its reciprocal, where a pivot has rounding of 1e-9.
LEAST_PIVOT = 1e-6
# Each column's weight is this much above the last, so of two equal columns the earlier joins.
# It is 2**13 roundings, to outweigh those of the sweeps. The Newton step takes it out again.
TIE_BREAK = 2.0**-40


class Segment(NamedTuple):
    """After ``n_steps`` sweeps, the values are ``at_zero + λ * slope``."""

    at_zero: Floats
    slope: Floats
    signs: Floats
    n_steps: int


def lars(operator: Operator, weights: Weights, start: Floats) -> Iterates:
    """Follow the path down from ``start``, for as long as the support is well conditioned."""
    columns, l1 = np.arange(operator.size + 1), weights.l1[-1]
    swept = SweptGram(operator.block(columns, columns))
    lambdas = weights.penalties / weights.penalties[-1]
    free = l1 == 0
    segments = _follow(swept, l1, np.where(free, 1.0, np.sign(start)), lambdas.tolist())
    if not segments:
        return Iterates.none(operator.size)
    at_zero, slope, signs, n_steps = map(np.array, zip(*segments, strict=True))
    lambdas, on = lambdas[: len(segments), None], signs != 0
    coef = np.where(on, at_zero + lambdas * slope, 0.0)
    # One Newton step takes out the rounding of all the sweeps.
    kkt = np.where(on, operator.correlations(coef)[:, :-1] - lambdas * l1 * signs, 0.0)
    coef += swept.solve(kkt, n_steps)
    coef = np.where((coef * signs > 0) | free, coef, 0.0)
    traces = swept.inverse_traces()[n_steps]
    sound = np.count_nonzero(traces < 10 / LEAST_PIVOT)
    return Iterates(coef[:sound], None, operator.inverse_bound(traces[:sound], operator.size))


def _follow(swept: SweptGram, l1: Floats, signs: Floats, lambdas: list[float]) -> list[Segment]:
    """The segment that holds each λ, as far as the path can be followed."""
    l1 = l1 * (1 + TIE_BREAK * np.arange(len(l1)))
    if (first := swept.start(signs, l1)) is None:
        return []
    at_zero, slope = first
    # Each value stays between λ * lower and λ * upper.
    lower, upper = -l1, l1.copy()
    lower[signs > 0], upper[signs > 0] = 0.0, np.inf
    lower[signs < 0], upper[signs < 0] = -np.inf, 0.0
    lower[l1 == 0] = -np.inf  # A free column never leaves.
    segments: list[Segment] = []
    spanned: list[int] = []
    while swept.has_room:
        inverse_knots = (np.where(np.signbit(at_zero), lower, upper) - slope) / at_zero
        j = int(inverse_knots.argmin())
        while lambdas[len(segments)] * inverse_knots.item(j) >= 1:
            segments.append(Segment(at_zero, slope, signs.copy(), swept.n_steps))
            if len(segments) == len(lambdas):
                return segments
        step, sign, weight = swept.row(j), signs.item(j), l1.item(j)
        level, rate, pivot = at_zero.item(j), slope.item(j), step.item(j) - 2 * abs(sign)
        if sign and pivot < 0:  # It leaves, and the support may then no longer span the others.
            signs[j], turn = 0.0, -1.0
            for column in (j, *spanned):
                lower[column], upper[column] = -l1[column], l1[column]
            spanned.clear()
        elif not sign and pivot > LEAST_PIVOT:  # It joins.
            signs[j], turn = math.copysign(1.0, level), 1.0
            rate -= math.copysign(weight, level)
            lower[j], upper[j] = (0.0, math.inf) if level > 0 else (-math.inf, 0.0)
        elif not sign and j not in spanned:
            lower[j], upper[j] = -math.inf, math.inf
            spanned.append(j)
            continue
        else:  # A value has left the range of floats.
            break
        step[j] = pivot - turn
        swept.sweep(step, pivot)
        at_zero, slope = at_zero - step * (level / pivot), slope - step * (rate / pivot)
        at_zero[j], slope[j] = turn * level / pivot, turn * rate / pivot + sign * weight
    return segments


class SweptGram:
    """The Gram matrix swept on the support, held as ``G - Σ step step' / pivot``.

    Its block on the support is ``2 I - inv(H)``. Only one row is ever formed, at each knot.
    """

    def __init__(self, gram: Floats) -> None:
        self._gram, self._response = gram[:-1, :-1], gram[-1, :-1]
        # Each column may join and leave twice. A longer path is started afresh by the caller.
        room = 4 * len(gram)
        self._steps, self._pivots = np.empty((room, len(gram) - 1)), np.ones(room)
        self.n_steps = 0

    @property
    def has_room(self) -> bool:
        return self.n_steps < len(self._pivots)

    def start(self, signs: Floats, l1: Floats) -> tuple[Floats, Floats] | None:
        """Sweep in a whole support. Give the values at zero and their slopes, unless singular."""
        support = signs.nonzero()[0]
        rows, held = self._gram[support], (signs * l1)[support]
        factor = inverse_cholesky(rows[:, support])
        if len(factor) < len(support):
            return None
        rows[np.arange(len(support)), support] -= 1.0
        self.n_steps = len(support)
        steps = np.matmul(factor.T, rows, out=self._steps[: self.n_steps])
        slope = held @ factor @ steps
        slope[support] -= held
        return self._response - self._response[support] @ factor @ steps, slope

    def row(self, column: int) -> Floats:
        steps = self._steps[: self.n_steps]
        return self._gram[column] - (steps[:, column] / self._pivots[: self.n_steps]).dot(steps)

    def sweep(self, step: Floats, pivot: float) -> None:
        self._steps[self.n_steps], self._pivots[self.n_steps] = step, pivot
        self.n_steps += 1

    def solve(self, right: Floats, n_steps: Floats) -> Floats:
        """``inv(H)`` times each row, on the support that there was after that many steps."""
        steps = self._steps[: self.n_steps]
        taken = (np.arange(self.n_steps) < n_steps[:, None]) / self._pivots[: self.n_steps]
        return 2 * right - right @ self._gram + (right @ steps.T * taken) @ steps

    def inverse_traces(self) -> Floats:
        """After each number of steps, a bound on the trace of ``inv(H)`` then and before."""
        steps = self._steps[: self.n_steps]
        gains = np.maximum((np.vecdot(steps, steps) + 1) / self._pivots[: self.n_steps], 0.0)
        return np.append(0.0, gains.cumsum())
