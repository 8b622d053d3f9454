"""Whether a single fit's coefficients are as accurate as those of least squares.

A small gap bounds the objective, but a coefficient can be off by its square root. So the KKT
residual and the gradient's rounding are carried through the inverse Hessian: a first-order
forward error bound, as in Higham (2002), "Accuracy and Stability of Numerical Algorithms",
chapter 7.
"""

from __future__ import annotations

import math

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.linalg.extended import EPSILON
from linreg.solve.enet.active_set import tie_widths
from linreg.solve.enet.duality_gap import Candidates
from linreg.solve.enet.factors import InverseFactor
from linreg.solve.enet.iterates import TIE
from linreg.solve.enet.operators import FEW_COLUMNS
from linreg.solve.enet.problem import Problem
from linreg.solve.enet.screening import Batch

# The manual's promise, relative to the larger of a coefficient and its standard error.
COEFFICIENT_TOLERANCE = 1e-11


def accurate(problem: Problem, batch: Batch) -> bool:
    """Whether every coefficient of the batch's one solution is within the tolerance."""
    found, factor = batch.candidates, batch.iterates.factor or _small_factor(problem, batch)
    if factor is None:  # An iteration must then get as far as extended precision sees.
        # It may stop at the bound on the error, which the violations include again. Double that.
        visible = 4 * found.error + TIE * np.abs(found.correlations[:, :-1]).max()
        return problem.operator.precise and bool((found.kkt_violations() <= visible).all())
    if not len(factor[0]):
        return True
    support, inverse_factor = factor
    coef, columns = found.coef[0, support], batch.columns[support]
    penalty = np.copysign(found.l1[0, support], coef) + found.l2[0, support] * coef
    kkt = found.correlations[0, support] - penalty
    if _support_is_uncertain(problem, found, support, kkt):
        return False
    means = problem.means[problem.used[columns]] / problem.deviations[columns]
    level = problem.means[-1] / problem.deviations[-1]
    sigma = max(math.sqrt(found.residual_squares().item() / problem.n_rows), EPSILON)
    # In floats each term of the intercept is rounded six times in its slope, and twice more.
    cancelled = 8 * EPSILON * (abs(level) + np.abs(means).dot(np.abs(coef)))
    cancelled *= not problem.operator.precise
    # The normwise bound is cheap, and usually enough.
    miss = math.sqrt(kkt.dot(kkt)) + math.sqrt(len(kkt)) * found.error.item()
    if math.sqrt(found.inverse_norms.item()) * miss + cancelled <= COEFFICIENT_TOLERANCE * sigma:
        return True
    # Each coefficient, and then the intercept, is a combination of the factor's rows.
    combinations = np.vstack([inverse_factor, means @ inverse_factor])
    values = np.append(coef, level - means.dot(coef))
    variances = np.vecdot(combinations, combinations)
    variances[-1] += 1.0
    allowed = COEFFICIENT_TOLERANCE * np.maximum(np.abs(values), sigma * np.sqrt(variances))
    allowed[-1] -= cancelled
    sensitivities = combinations @ inverse_factor.T
    rounding = sensitivities * _gradient_errors(problem, columns, coef, penalty)
    errors = np.abs(combinations @ (kkt @ inverse_factor)) + np.linalg.norm(rounding, axis=1)
    return bool((errors <= allowed).all())


def _small_factor(problem: Problem, batch: Batch) -> tuple[Integers, Floats] | None:
    """A factor on an iteration's support, where it may save a pass in extended precision."""
    support = batch.iterates.coef[0].nonzero()[0]
    if problem.operator.precise or len(support) > FEW_COLUMNS:
        return None
    operator = problem.operator.select(batch.columns[support])
    factor = InverseFactor(operator, batch.candidates.l2[0, support])
    dependent = factor.add(np.arange(len(support)))
    return None if len(dependent) else (support, factor.matrix)


def _support_is_uncertain(
    problem: Problem, found: Candidates, support: Integers, kkt: Floats
) -> bool:
    """A column that is nearly a copy of another can take its place for next to no gain."""
    excess = np.abs(found.correlations[0, :-1]) - found.l1[0]
    if problem.operator.precise:
        # A tie that extended precision shows is a real one, and either choice is right. Two
        # columns each have a width, and `active_set` admits a column only at twice its own.
        ties = tie_widths(problem.operator, found.coef[0], found.correlations[0], found.l1[0])
        excess[np.abs(excess) <= 4 * ties] = -np.inf
    excess[support] = -np.inf
    # The column and its rival on the support may each be off by the error and the KKT residual.
    return bool(excess.max() > -2 * (found.error.item() + np.abs(kkt).max()))


def _gradient_errors(problem: Problem, columns: Integers, coef: Floats, penalty: Floats) -> Floats:
    """The estimates of rounding are cautious, so their effects are added in squares."""
    if problem.rounding is None:
        return np.full(len(coef), problem.operator.product_error * math.sqrt(1 + coef.dot(coef)))
    rows = problem.rounding[columns]
    rounding = rows[:, columns]
    squares = np.square(rounding).dot(coef * coef) + np.square(rows[:, -1])
    return np.sqrt(squares) + rounding.diagonal() * np.abs(penalty)
