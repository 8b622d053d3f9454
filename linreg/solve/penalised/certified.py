"""Solve in plain floats, and go up in precision until each solution is certified."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from linreg.arrays import Floats
from linreg.errors import ConvergenceError
from linreg.progress import Progress
from linreg.solve.penalised.accuracy import accurate
from linreg.solve.penalised.active_set import ActiveSet
from linreg.solve.penalised.certificate import TOLERANCE, Attempts, Candidates
from linreg.solve.penalised.factors import Root
from linreg.solve.penalised.lasso_path import LassoPath
from linreg.solve.penalised.pivoting import pivoted
from linreg.solve.penalised.problem import Problem
from linreg.solve.penalised.ridge import ridge_grid
from linreg.solve.penalised.search import PathSearch
from linreg.solve.penalised.solution import Solutions
from linreg.solve.penalised.thresholding import may_threshold, thresholded

# The same problem with its products to a given number of slices.
Problems = Callable[[int], Problem]

LADDER = (2, 3, 4, 6)
# On wide data a small penalty is reached sooner by way of larger ones, this far apart.
APPROACH_RATIO = 0.4
APPROACH_DEPTH = 10
MAX_APPROACH = 20
# With more columns than this for each penalty, tall data is solved sooner with no stop at knots.
COLUMNS_PER_PENALTY = 250


def solve_path(problems: Problems, penalties: Floats, l1_ratio: float, bar: Progress) -> Solutions:
    """Certified solutions for positive, decreasing penalties."""
    problem = problems(1)
    if _trivial(problem):
        bar.advance(len(penalties))
        return _all_zero(problem, penalties)
    parts = []
    for batch, found in _attempts(problem, penalties, l1_ratio):
        failed = ~(_gaps(problem, found) <= TOLERANCE)
        if not failed.any():
            parts.append(_finished(problem, found, batch, l1_ratio))
            bar.advance(len(batch))
            continue
        for i in range(len(batch)):
            one, penalty = found.take(slice(i, i + 1)), batch[i : i + 1]
            if failed[i]:
                parts.append(_polished(problems, one, penalty, l1_ratio, to_last_digits=False))
            else:
                parts.append(_finished(problem, one, penalty, l1_ratio))
            bar.advance()
    return Solutions.joined(parts)


def solve_one(problems: Problems, penalty: float, l1_ratio: float) -> Solutions:
    """One certified solution. On tall data its coefficients are as accurate as least squares'."""
    problem, penalties = problems(1), np.array([penalty])
    if _trivial(problem):
        return _all_zero(problem, penalties)
    with np.errstate(all="ignore"), problem.columns.threads():
        for found, safe in _tries(problem, penalties, l1_ratio):
            if safe and _gaps(problem, found)[0] <= TOLERANCE:
                return _finished(problem, found, penalties, l1_ratio)
    return _polished(problems, found, penalties, l1_ratio, to_last_digits=not problem.wide)


def _tries(problem: Problem, penalty: Floats, l1_ratio: float) -> Iterator[tuple[Attempts, bool]]:
    """Solutions in plain floats, the quickest first, and whether each is accurate enough."""
    columns, (l1, l2) = problem.columns, problem.weights(penalty, l1_ratio)
    if problem.wide and l1_ratio == 1:
        yield LassoPath(problem).attempt(penalty), True
        return
    if problem.wide and l1_ratio == 0 and columns.rows is not None:
        yield _ridge(problem, l2), True
        return
    if quick := pivoted(columns, l1[0], l2[0]):
        coef, support, root = quick
        found = Candidates.at(columns, coef[None], np.array([2 * np.vdot(root, root)]), l1, l2)
        yield Attempts.of(found), accurate(problem, found, support, root)
    search = PathSearch(columns, screen=l1_ratio > 0)
    if problem.wide and l1_ratio > 0:
        _approach(search, l1, l2)
    found, factor = search.solve(l1, l2), search.active.factor
    safe = (
        problem.wide
        or not isinstance(factor, Root)
        or accurate(problem, found, search.support, factor.matrix)
    )
    yield Attempts.of(found), safe


def _attempts(
    problem: Problem, penalties: Floats, l1_ratio: float
) -> Iterator[tuple[Floats, Attempts]]:
    if 0 < l1_ratio < 1 and may_threshold(problem.columns, len(penalties)):
        with np.errstate(all="ignore"):
            whole = thresholded(problem.columns, *problem.weights(penalties, l1_ratio))
        if whole:
            yield penalties, whole
            return
    size, solve = _solver(problem, len(penalties), l1_ratio)
    for start in range(0, len(penalties), size):
        batch = penalties[start : start + size]
        with np.errstate(all="ignore"), problem.columns.threads():
            found = solve(batch)
        yield batch, found


