"""What the estimators share: scikit-learn's protocol, and its penalties in linreg's terms."""

from __future__ import annotations

import dataclasses
import math
import numbers
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from linreg.arrays import Floats
from linreg.design.limits import MAX_COMPUTED_VALUES
from linreg.errors import InputError, quietly
from linreg.fit.base import INTERCEPT, Fit
from linreg.fit.ols.fitters import ols
from linreg.fit.penalised import elastic_net
from linreg.fit.penalised_fit import PenalisedFit

# Beside the square of the narrowest column's range, this ridge penalty only breaks ties.
VANISHING_PENALTY = 1e-17


class Sample(NamedTuple):
    """The arguments that every linreg fitter starts with."""

    X: Any
    y: Floats
    weights: Floats | None
    intercept: bool

    @property
    def total_weight(self) -> float:
        return len(self.y) if self.weights is None else float(self.weights.sum())

    @property
    def n_rows(self) -> int:
        return len(self.y) if self.weights is None else int(np.count_nonzero(self.weights))

    def require_complete(self, n_used: int) -> None:
        """linreg's own scan finds incomplete rows, which saves scikit-learn's pass over X."""
        if n_used < self.n_rows:
            raise InputError(
                f"X contains NaN in {self.n_rows - n_used:,} of its rows. Impute or drop them."
            )

    def least_squares(self) -> Fit:
        if self.n_rows >= self.X.shape[1] + self.intercept:
            return ols(self.X, self.y, weights=self.weights, intercept=self.intercept)
        # Of the many exact fits, scikit-learn takes the shortest, which is ridge's limit.
        values = np.asarray(self.X, dtype=float)
        assert_all_finite(values, input_name="X")
        ranges = np.ptp(values, axis=0) if self.intercept else np.abs(values).max(axis=0)
        narrowest = ranges[ranges > 0].min(initial=ranges.max() or 1.0)
        return self._penalised(VANISHING_PENALTY * narrowest**2, 0.0)

    def ridge(self, alpha: float) -> Fit:
        return self._penalised(alpha / self.total_weight, 0.0) if alpha else self.least_squares()

    def elastic_net(self, alpha: float, l1_ratio: float) -> PenalisedFit:
        return self._penalised(*converted(alpha, l1_ratio))

    def _penalised(self, penalty: float, l1_ratio: float) -> PenalisedFit:
        shared: dict[str, Any] = {"weights": self.weights, "intercept": self.intercept}
        return elastic_net(self.X, self.y, penalty, l1_ratio=l1_ratio, standardize=False, **shared)


def converted(alpha: Any, l1_ratio: float) -> tuple[Any, float]:
    """linreg's penalty and ratio. scikit-learn halves both the error and the squared term."""
    return alpha * (1 + l1_ratio), 2 * l1_ratio / (1 + l1_ratio)


def checked_alpha(alpha: Any, name: str = "alpha") -> float:
    if not (isinstance(alpha, numbers.Real) and 0 <= float(alpha) < math.inf):
        raise InputError(f"{name} must be a finite number of at least 0, but is {alpha!r}.")
    return float(alpha)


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
        if not isinstance(self.fit_intercept, bool | np.bool_):
            raise InputError(f"fit_intercept must be True or False, not {self.fit_intercept!r}.")
        X, y = validate_data(
            self, X, y, accept_sparse="csr", y_numeric=True, ensure_all_finite=False
        )
        X = _dense(X) if issparse(X) else X
        if hasattr(self, "feature_names_in_") and INTERCEPT not in self.feature_names_in_:
            X = pd.DataFrame(X, columns=self.feature_names_in_, copy=False)
        sample = Sample(X, y, _weights(sample_weight, len(y)), bool(self.fit_intercept))
        with quietly():
            fit = self._fit(sample)
        sample.require_complete(fit.n_obs)
        self.fit_, coef = fit, _shortest(fit)
        self.coef_ = coef[sample.intercept :]
        self.intercept_ = float(coef[0]) if sample.intercept else 0.0
        return self

    def predict(self, X: Any) -> Floats:
        """``X @ coef_ + intercept_``."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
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
    if not aliased.any():
        return coef
    coef[aliased] = 0.0
    free = np.column_stack(list(fit.solution.relations().values()))  # Moves that change no fit.
    free[aliased] -= np.eye(free.shape[1])
    slopes = slice(int(fit.recipe.intercept), None)
    return coef - free @ np.linalg.lstsq(free[slopes], coef[slopes], rcond=0)[0]
