"""Word counts and one long factor. A lasso's ``penalty`` is twice the peers' ``alpha``."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import linear_model

import linreg
from benchmarks.cases.penalised import ALPHA, LOOSE, one_penalty
from benchmarks.data import FOLDS, Data
from benchmarks.harness import Race, case
from benchmarks.r import R
from linreg import estimators

FEW_WORDS, WORDS = (500, 1_500), (20_000, 60_000)
TINY_VOCABULARY, SMALL_VOCABULARY = (50_000, 240), (30_000, 3_000)
ROWS_PER_LEVEL = 10


def alphas_for(data: Data) -> Any:
    """100 alphas, which on the large matrix end with about 470 words selected."""
    y = data.response
    return np.abs((y - y.mean()) @ data.X).max() / data.n * np.geomspace(1, 0.0025, 100)


def glmnet(X: Any, call: str, **inputs: Any) -> R:
    build = f"X <- sparseMatrix(i = i, p = p, x = x, dims = c{X.shape}, index1 = FALSE)"
    entries = {"i": X.indices, "p": X.indptr, "x": X.data}
    return R("glmnet", f"list({call})", entries | inputs, setup=build)


@case("ridge on word counts", ["sparse"], [FEW_WORDS, WORDS])
def ridge(data: Data) -> Race:
    return one_penalty(data, linear_model.Ridge(ALPHA * data.n), linreg.ridge, LOOSE, penalty=ALPHA)


@case("estimators.Lasso on word counts", ["sparse"], [FEW_WORDS, WORDS])
def estimator(data: Data) -> Race:
    alpha = alphas_for(data)[-1]

    def predictions(library: Any) -> list[Any]:
        return [library.Lasso(alpha).fit(data.X, data.response).predict(data.X)]

    peers = {"scikit-learn": partial(predictions, linear_model)}
    return Race(partial(predictions, estimators), peers, LOOSE)


@case("lasso on word counts", ["sparse"], [TINY_VOCABULARY, SMALL_VOCABULARY])
@case("lasso on word counts", ["sparse"], [WORDS], target=2)
def lasso(data: Data) -> Race:
    import skglm  # It loads Numba, which the other cases can do without.

    X, y, alphas = data.X, data.response, alphas_for(data)
    return Race(
        lambda: [linreg.lasso(X, y, 2 * alphas[-1], standardize=False).model.weights],
        {
            "skglm": lambda: [skglm.Lasso(alphas[-1], tol=1e-8).fit(X, y).coef_],
            "scikit-learn": lambda: [linear_model.Lasso(alphas[-1]).fit(X, y).coef_],
        },
        LOOSE,
    )


@case("lasso path on word counts", ["sparse"], [WORDS], target=2)
def path(data: Data) -> Race:
    X, y, alphas = data.X, data.response, alphas_for(data)
    call = "glmnet(X, y, lambda = alphas, standardize = FALSE)$dev.ratio"
    return Race(
        lambda: [linreg.penalty_path(X, y, penalties=2 * alphas, standardize=False).r_squared],
        {"glmnet": glmnet(X, call, y=y, alphas=alphas)},
        LOOSE,
    )


@case("default lasso path on word counts", ["sparse"], [TINY_VOCABULARY, SMALL_VOCABULARY])
def default_path(data: Data) -> Race:
    """The grids agree, but glmnet may stop early, so only the last R² is compared."""
    X, y = data.X, data.response
    return Race(
        lambda: [np.asarray(linreg.penalty_path(X, y).r_squared)[-1]],
        {"glmnet": glmnet(X, "tail(glmnet(X, y)$dev.ratio, 1)", y=y)},
        LOOSE,
    )


@case("10-fold lasso with a factor of 2,000 levels", ["formula"], [(20_000, 3)], target=2)
def long_factor(data: Data) -> Race:
    random, count = np.random.default_rng(0), data.n // ROWS_PER_LEVEL
    g, fold = random.permutation(data.n) % count, np.arange(data.n) % FOLDS
    y = data.response + 2 * random.normal(size=count)[g]
    table = pd.DataFrame(data.values, columns=data.names).assign(y=y, g=pd.Categorical(g))
    dummies = sparse.csc_array((np.ones(data.n), (np.arange(data.n), g)))[:, 1:]
    X = sparse.hstack([sparse.csc_array(data.values), dummies], format="csc")
    alphas = np.geomspace(2, 2e-4, 100)
    call = "cv.glmnet(X, y, lambda = alphas, foldid = fold + 1)$cvm"
    return Race(
        lambda: [linreg.lasso("y ~ .", table, penalties=2 * alphas, folds=fold).cv_errors["mse"]],
        {"cv.glmnet": glmnet(X, call, y=y, alphas=alphas, fold=fold)},
        LOOSE,
    )
