"""Wald's F test of linear restrictions, and its small-sample form under CR2, the HTZ test."""

from __future__ import annotations

import math
from dataclasses import dataclass

from linreg.inference.all_but import AllBut
from linreg.inference.covariance import Covariance, Effects
from linreg.inference.distributions import f_p_value
from linreg.inference.satterthwaite import HatBlocks
from linreg.solve.lstsq.solution import Solution

# An effect this small beside all that is explained is some hundreds of roundings.
_ROUNDING = 1e-13

Tested = Effects | AllBut


@dataclass(frozen=True, repr=False)
class FTest:
    """The result of an F test.

    Attributes
    ----------
    f : float
        The statistic.
    df : int
        The number of restrictions.
    df_residual : int or float
        The denominator's degrees of freedom: the larger model's ``df_residual``, the clusters
        less one under CR0 and CR1, and those of the HTZ test under CR2.
    p : float
        The chance of an F this large if the restrictions hold.

    Examples
    --------
    >>> import linreg
    >>> test = linreg.ols("mpg ~ wt + hp", linreg.datasets.mtcars()).test("hp = 0")
    >>> round(test.f, 2), test.df, test.df_residual, round(test.p, 4)
    (12.38, 1, 29, 0.0015)
    """

    f: float
    df: int
    df_residual: float

    @property
    def p(self) -> float:
        """The chance of an F this large if the restrictions hold."""
        return f_p_value(self.f, self.df, self.df_residual)

    def __repr__(self) -> str:
        degrees = f"df={self.df}, df_residual={round(self.df_residual, 4)}"
        return f"FTest(f={self.f:.6g}, {degrees}, p={self.p:.4g})"


def f_test(solution: Solution, covariance: Covariance, effects: Tested) -> FTest:
    if covariance.hat_blocks is not None:
        return _htz_test(covariance, covariance.hat_blocks, effects)
    f = effects.wald_f(covariance) if isinstance(effects, AllBut) else covariance.wald_f(effects)
    if math.isinf(f):
        # In a perfect fit, even an effect that is only rounding would be infinitely significant.
        f = f if effects.length > _ROUNDING * solution.explained_norm else math.nan
    return FTest(f, effects.df, covariance.df)


def _htz_test(covariance: Covariance, blocks: HatBlocks, effects: Tested) -> FTest:
    """Hotelling's T², on the degrees of freedom of Pustejovsky and Tipton (2018).

    They hold for fixed contrasts, so the effects that are ``given`` play no part.
    """
    if isinstance(effects, AllBut):  # The levels lie within the clusters, and show no variance.
        return FTest(math.nan, effects.df, math.nan)
    tested = Effects(effects.directions[effects.given :], effects.values[effects.given :])
    f, q = covariance.wald_f(tested), tested.df
    # The scores add up to zero before their adjustment, so G clusters can test G − 1 at most.
    testable = not math.isnan(f) and q <= covariance.df
    wishart = blocks.hotelling(tested.directions[:, covariance.hat_axes]) if testable else math.nan
    if not wishart > q - 1:
        return FTest(math.nan, q, math.nan)
    return FTest(f * (wishart - q + 1) / wishart, q, wishart - q + 1)
