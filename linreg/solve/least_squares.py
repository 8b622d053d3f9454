"""Least squares at the cheapest precision that keeps the digits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from linreg.arrays import Booleans, Integers
from linreg.design.matrix import Matrix, Source
from linreg.errors import InputError
from linreg.solve.accuracy import TOLERANCE, Sensitivity
from linreg.solve.elimination import Elimination, eliminate_in_floats, eliminate_precisely
from linreg.solve.extended import slices_to_gain
from linreg.solve.measure import Measure
from linreg.solve.moments import Moments
from linreg.solve.refinement import refine
from linreg.solve.solution import Solution

# Below this many cells another pass costs next to nothing, so the tolerance is tighter.
SMALL_CELLS = 20_000
SMALL_TOLERANCE = 1e-12
MAX_SLICES = 16


def least_squares(source: Source, intercept: bool) -> Solution:
    """Minimise the weighted sum of squared residuals, leaving out aliased columns."""

    def moments_at(slices: int) -> Moments:
        return source.total(Measure(slices, intercept, n_partitions=source.n_partitions))

    def unweighted_at(slices: int) -> Moments:
        return source.total(Measure(slices, intercept, weighted=False))

    rows = None if source.lazy else source.total(lambda matrix: matrix)
    solution = solve_moments(moments_at, intercept, rows=rows)
    if solution.slices == 1 or solution.basis.lengths.all() or not _weighted(solution):
        return solution
    # Heavy rows can hide what the light ones tell apart, but weights cannot change a relation.
    plain = solve_moments(unweighted_at, intercept, slices=2)
    if np.array_equal(plain.basis.lengths == 0, solution.basis.lengths == 0):
        return solution
    return solve_moments(
        moments_at,
        intercept,
        aliased=plain.aliased,
        may_be_perfect=plain.residual_norm == 0,
        slices=solution.slices,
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
        The rows behind the moments, if the fast pass may be refined from their residuals.
    """
    known = aliased if aliased is None or intercept else np.append(False, aliased)
    if aliased is not None and aliased.any():
        slices = max(slices, 2)
    while slices <= MAX_SLICES:
        moments = moments_at(slices)
        moments = moments if intercept else moments.about_zero()
        slices = max(slices, moments.slices)
        if slices > 1:
            found = eliminate_precisely(moments, intercept, known, may_be_perfect)
        else:
            found = eliminate_in_floats(moments, intercept)
        if found is None:
            # What defeats floats is most often an aliased column, which takes four slices.
            slices = max(slices + 2, 4)
            continue
        found, excess = _checked(found, moments, intercept, rows if slices == 1 else None)
        if excess <= 1:
            return Solution.of(found, moments, intercept)
        slices += slices_to_gain(min(excess, 2.0**40)) if slices > 1 else 1
    raise InputError(
        "The weights or values span too many orders of magnitude to be fitted accurately. "
        "Leave out the rows whose weight is negligible."
    )


def refit(solution: Solution, predictors: Sequence[int] | Integers) -> Solution:
    """The fit on those columns of ``X``, in that order, from the solution's own moments.

    Aliased columns stay out. A subset is no worse conditioned, so these moments are enough.
    """
    assert solution.moments is not None, "a loaded solution has no moments"
    moments, intercept = solution.moments.select(predictors), solution.intercept
    aliased = np.append(False, solution.aliased[intercept:][np.asarray(predictors, dtype=int)])
    found = eliminate_in_floats(moments, intercept) if solution.slices == 1 else None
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


def _checked(
    found: Elimination, moments: Moments, intercept: bool, rows: Matrix | None
) -> tuple[Elimination, float]:
    """The elimination, refined if that helps, and its error as a multiple of the tolerance."""
    basis = found.basis
    small = moments.n_rows * len(basis.norms) < SMALL_CELLS
    tolerance = SMALL_TOLERANCE if small else TOLERANCE
    sensitivity = Sensitivity(basis, moments.n_rows, intercept)
    variance_error, fit_error = sensitivity.errors(found, moments.slices)
    if rows is not None and variance_error <= tolerance < fit_error and basis.norms[-1] > 0:
        refined = refine(rows, found, sensitivity, intercept, tolerance / (100 if small else 1))
        if refined is not None:
            return refined, 1.0
    return found, max(variance_error, fit_error) / tolerance
