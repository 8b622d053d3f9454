"""Least squares by formula. Tools order their terms differently, so the slopes are compared."""

from __future__ import annotations

from functools import partial
from typing import Any

import glum
import numpy as np
import pandas as pd
import polars as pl
import statsmodels.formula.api as smf
from pyfixest import ssc

import linreg
from benchmarks import data, peers
from benchmarks.data import MILLION
from benchmarks.harness import Call, R, case, race
from benchmarks.results import NO_SLOWER, Result, Target

row = partial(case, "Least squares by formula")

SLOPES = data.names(3)
ABSORBED = "pyfixest, factor absorbed"


def ours(formula: str, frame: Any, **options: Any) -> list[pd.Series]:
    return [values[SLOPES] for values in peers.ours(formula, frame, **options)]


def statsmodels(formula: str, frame: Any, weights: str = "", **options: Any) -> list[pd.Series]:
    model = smf.wls(formula, frame, weights=frame[weights]) if weights else smf.ols(formula, frame)
    fit = model.fit(**options)
    return [fit.params[SLOPES], fit.bse[SLOPES]]


def pyfixest(formula: str, frame: Any, **options: Any) -> list[pd.Series]:
    fit = peers.fixest(formula, frame, **options)
    return [fit.coef()[SLOPES], fit.se()[SLOPES]]


def absorbed(formula: str, frame: Any, **options: Any) -> Call:
    """pyfixest's quickest way, which gives no estimates for the levels."""
    return partial(pyfixest, formula.replace("+ g", "| g"), frame, fixef_rm="none", **options)


@row("Formula, 10 numbers and 20 levels, 1,000,000 rows")
def factor() -> Result:
    formula, frame = data.table(MILLION, 10, levels=20)
    in_r = R(
        "table <- coef(summary(lm(y ~ ., frame))); list(table[2:4, 1], table[2:4, 2])",
        {"X": frame[data.names(10)].to_numpy(), "g": frame.g.cat.codes.values, "y": frame.y.values},
        "frame <- data.frame(X, g = factor(g), y)",
    )
    rivals = {
        "statsmodels": partial(statsmodels, formula, frame),
        "pyfixest": partial(pyfixest, formula, frame),
        ABSORBED: absorbed(formula, frame),
        "R": in_r,
    }
    targets = Target(5, "statsmodels"), Target(5, "pyfixest"), NO_SLOWER
    return race(partial(ours, formula, frame), rivals, *targets)


@row("Formula, 20 levels and HC3, 1,000,000 rows", MILLION, 10, 20, Target(2))
@row("Formula, HC3, 3,000 rows", 3_000, 4, 6, NO_SLOWER)
def robust(n: int, d: int, levels: int, target: Target) -> Result:
    formula, frame = data.table(n, d, levels)
    rivals = {
        "statsmodels": partial(statsmodels, formula, frame, cov_type="HC3"),
        "pyfixest": partial(pyfixest, formula, frame, vcov="HC3", ssc=ssc(k_adj=False)),
    }
    return race(partial(ours, formula, frame, cov="HC3"), rivals, target)


@row("Formula, 5,000 clusters, 300,000 rows")
def clustered() -> Result:
    formula, frame = data.table(300_000, 7)
    frame["firm"] = firm = np.arange(len(frame)) % 5_000
    options = {"cov_type": "cluster", "cov_kwds": {"groups": firm}}
    rivals = {
        "statsmodels": partial(statsmodels, formula, frame, **options),
        "pyfixest": partial(pyfixest, formula, frame, vcov={"CRV1": "firm"}),
    }
    return race(partial(ours, formula, frame, cluster="firm"), rivals)


@row("Formula, categorical factor, 900 rows", 900)
@row("Formula, text factor, 900 rows", 900, text=True)
@row("Formula, text factor, 300,000 rows", 300_000, text=True)
@row("Formula, Polars with text, 300,000 rows", 300_000, text=True, polars=True)
@row("Formula, weights, 300,000 rows", 300_000, weights="w")
@row("Formula, missing rows, 300,000 rows", 300_000, missing=True)
@row("Formula, log and interaction, 300,000 rows", 300_000, terms="np.log(w) + x1:x2 + ")
def inputs(
    n: int,
    text: bool = False,
    polars: bool = False,
    missing: bool = False,
    terms: str = "",
    **options: str,
) -> Result:
    formula, frame = data.table(n, 7, levels=12)
    formula = formula.replace("~ ", "~ " + terms)
    frame["w"] = data.weights(n)
    if text:
        frame["g"] = frame["g"].astype(str)
    if missing:
        frame.loc[::50, "x2"] = np.nan
    held = pl.from_pandas(frame) if polars else frame
    rivals = {
        "statsmodels": partial(statsmodels, formula, frame, **options),
        ABSORBED: absorbed(formula, held, **options),
    }
    return race(partial(ours, formula, held, **options), rivals)


@row("Formula, 500 levels, 1,000,000 rows")
def many_levels() -> Result:
    """statsmodels and R are left out: they need 4 GB for each copy of the dummies."""
    formula, frame = data.table(MILLION, 5, levels=500)
    model = glum.GeneralizedLinearRegressor(alpha=0, drop_first=True)
    X = frame.drop(columns="y")
    rivals = {
        ABSORBED: absorbed(formula, frame),
        "glum": lambda: [model.fit(X, frame["y"]).coef_[: len(SLOPES)]],
    }
    return race(partial(ours, formula, frame), rivals)


@row("mtcars with p-values, by formula")
def cars() -> Result:
    formula, frame = "mpg ~ wt + hp", linreg.datasets.mtcars()
    rivals = {
        "statsmodels": lambda: [smf.ols(formula, frame).fit().pvalues],
        "pyfixest": lambda: [peers.fixest(formula, frame).pvalue()],
        "R": R(f"list(coef(summary(lm({formula}, mtcars)))[, 4])", {}),
    }
    targets = Target(2, "statsmodels"), NO_SLOWER
    return race(lambda: [linreg.ols(formula, frame).p_values], rivals, *targets)
