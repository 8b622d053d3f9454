"""What the estimators share: scikit-learn's protocol."""

from __future__ import annotations

import dataclasses
import math
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from linreg.arrays import Floats
from linreg.design.limits import MAX_COMPUTED_VALUES
from linreg.errors import InputError, quietly
from linreg.estimators.sample import Sample
from linreg.fit.base import INTERCEPT, Fit
from linreg.fit.settings import checked_flag


class Regressor(RegressorMixin, BaseEstimator, ABC):
    """A linear model of one target. A subclass says how to fit it."""

    fit_intercept: bool

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. Nothing is warned of: any notes are in ``fit_.notes``.

        Parameters
        ----------
        X : array_like or sparse matrix of shape (n, d)
        y : array_like of shape (n,)
        sample_weight : array_like of shape (n,), optional
        """
        intercept = checked_flag("fit_intercept", self.fit_intercept)
        ready = _is_ready(X) and _is_ready(y, 1) and len(X) == len(y) and _is_finite(y)
        X, y = validate_data(
            self,
            X,
            y,
            skip_check_array=ready,
            accept_sparse="csr",
            y_numeric=True,
            ensure_all_finite=False,
        )
        X = _dense(X) if issparse(X) else X
        if hasattr(self, "feature_names_in_") and INTERCEPT not in self.feature_names_in_:
            X = pd.DataFrame(X, columns=self.feature_names_in_, copy=False)
        sample = Sample(X, y, _weights(sample_weight, len(y)), intercept)
        with quietly():
            fit = self._fit(sample)
        self.fit_, coef = fit, _shortest(fit)
        self.coef_ = coef[sample.intercept :]
        self.intercept_ = float(coef[0]) if sample.intercept else 0.0
        return self

    def predict(self, X: Any) -> Floats:
        """``X @ coef_ + intercept_``."""
        check_is_fitted(self)
        ready = _is_ready(X) and _is_finite(X)
        X = validate_data(self, X, skip_check_array=ready, accept_sparse="csr", reset=False)
        return X @ self.coef_ + self.intercept_

    @abstractmethod
    def _fit(self, sample: Sample) -> Fit:
        """Fit, and set any attributes of the subclass's own."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        # A pickled model gets shipped, so it must not carry the training rows.
        state = dict(super().__getstate__())
        if "fit_" in state:
            state["fit_"] = dataclasses.replace(state["fit_"], design=None)
        return state


def _is_ready(array: Any, ndim: int = 2) -> bool:
    """Whether scikit-learn's conversion, a quarter of a small fit's time, has nothing to do."""
    plain = type(array) is np.ndarray and array.dtype == np.float64
    return plain and array.ndim == ndim and array.size > 0


def _is_finite(array: Floats) -> bool:
    """It says no to huge or scattered values too, which only sends them the long way."""
    if not (array.ndim == 1 or array.flags.forc):
        return False
    flat = array.ravel("K")
    return math.isfinite(np.vdot(flat, flat))


def _dense(X: Any) -> Floats:
    if math.prod(X.shape) > MAX_COMPUTED_VALUES:
        raise InputError(
            f"Sparse X is made dense, and {X.shape[0]:,} by {X.shape[1]:,} is past the limit of "
            f"{MAX_COMPUTED_VALUES:,} values. For factors, call linreg's fitters with a formula."
        )
    return X.toarray()


def _weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """By position, as scikit-learn pairs them. A missing one must not drop its row in silence."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=float)
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight must have shape ({n_rows},), not {weights.shape}.")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise InputError("sample_weight must be finite and not negative, and not all be zero.")
    return weights


def _shortest(fit: Any) -> Floats:
    """The coefficients. Aliased columns share theirs out, so that the slopes are shortest."""
    coef = fit.solution.coef.copy()
    aliased = np.isnan(coef)
    if not np.count_nonzero(aliased):
        return coef
    coef[aliased] = 0.0
    free = np.column_stack(list(fit.solution.relations().values()))  # Moves that change no fit.
    free[aliased] -= np.eye(free.shape[1])
    slopes = slice(int(fit.recipe.intercept), None)
    return coef - free @ np.linalg.lstsq(free[slopes], coef[slopes], rcond=0)[0]
