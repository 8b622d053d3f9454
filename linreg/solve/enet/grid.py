"""The penalties worth trying, taken from the data.

The lasso's follow Friedman, Hastie and Tibshirani (2010), "Regularization paths for generalized
linear models via coordinate descent". The other ends, and when a grid is extended, are this
package's own choices, which docs/penalised.md states.
"""

from __future__ import annotations

import math

import numpy as np

from linreg.arrays import Floats
from linreg.errors import InputError
from linreg.solve.enet.iterates import ROUNDING_MARGIN
from linreg.solve.enet.problem import Problem

# glmnet's defaults: how many penalties, and how far below the largest they end.
GRID_SIZE = 100
TALL_DEPTH, WIDE_DEPTH = 1e-4, 1e-2
# A change of 1% is taken for none: in a slope that ridge shrinks, or in an error as a grid goes on.
NEGLIGIBLE = 0.01


def default_grid(problem: Problem, l1_ratio: float) -> Floats:
    """Evenly spaced in the logarithm, from no fit at all to nearly no penalty."""
    coef = problem.null_coef
    correlations = problem.operator.correlations(coef)
    correlations[problem.free] = 0.0
    rounding = problem.operator.error(coef) if len(problem.free) else 0.0
    if problem.trivial or not (np.abs(correlations[:-1]) > rounding).any():
        return np.geomspace(1.0, TALL_DEPTH, GRID_SIZE)
    with np.errstate(over="ignore", under="ignore"):
        top, bottom = _range(problem, correlations, l1_ratio) if l1_ratio else _ridge_range(problem)
    if not np.finfo(float).tiny < bottom < top < math.inf:
        raise InputError(
            "The penalties that suit data of this size do not fit in a float. Rescale the data, "
            "or use standardize=True."
        )
    return np.geomspace(top, bottom, GRID_SIZE)


def extension(penalties: Floats, errors: Floats) -> Floats:
    """More penalties in the same steps, unless the minimum is inside or the fit has saturated.

    ``errors`` are shares of the response's variance.
    """
    a_decade_back = errors[penalties >= 10 * penalties[-1]][-1]
    # Saturated: a tenth of the penalty gained next to nothing, or only rounding is left.
    saturated = not np.finfo(float).eps < errors[-1] < (1 - NEGLIGIBLE) * a_decade_back
    if saturated or errors.argmin() < len(errors) - 1:
        return penalties[:0]
    # A quarter of the grid is a decade on tall data.
    return penalties[-1] * (penalties[1] / penalties[0]) ** np.arange(1, GRID_SIZE // 4 + 1)


def _range(problem: Problem, correlations: Floats, l1_ratio: float) -> tuple[float, float]:
    # A hair above the point where the first column enters, so that rounding keeps it out.
    top = problem.entry_penalties(correlations, l1_ratio).max() * (1 + ROUNDING_MARGIN)
    # Unstandardised, a column in small units enters late even if it is the best of all.
    best = np.full(len(correlations), np.abs(correlations[:-1]).max())
    if_best = np.delete(problem.entry_penalties(best, l1_ratio), problem.free)
    if problem.wide:
        bottom = WIDE_DEPTH * min(top, np.median(if_best))
    else:
        bottom = TALL_DEPTH * if_best.min()
    if l1_ratio < 1:
        # The squared term does not scale with the response, so it must fade on its own terms.
        bottom = min(bottom, _ridge_range(problem)[1] / NEGLIGIBLE / (1 - l1_ratio))
    return top, bottom


def _ridge_range(problem: Problem) -> tuple[float, float]:
    """From leaving a negligible share of every slope, to taking one from the weakest direction.

    Collinearity is taken to leave that direction `TALL_DEPTH` of the least variance, or on wide
    data `WIDE_DEPTH` of a typical one.
    """
    penalised = problem.penalty_factors > 0
    variances = problem.scales[penalised] ** -2.0 / problem.penalty_factors[penalised]
    # Wide data spreads its variance over no more directions than it has rows.
    typical = np.median(variances) * len(variances) / problem.n_rows
    weakest = WIDE_DEPTH * typical if problem.wide else TALL_DEPTH * variances.min()
    return variances.sum() / NEGLIGIBLE, NEGLIGIBLE * weakest
