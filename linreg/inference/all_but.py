"""The test of every direction but a few, which is how a long factor's levels are tested at once.

Wald's statistic is then the least weighted sum of squares that is left when the few are fitted to
the effects, as in generalised least squares. Levels that are correlated with no other are whitened
one by one, and QR reduces them to as many rows as there are free directions.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.inference.covariance import SINGULAR, Covariance, exceeds, mean_square_ratio
from linreg.inference.norms import norm
from linreg.solve.levels.solution import LevelSolution


class AllBut(NamedTuple):
    """The response along all that is orthogonal to the orthonormal rows ``free``.

    ``values`` has an entry for each of the fit's axes: its ``levels``, and the ``others`` that are
    not aliased.
    """

    free: Floats
    values: Floats
    levels: Integers
    others: Integers

    @classmethod
    def of(cls, solution: LevelSolution, free: Floats, values: Floats) -> AllBut:
        """``values`` may still have a part along ``free``, whose rows of zeros are left out."""
        free, others = free[free.any(axis=1)], solution.within_axes[~solution.within.aliased]
        return cls(free, values - free @ values @ free, solution.level_axes, others)

    @property
    def df(self) -> int:
        return len(self.levels) + len(self.others) - len(self.free)

    @property
    def length(self) -> float:
        return norm(self.values)

    def wald_f(self, covariance: Covariance) -> float:
        """As `Covariance.wald_f`."""
        from scipy.linalg import block_diag

        if not self.df or self._rests_on(covariance.leverage_one):
            return math.nan
        if covariance.meat is None:
            return mean_square_ratio(self.length, self.df, covariance.sigma)
        if covariance.n_clusters and self.df >= sum(covariance.n_clusters):
            return math.nan  # The meat's rank is at most that.
        meat: Any = (covariance.meat + covariance.meat.T) / 2
        # A far row's DFBETA is a free direction too, whose multiple has a variance of 1.
        apart = self.free[:0] if covariance.dfbetas is None else covariance.dfbetas.whitened.T
        rows = np.vstack([self.free, apart, self.values / covariance.sigma])
        variances = meat.diagonal()
        floor = SINGULAR * max(variances.max(), 1.0)
        if np.count_nonzero(variances[self.levels] <= floor) >= len(rows):
            return math.nan

        is_alone = meat[self.levels][:, self.levels].astype(bool).sum(axis=1) == 1
        levels = self.levels[is_alone & (variances[self.levels] > floor)]
        rest, roots = np.setdiff1d([*self.levels, *self.others], levels), np.sqrt(variances[levels])
        border, whitened = meat[rest][:, levels].toarray() / roots, rows[:, levels] / roots
        priors = np.eye(len(rows), len(apart), -len(self.free))
        triangle = np.linalg.qr(np.hstack([whitened, priors]).T, mode="r")
        reduced = np.vstack([triangle, rows[:, rest].T - border @ whitened.T])
        corner = meat[rest][:, rest].toarray() - border @ border.T
        return _least_squares(reduced, block_diag(np.eye(len(triangle)), corner), floor) / self.df

    def _rests_on(self, leverage_one: Any) -> bool:
        """Whether some of what has no variance estimate lies outside ``free``."""
        if leverage_one is None:
            return False
        whole, inside = leverage_one.power(2).sum(), np.square(self.free @ leverage_one).sum()
        return bool(whole - inside > SINGULAR * whole)


def _least_squares(columns: Floats, covariance: Floats, floor: float) -> float:
    """The generalised residual sum of squares of the last column on the others, or NaN."""
    free = np.linalg.qr(columns[:, :-1]).Q
    values = columns[:, -1] - free @ (columns[:, -1] @ free)
    # The free directions are given a variance of 1, and no covariance with the tested ones.
    covariance -= free @ (free.T @ covariance)
    covariance -= (covariance @ free - free) @ free.T
    if not exceeds(covariance, floor):
        return math.nan
    return float(values @ np.linalg.solve(covariance, values))
