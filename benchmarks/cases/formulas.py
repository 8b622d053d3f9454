"""The functions of a formula that build several columns."""

from __future__ import annotations

import statsmodels.formula.api as smf

import linreg
from benchmarks.data import LARGE, Data
from benchmarks.harness import Race, case

SHAPES = [(1_000, 2), (LARGE[0], 2)]


def race(data: Data, ours: str, theirs: str) -> Race:
    return Race(
        lambda: [linreg.ols(ours, data.X).fitted],
        {"statsmodels": lambda: [smf.ols(theirs, data.X).fit().fittedvalues]},
    )


@case("ols with B-splines", ["formula"], SHAPES)
def b_splines(data: Data) -> Race:
    return race(data, *["y ~ bs(x1, df=6) + x2"] * 2)


@case("ols with a natural spline", ["formula"], SHAPES)
def natural_spline(data: Data) -> Race:
    return race(data, "y ~ ns(x1, knots=[-1, 0, 1]) + x2", "y ~ 0 + cr(x1, knots=[-1, 0, 1]) + x2")


@case("ols with sum contrasts", ["formula"], SHAPES)
def sum_contrasts(data: Data) -> Race:
    return race(data, *["y ~ C(g, Sum) + x1"] * 2)
