"""Minimise ``|t - Z u|²/2 + sum(l1 |u|) + sum(l2 u²)/2`` by moving between supports.

Given which coefficients are non-zero and their signs, the minimum solves a linear system. The
search heads for it and stops where a coefficient reaches zero, then admits the columns whose
gradient outweighs their penalty. Every move lowers the objective. Moves are corrections from the
current gradient, so the answer is as precise as the :class:`Columns` that supply it.
"""

from __future__ import annotations

from collections import Counter

import numpy as np

from linreg.arrays import Booleans, Floats, Integers
from linreg.rounding import two_sum
from linreg.solve.penalised.columns import TIE, Columns, residual_weights
from linreg.solve.penalised.factors import Kernel, Root

FIRST_BATCH = 8
LEAST_KERNEL = 128
ROUNDS_PER_COLUMN = 10
# A new factor takes about as long as one round for every so many columns on the support.
COLUMNS_PER_ROUND = 25
LEAST_KEPT = 32
# An exchange that saves this much of the penalty is worth making, whatever the rounding.
LEAST_GAIN = 2.0**-40
# Two passes of Gram-Schmidt make a vector orthogonal; a third covers an inexact root.
ORTHOGONAL_PASSES = 3


class ActiveSet:
    """A solution that is carried from one penalty to the next.

    ``gradient`` is ``columns.gradient`` at ``coef``. With ``low`` given, the solution is
    ``coef + low``, which has twice the digits.
    """

    def __init__(self, columns: Columns, coef: Floats, low: Floats | None = None) -> None:
        self.columns = columns
        self.coef, self.low = coef.copy(), low
        self.signs = np.sign(coef)
        self.l1 = self.l2 = np.zeros(columns.size)
        self.factor: Root | Kernel = Root(columns, self.l2)
        self._factored = self._stale = False
        self._update_gradient()

    def relabel(self, columns: Columns, kept: Integers, labels: Integers) -> None:
        """Go on with other ``columns``, among which our columns ``kept`` are now ``labels``."""

        def carried(values: Floats, rest: float = 0.0) -> Floats:
            result = np.full(columns.size, rest)
            result[labels] = values[kept]
            return result

        self.columns = self.factor.columns = columns
        self.coef, self.signs = carried(self.coef), carried(self.signs)
        self.factor.l2 = carried(self.factor.l2)
        self.factor.support = labels[np.searchsorted(kept, self.factor.support)]
        self._update_gradient()

    def minimise(self, l1: Floats, l2: Floats) -> None:
        """Get as near to the minimum as rounding allows. The caller certifies the result."""
        self.l1, self.l2 = l1, l2
        self._signed, self._least_pull = np.count_nonzero(l1) > 0, l1 * (1 + 2 * TIE)
        if not self._factored or (np.count_nonzero(l2) and not self._keep_factor()):
            self._refactor()
        barred = np.zeros(self.columns.size, dtype=bool)
        previous, slack = np.inf, self.slack()
        visits: Counter[int] = Counter()
        for _ in range(ROUNDS_PER_COLUMN * (self.columns.size + FIRST_BATCH)):
            self._descend(slack)
            self._update_gradient()
            slack = self.slack()
            error = np.abs(slack).max(initial=0.0)
            floor = self.columns.noise * (1 + np.abs(self.coef).sum()) / 8
            excess = self.excess()
            wanted = (excess > floor + error).nonzero()[0]
            wanted = wanted[~barred[wanted]] if len(wanted) else wanted
            if len(wanted):
                # Exact steps never come back to a support, so this is rounding going in circles.
                visits[state := hash((self.signs.tobytes(), wanted.tobytes()))] += 1
                if visits[state] > 2:
                    return
                self._admit(wanted, excess[wanted], barred)
                previous, slack = np.inf, self.slack()
            elif self._stale and error > max(floor, previous * self._tolerable_drift()):
                self._refactor()
                previous, slack = np.inf, self.slack()
            elif not floor < error <= previous / 2:
                return
            else:
                previous = error

    def spread(self) -> float:
        """A bound on the largest eigenvalue of the inverse Hessian on the support."""
        support, spread = self.factor.support, self.factor.spread()
        if self._stale:
            spread *= (self.factor.l2 / self.l2).max(initial=1.0)
        if not self._signed and len(support) < self.columns.size:
            return np.inf
        if 4 * self.columns.noise * len(support) * spread <= 1 or isinstance(self.factor, Kernel):
            return 2 * spread
        return np.inf  # Rounding in the products could hide a smaller eigenvalue.

    def _update_gradient(self) -> None:
        self.gradient = self.columns.gradient(self.coef, self.low)

    def slack(self) -> Floats:
        """Minus the objective's gradient, on the support."""
        return (self.gradient[:-1] - self.l1 * self.signs - self.l2 * self.coef)[
            self.factor.support
        ]

    def excess(self) -> Floats:
        """How far the gradient outweighs the penalty, for the columns off the support."""
        excess = np.abs(self.gradient[:-1]) - self._least_pull
        excess[self.factor.support] = -np.inf
        return excess

    def _times(self, chosen: Integers, values: Floats) -> Floats:
        """``H v`` on the ``chosen`` columns, for a ``v`` that is zero on the others."""
        vector = np.zeros(self.columns.size)
        vector[chosen] = -values
        return self.columns.times(residual_weights(vector, 0.0))[chosen] + self.l2[chosen] * values

    def _move(self, chosen: Integers, step: Floats) -> None:
        if self.low is None:
            self.coef[chosen] += step
        else:
            high, error = two_sum(self.coef[chosen], step)
            self.coef[chosen], self.low[chosen] = two_sum(high, self.low[chosen] + error)

    def _zero(self, chosen: Integers | int) -> None:
        self.coef[chosen] = self.signs[chosen] = 0.0
        if self.low is not None:
            self.low[chosen] = 0.0

    def _drop(self, leaving: Booleans) -> None:
        self._zero(self.factor.support[leaving])
        self.factor.drop(leaving)

    def _needs_kernel(self, size: int) -> bool:
        rows = self.columns.rows
        return rows is not None and size > max(rows.shape[1], LEAST_KERNEL) and bool(self.l2.all())

    def _keep_factor(self) -> bool:
        """Go on with the factor of an earlier ``l2``, if it is cheaper to correct its steps."""
        factor, support = self.factor, self.factor.support
        if isinstance(factor, Kernel) or not self._signed or len(support) < LEAST_KEPT:
            return False
        if 2 * factor.drift(self.l2) > self._tolerable_drift():
            return False
        factored, factor.l2 = factor.l2, self.l2.copy()
        factor.l2[support], self._stale = factored[support], True
        return True

    def _tolerable_drift(self) -> float:
        """That with which rounds reach the last digit in the time that a new factor would take."""
        rounds = 2 + len(self.factor.support) / COLUMNS_PER_ROUND
        return min(1e-12 ** (1 / rounds), 0.1)

    def _refactor(self, spare: int = 0) -> None:
        wanted = np.flatnonzero(self.signs) if self._signed else np.arange(self.columns.size)
        wide = self._needs_kernel(len(wanted) + spare)
        if wide and isinstance(self.factor, Kernel) and len(wanted):
            self.factor.rescale(self.l2)
            return
        self.factor = (Kernel if wide else Root)(self.columns, self.l2)
        self._factored, self._stale = True, False
        doubtful = self.factor.add(wanted) if len(wanted) else wanted
        dependent = [
            column for column in doubtful.tolist() if self._add_with_care(column) is not None
        ]
        if dependent:
            self._zero(np.array(dependent))
            self._update_gradient()

    def _descend(self, slack: Floats) -> None:
        """Go to the minimum on the support, dropping each coefficient that reaches zero."""
        while len(support := self.factor.support):
            step = self.factor.solve(slack)
            coef, signs = self.coef[support], self.signs[support]
            crossing = (coef + step) * signs <= 0
            if not (self._signed and np.count_nonzero(crossing)):
                self._move(support, step)
                return
            step, leaving, slack = self._stop_at_zero(step, crossing, slack)
            self._move(support, step)
            left = np.zeros(self.columns.size)
            left[support] = slack
            self._drop(leaving)
            slack = left[self.factor.support]

    def _stop_at_zero(
        self, step: Floats, crossing: Booleans, slack: Floats
    ) -> tuple[Floats, Booleans, Floats]:
        """The part of ``step`` that flips no sign, who leaves, and the slack that remains."""
        support = self.factor.support
        coef = self.coef[support]
        if (newcomers := crossing & (coef == 0)).any():
            return np.zeros_like(step), newcomers, slack
        reach = np.divide(-coef, step, out=np.full(len(step), np.inf), where=crossing)
        length = reach.min()
        if np.count_nonzero(crossing) > 2:
            # Clipping them all at once often gains more than stopping at the first.
            clipped = np.where(crossing, -coef - step, 0.0)
            pull = self._times(support, clipped)
            if clipped @ pull < (1 - length) ** 2 * (step @ slack):
                return step + clipped, crossing, -pull
        return length * step, reach == length, (1 - length) * slack

    def _admit(self, wanted: Integers, excess: Floats, barred: Booleans) -> None:
        size, new = len(self.factor.support), wanted
        if len(wanted) > 1:
            # Rounded, so that of two equal columns the earlier one always wins.
            order = (excess / -excess.max()).astype(np.float32).argsort(kind="stable")
            new = wanted[order[: max(FIRST_BATCH, size)]]
        # A root is updated where a kernel is factorised anew, so it is kept to twice the size.
        if isinstance(self.factor, Root) and self._needs_kernel((size + len(new)) // 2):
            self._refactor(spare=len(new))
        refused = self.factor.add(new)
        self.signs[new] = np.sign(self.gradient[new])
        self.signs[refused] = 0.0
        if len(refused) == len(new) and self._stale:
            self._refactor()
        elif len(refused) == len(new):
            barred[new[0]] = not self._force_in(new[0])

    def _add_with_care(self, column: int) -> Floats | None:
        """Add a nearly dependent column, or else return the combination that is zero."""
        assert isinstance(self.factor, Root)
        chosen = np.append(self.factor.support, column)
        direction = np.zeros(len(chosen))
        direction[-1] = 1.0
        for _ in range(ORTHOGONAL_PASSES):
            direction[:-1] -= self.factor.solve(self._times(chosen, direction)[:-1])
        square = direction @ self._times(chosen, direction)
        if square <= self.columns.resolution * (direction @ direction):
            return direction
        unit = direction[:, None] / np.sqrt(square)
        self.factor.extend(chosen[-1:], unit[:-1], unit[-1:])
        return None

    def _gains(self, chosen: Integers, direction: Floats, length: float) -> bool:
        """Whether to go so far along a direction that barely changes the fit, onto a new column."""
        signs = np.append(self.signs[chosen[:-1]], np.sign(direction[-1]))
        rates = self.l1[chosen] * signs * direction
        if rates.sum() < -LEAST_GAIN * np.abs(rates).sum():
            return True
        # The penalty is all but level, so what little the fit changes may decide.
        pulls = (self.gradient[:-1] - self.l2 * self.coef)[chosen]
        doubt = self.columns.ties(self.coef, self.gradient, self.l1)[chosen]
        doubt += self.columns.error(self.coef)
        gain = pulls @ direction - rates.sum() - doubt @ np.abs(direction)
        return bool(2 * gain > length * self.columns.resolution * (direction @ direction))

    def _force_in(self, column: int) -> bool:
        """Admit a column, in exchange for another if the support already spans it."""
        sign, support = np.sign(self.gradient[column]), self.factor.support
        direction = self._add_with_care(column)
        if direction is not None:
            direction *= sign
            chosen = np.append(support, column)
            shrinking = self.signs[support] * direction[:-1] < 0
            reach = np.full(len(support), np.inf)
            np.divide(-self.coef[support], direction[:-1], out=reach, where=shrinking)
            if not self._gains(chosen, direction, reach.min(initial=np.inf)):
                return False
            self._move(chosen, reach.min() * direction)
            self._drop(np.arange(len(support)) == reach.argmin())
            self.signs[column] = sign
            if lost := self._add_with_care(column) is not None:
                self._zero(column)
            self._update_gradient()
            return not lost
        self.signs[column] = sign
        return True
