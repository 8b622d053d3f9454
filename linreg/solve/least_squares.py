"""Least squares at the cheapest precision that keeps the digits."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from linreg.arrays import Booleans, Integers
from linreg.design.matrix import Matrix, Source
from linreg.errors import InputError
from linreg.solve.accuracy import TOLERANCE, errors_of
from linreg.solve.cholesky import factorise
from linreg.solve.elimination import eliminate_in_floats, eliminate_precisely, elimination_of
from linreg.solve.extended import EPSILON, slices_to_gain
from linreg.solve.measure import Measure
from linreg.solve.moments import Moments
from linreg.solve.refinement import Refinement
from linreg.solve.solution import Solution

# Below this many cells another pass costs next to nothing, so the tolerance is tighter.
SMALL_CELLS = 20_000
SMALL_TOLERANCE = 1e-12
MAX_SLICES = 16
# A fit whose terms are under this many times its residual can be taken apart in floats.
MILD_FIT = 1e3


def least_squares(source: Source, intercept: bool) -> Solution:
    """Minimise the weighted sum of squared residuals, leaving out aliased columns."""

    def moments_at(slices: int) -> Moments:
        return source.total(Measure(slices, intercept, n_partitions=source.n_partitions))

    def unweighted_at(slices: int) -> Moments:
        return source.total(Measure(slices, intercept, weighted=False))

    rows = None if source.lazy else source.total(lambda matrix: matrix)
    solution = solve_moments(moments_at, intercept, rows=rows)
    if (solution.residual_norm and not solution.n_aliased) or not _weighted(solution):
        return solution
    # Heavy rows can hide what the light ones tell apart, but weights cannot change a relation.
    if rows is None:
        plain = solve_moments(unweighted_at, intercept, slices=2)
    else:
        plain = solve_moments(unweighted_at, intercept, rows=replace(rows, weights=None))
    if np.array_equal(plain.basis.lengths == 0, solution.basis.lengths == 0):
        return solution
    return solve_moments(
        moments_at,
        intercept,
        aliased=plain.aliased,
        may_be_perfect=plain.residual_norm == 0,
        slices=max(solution.slices, 2),
    )


def solve_moments(
    moments_at: Callable[[int], Moments],
    intercept: bool,
    *,
    aliased: Booleans | None = None,
    may_be_perfect: bool = True,
    slices: int = 1,
    rows: Matrix | None = None,
) -> Solution:
    """Solve from ``moments_at(slices)``, asking for more slices until the digits are safe.

    Parameters
    ----------
    aliased
        Which coefficients to leave out, if that is known.
    may_be_perfect
        False if the residual is known not to be zero, however small it looks.
    rows
        The rows behind the moments, if the fast pass may be refined from them.
    """
    known = aliased if aliased is None or intercept else np.append(False, aliased)
    if aliased is not None and aliased.any():
        slices = max(slices, 2)
    while slices <= MAX_SLICES:
        moments = moments_at(slices)
        moments = moments if intercept else moments.about_zero()
        slices = max(slices, moments.slices)
        if slices == 1:
            solution, excess = _in_floats(moments, intercept, rows)
        elif found := eliminate_precisely(moments, intercept, known, may_be_perfect):
            excess = max(errors_of(found, moments.n_rows, intercept)) / _tolerance(moments)
            solution = Solution.of(found, moments, intercept) if excess <= 1 else None
        else:
            solution, excess = None, math.inf
        if solution is not None:
            return solution
        if excess == math.inf:
            # What defeats the elimination is most often an aliased column, which takes four slices.
            slices = max(slices + 2, 4)
        else:
            slices += slices_to_gain(min(excess, 2.0**40))
    raise InputError(
        "The weights or values span too many orders of magnitude to be fitted accurately. "
        "Leave out the rows whose weight is negligible."
    )


def refit(solution: Solution, predictors: Sequence[int] | Integers) -> Solution:
    """The fit on those columns of ``X``, in that order, from the solution's own moments.

    Aliased columns stay out. A subset is no worse conditioned, so these moments are enough.
    """
    moments, intercept, basis = (
        solution.finest_moments.select(predictors),
        solution.intercept,
        solution.basis,
    )
    aliased = np.append(False, solution.aliased[intercept:][np.asarray(predictors, dtype=int)])
    mild = solution.slices == 1 and basis.sizes[-1] < MILD_FIT * basis.lengths[-1]
    found = eliminate_in_floats(moments, intercept) if mild else None
    if found is None:
        # Take the moments as exact: the full fit has already been checked against their error.
        exact = replace(moments, rounding=0 * moments.rounding, slices=max(moments.slices, 2))
        while (found := eliminate_precisely(exact, intercept, aliased)) is None:
            exact = replace(exact, slices=exact.slices + 2)
    return Solution.of(found, moments, intercept)


def _weighted(solution: Solution) -> bool:
    """Only weights that are all 1 have both an arithmetic and a geometric mean of 1."""
    moments = solution.moments
    assert moments is not None
    return moments.total_weight != moments.n_rows or moments.log_weight_sum != 0


def _tolerance(moments: Moments) -> float:
    small = moments.n_rows * len(moments.rounding) < SMALL_CELLS
    return SMALL_TOLERANCE if small else TOLERANCE


def _in_floats(
    moments: Moments, intercept: bool, rows: Matrix | None
) -> tuple[Solution | None, float]:
    """The solution from the fast pass, refined if need be, or else the factor to improve by."""
    if rows is None:
        # A sum may come mostly from precise partitions, but Cholesky's method rounds it as ever.
        least = EPSILON * np.outer(moments.norms, moments.norms)
        moments = replace(moments, rounding=np.maximum(moments.rounding, least))
    factor, tolerance = factorise(moments.products[0], intercept), _tolerance(moments)
    found, safe = elimination_of(factor, moments), False
    if found is not None:
        variance_error, fit_error = errors_of(found, moments.n_rows, intercept, tolerance)
        safe = variance_error <= tolerance
        # Floats cannot tell a perfect fit from a close one.
        if safe and fit_error <= tolerance and found.basis.lengths[-1]:
            return Solution.of(found, moments, intercept), 1.0
    small = tolerance == SMALL_TOLERANCE
    if rows is not None and (safe or (not small and moments.n_rows >= rows.width)):
        refinement = Refinement(rows, moments, intercept, tolerance / (100 if small else 1))
        if refined := refinement.solve(factor, safe):
            return Solution.of(refined, moments, intercept, refinement.remainders), 1.0
    return None, math.inf if found is None else 2.0
