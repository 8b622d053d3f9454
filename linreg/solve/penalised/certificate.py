"""Upper bounds on the duality gap, which allow for rounding in the gradient they are given.

Any feasible point of the dual problem bounds the objective from below. Three are tried: the
residual after an exact Newton step on the support, the residual as it is, and that residual
shrunk until it is feasible. Arrays hold a row for each solution.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from linreg.arrays import Floats
from linreg.solve.extended import EPSILON
from linreg.solve.penalised.columns import Columns

TOLERANCE = 1e-9
NEGLIGIBLE = 1e-15
# A perfect fit has an objective near zero, so gaps are relative to at least this much.
LEAST_OBJECTIVE = EPSILON
# A column is idle while its gradient is below this share of its penalty.
IDLE_SHARE = 0.9
MANY_CELLS = 4096


class Candidates(NamedTuple):
    """Solutions, and what is known at each.

    ``error`` bounds the error in each entry of ``gradient``, and ``spread`` the largest
    eigenvalue of the inverse Hessian on the support.
    """

    coef: Floats
    gradient: Floats
    error: Floats
    spread: Floats
    l1: Floats
    l2: Floats

    @classmethod
    def at(
        cls, columns: Columns, coef: Floats, spread: Floats, l1: Floats, l2: Floats
    ) -> Candidates:
        return cls(coef, columns.gradient(coef), columns.error(coef), spread, l1, l2)

    def without_idle(self) -> Candidates:
        """Fewer columns, with gaps no smaller: one stands in for all that are far from joining."""
        coef, gradient, error, spread, l1, l2 = self
        busy = ((np.abs(gradient[:, :-1]) + error >= IDLE_SHARE * l1) | (coef != 0)).any(axis=0)
        if busy.all():
            return self
        kept = np.append(np.flatnonzero(busy), busy.argmin())
        gradient, least = gradient[:, np.append(kept, -1)], l1.min(axis=1)
        l1 = l1[:, kept]
        gradient[:, -2], l1[:, -1] = IDLE_SHARE * least, least
        return Candidates(coef[:, kept], gradient, error, spread, l1, l2[:, kept])

    def residual_square(self) -> Floats:
        return np.maximum(self.gradient[:, -1] - np.vecdot(self.coef, self.gradient[:, :-1]), 0.0)

    def slack(self) -> Floats:
        """At most how far each coefficient is from its optimality condition."""
        coef, gradient = self.coef, self.gradient[:, :-1]
        on = np.abs(gradient - self.l2 * coef - np.copysign(self.l1, coef))
        return np.maximum(np.where(coef == 0, np.abs(gradient) - self.l1, on) + self.error, 0.0)


class Attempts(NamedTuple):
    """Solutions, with their certificates and their residual sums of squares."""

    coef: Floats
    gaps: Floats
    squares: Floats

    @classmethod
    def of(cls, found: Candidates) -> Attempts:
        """The certificate is the relative gap. For ridge it also bounds the optimality residual."""
        gaps = relative_gaps(found.without_idle() if found.coef.size > MANY_CELLS else found)
        if not np.count_nonzero(found.l1):
            gaps = np.maximum(gaps, optimality_residuals(found.slack(), found.coef))
        return cls(found.coef, gaps, found.residual_square())


def relative_gaps(found: Candidates) -> Floats:
    """The gap of each solution, as a share of its objective."""
    coef, _, error, spread, l1, l2 = found
    sizes, slack = np.abs(coef), found.slack()
    support = (coef != 0) | (l1 == 0)
    pull = np.abs(found.gradient[:, :-1] - l2 * coef) + error
    lasso, ridge = np.vecdot(l1, sizes), np.vecdot(l2 * sizes, sizes)
    doubt = (error * sizes).sum(axis=1) * (1 + sizes.sum(axis=1)) + error.max(axis=1, initial=0.0)
    smooth = found.residual_square() + ridge
    length = np.sqrt(smooth + doubt)

    def shrunk_dual(moved: Floats, pull: Floats) -> Floats:
        if not np.count_nonzero(outside := pull > l1):
            return moved**2 / 2
        cut = np.where(outside, 1 - l1 / pull, 0.0).max(axis=1)
        return (moved + cut * (length + moved)) ** 2 / 2 + cut * lasso

    with np.errstate(all="ignore"):
        objective = np.maximum(smooth - doubt, ridge) / 2 + lasso
        step = np.sqrt(spread * np.vecdot(slack * support, slack))
        gaps = shrunk_dual(step, np.where(support, 0.0, pull + step[:, None]))
        if not (gaps <= NEGLIGIBLE * objective).all():
            gaps = np.fmin(gaps, np.where(slack > 0, slack * slack / l2, 0.0).sum(axis=1) / 2)
            gaps = np.fmin(gaps, shrunk_dual(np.zeros(len(coef)), pull) + np.vecdot(slack, sizes))
        return once_rounded(gaps, objective, coef)


def once_rounded(gaps: Floats, objective: Floats, coef: Floats) -> Floats:
    """Relative gaps, allowing for the rounding of ``coef`` into the units of the data."""
    moved = 6 * EPSILON * np.abs(coef).sum(axis=1)
    return (np.sqrt(gaps) + moved) ** 2 / np.maximum(objective, LEAST_OBJECTIVE)


def optimality_residuals(slack: Floats, coef: Floats) -> Floats:
    """The largest entry of the objective's gradient, relative to the terms that make it up."""
    return slack.max(axis=1, initial=0.0) / (1 + np.abs(coef).sum(axis=1))
