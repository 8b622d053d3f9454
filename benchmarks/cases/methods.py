"""What users do with a fit: predict, test, diagnose, print, plot and load."""

from __future__ import annotations

import copy
import io
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.linear_model import Ridge
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.stats.stattools import durbin_watson, jarque_bera

import linreg
from benchmarks import data, peers
from benchmarks.data import HOLDERS, MILLION
from benchmarks.harness import R, best_time, bounded, case, race
from benchmarks.results import NO_SLOWER, Result, Target

row = partial(case, "Using a fit")


def both_fits(n: int, levels: int = 0) -> tuple[Any, Any, Any]:
    """A frame, and the fits of linreg and statsmodels to it."""
    formula, frame = data.table(n, 6, levels)
    return frame, linreg.ols(formula, frame), smf.ols(formula, frame).fit()


@row("predict, 1,300,000 x 19", 1_300_000)
@row("predict, float32, 1,300,000 x 19", 1_300_000, "float32")
@row("predict, pandas, 1,300,000 x 19", 1_300_000, "pandas")
@row("predict, Polars, 1,300,000 x 19", 1_300_000, "Polars")
@row("predict, one row", 1)
def predict(n: int, holder: str = "") -> Result:
    """The bare product is what statsmodels does: it checks no name, type or value."""
    hold = HOLDERS[holder] if holder else np.asarray
    X, y = data.arrays(1_000, 19)
    X = X.astype(np.float32).astype(float)
    known = X if holder == "float32" else hold(X)
    fit, model = linreg.ols(known, y), Ridge(alpha=0).fit(known, y)
    new = hold(data.arrays(n, 19)[0])
    return race(
        lambda: [fit.predict(new)],
        {"scikit-learn": lambda: [model.predict(new)]},
        floors={"bare X @ w": lambda: np.asarray(new) @ model.coef_},
    )


@row("predict by formula, 300,000 rows", 300_000)
@row("predict by formula, 32 rows", 32)
def predict_by_formula(n: int) -> Result:
    frame, fit, theirs = both_fits(n, levels=8)
    return race(lambda: [fit.predict(frame)], {"statsmodels": lambda: [theirs.predict(frame)]})


@row("predict_interval, 300,000 rows", 300_000)
@row("predict_interval, 32 rows", 32)
def intervals(n: int) -> Result:
    frame, fit, theirs = both_fits(n, levels=8)
    return race(
        lambda: [fit.predict_interval(frame)[["lower", "upper"]]],
        {"statsmodels": lambda: [theirs.get_prediction(frame).conf_int(obs=True)]},
    )


@row("Fit and influence table, 4,000 x 5", 4_000, 5, Target(2, "R"))
@row("Fit and influence table, 500,000 x 11", 500_000, 11, NO_SLOWER)
def influence(n: int, d: int, target: Target) -> Result:
    """statsmodels refits once for each row, so it runs only on the small table."""
    X, y = data.arrays(n, d)
    columns = ["hat_diag", "standard_resid", "student_resid", "cooks_d", "dffits"]
    rivals: dict[str, Any] = {
        "R": R(
            """fit <- lm(y ~ X); i <- lm.influence(fit, do.coef = FALSE)
            list(rbind(i$hat, rstandard(fit, i), rstudent(fit, i), cooks.distance(fit, i),
                       dffits(fit, i)))""",
            {"X": X, "y": y},
        )
    }
    if n <= data.SMALL_ROWS:
        model = sm.OLS(y, peers.with_ones(X))
        rivals["statsmodels"] = lambda: [model.fit().get_influence().summary_frame()[columns]]
    return race(lambda: [linreg.ols(X, y).influence()], rivals, target)


@row("anova, type II, 200,000 rows", 200_000)
@row("anova, type II, 32 rows", 32)
def anova(n: int) -> Result:
    _, fit, theirs = both_fits(n, levels=4)
    terms = [*data.names(6), "g"]
    return race(
        lambda: [copy.copy(fit).anova(type=2)["f"][terms]],
        {"statsmodels": lambda: [sm.stats.anova_lm(theirs, typ=2)["F"][terms]]},
    )


@row("Fit and vif, 200,000 rows", 200_000)
@row("Fit and vif, 32 rows", 32)
def vif(n: int) -> Result:
    X, y = data.arrays(n, 6)
    A = peers.with_ones(X)
    return race(
        lambda: [linreg.ols(X, y).vif()],
        {"statsmodels": lambda: [[variance_inflation_factor(A, j) for j in range(1, 7)]]},
    )


@row("check_assumptions, 200,000 rows")
def assumptions() -> Result:
    _, fit, theirs = both_fits(200_000)
    e, A = theirs.resid.to_numpy(), theirs.model.exog
    return race(
        lambda: [copy.copy(fit).check_assumptions()["statistic"]],
        {"statsmodels": lambda: [[het_breuschpagan(e, A)[0], durbin_watson(e), jarque_bera(e)[0]]]},
    )


@row("Fit and summary, 200,000 rows", 200_000)
@row("Fit and summary, 32 rows", 32)
def summary(n: int) -> Result:
    formula, frame = data.table(n, 6, levels=4)

    def ours() -> list[float]:
        fit = linreg.ols(formula, frame)
        str(fit.summary())
        return [fit.r_squared]

    def statsmodels() -> list[float]:
        fit = smf.ols(formula, frame).fit()
        str(fit.summary())
        return [fit.rsquared]

    return race(ours, {"statsmodels": statsmodels})


@row("plot to PNG, 1,000,000 rows", MILLION)
@row("plot to PNG, 32 rows", 32)
def plot(n: int) -> Result:
    return timed_plot(linreg.ols(*data.arrays(n, 5)))


def timed_plot(fit: Any) -> Result:
    def draw() -> None:
        figure = copy.copy(fit).plot()
        figure.savefig(io.BytesIO(), format="png")
        plt.close(figure)

    return bounded(best_time(draw)[0], 1, "the limit", 2.0, "seconds")


@row("load and predict, by formula")
def load() -> Result:
    frame, fit, theirs = both_fits(2_000, levels=8)
    new = frame.head()
    with tempfile.TemporaryDirectory() as folder:
        ours, pickled = Path(folder, "fit.json"), Path(folder, "fit.pickle")
        fit.save(ours)
        theirs.save(pickled)
        return race(
            lambda: [linreg.load(ours).predict(new)],
            {"statsmodels": lambda: [sm.load(pickled).predict(new)]},
        )
