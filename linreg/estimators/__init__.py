"""Regressors for scikit-learn's pipelines and searches, with its own parameter meanings.

Each solves to the optimum, so none takes ``tol``, ``max_iter`` or ``solver``. After ``fit``,
each has ``coef_`` and ``intercept_``, and the full linreg result as ``fit_``.
"""

from linreg.errors import import_extra

import_extra("sklearn", "sklearn")

from linreg.estimators.fixed import ElasticNet, Lasso, LinearRegression, Ridge  # noqa: E402
from linreg.estimators.searching import ElasticNetCV, LassoCV, RidgeCV  # noqa: E402

__all__ = ["ElasticNet", "ElasticNetCV", "Lasso", "LassoCV", "LinearRegression", "Ridge", "RidgeCV"]
