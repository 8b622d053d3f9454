"""One fit of each kind, and of each feature that the file format must carry."""

import warnings

import numpy as np

import linreg

CARS = linreg.datasets.mtcars()
NEW = CARS.iloc[[0, 5, 17]]

FITTERS = {
    "ols": lambda: linreg.ols("log(mpg) ~ poly(wt, 2) + scale(hp) * factor(cyl)", CARS),
    "ols_robust": lambda: linreg.ols(
        "mpg ~ wt + I(2 * wt) + factor(carb)", CARS, weights="qsec", cov="HC3"
    ),
    "ols_clustered": lambda: linreg.ols("mpg ~ 0 + wt + hp", CARS, cluster="carb"),
    "polynomial": lambda: linreg.polynomial(CARS[["qsec"]], CARS["mpg"], 6),
    "ridge": lambda: linreg.ridge("mpg ~ wt + hp", CARS, penalty=0.5, standardize=False),
    "lasso": lambda: linreg.lasso("mpg ~ .", CARS, folds=np.arange(32) % 4, penalties=[9, 1, 0.01]),
    "elastic_net": lambda: linreg.elastic_net("mpg ~ C(cyl) + wt", CARS, weights="qsec", penalty=1),
    "gradient_descent": lambda: linreg.gradient_descent("mpg ~ disp + wt", CARS),
}


def fit_of(name):
    with warnings.catch_warnings(action="ignore", category=linreg.LinregWarning):
        return FITTERS[name]()


def numbers_of(fit):
    """Every number that a fit must still give once it has lost its rows."""
    parts = [fit.coef, fit.predict(NEW), [fit.n_obs, fit.r_squared]]
    if isinstance(fit, linreg.OLSFit):
        parts += [fit.conf_int(), fit.p_values, fit.cov, fit.anova(), [fit.aic, fit.f_statistic]]
        parts += [fit.predict_interval(NEW, "confidence"), fit.predict_interval(NEW, weights=2)]
    return np.concatenate([np.ravel(part) for part in parts])
