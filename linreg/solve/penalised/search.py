"""Follow the elastic net along decreasing penalties, in plain floats."""

from __future__ import annotations

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.solve.penalised.active_set import ActiveSet
from linreg.solve.penalised.certificate import Attempts, Candidates
from linreg.solve.penalised.columns import RoundedColumns

# Past this many columns, the search works on a promising few and checks the rest afterwards.
SCREENED_SIZE = 300
SPARE_COLUMNS = 64
SCREENED_BATCH = 17
PLAIN_BATCH = 128
# On a support this small, trying it on many penalties costs less than solving for one.
SMALL_SUPPORT = 24
LOOK_AHEAD = 16


class PathSearch:
    """Solves batches of penalties, each from the last solution."""

    def __init__(
        self, columns: RoundedColumns, screen: bool = True, start: Floats | None = None
    ) -> None:
        self.columns = columns
        self.screened = screen and (columns.size > SCREENED_SIZE or columns.rows is not None)
        self.batch = SCREENED_BATCH if self.screened else PLAIN_BATCH
        coef = np.zeros(columns.size) if start is None else start
        self._working: Integers = coef.nonzero()[0] if self.screened else np.arange(columns.size)
        working = columns.restrict(self._working) if self.screened else columns
        self.active = ActiveSet(working, coef[self._working])
        pulls = columns.gradient(coef) if self.screened else self.active.gradient
        self._gradient = pulls[:-1]
        self._trend = np.zeros(columns.size)

    @property
    def support(self) -> Integers:
        """The columns that the rows of ``active.factor`` belong to."""
        return self._working[self.active.factor.support]

    def largest_penalty(self, l1: Floats) -> float:
        """Before any solve, the least multiple of ``l1`` that keeps every coefficient at zero."""
        return float((np.abs(self._gradient) / l1).max())

    def attempt(self, l1: Floats, l2: Floats) -> Attempts:
        """Solve and certify any number of rows, a batch at a time."""
        if len(l1) <= self.batch:
            return Attempts.of(self.solve(l1, l2))
        starts = range(0, len(l1), self.batch)
        batches = (slice(start, start + self.batch) for start in starts)
        parts = [Attempts.of(self.solve(l1[rows], l2[rows])) for rows in batches]
        coef, gaps, squares, _ = zip(*parts, strict=True)
        return Attempts(np.concatenate(coef), np.concatenate(gaps), np.concatenate(squares))

    def solve(self, l1: Floats, l2: Floats) -> Candidates:
        """Solve for each row of ``l1`` and ``l2``."""
        coef, spread = np.zeros(l1.shape), np.empty(len(l1))
        if not self.screened:
            self._follow(l1, l2, coef, spread)
            return Candidates.at(self.columns, coef, spread, l1, l2)
        gradient = self._solve_screened(l1, l2, coef, spread)
        return Candidates(coef, gradient, self.columns.error(coef), spread, l1, l2)

    def _solve_screened(self, l1: Floats, l2: Floats, coef: Floats, spread: Floats) -> Floats:
        gradient = np.empty((len(l1), self.columns.size + 1))
        # For the lasso the gradient is piecewise linear in the penalty, so extrapolate it.
        ahead = self._gradient + self._trend * len(l1)
        urgency = np.maximum(np.abs(ahead), np.abs(self._gradient)) / l1[-1]
        done, keep = 0, self._working[self.active.signs != 0]
        while done < len(l1):
            self._screen(urgency, keep)
            keep, rest = self._working, slice(done, None)
            local = np.zeros((len(l1) - done, len(keep)))
            with self.active.columns.threads():
                self._follow(l1[rest, keep], l2[rest, keep], local, spread[rest])
            coef[rest, keep] = local
            # One product checks the whole batch, for little more than the cost of one.
            gradient[rest] = self.columns.gradient(coef[rest])
            ratios = np.abs(gradient[rest, :-1]) / l1[rest]
            ratios[:, keep] = 0.0
            wrong = np.flatnonzero(ratios.max(axis=1) > 1)
            done = done + int(wrong[0]) if len(wrong) else len(l1)
            urgency = ratios.max(axis=0)
        self._trend = gradient[-1, :-1] - (gradient[-2, :-1] if len(l1) > 1 else gradient[-1, :-1])
        self._gradient = gradient[-1, :-1]
        return gradient

    def _screen(self, urgency: Floats, keep: Integers) -> None:
        """Work on the columns ``keep`` and the most urgent of the others."""
        urgency[keep] = np.inf
        count = len(keep) + SPARE_COLUMNS + len(self.support) // 2
        if count < len(urgency):
            working = np.union1d(keep, np.argpartition(-urgency, count)[:count])
        else:
            working = np.arange(len(urgency))
        if not np.array_equal(working, self._working):
            kept = self.active.signs.nonzero()[0]
            labels = np.searchsorted(working, self._working[kept])
            self.active.relabel(self.columns.restrict(working), kept, labels)
            self._working = working

    def _follow(self, l1: Floats, l2: Floats, coef: Floats, spread: Floats) -> None:
        active, done = self.active, 0
        while done < len(l1):
            active.minimise(l1[done], l2[done])
            coef[done], spread[done] = active.coef, active.spread()
            done += 1
            few = len(active.factor.support) <= SMALL_SUPPORT
            ahead = slice(done, done + LOOK_AHEAD)
            if done < len(l1) and few and l2[ahead][-1].min() > active.columns.resolution:
                found, spreads = self._on_same_support(l1[ahead], l2[ahead])
                coef[done : done + len(found)] = found
                spread[done : done + len(found)] = spreads[: len(found)]
                done += len(found)

    def _on_same_support(self, l1: Floats, l2: Floats) -> tuple[Floats, Floats]:
        """The solutions for as many of these penalties as leave the support and signs alone."""
        active = self.active
        support, signs = active.factor.support, active.signs
        coef = np.repeat(active.coef[None], len(l1), axis=0)
        slack = (active.gradient[:-1] - l1 * signs - l2 * active.coef)[:, support]
        hessians = l2[:, support, None] * np.eye(len(support))
        hessians += active.columns.block(support, support)
        coef[:, support] += np.linalg.solve(hessians, slack[..., None])[..., 0]
        spread = active.spread() * active.l2[0] / l2[:, 0]
        outside = np.abs(active.columns.gradient(coef)[:, :-1]) > l1
        wrong = np.where(signs == 0, outside, coef * signs <= 0).any(axis=1)
        return coef[: np.append(wrong, True).argmax()], spread
