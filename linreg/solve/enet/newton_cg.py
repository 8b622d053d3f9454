"""The elastic net on more columns than can be factorised, by products alone.

As in the active-set method, each step is Newton's on the support and the columns that violate the
KKT conditions. Conjugate gradients find it, only roughly while the support is changing. Every
coefficient that would change sign then stops at zero, so that many can leave at once.

Byrd, Chin, Nocedal and Oztoprak (2016), "A family of second-order methods for convex
ℓ₁-regularized optimization".
"""

from __future__ import annotations

import math

import numpy as np

from linreg.arrays import Booleans, Floats
from linreg.rounding import two_sum
from linreg.solve.enet.iterates import TIE, Iterates, Weights
from linreg.solve.enet.operators import Operator

# The share of the KKT residual that a step may leave while the support is changing.
ROUGH = 0.1
# Past this many products for one penalty, the caller is left to try another way.
MAX_PRODUCTS = 20_000


def newton_cg(operator: Operator, weights: Weights, start: Floats) -> Iterates:
    """Solve for each penalty in turn, until one takes too long."""
    coef, low = np.zeros((2, *weights.l1.shape))
    penalties, count = weights.penalties, 0
    for row, (l1, l2) in enumerate(zip(weights.l1, weights.l2, strict=True)):
        if row >= 2:  # The lasso's path is straight between its knots, and the others nearly so.
            ahead = (penalties[row] - penalties[row - 1]) / (
                penalties[row - 1] - penalties[row - 2]
            )
            guess = start + min(ahead, 1.0) * (start - coef[row - 2])
            start = np.where(guess * start > 0, guess, 0.0)
        search = _Search(operator, l1, l2, start)
        finished = search.minimise()
        coef[row], low[row], start, count = search.coef, search.low, search.coef, row + 1
        if not finished:
            break
    return Iterates(coef[:count], low[:count], np.full(count, np.inf))


class _Search:
    """The solution ``coef + low`` at one penalty, with the smooth part's negative gradient."""

    def __init__(self, operator: Operator, l1: Floats, l2: Floats, coef: Floats) -> None:
        self.operator, self.l1, self.l2 = operator, l1, l2
        self.coef, self.low = coef, np.zeros(len(coef))
        self.descent = self._descent_at(coef, self.low)
        self._products = 0

    def minimise(self) -> bool:
        """Get as near to the minimum as rounding allows. False if `MAX_PRODUCTS` ran out."""
        before, share, previous = np.empty(0, dtype=bool), ROUGH, math.inf
        while self._products < MAX_PRODUCTS:
            signs = np.sign(np.where(self.coef, self.coef, self.descent))
            active = (self.coef != 0) | (np.abs(self.descent) > self.l1)
            kkt = (self.descent - self.l1 * signs) * active
            # However precise the operator, its results and the weights are rounded to floats.
            penalty_gradient = self.l1 + self.l2 * np.abs(self.coef)
            error, bound = np.abs(kkt).max(), self.operator.error(self.coef).item()
            bound += TIE * penalty_gradient.max(where=active, initial=0.0)
            # The bound is cautious, so the search goes on below it while that pays.
            if error <= bound / 8 or previous / 2 < error <= bound:
                return True
            share = max(share**2, 1e-12) if np.array_equal(active, before) else ROUGH
            step = self._newton_step(kkt, active, max(share * error, bound / 16))
            if not self._advance(step, signs, kkt, error <= 16 * bound):
                return True
            before, previous = active, error
        return False

    def _descent_at(self, coef: Floats, low: Floats) -> Floats:
        return self.operator.correlations(coef, low)[:-1] - self.l2 * coef

    def _newton_step(self, kkt: Floats, active: Booleans, tolerance: float) -> Floats:
        """Solve ``H step = kkt`` on the active columns, with the diagonal as preconditioner."""
        # Levenberg's damping keeps the step finite where the active columns are dependent.
        damping = math.sqrt(kkt @ kkt / (1 + self.coef @ self.coef))
        diagonal, inverse = self.l2 + damping, active / (1 + self.l2)
        step, residual, vector = np.zeros(len(kkt)), kkt.copy(), np.zeros(len(kkt) + 1)
        direction, previous, times = vector[:-1], math.inf, self.operator.rounded.times
        while self._products < MAX_PRODUCTS:
            scaled = residual * inverse
            square = float(scaled @ residual)
            direction *= square / previous
            direction += scaled
            product = (times(vector)[:-1] + diagonal * direction) * active
            self._products += 1
            if not (curvature := direction @ product) > 0:
                break
            step += square / curvature * direction
            residual -= square / curvature * product
            if np.abs(residual).max() <= tolerance:
                break
            previous = square
        return step

    def _advance(self, step: Floats, signs: Floats, kkt: Floats, unseen: bool) -> bool:
        """Halve the step until the objective falls, unless rounding leaves that ``unseen``."""
        for _ in range(40):
            coef, low = self.coef + step, self.low
            if self.operator.precise:
                coef, error = two_sum(self.coef, step)
                coef, low = two_sum(coef, low + error)
            crossing = (coef * signs < 0) & (self.l1 > 0)
            coef[crossing] = low[crossing] = 0.0
            moved, descent = np.where(crossing, -self.coef, step), self._descent_at(coef, low)
            self._products += 1
            # Within one orthant the objective is quadratic, so its mean slope gives its fall.
            if unseen or moved @ (2 * kkt + (descent - self.descent)) > 0:
                self.coef, self.low, self.descent = coef, low, descent
                return True
            step = step / 2
        return False
