"""Least squares in each tool: coefficients, intercept first, then any standard errors."""

from __future__ import annotations

from functools import partial
from typing import Any

import glum
import numpy as np
import pyfixest
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression, Ridge, lasso_path

import linreg
from benchmarks.harness import Call, R
from linreg.arrays import Floats

CHOLESKY = "scikit-learn Cholesky"
UNCHECKED = "scikit-learn, unchecked on X.T @ X"


def ours(*args: Any, **options: Any) -> list[Any]:
    return estimates(linreg.ols(*args, **options))


def estimates(fit: Any) -> list[Any]:
    return [fit.coef, fit.std_errors]


def coefficients(estimator: Any, X: Any, y: Any, **options: Any) -> list[Floats]:
    estimator.fit(X, y, **options)
    return [np.append(estimator.intercept_, estimator.coef_)]


def with_ones(X: Any) -> Floats:
    return np.column_stack([np.ones(len(X)), X])


def on_arrays(X: Any, y: Any, weights: Floats | None = None) -> dict[str, Call]:
    """statsmodels is given its column of ones for free. scikit-learn gives coefficients only."""
    A, response = with_ones(X), np.asarray(y, dtype=float)
    model = sm.OLS if weights is None else partial(sm.WLS, weights=weights)

    def statsmodels() -> list[Floats]:
        fit = model(response, A, hasconst=True).fit()
        return [fit.params, fit.bse]

    cholesky = Ridge(alpha=0, solver="cholesky")
    return {
        "statsmodels": statsmodels,
        CHOLESKY: partial(coefficients, cholesky, X, y, sample_weight=weights),
    }


def others_on_arrays(X: Floats, y: Floats) -> dict[str, Call | R]:
    """The peers that are seldom the fastest, for the rows that show everyone."""
    errors = "sqrt(diag(chol2inv(fit$qr$qr)) * sum(fit$residuals^2) / fit$df.residual)"
    return {
        "scikit-learn": partial(coefficients, LinearRegression(), X, y),
        "glum": partial(coefficients, glum.GeneralizedLinearRegressor(alpha=0), X, y),
        "R": R(
            f"fit <- lm.fit(A, y); list(fit$coefficients, {errors})",
            {"X": X, "y": y},
            "A <- cbind(1, X)",
        ),
    }


def path_from_products(X: Floats, y: Floats, alphas: Floats) -> Floats:
    """scikit-learn's quickest lasso path on centred data, which needs no copy in Fortran order."""
    return lasso_path(X, y, alphas=alphas, precompute=X.T @ X, Xy=y @ X, check_input=False)[1].T


def fixest(formula: str, frame: Any, vcov: Any = "iid", **options: Any) -> Any:
    return pyfixest.feols(formula, frame, vcov=vcov, copy_data=False, store_data=False, **options)
