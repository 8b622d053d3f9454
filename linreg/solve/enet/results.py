"""Judge each batch of solutions, keep those that are certified, and say which are still open."""

from __future__ import annotations

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.errors import ConvergenceError
from linreg.progress import Progress
from linreg.solve.enet.accuracy import accurate
from linreg.solve.enet.duality_gap import GAP_TOLERANCE, relative_gaps
from linreg.solve.enet.iterates import Step
from linreg.solve.enet.problem import Problem
from linreg.solve.enet.screening import Batch, batches
from linreg.solve.enet.solution import Solutions


class Results:
    """The best that is known so far at each of some positive penalties.

    With ``accurate_coef``, a certified solution stays open until its coefficients are accurate.
    """

    def __init__(
        self, problem: Problem, penalties: Floats, l1_ratio: float, accurate_coef: bool = False
    ) -> None:
        rising, places = np.unique(penalties, return_inverse=True)
        self._penalties, self._order = rising[::-1], len(rising) - 1 - places
        self._l1_ratio, self._accurate_coef = l1_ratio, accurate_coef
        self._open = np.ones(len(rising), dtype=bool)
        self._gaps = np.full(len(rising), np.inf)
        self._parts: list[Solutions] = []
        self._places = np.full(len(rising), -1)  # Each penalty's row among all the parts.
        # In standard units on all the columns of X: the best attempt at the first open penalty,
        # or else the solution before it.
        self._start = np.zeros(len(problem.centre) - 1)
        if problem.trivial:
            self._keep(problem.null_solutions(self._penalties), np.arange(len(rising)))
            self._open[:] = False

    @property
    def settled(self) -> bool:
        return not self._open.any()

    @np.errstate(all="ignore")  # Whatever overflows fails its certificate.
    def improve(self, problem: Problem, step: Step, bar: Progress | None = None) -> None:
        """Take one step of the plan, on the penalties that are open."""
        pending = self._open.nonzero()[0]
        penalties, start = self._penalties[pending], self._start[problem.used]
        for batch in batches(problem, step, penalties, self._l1_ratio, start):
            rows, pending = np.split(pending, [len(batch.iterates.coef)])
            self._record(problem, batch, rows)
            if bar is not None:
                bar.advance(int((~self._open[rows]).sum()))

    def _keep(self, solved: Solutions, rows: Integers) -> None:
        self._parts.append(solved)
        self._places[rows] = self._places.max() + 1 + np.arange(len(rows))

    def _record(self, problem: Problem, batch: Batch, rows: Integers) -> None:
        # The lengths of a column and of the response scale its weights, in which they may be
        # squared. So their rounding changes the objective itself by up to four times its share.
        gaps = relative_gaps(batch.candidates) + 4 * problem.operator.rounded.product_error
        squares, (coef, low, *_) = batch.candidates.residual_squares(), batch.iterates
        if len(good := np.flatnonzero(gaps <= GAP_TOLERANCE)):
            found = batch.iterates._replace(coef=coef[good], low=None if low is None else low[good])
            penalties = self._penalties[rows[good]]
            solved = problem.solutions(
                found, batch.columns, penalties, self._l1_ratio, gaps[good], squares[good]
            )
            self._keep(solved, rows[good])
            self._open[rows[good]] = self._accurate_coef and not accurate(problem, batch)
        # A start that is worse than no coefficients at all would only have to be undone.
        better = (gaps < np.minimum(self._gaps[rows], 1)) & (squares <= 1)
        if len(usable := np.flatnonzero(better & (rows <= self._open.argmax()))):
            self._start = np.zeros(len(self._start))
            self._start[problem.used[batch.columns]] = coef[usable[-1]]
        self._gaps[rows] = np.fmin(self._gaps[rows], gaps)

    def solutions(self) -> Solutions:
        """The solutions in the order given, or an error if any has no certificate."""
        if len(failed := np.flatnonzero(self._places < 0)):
            raise ConvergenceError(
                f"The solution at penalty {self._penalties[failed[0]]:g} could not be certified: "
                f"its relative duality gap is at most {self._gaps[failed[0]]:.1e}, and must be at "
                f"most {GAP_TOLERANCE:g}. The penalty is too small for columns this close to "
                "collinear. Use a larger one, or drop or rescale the redundant columns."
            )
        solved, places = Solutions.joined(self._parts), self._places[self._order]
        return (
            solved if np.array_equal(places, np.arange(len(solved.gaps))) else solved.take(places)
        )
