"""Ridge, the lasso, the elastic net, descent and the estimators."""

from __future__ import annotations

from functools import partial
from typing import Any

import celer
import glum
import numpy as np
from sklearn import linear_model
from sklearn.model_selection import KFold

import linreg
from benchmarks import data, peers
from benchmarks.data import HOLDERS
from benchmarks.harness import Judge, R, agreeing, case, race
from benchmarks.results import NO_SLOWER, Result, Target
from linreg import estimators
from linreg.arrays import Floats

row = partial(case, "Penalised fits and descent")
estimator_row = partial(case, "Estimators")

CERTIFIED_GAP = 1e-9
SAME_OBJECTIVE = 1e-2
# Above this many values a wide path takes scikit-learn a minute. Below it, glum is all overhead.
LARGE = 1_000_000


def grid(X: Floats, y: Floats, smallest: float) -> Floats:
    """100 penalties in scikit-learn's units, which are half of linreg's."""
    return np.abs((y - y.mean()) @ X).max() / len(y) * np.geomspace(1, smallest, 100)


def by_gap(X: Floats, y: Floats, alphas: Any, l1_ratio: float = 1.0) -> Judge:
    """Judge slopes, a row for each penalty, by their objective, and note their worst gap."""
    X, y = X - X.mean(axis=0), y - y.mean()
    l1, l2 = (len(y) * np.asarray(alphas) * share for share in (l1_ratio, 1 - l1_ratio))

    def objective_and_gap(answer: Any) -> tuple[Floats, float]:
        w = np.asarray(answer[0], dtype=float).reshape(len(l1), -1).T
        residuals = y[:, None] - X @ w
        squares = np.sum(residuals**2, axis=0) + l2 * np.sum(w**2, axis=0)
        primal = squares / 2 + l1 * np.abs(w).sum(axis=0)
        shrink = np.minimum(1, l1 / np.abs(X.T @ residuals - l2 * w).max(axis=0))
        dual = shrink * (y @ residuals) - shrink**2 * squares / 2
        return primal, float(np.max(1 - dual / primal))

    def judge(found: Any, ours: Any) -> tuple[bool, str]:
        objective, gap = objective_and_gap(found)
        if found is ours:
            return gap <= CERTIFIED_GAP, f"gap {max(gap, 1e-16):.0e}"
        same = np.allclose(objective, objective_and_gap(ours)[0], rtol=SAME_OBJECTIVE, atol=0)
        return same, f"gap {max(gap, 1e-16):.0e}"

    return judge


def glmnet(X: Floats, y: Floats, alphas: Floats, settings: str = "") -> R:
    call = f"glmnet(X, y, lambda = alphas, standardize = FALSE{settings})"
    inputs = {"X": X, "y": y, "alphas": alphas}
    return R(f"list({call}$beta)", inputs, "suppressMessages(library(glmnet))")


def slopes_of(model: Any, X: Any, y: Floats, name: str = "coef_") -> list[Floats]:
    return [getattr(model.fit(X, y), name)]


