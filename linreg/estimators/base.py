"""What the estimators share: scikit-learn's protocol."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from linreg.arrays import Floats
from linreg.design.tables.table import tidy_name
from linreg.design.types import Predictors, Values
from linreg.errors import InputError, quietly
from linreg.estimators.sample import Sample
from linreg.fit.base import INTERCEPT, Fit
from linreg.fit.settings import checked_flag


class Regressor(RegressorMixin, BaseEstimator, ABC):
    """A linear model of each target. A subclass says how to fit one."""

    fit_intercept: bool
    _multi_output = True
    # Whether ``y`` of shape (n, 1) gives ``coef_`` of shape (1, d), as in scikit-learn.
    _keeps_target_axis = False

    def fit(self, X: Predictors, y: Values, sample_weight: Values | float | None = None) -> Self:
        """Fit the model. Nothing is warned of: any notes are in ``fit_.notes``.

        Parameters
        ----------
        X : array_like or sparse matrix of shape (n, d)
        y : array_like of shape (n,) or (n, targets)
        sample_weight : array_like of shape (n,), optional

        Returns
        -------
        self

        Examples
        --------
        >>> from linreg.estimators import LinearRegression
        >>> LinearRegression().fit([[1], [2], [3]], [2, 4, 6]).coef_.round(3)
        array([2.])
        """
        return self._fit_targets(X, y, sample_weight, {})

    def _fit_targets(
        self,
        X: Predictors,
        y: Values,
        sample_weight: Values | float | None,
        metadata: dict[str, Any],
    ) -> Self:
        intercept = checked_flag("fit_intercept", self.fit_intercept)
        X, y = self._validated(X, y)
        weights = _weights(sample_weight, len(y))
        samples = [Sample(X, target, weights, intercept) for target in np.atleast_2d(y.T)]
        with quietly():
            self._choose(samples, metadata)
            fits = [self._fit(sample) for sample in samples]
        coef = np.array([_shortest(fit) for fit in fits])
        self.fit_ = fits[0] if len(fits) == 1 else fits
        flat = y.ndim == 1 or (len(fits) == 1 and not self._keeps_target_axis)
        self.coef_ = coef[0, intercept:] if flat else coef[:, intercept:]
        self.intercept_: float | Floats = 0.0
        if intercept:
            self.intercept_ = float(coef[0, 0]) if y.ndim == 1 else coef[:, 0]
        return self

    def predict(self, X: Predictors) -> Floats:
        """``X @ coef_.T + intercept_``.

        Parameters
        ----------
        X : array_like or sparse matrix of shape (m, d)

        Returns
        -------
        ndarray of shape (m,), or (m, targets) if ``coef_`` has a row for each target

        Examples
        --------
        >>> from linreg.estimators import LinearRegression
        >>> LinearRegression().fit([[1], [2], [3]], [2, 4, 6]).predict([[5]]).round(3)
        array([10.])
        """
        check_is_fitted(self)
        return (
            validate_data(self, X, accept_sparse="csr", reset=False) @ self.coef_.T
            + self.intercept_
        )

    def _validated(self, X: Predictors, y: Values) -> tuple[Predictors, Floats]:
        """``X`` with any names that it came with, but no row labels, and ``y`` as an array."""
        options = {"accept_sparse": "csr", "y_numeric": True, "ensure_all_finite": False}
        numbers, target = validate_data(self, X, y, multi_output=self._multi_output, **options)
        target = target.toarray() if issparse(target) else target
        names = tuple(getattr(self, "feature_names_in_", ()))
        if issparse(numbers) or not names or not _plain_names(names):
            return numbers, target
        return pd.DataFrame(numbers, columns=names, copy=False), target

    def _choose(self, samples: list[Sample], metadata: dict[str, Any]) -> None:
        """Set any penalty that is to be searched for, which all the targets share."""

    @abstractmethod
    def _fit(self, sample: Sample) -> Fit:
        """Fit one target."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.multi_output = self._multi_output
        return tags

    def __getstate__(self) -> dict[str, Any]:
        # A pickled model gets shipped, so it must not carry the training rows.
        state = dict(super().__getstate__())
        if "fit_" in state:
            state["fit_"] = _without_rows(state["fit_"])
        return state


def _without_rows(fit: Fit | list[Fit]) -> Any:
    if isinstance(fit, list):
        return [_without_rows(each) for each in fit]
    return dataclasses.replace(fit, _design=None)


def _plain_names(names: tuple[str, ...]) -> bool:
    """Whether a fitter would take these names as they are. To scikit-learn any name will do."""
    tidy = {tidy_name(name) for name in names}
    meaningful = any(name in ("", INTERCEPT) or name.startswith("Unnamed: ") for name in tidy)
    return len(tidy) == len(names) and not meaningful


def _weights(sample_weight: Values | float | None, n_rows: int) -> Floats | None:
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
    coef = fit._solution.coef.copy()
    aliased = np.isnan(coef)
    if not np.count_nonzero(aliased):
        return coef
    coef[aliased] = 0.0
    free = np.column_stack(list(fit._solution.relations().values()))  # Moves that change no fit.
    free[aliased] -= np.eye(free.shape[1])
    slopes = slice(int(fit._recipe.intercept), None)
    return coef - free @ np.linalg.lstsq(free[slopes], coef[slopes], rcond=0)[0]