def _solver(
    problem: Problem, count: int, l1_ratio: float
) -> tuple[int, Callable[[Floats], Attempts]]:
    """How many of a path's ``count`` penalties to solve at a time, and how."""
    if l1_ratio == 0:
        return count, lambda batch: _ridge(problem, problem.weights(batch, 0.0)[1])
    if l1_ratio == 1 and (problem.wide or problem.columns.size <= COLUMNS_PER_PENALTY * count):
        path = LassoPath(problem)
        return path.batch, path.attempt
    search = PathSearch(problem.columns)
    return search.batch, lambda batch: search.attempt(*problem.weights(batch, l1_ratio))


def _ridge(problem: Problem, l2: Floats) -> Attempts:
    found = ridge_grid(problem.columns, l2)
    # Columns in very different units blur the eigenvalues, but not a factor made for one penalty.
    if (failed := ~(_gaps(problem, found) <= TOLERANCE)).any():
        search = PathSearch(problem.columns, screen=False)
        found.amend(failed.nonzero()[0], search.attempt(0 * l2[failed], l2[failed]))
    return found


def _approach(search: PathSearch, l1: Floats, l2: Floats) -> None:
    start = search.largest_penalty(l1[0])
    if start > APPROACH_DEPTH:
        steps = min(math.floor(math.log(start, 1 / APPROACH_RATIO)), MAX_APPROACH)
        for multiple in start * APPROACH_RATIO ** np.arange(1, steps):
            search.solve(l1 * multiple, l2 * multiple)


def _polished(
    problems: Problems, start: Attempts, penalty: Floats, l1_ratio: float, *, to_last_digits: bool
) -> Solutions:
    """Go on from a solution in extended precision."""
    first = problems(1)
    coef, best, certified = np.zeros(len(first.centre) - 1), math.inf, None
    # A start that is worse than no coefficients at all would only have to be undone.
    if start.squares[0] <= 1 and start.gaps[0] < 1:
        coef[first.used] = start.widened(len(first.used), 1).coef[0]
    for slices in LADDER:
        problem = problems(slices)
        with np.errstate(all="ignore"), problem.columns.threads():
            active, candidates = _solve_precisely(problem, coef[problem.used], penalty, l1_ratio)
            found, factor = Attempts.of(candidates), active.factor
            gap = _gaps(problem, found)[0]
            if gap < best:
                best, coef[problem.used] = gap, active.coef
            if not gap <= TOLERANCE:
                continue
            intercept = problem.precise.intercept(active.coef, active.low)
            certified = _finished(problem, found, penalty, l1_ratio, intercept)
            if not to_last_digits or not isinstance(factor, Root):
                break
            if accurate(problem, candidates, factor.support, factor.matrix, precise=True):
                break
    if certified is None:
        raise ConvergenceError(
            f"The solution at penalty {penalty[0]:g} could not be certified: its relative duality "
            f"gap is at most {best:.1e}, and must be at most {TOLERANCE:g}. The penalty is too "
            "small for columns this close to collinear. Use a larger one, or drop or rescale the "
            "redundant columns."
        )
    return certified


def _solve_precisely(
    problem: Problem, start: Floats, penalty: Floats, l1_ratio: float
) -> tuple[ActiveSet, Candidates]:
    l1, l2 = problem.weights(penalty, l1_ratio)
    active = ActiveSet(problem.precise, start, np.zeros(len(start)))
    active.minimise(l1[0], l2[0])
    coef, spread = active.coef[None], np.array([active.spread()])
    error = problem.precise.error(coef)
    return active, Candidates(coef, active.gradient[None], error, spread, l1, l2)


def _gaps(problem: Problem, found: Attempts) -> Floats:
    # Rounding in the scales and weights changes the objective itself by up to this share.
    return found.gaps + 4 * problem.columns.noise


def _finished(
    problem: Problem,
    found: Attempts,
    penalties: Floats,
    l1_ratio: float,
    intercept: float | None = None,
) -> Solutions:
    gaps = _gaps(problem, found)
    solved = problem.solutions(found._replace(gaps=gaps), penalties, l1_ratio)
    if intercept is not None:
        solved = replace(solved, intercepts=np.ldexp([intercept], problem.exponent))
    return _carried(problem, solved)


def _carried(problem: Problem, solved: Solutions) -> Solutions:
    """Move the intercept to the constant column that stands in for it, if there is one."""
    if problem.carrier is None:
        return solved
    slopes = solved.slopes[:, problem.carrier] = solved.intercepts / problem.means[problem.carrier]
    levels = solved.levels - slopes * problem.offsets[problem.carrier]
    share = problem.deviations[-1] / problem.baseline if problem.baseline else math.nan
    unexplained = np.nan_to_num(solved.unexplained) * share**2
    return replace(solved, levels=levels, intercepts=0 * solved.intercepts, unexplained=unexplained)


def _trivial(problem: Problem) -> bool:
    return problem.norms[-1] == 0 or not len(problem.used)


def _all_zero(problem: Problem, penalties: Floats) -> Solutions:
    zeros = np.zeros(len(penalties))
    coef = np.zeros((len(penalties), len(problem.used)))
    squares = zeros + (1.0 if problem.norms[-1] else math.nan)
    return _carried(problem, problem.solutions(Attempts(coef, zeros, squares), penalties, 1.0))
