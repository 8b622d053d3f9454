"""Each fitter and estimator against its peers, from the input as it is held."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn import linear_model
from sklearn.model_selection import PredefinedSplit

import linreg
from benchmarks import peers
from benchmarks.cases.penalised import race_estimator
from benchmarks.grid.inputs import Held, WithFactor
from benchmarks.harness import Judge, agreeing, race
from benchmarks.results import Result
from linreg.arrays import Floats

ALPHA, ALPHAS = 0.1, np.geomspace(2, 0.002, 100)
DEGREE = 3
ITERATIVE = agreeing(1.5)


def coefficients(model: Any, held: Held) -> list[Floats]:
    return peers.coefficients(model, *held.numbers(), sample_weight=held.weights)


def by_statsmodels(held: Held, **options: Any) -> list[Any]:
    fit = held.statsmodels().fit(**options)
    return [fit.params, fit.bse]


def in_any_order(held: Held) -> Judge:
    """statsmodels puts a factor's columns first."""
    return held.judge_by(np.sort)


def ols(held: Held) -> Result:
    rivals = {
        "statsmodels": partial(by_statsmodels, held),
        peers.CHOLESKY: partial(coefficients, linear_model.Ridge(0, solver="cholesky"), held),
    }
    if isinstance(held, WithFactor):
        rivals["pyfixest"] = lambda: [peers.fixest(held.formula, held.frame).coef()]
    return race(lambda: peers.estimates(held.fit(linreg.ols)), rivals, judge=in_any_order(held))


def robust(held: Held) -> Result:
    rivals = {"statsmodels": partial(by_statsmodels, held, cov_type="HC3")}
    if isinstance(held, WithFactor):
        rivals["pyfixest"] = lambda: [peers.fixest(held.formula, held.frame, "HC3").coef()]
    return race(
        lambda: peers.estimates(held.fit(linreg.ols, cov="HC3")), rivals, judge=in_any_order(held)
    )


def polynomial(held: Held) -> Result:
    """A cubic in the first column. Beside a factor, it is a formula."""
    held = replace(held, values=held.values[:, :1])
    if isinstance(held, WithFactor):
        held.formula += "".join(f" + I(x1**{power})" for power in range(2, DEGREE + 1))
        rivals = {"statsmodels": partial(by_statsmodels, held)}
        return race(lambda: peers.estimates(held.fit(linreg.ols)), rivals, judge=in_any_order(held))

    def polyfit() -> list[Floats]:
        x, y = held.numbers()
        roots = None if held.weights is None else np.sqrt(held.weights)
        coef, cov = np.polyfit(np.asarray(x)[:, 0], y, DEGREE, w=roots, cov=True)
        return [coef[::-1], np.sqrt(np.diag(cov))[::-1]]

    def ours() -> list[Any]:
        return peers.estimates(held.fit(linreg.polynomial, degree=DEGREE))

    return race(ours, {"numpy.polyfit": polyfit}, judge=held.judge)


def penalised(
    held: Held, model: Any, fitter: Callable[..., Any], judge: Judge = ITERATIVE, **options: Any
) -> Result:
    return race(
        lambda: [held.fit(fitter, **options).coef],
        {"scikit-learn": partial(coefficients, model, held)},
        judge=judge,
    )


def ridge(held: Held) -> Result:
    total = len(held.complete(held.response)) if held.weights is None else held.weights.sum()
    model = linear_model.Ridge(ALPHA * total, solver="cholesky")
    return penalised(held, model, linreg.ridge, held.judge, penalty=ALPHA, standardize=False)


def lasso(held: Held) -> Result:
    model = linear_model.Lasso(ALPHA, precompute=True)
    return penalised(held, model, linreg.lasso, penalty=2 * ALPHA, standardize=False)


def elastic_net(held: Held) -> Result:
    model = linear_model.ElasticNet(ALPHA, precompute=True)
    options = {"penalty": 1.5 * ALPHA, "l1_ratio": 2 / 3, "standardize": False}
    return penalised(held, model, linreg.elastic_net, **options)


def descent(held: Held) -> Result:
    """SGDRegressor stops far short of the optimum, so it need only come within twice the error."""
    model = linear_model.SGDRegressor(penalty=None, random_state=0)
    X, y = held.numbers()
    A = peers.with_ones(X)

    def judge(*answers: Any) -> tuple[bool, str]:
        found, best = (np.sum((y - A @ np.asarray(answer[0])) ** 2) for answer in answers)
        return bool(found < 2 * best), ""

    rivals = {"SGDRegressor": partial(coefficients, model, held)}
    return race(lambda: [held.fit(linreg.gradient_descent).coef], rivals, judge=judge)


def path(held: Held) -> Result:
    def ours() -> list[Floats]:
        found = held.fit(linreg.penalty_path, penalties=2 * ALPHAS, standardize=False)
        return [found.coef.to_numpy()[-1, 1:]]

    def unchecked() -> list[Floats]:
        X, y = (np.asarray(values, dtype=float) for values in held.numbers())
        X, y = (values - np.average(values, 0, held.weights) for values in (X, y))
        if held.weights is not None:
            roots = np.sqrt(held.weights / held.weights.mean())
            X, y = X * roots[:, None], y * roots
        return [peers.path_from_products(X, y, ALPHAS)[-1]]

    return race(ours, {peers.UNCHECKED: unchecked}, judge=ITERATIVE)


def cross_validated(held: Held) -> Result:
    labels = np.arange(len(held.response)) * 10 // len(held.response)
    model = linear_model.LassoCV(alphas=ALPHAS, cv=PredefinedSplit(held.complete(labels)))
    options = {"penalties": 2 * ALPHAS, "folds": held.beside(labels), "standardize": False}
    return penalised(held, model, linreg.lasso, **options)


def estimator(name: str, held: Held) -> Result:
    settings = {"alpha": ALPHA} if name in ("Lasso", "ElasticNet") else {}
    return race_estimator(name, settings, ITERATIVE, held.X, held.y, held.weights)


ESTIMATORS = {
    name: partial(estimator, name)
    for name in [
        "LinearRegression",
        "Ridge",
        "Lasso",
        "ElasticNet",
        "RidgeCV",
        "LassoCV",
        "ElasticNetCV",
    ]
}
FEATURES: dict[str, Callable[[Held], Result]] = {
    "ols": ols,
    "ols with HC3": robust,
    "polynomial": polynomial,
    "ridge": ridge,
    "lasso": lasso,
    "elastic_net": elastic_net,
    "penalty_path": path,
    "10-fold lasso": cross_validated,
    "gradient_descent": descent,
    **ESTIMATORS,
}
