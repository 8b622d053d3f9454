"""The certificate: upper bounds on the duality gap, which allow for rounding in the gradient.

Any feasible point of the dual problem bounds the objective from below. Three are tried: the
residual after an exact Newton step on the support, the residual as it is, and that residual
shrunk until it is feasible. Arrays hold a row for each solution.

Kim, Koh, Lustig, Boyd and Gorinevsky (2007), "An interior-point method for large-scale
ℓ₁-regularized least squares", for the shrunk residual.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from linreg.arrays import Floats
from linreg.linalg.extended import EPSILON
from linreg.solve.enet.iterates import Iterates, Weights
from linreg.solve.enet.operators import Operator

# The manual's promise.
GAP_TOLERANCE = 1e-9


class Candidates(NamedTuple):
    """Solutions, and what is known at each.

    ``error`` bounds the error in each entry of ``correlations``, which end with the response's.
    """

    coef: Floats
    correlations: Floats
    error: Floats
    inverse_norms: Floats
    l1: Floats
    l2: Floats
    free_norms: Floats

    @classmethod
    def of(cls, operator: Operator, found: Iterates, weights: Weights) -> Candidates:
        coef, rows = found.coef, slice(len(found.coef))
        correlations, error = operator.correlations(coef, found.low), operator.error(coef)
        l1, l2, free_norms = (
            weights.l1[rows],
            weights.l2[rows],
            np.full(len(coef), weights.free_norm),
        )
        return cls(coef, correlations, error, found.inverse_norms, l1, l2, free_norms)

    def with_screened(self, kkt_ratios: Floats, least_l1: Floats) -> Candidates:
        """With one more column, which is as near to entering as any that was screened out.

        Those have ``|correlation| <= kkt_ratios * l1`` and ``l1 >= least_l1``.
        """
        zeros = np.zeros(len(least_l1))
        correlations = [self.correlations[:, :-1], kkt_ratios * least_l1, self.correlations[:, -1]]
        return self._replace(
            coef=np.column_stack([self.coef, zeros]),
            correlations=np.column_stack(correlations),
            l1=np.column_stack([self.l1, least_l1]),
            l2=np.column_stack([self.l2, zeros]),
        )

    def residual_squares(self) -> Floats:
        explained = np.vecdot(self.coef, self.correlations[:, :-1])
        return np.maximum(self.correlations[:, -1] - explained, 0.0)

    def kkt_violations(self) -> Floats:
        """At most how far each coefficient is from its optimality condition."""
        descent = self.correlations[:, :-1] - self.l2 * self.coef
        if not self.l1.any():
            return np.abs(descent) + self.error
        # At zero, the subgradient may be anywhere within the weight.
        descent -= self.l1 * np.sign(self.coef)
        violations = np.abs(descent, out=descent)
        violations -= self.l1 * (self.coef == 0)
        violations += self.error
        return np.maximum(violations, 0.0, out=violations)


def relative_gaps(found: Candidates) -> Floats:
    """Each gap as a share of its objective. For ridge it also bounds the optimality residual."""
    coef, _, error, inverse_norms, l1, l2, free_norms = found
    sizes, violations, shrinkage = np.abs(coef), found.kkt_violations(), l2 * coef
    total, l1_term, l2_term = sizes.sum(axis=1), np.vecdot(l1, sizes), np.vecdot(shrinkage, coef)
    # The ℓ₂ term counts as more rows of a lasso, whose squared residual is then this.
    square = found.residual_squares() + l2_term
    square_error = error[:, 0] * (total * (1 + total) + 1)

    def gap_once_shrunk(moved: Floats, correlations: Floats) -> Floats:
        """For a dual point at a distance ``moved`` from the residual, with these correlations."""
        cut = 1 - np.fmin.reduce(l1 / correlations, axis=1, initial=1.0)
        return (moved + cut * (np.sqrt(square + square_error) + moved)) ** 2 / 2 + cut * l1_term

    with np.errstate(all="ignore"):
        # A dual point is orthogonal to the free columns. Their refit moves the residual so far.
        refit, remaining, free = 0 * total, violations, np.flatnonzero(l1[0] + l2[0] == 0)
        if len(free):
            refit = np.sqrt(free_norms) * np.linalg.norm(violations[:, free], axis=1)
            remaining = found._replace(error=error + refit[:, None]).kkt_violations()
            remaining[:, free] = 0.0
        gaps = np.full(len(coef), np.inf)
        if l2.any() or not l1.any():
            gaps = np.divide(remaining**2, l2, out=0 * l2, where=remaining != 0).sum(axis=1) / 2
            gaps += refit**2 / 2
        if l1.any():
            support = (coef != 0) | (l1 == 0)
            correlations = np.abs(found.correlations[:, :-1] - shrinkage) + error
            newton = np.sqrt(inverse_norms * np.vecdot(violations * support, violations))
            after_newton = np.where(support, 0.0, correlations + newton[:, None])
            gaps = np.fmin(gaps, gap_once_shrunk(newton, after_newton))
            correlations += refit[:, None]
            correlations[:, free] = 0.0
            as_it_is = gap_once_shrunk(refit, correlations) + np.vecdot(remaining, sizes)
            gaps, residuals = np.fmin(gaps, as_it_is), 0 * total
        else:
            gaps = np.fmin(gaps, inverse_norms * np.vecdot(violations, violations) / 2)
            residuals = optimality_residuals(violations, coef)
        # Putting a slope in the data's units rounds it up to six times.
        gaps = (np.sqrt(gaps) + 6 * EPSILON * total) ** 2
        objective = np.maximum(square - square_error, l2_term) / 2 + l1_term
        # A perfect fit has an objective near zero, so it counts as one rounding error at least.
        return np.maximum(gaps / np.maximum(objective, EPSILON), residuals)


def optimality_residuals(violations: Floats, coef: Floats) -> Floats:
    """The largest entry of the objective's gradient, relative to the terms that make it up."""
    return violations.max(axis=1, initial=0.0) / (1 + np.abs(coef).sum(axis=1))
