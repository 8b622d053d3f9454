"""The lasso at many penalties.

The homotopy is the quick way, but not a sure one. So each solution is held to the optimality
conditions, and the active-set search takes over any that falls short.
"""

from __future__ import annotations

import numpy as np

from linreg.arrays import Booleans, Floats, Integers
from linreg.solve.penalised.certificate import IDLE_SHARE, Attempts, Candidates, certify
from linreg.solve.penalised.columns import residual_weights
from linreg.solve.penalised.homotopy import Homotopy
from linreg.solve.penalised.problem import Problem
from linreg.solve.penalised.search import SCREENED_BATCH, PathSearch

# A batch holds this many coefficients, and is short enough for a progress bar to move.
BATCH_CELLS, BATCH_PRODUCTS = 2**20, 2**29
# A solution is settled if it misses its conditions by at most this share of their error bound.
SETTLED_SHARE = 0.25


class LassoPath:
    """Solves batches of decreasing penalties."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.columns = problem, problem.columns
        batch = min(BATCH_CELLS // self.columns.size, BATCH_PRODUCTS // self.columns.cells)
        self.batch = max(SCREENED_BATCH, batch)
        self._homotopy = Homotopy(self.columns)
        self._successor: PathSearch | None = None

    def attempt(self, penalties: Floats) -> Attempts:
        if self._successor:
            return self._successor.attempt(*self.problem.weights(penalties, 1.0))
        seen, coef, spread = self._followed(penalties)
        attempts, settled = self._checked(seen, coef, spread, penalties[: len(coef)])
        if np.count_nonzero(settled) == len(penalties):
            return attempts
        failed = np.concatenate([(~settled).nonzero()[0], np.arange(len(coef), len(penalties))])
        attempts = attempts.widened(self.columns.size, len(penalties))
        start = attempts.coef[failed[0]] if failed[0] < len(coef) else self._homotopy.coefficients()
        search = PathSearch(self.columns, start=start if np.isfinite(start).all() else None)
        attempts.amend(failed, search.attempt(*self.problem.weights(penalties[failed], 1.0)))
        if failed[-1] == len(penalties) - 1:
            self._successor = search
        return attempts

    def _followed(self, penalties: Floats) -> tuple[Integers, Floats, Floats]:
        """The columns that the homotopy uses, and its solutions and spreads as far as it goes."""
        limits = self.problem.weights(penalties[-1:], 1.0)[0][0]
        stretches = list(self._homotopy.follow(limits, penalties[-1] / penalties))
        used = np.full(self.columns.size, not self._homotopy.screened)
        for stretch in stretches:
            used[stretch.columns] = True
        seen, count = used.nonzero()[0], stretches[-1].rows.stop if stretches else 0
        coef, spread = np.zeros((count, len(seen))), np.empty(count)
        for stretch in stretches:
            coef[stretch.rows, seen.searchsorted(stretch.columns)] = stretch.coef
            spread[stretch.rows] = 2 * stretch.spread
        return seen, coef, spread

    def _checked(
        self, seen: Integers, coef: Floats, spread: Floats, penalties: Floats
    ) -> tuple[Attempts, Booleans]:
        """Certify solutions on the columns ``seen``, and say which of them are settled."""
        problem, places = self.problem, None
        if len(seen) == self.columns.size:
            found = Candidates.at(self.columns, coef, spread, *problem.weights(penalties, 1.0))
        else:
            places = self._busy(seen, coef, penalties)
            coef, some = np.zeros((len(coef), len(places))), coef
            coef[:, places.searchsorted(seen)] = some
            weights = problem.weights(penalties, 1.0, places)
            least = problem.weights(penalties, 1.0, np.array([problem.factors.argmin()]))[0]
            found = Candidates.at(self.columns.restrict(places), coef, spread, *weights)
            found = found.with_idle(least)
        slack = found.slack()
        settled = np.all(slack <= (1 + SETTLED_SHARE) * found.error, axis=1)
        return Attempts(coef, *certify(found, slack), places), settled

    def _busy(self, seen: Integers, coef: Floats, penalties: Floats) -> Integers:
        """Those columns, and any other that is not idle at every penalty."""
        scales = self.problem.lasso_scales(penalties)[:, None]
        pulls = self.columns.combined(np.concatenate([seen, [-1]]), residual_weights(coef) / scales)
        peaks = np.abs(pulls, out=pulls).max(axis=0, initial=0.0)[:-1]
        peaks += (self.columns.error(coef) / scales).max(initial=0.0)
        idle = peaks < IDLE_SHARE * self.problem.factors
        idle[seen] = False
        return (~idle).nonzero()[0]