@row("Lasso path, 100,000 x 200", 100_000, 200, 0.0, 1e-3, Target(2))
@row("Lasso path, 500 x 10,000", 500, 10_000, 0.5, 0.05, Target(1, "glmnet"), NO_SLOWER)
@row("Lasso path, correlated, 3,000 x 330", 3_000, 330, 0.5, 1e-2, NO_SLOWER)
@row("Lasso path, 90 x 1,300", 90, 1_300, 0.0, 0.05, NO_SLOWER)
@row("Lasso path, 32 x 10", 32, 10, 0.5, 1e-3, NO_SLOWER)
def path(n: int, d: int, correlation: float, smallest: float, *targets: Target) -> Result:
    X, y = data.sparse_signal(n, d, correlation)
    alphas = grid(X, y, smallest)

    def ours() -> list[Floats]:
        found = linreg.penalty_path(X, y, penalties=2 * alphas, standardize=False)
        return [found.coef.to_numpy()[:, 1:]]

    def centred(solver: Any, **options: Any) -> list[Floats]:
        """These path functions fit no intercept, so centring is part of their job."""
        columns = np.subtract(X, X.mean(axis=0), order="F")
        return [solver(columns, y - y.mean(), alphas=alphas, **options)[1].T]

    def from_gram() -> list[Floats]:
        return [peers.path_from_products(X - X.mean(axis=0), y - y.mean(), alphas)]

    rivals: dict[str, Any] = {
        "scikit-learn": partial(centred, linear_model.lasso_path, precompute=n > d, copy_X=False),
        "glmnet": glmnet(X, y, alphas),
    }
    if n > d:
        rivals[peers.UNCHECKED] = from_gram
    if X.size > LARGE and n < d:
        del rivals["scikit-learn"]
    if X.size > LARGE and n > d:
        model = glum.GeneralizedLinearRegressor(alpha=list(alphas), l1_ratio=1, alpha_search=True)
        rivals["glum"] = partial(slopes_of, model, X, y, "coef_path_")
    if n < d:
        rivals["celer"] = partial(centred, celer.celer_path, pb="lasso")
        rivals["glmnet, tight"] = glmnet(X, y, alphas, ", thresh = 1e-13, maxit = 1e7")
    return race(ours, rivals, *targets, judge=by_gap(X, y, alphas))


@row("10-fold lasso, 100,000 x 200", 100_000, 200, Target(10, "LassoCV"))
@row("10-fold lasso, 400 x 30", 400, 30, NO_SLOWER)
@row("10-fold lasso, 120 x 700", 120, 700, NO_SLOWER)
def cross_validated(n: int, d: int, target: Target) -> Result:
    """The answer is the error curve, since a loose solver may pick a neighbouring penalty."""
    X, y = data.sparse_signal(n, d)
    alphas, folds = grid(X, y, 1e-3 if n > d else 0.05), np.arange(len(y)) * 10 // len(y)
    model = linear_model.LassoCV(alphas=alphas, cv=KFold(10))

    def ours() -> list[Any]:
        fit = linreg.lasso(X, y, penalties=2 * alphas, folds=folds, standardize=False)
        return [fit.cv_errors["mse"]]

    in_r = R(
        "list(cv.glmnet(X, y, lambda = alphas, foldid = folds, standardize = FALSE)$cvm)",
        {"X": X, "y": y, "alphas": alphas, "folds": folds + 1},
        glmnet(X, y, alphas).setup,
    )
    rivals = {"LassoCV": lambda: [model.fit(X, y).mse_path_.mean(axis=1)], "cv.glmnet": in_r}
    return race(ours, rivals, target, judge=agreeing(2))


@row("Lasso, 230,000 x 61", 230_000, 61, 1.0)
@row("Lasso, float32, 230,000 x 61", 230_000, 61, 1.0, "float32")
@row("Lasso, 300 x 4,000", 300, 4_000, 1.0)
@row("Lasso, 32 x 10", 32, 10, 1.0)
@row("Elastic net, pandas, 230,000 x 61", 230_000, 61, 0.5, "pandas")
@row("Elastic net, Fortran order, 300 x 4,000", 300, 4_000, 0.5, "Fortran order")
def one_penalty(n: int, d: int, l1_ratio: float, holder: str = "") -> Result:
    X, y = data.sparse_signal(n, d, 0.3)
    held = HOLDERS[holder](X) if holder else X
    alpha = grid(X, y, 0.1)[-1]
    penalty, share = alpha * (1 + l1_ratio), 2 * l1_ratio / (1 + l1_ratio)

    def ours() -> list[Floats]:
        fit = linreg.elastic_net(held, y, penalty, l1_ratio=share, standardize=False)
        return [fit.coef.to_numpy()[1:]]

    models = {
        "scikit-learn": linear_model.ElasticNet(alpha, l1_ratio=l1_ratio, precompute=n > d),
        "celer": celer.ElasticNet(alpha, l1_ratio=l1_ratio),
    }
    rivals = {tool: partial(slopes_of, model, held, y) for tool, model in models.items()}
    return race(ours, rivals, judge=by_gap(np.asarray(held, dtype=float), y, [alpha], l1_ratio))


