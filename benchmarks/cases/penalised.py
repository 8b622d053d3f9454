"""Ridge, the lasso and the elastic net. A lasso's ``penalty`` is twice scikit-learn's ``alpha``."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from sklearn import linear_model
from sklearn.model_selection import KFold

import linreg
from benchmarks.cases.least_squares import scikit_learn
from benchmarks.data import FOLDS, Data
from benchmarks.harness import Race, case
from benchmarks.r import R

ALPHA = 0.1
WIDE = (300, 4_000)
# Peers stop at their default tolerance, far short of linreg's duality gap.
LOOSE = 2e-2


def is_tall(data: Data) -> bool:
    return data.n > len(data.names)


def one_penalty(data: Data, model: Any, fitter: Any, tolerance: float, **options: Any) -> Race:
    return Race(
        lambda: [data.fit(fitter, standardize=False, **options).coef],
        {"scikit-learn": partial(scikit_learn, model, data)},
        tolerance,
    )


@case("ridge")
@case("ridge", ["arrays"], [WIDE])
def ridge(data: Data) -> Race:
    return one_penalty(data, linear_model.Ridge(ALPHA * data.n), linreg.ridge, 1e-6, penalty=ALPHA)


@case("lasso")
@case("lasso", ["arrays"], [WIDE])
def lasso(data: Data) -> Race:
    model = linear_model.Lasso(ALPHA, precompute=is_tall(data))
    return one_penalty(data, model, linreg.lasso, LOOSE, penalty=2 * ALPHA)


@case("lasso with penalty_factor")
def penalty_factors(data: Data) -> Race:
    """scikit-learn has no such option, so its user divides each column by its factor."""
    columns = data.numbers()[0].shape[1]
    factors = np.ones(columns)
    factors[-2:] = 0.5, 1.5
    options = {"penalty_factor": dict(zip(data.names[-2:], factors[-2:], strict=True))}

    def peer() -> list[Any]:
        X, y = data.numbers()
        model = linear_model.Lasso(ALPHA, precompute=True, copy_X=False)
        model.fit(np.asarray(X) / factors, y)
        return [np.append(model.intercept_, model.coef_ / factors)]

    return Race(
        lambda: [data.fit(linreg.lasso, penalty=2 * ALPHA, standardize=False, **options).coef],
        {"scikit-learn": peer},
        LOOSE,
    )


@case("elastic_net")
def elastic_net(data: Data) -> Race:
    model = linear_model.ElasticNet(ALPHA, precompute=True)
    return one_penalty(data, model, linreg.elastic_net, LOOSE, penalty=1.5 * ALPHA, l1_ratio=2 / 3)


def centred(data: Data) -> tuple[Any, Any]:
    X, y = (np.asarray(values) for values in data.numbers())
    return np.subtract(X, X.mean(axis=0), order="F"), y - y.mean()


def alphas_for(data: Data) -> Any:
    X, y = centred(data)
    return np.abs(y @ X).max() / data.n * np.geomspace(1, 1e-3 if is_tall(data) else 0.05, 100)


def glmnet(data: Data, call: str, alphas: Any) -> R:
    inputs = {"X": data.values, "y": data.response, "alphas": alphas, "fold": data.labels["fold"]}
    return R("glmnet", f"list({call})", inputs)


@case("lasso path")
def path(data: Data) -> Race:
    """Paths are compared by their objective, which a loose solver gets nearer than the slopes."""
    alphas = alphas_for(data)
    triangle = np.linalg.qr(np.column_stack(centred(data)), mode="r")

    def objective(slopes: Any) -> Any:
        slopes = np.reshape(slopes, (len(alphas), -1))
        residuals = triangle[:, -1] - slopes @ triangle[:, :-1].T
        return (residuals**2).sum(axis=1) / data.n + 2 * alphas * np.abs(slopes).sum(axis=1)

    def ours() -> list[Any]:
        found = data.fit(linreg.penalty_path, penalties=2 * alphas, standardize=False)
        return [found.coef.to_numpy()[:, 1:]]

    def peer() -> list[Any]:
        return [linear_model.lasso_path(*centred(data), alphas=alphas, copy_X=False)[1].T]

    # On wide data scikit-learn takes a minute.
    peers = {"scikit-learn": peer} if is_tall(data) else {}
    return Race(ours, peers, LOOSE, objective)


@case("lasso path", ["arrays"], [(100_000, 200)], target=2)
@case("lasso path", ["arrays"], [(500, 10_000)], correlation=0.5, target=4)
def path_beside_glmnet(data: Data) -> Race:
    race, call = path(data), "glmnet(X, y, lambda = alphas, standardize = FALSE)$beta"
    return race._replace(peers={**race.peers, "glmnet": glmnet(data, call, alphas_for(data))})


@case("10-fold lasso")
def cross_validated(data: Data) -> Race:
    """The answer is the error curve, since a loose solver may pick a neighbouring penalty."""
    alphas, folds = alphas_for(data), data.column("fold")
    model = linear_model.LassoCV(alphas=alphas, cv=KFold(FOLDS))

    def ours() -> list[Any]:
        fit = data.fit(linreg.lasso, penalties=2 * alphas, folds=folds, standardize=False)
        return [fit.cv_errors["mse"]]

    return Race(ours, {"LassoCV": lambda: [model.fit(*data.numbers()).mse_path_.mean(1)]}, LOOSE)


@case("10-fold lasso", ["arrays"], [(100_000, 200)], target=15)
@case("10-fold lasso", ["arrays"], [(120, 700)])
def cross_validated_beside_glmnet(data: Data) -> Race:
    race = cross_validated(data)
    call = "cv.glmnet(X, y, lambda = alphas, foldid = fold + 1, standardize = FALSE)$cvm"
    return race._replace(peers={**race.peers, "cv.glmnet": glmnet(data, call, alphas_for(data))})
