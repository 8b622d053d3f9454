"""The elastic net by a primal active-set method, in any precision.

Given the support and its signs, the minimum solves a linear system. The search takes that Newton
step, stops where a coefficient reaches zero, and then admits the columns that violate the KKT
conditions. Every move lowers the objective. Each step starts from a fresh gradient, which is
iterative refinement: the answer is as precise as the operator, though the factor is in floats.

Osborne, Presnell and Turlach (2000), "On the LASSO and its dual". Lee, Battle, Raina and Ng
(2007), "Efficient sparse coding algorithms", where it is called feature-sign search.
"""

from __future__ import annotations

import math
from collections import Counter

import numpy as np

from linreg.arrays import Booleans, Floats, Integers
from linreg.rounding import two_sum
from linreg.solve.enet.factors import InverseFactor, WoodburyFactor
from linreg.solve.enet.iterates import ROUNDING_MARGIN, TIE, Iterates, Weights
from linreg.solve.enet.operators import CAUTION, Operator, combination

# A column admitted in error costs a downdate, so a support at most doubles. It starts from this
# size, below which a step's cost is all in Python's calls.
FIRST_BATCH = 8
# Up to here a Cholesky factor takes 0.2 ms, and it keeps more digits than Woodbury's identity.
SMALL_SUPPORT = 128
# Only a guard against cycling: it lets every column join and leave five times.
STEPS_PER_COLUMN = 10


def active_set(operator: Operator, weights: Weights, start: Floats) -> Iterates:
    """Solve for each penalty in turn, from the solution before."""
    search = ActiveSet(operator, start)
    coef, low = np.zeros((2, *weights.l1.shape))
    traces, sizes = np.empty(len(coef)), np.empty(len(coef), dtype=np.intp)
    for row, (l1, l2) in enumerate(zip(weights.l1, weights.l2, strict=True)):
        search.minimise(l1, l2)
        coef[row], low[row] = search.coef, search.low
        traces[row], sizes[row] = search.inverse_trace(), len(search.factor.support)
    factor = search.factor
    last = (factor.support, factor.matrix) if isinstance(factor, InverseFactor) else None
    return Iterates(coef, low, operator.inverse_bound(traces, sizes), last)


def tie_widths(operator: Operator, coef: Floats, correlations: Floats, l1: Floats) -> Floats:
    """How far a correlation may pass its weight by rounding alone, as with inches beside metres."""
    residual = math.sqrt(max(correlations[-1] - coef.dot(correlations[:-1]), 0.0))
    # A wider tie than a millionth of the weight, if real, would cost the gap far more than 1e-9.
    return TIE * l1 + np.minimum(operator.data_error * residual, 1e-6 * l1)


