"""Iterative refinement, first of the factorisation of ``X`` and then of the response's residual.

A round replaces some columns by their Gram-Schmidt residuals, finds the inner products of those
afresh, and factorises again. For the predictors that is CholeskyQR2 on the columns that need it:
Fukaya, Nakatsukasa, Yanagisawa and Yamamoto, "CholeskyQR2: a simple and communication-avoiding
algorithm for computing a tall-skinny QR factorization on a large-scale parallel system" (2014).
For the response it is Björck's "Stability analysis of the method of seminormal equations for
linear least squares problems" (1987). Most fits are accurate enough before the first round.
"""

from __future__ import annotations

import numpy as np

from linreg.arrays import Booleans, Floats
from linreg.solve.lstsq.iterate import MILD_CANCELLATION, Iterate


def refine_factorisation(iterate: Iterate) -> Iterate | None:
    """Refine until each predictor is accurate or aliased. None asks for more precision."""
    task = iterate.task
    for rounds_left in range(task.operator.max_rounds, -1, -1):
        if not _unfinished(iterate).any() and iterate.errors.of_variances() <= task.tolerance:
            return iterate
        chosen = _worth_replacing(iterate)
        if not (rounds_left and chosen.any()) or iterate.below_rounding[:-1].any():
            break
        iterate = iterate.after_replacing(chosen)
    return None


def refine_response(iterate: Iterate) -> tuple[Iterate, Floats] | None:
    """Refine the residual, and give the effects too. None asks for more precision."""
    task, response = iterate.task, ~_predictors(iterate)
    # The response is its working column plus this combination of the others.
    taken_off = np.zeros(len(response))
    for rounds_left in range(task.operator.max_rounds, -1, -1):
        factor, unsettled, perfect = iterate.factor, iterate.unsettled[-1], iterate.vanishing[-1]
        if (factor.skipped != (iterate.aliased | response)).any():
            break
        error = iterate.errors.of_fit(iterate.moments.n_rows, perfect)
        if error <= task.tolerance and not (unsettled and iterate.moments.slices > 1):
            effects = factor.upper[:, -1] + factor.upper @ taken_off + factor.lengths * taken_off
            return iterate, effects[:-1]
        if not (rounds_left and (unsettled or perfect)) or iterate.below_rounding[-1]:
            break
        taken_off[:-1] -= factor.vectors[:-1, -1]
        iterate = iterate.after_replacing(response)
    return None


def _unfinished(iterate: Iterate) -> Booleans:
    """The predictors that need another round, whatever the error estimate says."""
    undecided = iterate.stale | (iterate.factor.skipped & ~iterate.aliased)
    inexact = iterate.unsettled & (iterate.aliased | iterate.task.polish)
    return (undecided | inexact) & _predictors(iterate)


def _worth_replacing(iterate: Iterate) -> Booleans:
    """The predictors that are unfinished or cancel, or else all that a round would change."""
    free = _predictors(iterate) & ~iterate.aliased
    chosen = _unfinished(iterate) | (free & (iterate.factor.cancellation > MILD_CANCELLATION))
    if not chosen.any():
        chosen = free & iterate.unsettled
    # The relations keep step, so that they are as accurate as the columns that they hold.
    return chosen | (iterate.aliased & (iterate.sizes > 0)) if chosen.any() else chosen


def _predictors(iterate: Iterate) -> Booleans:
    return np.arange(len(iterate.aliased)) <= iterate.moments.n_predictors
