"""A sandwich covariance (White, 1980), and the standard errors and Wald statistics from it.

Everything here is in whitened coordinates, in which the model's columns are orthonormal.
There the bread of the sandwich is the identity, and units and collinearity cost no digits.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from linreg.arrays import Booleans, Floats, Integers, Rows
from linreg.caching import cached
from linreg.inference.dfbeta import Dfbetas
from linreg.inference.norms import as_dense, norm, row_dots, row_norms, unit_rows
from linreg.inference.satterthwaite import HatBlocks
from linreg.solve.levels.solution import LevelSolution
from linreg.solve.lstsq.solution import Solution

# A unit direction that overlaps a row of leverage 1 by more than this has no variance estimate.
# It is the root of the precision of floats, below which the overlap could not show in a variance.
_OVERLAP = 1e-8
# A variance this small, beside the terms that make it up, is some hundreds of roundings.
SINGULAR = 1e-13


class Effects(NamedTuple):
    """The response along some orthonormal directions, one in each row, to test against zero.

    The first ``given`` are not tested, but taken to be zero in truth.
    """

    directions: Floats
    values: Floats
    given: int = 0

    @property
    def df(self) -> int:
        return len(self.values) - self.given

    @property
    def length(self) -> float:
        """The root of the tested sum of squares."""
        return norm(self.values[self.given :])


@dataclass(eq=False)
class Covariance:
    """The covariance of the effects, ``sigma² * meat``.

    Attributes
    ----------
    method
        "classical", "HC0" to "HC3", "HAC", or "CR0" to "CR2".
    sigma
        The residual standard deviation.
    df
        The degrees of freedom of every test, unless there are ``hat_blocks``.
    meat
        None stands for the identity, as in the classical estimate. Only its symmetric part counts.
    leverage_one
        The projection on the rows of leverage 1, whose variance HC2 and HC3 cannot tell.
        With clusters, that on the effects that rest on one cluster alone. Any F whose F F' is
        that projection will do.
    dfbetas
        What rows of leverage near 1 add to ``meat``, if there are any.
    n_clusters
        The count for each way in which the rows are clustered.
    lags
        The number of lags over which errors may be correlated, if the method has any.
    hat_blocks
        Under CR2, what gives each test its own degrees of freedom.
    hat_axes
        The effects that ``hat_blocks`` covers.

    Beside a long factor, ``meat``, ``leverage_one`` and the rows given to the methods are sparse.
    """

    method: str
    sigma: float
    df: int
    meat: Floats | None = None
    leverage_one: Floats | None = None
    dfbetas: Dfbetas | None = None
    n_clusters: tuple[int, ...] = ()
    lags: int | None = None
    hat_blocks: HatBlocks | None = None
    hat_axes: Rows = field(default_factory=lambda: slice(None))

    @property
    def clustered(self) -> bool:
        return self.method.startswith("CR")

    @cached
    def is_indefinite(self) -> bool:
        """Whether some combination has a negative variance, as only two-way clusters can give."""
        if self.meat is None or len(self.n_clusters) < 2:
            return False
        meat = as_dense((self.meat + self.meat.T) / 2)
        return not exceeds(meat, -SINGULAR * np.abs(meat).sum(axis=1).max(initial=1.0))

    @property
    def n_leverage_one(self) -> int:
        """The number of rows of leverage 1."""
        if self.leverage_one is None:
            return 0
        return round(float(row_dots(self.leverage_one, self.leverage_one).sum()))

    def matrix(self, rows: Floats, dfbetas: Floats | None = None) -> Floats:
        """The covariance matrix of ``rows @ effects``. ``dfbetas`` is as for `std_errors`."""
        units, norms = unit_rows(rows)
        columns = as_dense(units).T
        inner = units @ (columns if self.meat is None else self.meat @ columns)
        if dfbetas is not None:
            apart = _per_unit(dfbetas, norms)
            inner += apart @ apart.T
        scales = np.where(np.isnan(self.std_errors(rows, dfbetas)), np.nan, self.sigma * norms)
        with np.errstate(over="ignore", under="ignore", invalid="ignore"):
            return (inner + inner.T) / 2 * np.outer(scales, scales)

    def std_errors(self, rows: Floats, dfbetas: Floats | None = None) -> Floats:
        """The standard error of each entry of ``rows @ effects``, or NaN if the data hide it.

        ``dfbetas`` holds those of each entry, and must be given if this covariance has any.
        """
        if self.meat is None:
            return self.sigma * row_norms(rows)
        return self._robust_std_errors(rows, self.meat, dfbetas)

    def df_of(self, rows: Floats) -> Floats | float:
        """The degrees of freedom of each entry of ``rows @ effects``."""
        if self.hat_blocks is None:
            return self.df
        return self.hat_blocks.satterthwaite(unit_rows(as_dense(rows[:, self.hat_axes]))[0])

    def share_seen(self, rows: Floats) -> Floats:
        """Under CR2, the mean of each entry's estimated variance over its true variance."""
        assert self.hat_blocks is not None
        return self.hat_blocks.share_seen(as_dense(unit_rows(rows)[0][:, self.hat_axes]))

    def wald_f(self, effects: Effects) -> float:
        """The F statistic, or NaN if the covariance of these effects is singular or unknown."""
        directions, values, given = effects
        if not effects.df:
            return math.nan
        if self.meat is not None:
            meat = directions @ self.meat @ directions.T
            meat = (meat + meat.T) / 2
            variances = np.linalg.eigvalsh(meat)
            factor = None if self.dfbetas is None else self.dfbetas.factor(directions, meat)
            least = variances[0] if factor is None else np.linalg.norm(factor, -2) ** 2
            singular = least <= SINGULAR * max(variances[-1], 1.0)
            if singular or self._rests_on_leverage_one(directions).any():
                return math.nan
            values = np.linalg.solve(np.linalg.cholesky(meat) if factor is None else factor, values)
        return mean_square_ratio(norm(values[given:]), effects.df, self.sigma)

    def _robust_std_errors(self, rows: Floats, meat: Floats, dfbetas: Floats | None) -> Floats:
        units, norms = unit_rows(rows)
        variances = row_dots(units @ meat, units)
        if dfbetas is not None:
            variances += np.square(_per_unit(dfbetas, norms)).sum(axis=1)
        uncancelled = np.square(abs(units) @ np.sqrt(np.abs(meat.diagonal())))
        # A two-way meat is itself a difference, of terms as large as the classical variance.
        uncancelled += 1.0 if len(self.n_clusters) == 2 else SINGULAR
        vanished = (variances <= SINGULAR * uncancelled) & (norms > 0)
        variances[vanished | self._rests_on_leverage_one(units)] = np.nan
        return self.sigma * norms * np.sqrt(variances)

    def _rests_on_leverage_one(self, units: Floats) -> Booleans:
        if self.leverage_one is None:
            return np.zeros(units.shape[0], dtype=bool)
        return row_norms(units @ self.leverage_one) > _OVERLAP


def exceeds(meat: Floats, least: float) -> bool:
    """Whether every eigenvalue is above ``least``. Cholesky's method tells that soonest."""
    shifted = meat.copy()
    shifted.flat[:: len(meat) + 1] -= least
    try:
        np.linalg.cholesky(shifted)
    except np.linalg.LinAlgError:
        return False
    return True


def unseen_factor(solution: Solution, columns: Floats, levels: Integers) -> Floats | None:
    """`Covariance.leverage_one`, for some orthonormal columns and the axes of whole levels."""
    if not (columns.size or len(levels)):
        return None
    if not isinstance(solution, LevelSolution):
        return columns @ columns.T
    from scipy.sparse import csc_array, hstack

    return hstack([solution.unit_vectors(levels), csc_array(columns)], format="csr")


def _per_unit(dfbetas: Floats, norms: Floats) -> Floats:
    return dfbetas / np.where(norms > 0, norms, 1.0)[:, None]


def mean_square_ratio(explained_norm: float, df: int, sigma: float) -> float:
    """The classical F statistic, from the root of a sum of squares."""
    if sigma == 0:
        return math.inf if explained_norm else math.nan
    ratio = explained_norm / sigma
    return ratio * ratio / df