class ActiveSet:
    """A solution ``coef + low`` that is carried from one penalty to the next.

    A column whose ``l1`` is zero is free: it is always on the support, with either sign.
    """

    def __init__(self, operator: Operator, coef: Floats) -> None:
        self.operator = operator
        self.coef, self.low, self.signs = coef.copy(), np.zeros(len(coef)), np.sign(coef)
        self.l1 = self.l2 = np.zeros(len(coef))
        self.factor: InverseFactor | WoodburyFactor = InverseFactor(operator, self.l2)
        # A combination is taken for zero below this squared length per squared coefficient. The
        # error is bounded per squared ‖v‖₁, which is more by as many times as it has terms. That
        # allows for 4 terms in floats, and for 256 where there are digits to spare.
        self._resolution = operator.product_error * (256 if operator.precise else 4)
        self._update_correlations()

    def minimise(self, l1: Floats, l2: Floats) -> None:
        """Get as near to the minimum as rounding allows. The caller certifies the result."""
        self.l1, self.l2, self._free = l1, l2, l1 == 0
        if l2.any() or not len(self.factor.support):
            self._factorise()
        entry = l1 * (1 + 2 * TIE)  # Of two tied columns, each may be off by TIE.
        previous, kkt = math.inf, self._kkt_residual()
        visits: Counter[int] = Counter()
        for _ in range(STEPS_PER_COLUMN * (self.operator.size + FIRST_BATCH)):
            self._descend(kkt)
            self._update_correlations()
            kkt = self._kkt_residual()
            error = np.abs(kkt).max(initial=0.0)
            bound = self.operator.error(self.coef).item()
            floor = bound / CAUTION
            violations = np.abs(self.correlations[:-1]) - entry
            violations[self.factor.support] = 0.0
            violators = (violations > floor + error).nonzero()[0]
            if not len(violators):
                # Progress is judged by Newton's decrement, since the gradient need not fall.
                if error > floor and (decrement := kkt @ self.factor.solve(kkt)) < previous / 2:
                    previous = float(decrement)
                    continue
                if error <= bound:
                    return
            # Exact steps neither stall nor come back to a support. The factor's updates may have
            # gathered rounding, so it is made afresh before the search gives up.
            visits[state := hash((self.signs.tobytes(), violators.tobytes()))] += 1
            if visits[state] > 2:
                return
            if visits[state] > 1 or not len(violators):
                self._factorise()
            if len(violators) and (refused := self._admit(violators, violations)) is not None:
                entry[refused] = np.inf
            previous, kkt = math.inf, self._kkt_residual()

    def inverse_trace(self) -> float:
        """The trace of ``inv(H)``, which is infinite if a free column had to be left out."""
        left_out = np.count_nonzero(self._free) - np.count_nonzero(self._free[self.factor.support])
        return math.inf if left_out else self.factor.trace()

    def _update_correlations(self) -> None:
        self.correlations = self.operator.correlations(self.coef, self.low)

    def _kkt_residual(self) -> Floats:
        """Minus the objective's gradient, on the support."""
        residual = self.correlations[:-1] - self.l1 * self.signs - self.l2 * self.coef
        return residual[self.factor.support]

    def _hessian_times(self, chosen: Integers, values: Floats) -> Floats:
        """``H v`` on the ``chosen`` columns, for a ``v`` that is zero on the others."""
        vector = np.zeros(self.operator.size)
        vector[chosen] = values
        return self.operator.times(combination(vector, 0.0))[chosen] + self.l2[chosen] * values

    def _move(self, chosen: Integers, step: Floats) -> None:
        if self.operator.precise:
            high, error = two_sum(self.coef[chosen], step)
            self.coef[chosen], self.low[chosen] = two_sum(high, self.low[chosen] + error)
        else:
            self.coef[chosen] += step

    def _zero(self, chosen: Integers | list[int]) -> None:
        self.coef[chosen] = self.low[chosen] = self.signs[chosen] = 0.0

    def _drop(self, leaving: Booleans) -> None:
        self._zero(self.factor.support[leaving])
        self.factor.drop(leaving)

    def _outgrows_rows(self, size: int) -> bool:
        rows = self.operator.rows
        return rows is not None and size > max(rows.shape[1], SMALL_SUPPORT) and bool(self.l2.any())

    def _factorise(self) -> None:
        wanted = np.logical_or(self.signs, self._free).nonzero()[0]
        if self.operator.rows is not None and self._outgrows_rows(len(wanted)):
            self.factor = WoodburyFactor(self.operator.rows, self.l2)
        else:
            self.factor = InverseFactor(self.operator, self.l2)
        refused = self.factor.add(wanted).tolist()
        if dependent := [j for j in refused if self._orthogonalise(j) is not None]:
            self._zero(dependent)
            self._update_correlations()

    def _descend(self, kkt: Floats) -> None:
        """Go to the minimum on the support, dropping each coefficient that reaches zero."""
        while len(support := self.factor.support):
            step = self.factor.solve(kkt)
            crossing = (self.coef[support] + step) * self.signs[support] <= 0
            if not np.count_nonzero(crossing := crossing > self._free[support]):
                self._move(support, step)
                return
            step, leaving, kkt = self._stop_at_zero(step, crossing, kkt)
            self._move(support, step)
            self._drop(leaving)
            kkt = kkt[~leaving]

    def _stop_at_zero(
        self, step: Floats, crossing: Booleans, kkt: Floats
    ) -> tuple[Floats, Booleans, Floats]:
        """The part of ``step`` that flips no sign, who leaves, and the KKT residual then."""
        support = self.factor.support
        coef = self.coef[support]
        if (newcomers := crossing & (coef == 0)).any():
            return np.zeros_like(step), newcomers, kkt
        reach = np.divide(-coef, step, out=np.full(len(step), np.inf), where=crossing)
        length = reach.min()
        if np.count_nonzero(crossing) > 2:
            # Projecting the whole step often gains more than stopping at the first zero. It costs
            # a product, which with one or two zeros ahead saves at most one solve.
            back = np.where(crossing, -coef - step, 0.0)
            gradient = self._hessian_times(support, back)
            if back @ gradient < (1 - length) ** 2 * (step @ kkt):
                return step + back, crossing, -gradient
        return length * step, reach == length, (1 - length) * kkt

    def _admit(self, violators: Integers, violations: Floats) -> int | None:
        """Add the worst violators. Return the worst of all if it can do no good."""
        size = len(self.factor.support)
        if isinstance(self.factor, InverseFactor) and self._outgrows_rows(size):
            self._factorise()
        new = violators[largest_first(violations[violators])[: max(FIRST_BATCH, size)]]
        joined = new[: len(new) - len(self.factor.add(new))]
        self.signs[joined] = np.sign(self.correlations[joined])
        return None if len(joined) or self._exchange(int(new[0])) else int(new[0])

    def _orthogonalise(self, column: int) -> Floats | None:
        """Add a nearly dependent column by Gram-Schmidt, or return the combination that is zero."""
        assert isinstance(self.factor, InverseFactor)
        chosen = np.append(self.factor.support, column)
        direction = np.zeros(len(chosen))
        direction[-1] = 1.0
        for _ in range(3):  # Twice is enough for an exact factor. Ours is rounded, so once more.
            direction[:-1] -= self.factor.solve(self._hessian_times(chosen, direction)[:-1])
        square = direction @ self._hessian_times(chosen, direction)
        if not square > self._resolution * (direction @ direction):
            return direction
        self.factor.extend(chosen[-1:], direction[:, None] / math.sqrt(square))
        return None

    def _exchange(self, column: int) -> bool:
        """Admit a column, in place of another if the support already spans it."""
        sign, support = np.sign(self.correlations[column]), self.factor.support
        direction = self._orthogonalise(column)
        if direction is None:
            self.signs[column] = sign
            return True
        direction *= sign
        chosen = np.append(support, column)
        shrinking = (self.signs[support] * direction[:-1] < 0) & ~self._free[support]
        reach = np.full(len(support), np.inf)
        np.divide(-self.coef[support], direction[:-1], out=reach, where=shrinking)
        if not self._gains(chosen, direction, reach.min(initial=np.inf)):
            return False
        self._move(chosen, reach.min() * direction)
        self._drop(np.arange(len(support)) == reach.argmin())
        self.signs[column] = sign
        if lost := self._orthogonalise(column) is not None:
            self._zero([column])
        self._update_correlations()
        return not lost

    def _gains(self, chosen: Integers, direction: Floats, length: float) -> bool:
        """Whether to go so far along a direction that barely changes the fit, onto a new column."""
        signs = np.append(self.signs[chosen[:-1]], np.sign(direction[-1]))
        rates = self.l1[chosen] * signs * direction
        if rates.sum() < -ROUNDING_MARGIN * np.abs(rates).sum():  # The ℓ₁ term clearly falls.
            return True
        # The penalty is all but level, so what little the fit changes may decide.
        descent = (self.correlations[:-1] - self.l2 * self.coef)[chosen]
        errors = tie_widths(self.operator, self.coef, self.correlations, self.l1)[chosen]
        errors += self.operator.error(self.coef)
        gain = descent @ direction - rates.sum() - errors @ np.abs(direction)
        return bool(2 * gain > length * self._resolution * (direction @ direction))


def largest_first(values: Floats) -> Integers:
    """An order that ignores the last digits, so that of two equal columns the earlier wins."""
    return (values / -np.abs(values).max()).astype(np.float32).argsort(kind="stable")
