"""What users do with a fit. Where a tool may cache the answer, the fit is timed too."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.linear_model import Ridge
from statsmodels.iolib.summary2 import summary_col
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.stats.stattools import durbin_watson, jarque_bera

import linreg
from benchmarks.data import LARGE, SMALL, Data, collected
from benchmarks.harness import Race, case


@case("predict")
def predict(data: Data) -> Race:
    fit, model = data.fit(linreg.ols), Ridge(0).fit(*data.numbers())
    return Race(
        lambda: [collected(fit.predict(data.X))],
        {"scikit-learn": lambda: [model.predict(data.numbers()[0])]},
    )


@case("predict with unseen levels averaged", ["formula"])
def unseen(data: Data) -> Race:
    """The fit lacks one level of the twenty. No peer averages the others for it."""
    fit = linreg.ols(data.formula, data.X[data.levels > 0])
    return Race(lambda: [fit.predict(data.X, unseen="average")], {})


@case("predict_interval")
def intervals(data: Data) -> Race:
    fit, theirs = data.fit(linreg.ols), data.statsmodels().fit()
    return Race(
        lambda: [collected(fit.predict_interval(data.X))],
        {"statsmodels": lambda: [theirs.get_prediction(data.for_statsmodels()).conf_int(obs=True)]},
        view=lambda table: np.asarray(table)[:, -2:],
    )


@case("ols and influence")
def influence(data: Data) -> Race:
    """statsmodels refits for each row to give the other columns, so it is spared them."""

    def statsmodels() -> list[Any]:
        found = data.statsmodels().fit().get_influence()
        return [found.hat_matrix_diag, found.resid_studentized_internal]

    def ours() -> list[Any]:
        return list(np.asarray(collected(data.fit(linreg.ols).influence())).T)

    return Race(ours, {"statsmodels": statsmodels})


@case("ols and anova", ["formula"])
def anova(data: Data) -> Race:
    return Race(
        lambda: [data.fit(linreg.ols).anova(type=2)["f"][data.terms]],
        {"statsmodels": lambda: [sm.stats.anova_lm(data.statsmodels().fit(), typ=2)["F"][:-1]]},
    )


@case("ols and test", ["formula"])
def test(data: Data) -> Race:
    return Race(
        lambda: [data.fit(linreg.ols).test("x1 + x2 = 0").f],
        {"statsmodels": lambda: [data.statsmodels().fit().f_test("x1 + x2 = 0").fvalue]},
    )


@case("ols and vif", ["pandas"], [SMALL, (LARGE[0], 5)])
def vif(data: Data) -> Race:
    def statsmodels() -> list[Any]:
        A = data.for_statsmodels()
        return [[variance_inflation_factor(A, j) for j in range(1, A.shape[1])]]

    return Race(lambda: [data.fit(linreg.ols).vif()], {"statsmodels": statsmodels})


@case("ols and check_assumptions", ["pandas"])
def assumptions(data: Data) -> Race:
    def statsmodels() -> list[Any]:
        fit = data.statsmodels().fit()
        e, A = fit.resid, fit.model.exog
        return [[het_breuschpagan(e, A)[0], durbin_watson(e), jarque_bera(e)[0]]]

    return Race(
        lambda: [data.fit(linreg.ols).check_assumptions()["statistic"]],
        {"statsmodels": statsmodels},
    )


@case("ols and summary", ["formula"])
def summary(data: Data) -> Race:
    def printed(fit: Any) -> Any:
        str(fit.summary())
        return fit

    return Race(
        lambda: [printed(data.fit(linreg.ols)).r_squared],
        {"statsmodels": lambda: [printed(data.statsmodels().fit()).rsquared]},
    )


@case("table of three fits", ["formula"], [SMALL])
def table(data: Data) -> Race:
    formulas = ["y ~ x1", "y ~ x1 + x2", data.formula]
    ours = [linreg.ols(formula, data.X) for formula in formulas]
    theirs = [smf.ols(formula, data.X).fit() for formula in formulas]

    def statsmodels() -> list[Any]:
        str(summary_col(theirs))
        return []

    return Race(lambda: [str(linreg.table(ours))], {"statsmodels": statsmodels})


@case("save and load", ["formula"], [SMALL])
def saving(data: Data) -> Race:
    def round_trip(fit: Any, load: Any) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            fit.save(Path(folder, "fit.json"))
            return load(Path(folder, "fit.json"))

    fit, theirs = data.fit(linreg.ols), data.statsmodels().fit()
    return Race(
        lambda: [round_trip(fit, linreg.load).coef],
        {"statsmodels": lambda: [round_trip(theirs, sm.load).params]},
    )
