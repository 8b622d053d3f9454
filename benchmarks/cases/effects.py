"""Effects and comparisons, each with the fit that it needs."""

from __future__ import annotations

from typing import Any

import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf

import linreg
from benchmarks.data import LARGE, Data
from benchmarks.harness import Race, case
from benchmarks.r import R

SHAPES = [(1_000, 2), (LARGE[0], 2)]
FORMULA = "y ~ g * x1 + x2"


def _errors(table: Any) -> list[Any]:
    return [table["std_error"]]


def _emmeans(data: Data, call: str) -> R:
    inputs = {"y": data.response, "x1": data.values[:, 0], "x2": data.values[:, 1]}
    job = f"fit <- lm({FORMULA}, d); list(summary(suppressMessages({call}), infer = TRUE)$SE)"
    return R(
        "emmeans", job, inputs | {"k": data.levels}, "d <- data.frame(y, x1, x2, g = factor(k))"
    )


@case("ols and estimate", ["formula"], SHAPES)
def estimate(data: Data) -> Race:
    return Race(
        lambda: _errors(data.fit(linreg.ols).estimate("x1 + 2*x2")),
        {"statsmodels": lambda: [data.statsmodels().fit().t_test("x1 + 2*x2").sd]},
    )


@case("ols and slopes", ["formula"], SHAPES)
def slopes(data: Data) -> Race:
    return Race(
        lambda: _errors(linreg.ols(FORMULA, data.frame).slopes("x1", by="g")),
        {"emmeans": _emmeans(data, 'emtrends(fit, "g", "x1", data = d)')},
    )


@case("ols and pairs", ["formula"], SHAPES)
def pairs(data: Data) -> Race:
    return Race(
        lambda: _errors(linreg.ols(FORMULA, data.frame).pairs("g")),
        {"emmeans": _emmeans(data, 'pairs(emmeans(fit, "g", data = d))')},
    )


@case("ols and type III anova", ["formula"], SHAPES)
def type3(data: Data) -> Race:
    def statsmodels() -> list[Any]:
        fit = smf.ols(FORMULA.replace("g", "C(g, Sum)"), data.frame).fit()
        return [np.sort(sm.stats.anova_lm(fit, typ=3)["F"][1:-1])]

    return Race(
        lambda: [np.sort(linreg.ols(FORMULA, data.frame).anova(type=3)["f"][:-1])],
        {"statsmodels": statsmodels},
    )
