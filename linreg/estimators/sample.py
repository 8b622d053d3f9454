"""One training set, and its fits with scikit-learn's penalties put in linreg's terms."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from linreg.arrays import Floats
from linreg.caching import cached
from linreg.design import MAX_WIDE_COLUMNS, Design, build_design
from linreg.design.limits import MAX_COLUMNS
from linreg.errors import InputError
from linreg.fit.base import Fit
from linreg.fit.ols.fitters import ols
from linreg.fit.penalised.fitters import Search, fit_at, fit_of
from linreg.solve.enet.cv import ErrorCurve, RowSplit, Splits, splits_of_rows
from linreg.solve.enet.regression import Regression, by_rows, regression_of
from linreg.solve.enet.scaling import Scaling


@dataclass
class Sample:
    """The arguments that every linreg fitter starts with. A search and its fit share one pass."""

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

    @cached
    def design(self) -> Design:
        design = build_design(
            self.X,
            self.y,
            weights=self.weights,
            intercept=self.intercept,
            max_columns=MAX_WIDE_COLUMNS,
        )
        self._require_complete(design.matrix.n_rows)
        return design

    @cached
    def regression(self) -> Regression:
        return regression_of(self.design, Scaling(self.intercept, standardize=False))

    def split(self, given: list[RowSplit], penalised: bool) -> Splits:
        """Those splits. Their pass over the rows then serves the final fit too."""
        splits = splits_of_rows(self.regression, given, penalised)
        self.regression = splits.whole
        return splits

    def least_squares(self) -> Fit:
        n_columns = self.X.shape[1]
        past_ols = issparse(self.X) and n_columns > MAX_COLUMNS
        if self.n_rows >= n_columns + self.intercept and not past_ols:
            fit = ols(self.X, self.y, weights=self.weights, intercept=self.intercept)
            self._require_complete(fit.n_obs)
            return fit
        # Of the many best fits, scikit-learn takes the shortest, which is ridge's limit.
        regression = by_rows(self.regression)
        return fit_of(self.design, regression, regression.minimum_norm(), 0.0, 0.0, None)

    def ridge(self, alpha: float) -> Fit:
        return self.elastic_net(alpha / self.total_weight, 0.0) if alpha else self.least_squares()

    def elastic_net(self, alpha: float, l1_ratio: float, curve: ErrorCurve | None = None) -> Fit:
        penalty, ratio = converted(alpha, l1_ratio)
        regression = self.regression
        # Dense ridge has one operator however it is used, and keeps any pass that RidgeCV made.
        if curve is None and penalty and (ratio or issparse(self.X)):
            regression = regression_of(
                self.design, regression.scaling, single_fit=True, has_l1=ratio > 0
            )
        search = None if curve is None else Search(curve)
        return fit_at(self.design, regression, penalty, ratio, search)

    def _require_complete(self, n_used: int) -> None:
        """linreg's own scan finds incomplete rows, which saves scikit-learn's pass over X."""
        if n_used < self.n_rows:
            raise InputError(
                f"X contains NaN in {self.n_rows - n_used:,} of its rows. Impute or drop them."
            )


def converted(alpha: Any, l1_ratio: float) -> tuple[Any, float]:
    """linreg's penalty and ratio. scikit-learn halves both the error and the squared term."""
    return alpha * (1 + l1_ratio), 2 * l1_ratio / (1 + l1_ratio)
