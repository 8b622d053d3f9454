"""Whether a solution's coefficients are as accurate as those of least squares.

A small gap bounds the objective, but a coefficient can be off by its square root.
"""

from __future__ import annotations

import math

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.solve.extended import EPSILON
from linreg.solve.penalised.active_set import ActiveSet
from linreg.solve.penalised.factors import Root
from linreg.solve.penalised.problem import Problem

COEFFICIENT_TOLERANCE = 1e-11
PROBES = 64


def accurate(problem: Problem, active: ActiveSet, support: Integers, square: float) -> bool:
    """Whether each coefficient is safe, relative to the larger of itself and its standard error.

    ``support`` places the rows of ``active.factor`` in the problem, and ``square`` is the
    residual sum of squares.
    """
    if not isinstance(active.factor, Root) or not len(support):
        return True
    if _support_in_doubt(active):
        return False
    root, coef = active.factor.matrix, active.coef[active.factor.support]
    pulls = _gradient_errors(problem, active, support, coef)
    # Each coefficient, and then the intercept, is a combination of the root's rows.
    raw, deviations = problem.means, problem.deviations
    means, level = raw[problem.used[support]] / deviations[support], raw[-1] / deviations[-1]
    combinations = np.concatenate([root, means[None] @ root])
    values = np.concatenate([coef, level - means[None] @ coef])
    variances = np.vecdot(combinations, combinations)
    variances[-1] += 1.0
    deviation = max(math.sqrt(square / problem.n_rows), EPSILON)
    allowed = COEFFICIENT_TOLERANCE * np.maximum(np.abs(values), deviation * np.sqrt(variances))
    allowed -= np.abs(combinations @ (active.slack() @ root))
    if active.low is None:
        allowed[-1] -= 8 * EPSILON * (abs(level) + np.abs(means) @ np.abs(coef))
    if len(pulls) > PROBES:
        # Random signs give the same lengths to within a small factor, in O(k²).
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (PROBES, len(pulls)))
        pulled = (signs * pulls) @ root * (1.5 / math.sqrt(PROBES))
    else:
        pulled = root * pulls[:, None]
    errors = combinations @ pulled.T
    return bool((np.sqrt(np.vecdot(errors, errors)) <= allowed).all())


def _support_in_doubt(active: ActiveSet) -> bool:
    """A column that is nearly a copy of another can take its place for next to no gain."""
    if len(active.factor.support) == active.columns.size:
        return False
    doubt = 2 * (active.columns.error(active.coef)[0] + np.abs(active.slack()).max())
    # A tie that extended precision cannot break is a real one, and either choice is right.
    return bool(active.excess().max() > (-doubt if active.low is None else doubt))


def _gradient_errors(
    problem: Problem, active: ActiveSet, support: Integers, coef: Floats
) -> Floats:
    """The estimates of rounding are cautious, so their effects are added in squares."""
    sizes = np.concatenate([coef, [1.0]])
    if active.low is not None or isinstance(problem.rounding, float):
        return np.full(len(coef), active.columns.noise * np.linalg.norm(sizes))
    rounding = problem.rounding.take(support, axis=0).take(np.concatenate([support, [-1]]), axis=1)
    penalty = (active.l1 + active.l2 * np.abs(active.coef))[active.factor.support]
    return np.sqrt(rounding**2 @ sizes**2) + rounding.diagonal() * penalty