@row("Ridge, 230,000 x 61", 230_000, 61)
@row("Ridge, Polars and weights, 230,000 x 61", 230_000, 61, weighted=True)
@row("Ridge, 300 x 4,000", 300, 4_000)
@row("Ridge, 32 x 10", 32, 10)
def ridge(n: int, d: int, weighted: bool = False) -> Result:
    X, y = data.sparse_signal(n, d, 0.3)
    held, weights = (HOLDERS["Polars"](X), data.weights(n)) if weighted else (X, None)
    total = len(y) if weights is None else weights.sum()
    model = linear_model.Ridge(0.1 * total, solver="cholesky")
    return race(
        lambda: [linreg.ridge(held, y, 0.1, weights=weights, standardize=False).coef],
        {"scikit-learn": partial(peers.coefficients, model, held, y, sample_weight=weights)},
    )


@row("Lasso by formula, 20 levels, 300,000 rows")
def by_formula() -> Result:
    formula, frame = data.table(300_000, 7, levels=20)
    model = glum.GeneralizedLinearRegressor(
        formula=formula, alpha=0.01, l1_ratio=1, drop_first=True
    )
    return race(
        lambda: [linreg.lasso(formula, frame, 0.02, standardize=False).coef[1:]],
        {"glum": lambda: [model.fit(frame).coef_]},
        judge=agreeing(2),
    )


@row("Descent with defaults, 150,000 x 19", 150_000, 19)
@row("Descent with defaults, 2,000 x 3", 2_000, 3)
def descent(n: int, d: int) -> Result:
    """SGDRegressor stops far sooner, so it need only come within 3%."""
    X, y = data.arrays(n, d)
    model = linear_model.SGDRegressor(penalty=None, average=True, random_state=0)
    rivals = {"SGDRegressor": partial(peers.coefficients, model, X, y)}
    return race(lambda: [linreg.gradient_descent(X, y).coef], rivals, judge=agreeing(1.5))


@estimator_row("LinearRegression, 170,000 x 43", "LinearRegression", 170_000, 43)
@estimator_row("LinearRegression, 150 x 7", "LinearRegression", 150, 7)
@estimator_row("Ridge estimator, 170,000 x 43", "Ridge", 170_000, 43)
@estimator_row("Ridge estimator, 150 x 7", "Ridge", 150, 7)
@estimator_row("Lasso estimator, 170,000 x 43", "Lasso", 170_000, 43, alpha=0.1)
@estimator_row("Lasso estimator, 150 x 7", "Lasso", 150, 7, alpha=0.1)
@estimator_row("ElasticNet, 170,000 x 43", "ElasticNet", 170_000, 43, alpha=0.1)
@estimator_row("RidgeCV, 60,000 x 43", "RidgeCV", 60_000, 43)
@estimator_row("RidgeCV, 150 x 7", "RidgeCV", 150, 7)
@estimator_row("LassoCV, 60,000 x 43", "LassoCV", 60_000, 43)
@estimator_row("ElasticNetCV, 150 x 7", "ElasticNetCV", 150, 7)
def estimator(name: str, n: int, d: int, **settings: float) -> Result:
    return race_estimator(name, settings, agreeing(2), *data.sparse_signal(n, d))


def race_estimator(
    name: str, settings: dict[str, float], judge: Judge, X: Any, y: Any, weights: Any = None
) -> Result:
    """Fit and predict, in place of the scikit-learn class of the same name."""

    def fitted(library: Any, **options: Any) -> list[Floats]:
        model = getattr(library, name)(**settings, **options)
        return [model.fit(X, y, sample_weight=weights).predict(X)]

    gram = {"precompute": True} if name in ("Lasso", "ElasticNet") else {}
    rivals = {"scikit-learn": partial(fitted, linear_model, **gram)}
    return race(partial(fitted, estimators), rivals, judge=judge)
