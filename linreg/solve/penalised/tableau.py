"""The lasso's knots on a few columns: the penalties at which one joins or leaves the support.

Let the penalty's weights be ``limits / time``. Between knots, each column has a *value* that is
linear in time: ``time`` times its coefficient if it is on the support, and ``time`` times its
gradient if not. A knot comes when a coefficient reaches zero or a gradient its limit. It changes
the values, and the swept Gram matrix, by one rank-one step of the sweep operator.
"""

from __future__ import annotations

import math

import numpy as np

from linreg.arrays import Floats, Integers

# A column with less than this of its square outside the support's span is kept out.
LEAST_PIVOT = 1e-6
# Each column's limit is this much wider than the last, so of two equal ones the earlier joins.
TIE_BREAK = 2.0**-40


class Tableau:
    """Segments of the path. Segment ``i`` follows ``i`` knots, from ``times[i]`` to the next.

    Parameters
    ----------
    gram
        The products of the columns, with the support first and the response last.
    inverse, signs
        The inverse of the support's products, and the signs of its coefficients.
    room
        The most knots to pass.
    """

    def __init__(
        self, gram: Floats, inverse: Floats, signs: Floats, limits: Floats, room: int
    ) -> None:
        size, count = len(limits), len(signs)
        self.times: list[float] = []
        self._gram, self._limits, self._table, self._spread = gram, limits, gram, 0.0
        # The table stays as in the first segment. Each knot takes off ``scale * step step'``.
        self._steps, self._scales = np.empty((room, size)), np.empty(room)
        # In each segment, the values are ``base + time * rate``.
        self._rates, self._bases = np.empty((room + 1, size)), np.empty((room + 1, size))
        self._signs = np.empty((room + 1, size))
        self._bases[0] = self._signs[0] = 0.0
        if count:
            self._table, self._spread = _swept(gram, inverse), float(np.trace(inverse))
            self._signs[0, :count], held = signs, signs * limits[:count]
            self._bases[0] = held.dot(self._table[:count])[:-1]
            self._bases[0, :count] -= 2 * held
        self._rates[0] = self._table[-1, :-1]

    @property
    def knots(self) -> int:
        return len(self.times) - 2

    def advance(self, now: float, until: float) -> None:
        """Pass the knots between those times, or as many as there is room for."""
        table, steps, scales = self._table[:-1, :-1], self._steps, self._scales
        rates, bases, signs, times = self._rates, self._bases, self._signs, self.times
        limits = self._limits * (1 + TIE_BREAK * np.arange(len(table)))
        lower, upper = _bounds(signs[0], limits)
        rate, base, done = rates[0], bases[0], 0
        barred: list[int] = []
        times.append(now)
        while True:
            due = np.where(np.signbit(rate), lower, upper)
            due -= base
            due /= rate
            j = int(due.argmin())
            if (time := due.item(j)) >= until or done == len(steps):
                break
            step, sign = steps[done], signs.item(done, j)
            np.subtract(table[j], (steps[:done, j] * scales[:done]).dot(steps[:done]), step)
            pivot, speed, level = step.item(j) - 2 * abs(sign), rate.item(j), base.item(j)
            if sign and pivot < 0:
                step[j], turn, after, held = pivot + 1, -1, 0.0, sign * limits.item(j)
                barred.append(j)
                while barred:  # With a column gone, the support may no longer span these.
                    freed = barred.pop()
                    lower[freed], upper[freed] = -limits[freed], limits[freed]
            elif not sign and pivot > LEAST_PIVOT:
                step[j], turn, after, held = pivot - 1, 1, math.copysign(1.0, speed), 0.0
                level -= after * limits.item(j)
                lower[j], upper[j] = (0.0, math.inf) if after > 0 else (-math.inf, 0.0)
            elif sign or j in barred:  # Only a value out of the range of floats comes to this.
                time = now
                break
            else:
                lower[j], upper[j] = -math.inf, math.inf
                barred.append(j)
                continue
            scales[done] = scale = 1 / pivot
            done += 1
            rate = np.subtract(rate, step * (speed * scale), rates[done])
            base = np.subtract(base, step * (level * scale), bases[done])
            rate[j], base[j] = turn * speed * scale, turn * level * scale + held
            signs[done] = signs[done - 1]
            signs[done, j] = after
            times.append(now := time if time > now else now)
        times.append(until if time >= until else now)

    def go_back(self, segment: int) -> None:
        """End where that segment begins."""
        self.times[segment + 1 :] = [self.times[segment]]

    def segments(self, times: Floats) -> Integers:
        return np.array(self.times[1:-1]).searchsorted(times)

    def ever_used(self) -> Integers:
        return np.nonzero(self._signs[: self.knots + 1].any(axis=0))[0]

    def coefficients(self, segments: Integers, times: Floats) -> Floats:
        """The coefficients in those segments at those times, as the steps have left them."""
        values = self._bases.take(segments, axis=0)
        values /= times[:, None]
        values += self._rates.take(segments, axis=0)
        return np.where(self._signs.take(segments, axis=0), values, 0.0)

    def last_coefficients(self) -> Floats:
        return self.coefficients(np.array([self.knots]), np.array(self.times[-1:]))[0]

    def solutions(self, segments: Integers, times: Floats) -> Floats:
        """The coefficients, after a Newton step that takes out the rounding of all the knots."""
        coef, signs = self.coefficients(segments, times), self._signs.take(segments, axis=0)
        gram, count, on = self._gram, segments[-1], np.abs(signs)
        slack = gram[-1, :-1] - coef @ gram[:-1, :-1]
        slack -= signs * self._limits / times[:, None]
        slack *= on
        steps, taken = self._steps[:count], np.arange(count) < segments[:, None]
        newton = (slack.dot(steps.T) * self._scales[:count] * taken).dot(steps)
        newton -= slack @ self._table[:-1, :-1]
        newton += 2 * slack
        return coef + newton * on

    def spreads(self) -> Floats:
        """For each segment, a bound on the trace of its inverse and of all those before it."""
        steps, scales = self._steps[: self.knots], self._scales[: self.knots]
        gains = (np.vecdot(steps, steps) + 1) * np.maximum(scales, 0.0)
        return np.concatenate([[self._spread], gains]).cumsum()

    def last_support(self) -> tuple[Integers, Floats, Floats]:
        """Its columns, their signs, and the inverse of their products."""
        support = self._signs[self.knots].nonzero()[0]
        steps = self._steps[: self.knots].take(support, axis=1)
        inverse = (steps.T * self._scales[: self.knots]).dot(steps)
        inverse -= self._table.take(support, axis=0).take(support, axis=1)
        inverse.flat[:: len(support) + 1] += 2
        # Any rounding that is not symmetric would grow from each tableau to the next.
        return support, self._signs[self.knots, support], (inverse + inverse.T) / 2


def _bounds(signs: Floats, limits: Floats) -> tuple[Floats, Floats]:
    """The least and the most that each value may be."""
    lower, upper = -limits, limits.copy()
    if count := np.count_nonzero(signs):
        far = signs[:count] * np.inf
        lower[:count], upper[:count] = np.minimum(far, 0.0), np.maximum(far, 0.0)
    return lower, upper


def _swept(gram: Floats, inverse: Floats) -> Floats:
    """``gram`` swept on the support, with 2 added to the support's diagonal.

    With that 2, a sweep in either direction is a symmetric rank-one step.
    """
    count = len(inverse)
    table, solved = np.empty(gram.shape), inverse @ gram[:count, count:]
    np.negative(inverse, out=table[:count, :count])
    table[:count, count:], table[count:, :count] = solved, solved.T
    np.subtract(gram[count:, count:], gram[count:, :count] @ solved, out=table[count:, count:])
    table.reshape(-1)[:: len(gram) + 1][:count] += 2
    return table
