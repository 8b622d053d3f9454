"""Follow the lasso from knot to knot, and read off the penalties that lie between.

With many columns it goes in stages. Each works on the support and the columns nearest to joining
it, and ends with a look at all the others.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.solve.penalised.columns import RoundedColumns, residual_weights
from linreg.solve.penalised.tableau import Tableau
from linreg.threads import threads_for

# Up to this many columns, a stage takes them all.
WHOLE_SIZE = 256
# A stage's knots should take about as long as its tableau and the look at all the columns.
LEAST_STAGE = 32
CELLS_PER_SQUARED_KNOT = 1024
SUPPORT_PER_KNOT = 5
SPARE_PER_KNOT = 3.5
# A gradient seldom gains on its limit faster than this root of time. While none does, the root
# is doubled, since correlated columns can stay close to their limits for long.
GAINING_ROOT, HIGHEST_ROOT = 3.0, 200.0
LEAST_LEAD = 1.03
# The tableau's rounding grows with its inverse, and must stay far below its least pivot.
MAX_SPREAD = 1e7
# A path with more knots than this is going in circles, or is lost among ties.
KNOTS_PER_RANK = 12
# Gradients this close, relatively, are tied.
TIED = 1e-9


class Stretch(NamedTuple):
    """Solutions at neighbouring penalties, on the ``columns`` outside which they are zero."""

    rows: slice
    columns: Integers
    coef: Floats
    spread: Floats


class Homotopy:
    """A place on the lasso's path, which it gives up once rounding begins to matter."""

    def __init__(self, columns: RoundedColumns) -> None:
        rank = columns.size if columns.rows is None else min(columns.rows.shape)
        self.columns, self._knots_left = columns, KNOTS_PER_RANK * (rank + LEAST_STAGE)
        self.screened = columns.size > WHOLE_SIZE
        self._room = 2 * columns.size + LEAST_STAGE
        self._root = GAINING_ROOT
        self._place: tuple[Tableau, Integers] | None = None
        if self.screened:
            self._room = max(LEAST_STAGE, math.isqrt(columns.cells // CELLS_PER_SQUARED_KNOT))
            self._pulls = self._pulls_at(np.arange(0), np.zeros(0))

    def follow(self, limits: Floats, times: Floats) -> Iterator[Stretch]:
        """Go on to the weights ``limits / time``, for ``times`` that rise to 1."""
        now = min(1 / (self._pulls / limits).max(), 1.0) if self.screened else 0.0
        done = 0
        while done < len(times) and self._knots_left > 0:
            support, signs, inverse = self._support()
            self._room = max(self._room, len(support) // SUPPORT_PER_KNOT)
            working, stride = self._working(support, limits)
            gram = self.columns.gram_of(working)
            with threads_for(gram.size):
                tableau = Tableau(gram, inverse, signs, limits[working], self._room)
                tableau.advance(now, min(now * stride, 1.0) if now else 1.0)
            self._knots_left -= max(tableau.knots, LEAST_STAGE // 2)
            if self.screened:
                self._check_others(tableau, working, limits)
            self._place, now, spreads = (tableau, working), tableau.times[-1], tableau.spreads()
            if not spreads[-1] < MAX_SPREAD:
                self._knots_left = 0
                now = tableau.times[spreads.searchsorted(MAX_SPREAD)]
            rows = slice(done, done := int(times.searchsorted(now, "right")))
            if rows.start < done:
                segments = tableau.segments(times[rows])
                coef, used = tableau.solutions(segments, times[rows]), tableau.ever_used()
                yield Stretch(rows, working[used], coef.take(used, axis=1), spreads[segments])

    def coefficients(self) -> Floats:
        """The solution where it has stopped, on all the columns."""
        coef = np.zeros(self.columns.size)
        if self._place:
            coef[self._place[1]] = self._place[0].last_coefficients()
        return coef

    def _support(self) -> tuple[Integers, Floats, Floats]:
        """Its columns, their signs, and the inverse of their products."""
        if self._place is None:
            return np.arange(0), np.zeros(0), np.zeros((0, 0))
        tableau, working = self._place
        on, signs, inverse = tableau.last_support()
        return working[on], signs, inverse

    def _working(self, support: Integers, limits: Floats) -> tuple[Integers, float]:
        """The support and then the columns nearest to joining it, and how long those should do."""
        count = int(SPARE_PER_KNOT * self._room)
        if not self.screened or len(limits) <= len(support) + count:
            others = np.ones(len(limits), dtype=bool)
            others[support] = False
            return np.concatenate([support, others.nonzero()[0]]), math.inf
        nearness = self._pulls / limits
        nearest = nearness.max()
        nearness[support] = -1.0
        least = np.partition(nearness, -count)[-count]
        others = (nearness >= least * (1 - TIED)).nonzero()[0]
        if len(others) > 2 * count:
            others = np.union1d(others[:count], (nearness > least * (1 + TIED)).nonzero()[0])
        stride = max(LEAST_LEAD, nearest / least) ** self._root
        return np.concatenate([support, others]), stride

    def _check_others(self, tableau: Tableau, working: Integers, limits: Floats) -> None:
        """If a column that was left out should have joined, go back to before it did."""
        self._pulls = self._pulls_at(working, tableau.last_coefficients())
        excess = self._pulls * tableau.times[-1] / limits
        excess[working] = 0.0
        if not len(missed := (excess > 1 + TIED).nonzero()[0]):
            if tableau.knots < self._room / 2:
                self._root = min(2 * self._root, HIGHEST_ROOT)
            return
        self._root = max(self._root / 2, GAINING_ROOT)
        missed = missed[np.argsort(-excess[missed], kind="stable")[: self._room]]
        tableau.go_back(self._first_wrong(tableau, working, missed, limits))
        self._pulls = self._pulls_at(working, tableau.last_coefficients())
        # Pulls just past their limits put them first in the next stage.
        self._pulls[missed] = limits[missed] / tableau.times[-1] * (1 + 4 * TIED)

    def _first_wrong(
        self, tableau: Tableau, working: Integers, missed: Integers, limits: Floats
    ) -> int:
        """The first segment in which one of the missed columns passes its limit."""
        ends, used = np.array(tableau.times[1:]), tableau.ever_used()
        weights = residual_weights(tableau.coefficients(np.arange(len(ends)), ends)[:, used])
        pulls = weights @ self.columns.block(np.concatenate([working[used], [-1]]), missed)
        wrong = (np.abs(pulls) * ends[:, None] > limits[missed] * (1 + TIED)).any(axis=1)
        return int(np.append(wrong[:-1], True).argmax())

    def _pulls_at(self, working: Integers, coef: Floats) -> Floats:
        """The size of every column's gradient."""
        on = coef.nonzero()[0]
        chosen = np.concatenate([working[on], [-1]])
        return np.abs(self.columns.combined(chosen, residual_weights(coef[on]))[:-1])
