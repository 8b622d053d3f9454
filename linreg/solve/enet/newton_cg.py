"""The elastic net on more sparse columns than can be factorised, by products alone.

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
from linreg.linalg.extended import EPSILON
from linreg.rounding import two_sum
from linreg.solve.enet.iterates import TIE, Iterates, Weights
from linreg.solve.enet.operators import CAUTION, Operator, combination
from linreg.solve.enet.sparse import SparseOperator

# The share of the KKT residual that a step may leave while the support is changing. It is squared
# at each step on the same support. On word counts and on two long factors, 0.1 and 0.3 are slower.
ROUGH = 0.03
# Conjugate gradients take up to √κ ln(2 / ε) / 2 products, so this allows a condition number κ of
# a million. Past that many for one penalty, the plan goes on to its next step.
MAX_PRODUCTS = 20_000


def newton_cg(operator: Operator, weights: Weights, start: Floats) -> Iterates:
    """Solve for each penalty in turn, until one takes too long."""
    coef, low = np.zeros((2, *weights.l1.shape))
    for row, (l1, l2) in enumerate(zip(weights.l1, weights.l2, strict=True)):
        search = _Search(operator, l1, l2, weights.guess(coef[:row]) if row else start)
        finished = search.minimise()
        coef[row], low[row] = search.coef, search.low
        if not finished:
            break
    return Iterates(coef[: row + 1], low[: row + 1], np.full(row + 1, np.inf))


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
            signed_l1 = np.copysign(self.l1, np.where(self.coef, self.coef, self.descent))
            active = np.logical_or(self.coef, np.abs(self.descent) > self.l1)
            kkt = (self.descent - signed_l1) * active
            error, bound = np.abs(kkt).max(), self.operator.error(self.coef).item()
            if self.operator.precise:  # Its results and the weights are still rounded to floats.
                penalty_gradient = self.l1 + self.l2 * np.abs(self.coef)
                bound += TIE * penalty_gradient.max(where=active, initial=0.0)
            # Under the bound, the search goes on only while each step halves the error.
            if error <= bound / CAUTION or previous / 2 < error <= bound:
                return True
            share = share**2 if np.array_equal(active, before) else ROUGH
            step = self._newton_step(kkt, active, max(share * error, bound / CAUTION / 2))
            # This near to the bound, rounding hides whether the objective falls.
            if not self._advance(step, signed_l1, kkt, unseen=error <= 2 * CAUTION * bound):
                return True
            before, previous = active, error
        return False

    def _descent_at(self, coef: Floats, low: Floats) -> Floats:
        return self.operator.correlations(coef, low)[:-1] - self.l2 * coef

    def _newton_step(self, kkt: Floats, active: Booleans, tolerance: float) -> Floats:
        """Solve ``H step = kkt`` on the active columns, to that tolerance in each entry."""
        assert isinstance(self.operator.rounded, SparseOperator)
        operator, held = self.operator.rounded.around(active)
        # Levenberg's damping keeps the step finite where the active columns are dependent.
        damping = kkt.dot(kkt) / (1 + self.coef.dot(self.coef))
        # These have an entry for the response too, which is never active.
        diagonal, on = combination(self.l2[held] + damping, 0.0), combination(active[held], 0.0)
        residual, precondition = combination(kkt[held], 0.0), operator.preconditioner(on, diagonal)
        found, direction, previous = np.zeros(len(on)), np.zeros(len(on)), math.inf
        while self._products < MAX_PRODUCTS:
            scaled = precondition(residual)
            square = scaled.dot(residual)
            direction = scaled + square / previous * direction
            product = (operator.times(direction) + diagonal * direction) * on
            self._products += 1
            if not (curvature := direction.dot(product)) > 0:
                break
            found += square / curvature * direction
            residual -= square / curvature * product
            if np.abs(residual).max() <= tolerance:
                break
            previous = square
        step = np.zeros(len(kkt))
        step[held] = found[:-1]
        return step

    def _advance(self, step: Floats, signed_l1: Floats, kkt: Floats, unseen: bool) -> bool:
        """Halve the step until the objective falls. False if nothing of it is left by then."""
        share = 1.0
        while share > EPSILON:
            coef, low = self.coef + step, self.low
            if self.operator.precise:
                coef, error = two_sum(self.coef, step)
                coef, low = two_sum(coef, low + error)
            crossing = coef * signed_l1 < 0
            coef[crossing] = low[crossing] = 0.0
            moved, descent = np.where(crossing, -self.coef, step), self._descent_at(coef, low)
            self._products += 1
            # Within one orthant the objective is quadratic, so its mean slope gives its fall.
            if unseen or 2 * moved.dot(kkt) + moved.dot(descent - self.descent) > 0:
                self.coef, self.low, self.descent = coef, low, descent
                return True
            step, share = step / 2, share / 2
        return False
