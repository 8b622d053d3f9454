"""Each use of a least-squares fit against its peers. The fit is timed only with influence."""

from __future__ import annotations

import copy
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.linear_model import Ridge
from statsmodels.stats.outliers_influence import variance_inflation_factor

import linreg
from benchmarks import data, peers
from benchmarks.cases.methods import timed_plot
from benchmarks.grid.fitters import ITERATIVE, in_any_order
from benchmarks.grid.inputs import Held, WithFactor
from benchmarks.harness import Judge, race
from benchmarks.results import Result


def on_complete_rows(held: Held, *columns: Any) -> Judge:
    """Judge those columns of results for each row, which a tool may give for incomplete rows."""

    def view(column: Any, values: Any) -> Any:
        return (held.complete(values) if len(values) == len(held.response) else values).T[column]

    return held.judge_by(*(partial(view, column) for column in columns or [...]))


def predict(held: Held) -> Result:
    """On numbers statsmodels' predict is a bare product, which checks no name, type or value."""
    fit = held.fit(linreg.ols)
    model = Ridge(alpha=0).fit(*held.numbers(), sample_weight=held.weights)
    rivals = {"scikit-learn": lambda: [model.predict(held.new_numbers())]}
    if isinstance(held, WithFactor):
        theirs = held.statsmodels().fit()
        rivals["statsmodels"] = lambda: [theirs.predict(held.X)]
    return race(lambda: [held.collect(fit.predict(held.X))], rivals, judge=on_complete_rows(held))


def intervals(held: Held) -> Result:
    fit, theirs = held.fit(linreg.ols), held.statsmodels().fit()
    options = {} if held.weights is None else {"weights": held.weights}

    def statsmodels() -> list[Any]:
        return [theirs.get_prediction(held.new_for_statsmodels(), **options).conf_int(obs=True)]

    return race(
        lambda: [held.collect(fit.predict_interval(held.X, **options))],
        {"statsmodels": statsmodels},
        judge=on_complete_rows(held, -2, -1),
    )


def influence(held: Held) -> Result:
    """With the fit, in which statsmodels does most of this work. It gives three columns of five."""

    def statsmodels() -> list[Any]:
        model = held.statsmodels()
        if held.weights is not None:
            model = sm.OLS(model.wendog, model.wexog, hasconst=True)
        found = model.fit().get_influence()
        columns = [found.hat_matrix_diag, found.resid_studentized_internal, found.cooks_distance[0]]
        return [np.column_stack(columns)]

    return race(
        lambda: [held.collect(held.fit(linreg.ols).influence())],
        {"statsmodels": statsmodels},
        judge=on_complete_rows(held, 0, 1),
    )


def anova(held: Held) -> Result:
    """statsmodels needs a formula for this, however the rows are held."""
    fit, slopes = held.fit(linreg.ols), data.names(held.values.shape[1])
    if isinstance(held, WithFactor):
        theirs = held.statsmodels().fit()
    else:
        frame = pd.DataFrame(held.values, columns=slopes).assign(y=held.response)
        weights = 1.0 if held.weights is None else held.weights
        theirs = smf.wls("y ~ " + " + ".join(slopes), frame, weights=weights).fit()
    return race(
        lambda: [copy.copy(fit).anova(type=2)["f"][slopes]],
        {"statsmodels": lambda: [sm.stats.anova_lm(theirs, typ=2)["F"][slopes]]},
        judge=held.judge,
    )


def vif(held: Held) -> Result:
    """statsmodels has no generalised VIF, so it does the numeric columns alone."""
    fit, model, d = held.fit(linreg.ols), held.statsmodels(), held.values.shape[1]
    if held.weights is None:
        A = model.exog
    else:  # It takes no weights either, so the rows come centred and weighted.
        centred = held.values - np.average(held.values, 0, held.weights)
        A = peers.with_ones(centred * np.sqrt(held.weights)[:, None])
    columns = range(A.shape[1])[-d:]
    return race(
        lambda: [copy.copy(fit).vif()[:d]],
        {"statsmodels": lambda: [[variance_inflation_factor(A, j) for j in columns]]},
        judge=held.judge if held.weights is None else ITERATIVE,
    )


def summary(held: Held) -> Result:
    fit, theirs = held.fit(linreg.ols), held.statsmodels().fit()
    return race(
        lambda: (str(copy.copy(fit).summary()), [fit.r_squared])[1],
        {"statsmodels": lambda: (str(theirs.summary()), [theirs.rsquared])[1]},
        judge=held.judge,
    )


def plot(held: Held) -> Result:
    return timed_plot(held.fit(linreg.ols))


def load(held: Held) -> Result:
    """statsmodels saves a pickle, here without its rows."""
    with tempfile.TemporaryDirectory() as folder:
        ours, pickled = Path(folder, "fit.json"), Path(folder, "fit.pickle")
        held.fit(linreg.ols).save(ours)
        held.statsmodels().fit().save(pickled, remove_data=True)
        return race(
            lambda: [linreg.load(ours).coef],
            {"statsmodels": lambda: [sm.load(pickled).params]},
            judge=in_any_order(held),
        )


FEATURES: dict[str, Callable[[Held], Result]] = {
    "predict": predict,
    "predict_interval": intervals,
    "influence": influence,
    "anova": anova,
    "vif": vif,
    "summary": summary,
    "plot": plot,
    "load": load,
}
