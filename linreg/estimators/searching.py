"""Estimators that choose their penalty, on scikit-learn's grids and splits and by its rules."""

from __future__ import annotations

import numbers
from collections.abc import Iterable
from typing import Any, Self, TypeAlias

import numpy as np
from sklearn import get_config
from sklearn.model_selection import BaseCrossValidator, BaseShuffleSplit, check_cv
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from linreg.arrays import Floats
from linreg.design.matrix import Matrix
from linreg.design.types import Predictors, Values
from linreg.errors import InputError
from linreg.estimators.base import Regressor
from linreg.estimators.sample import Sample, converted
from linreg.fit.base import Fit
from linreg.fit.settings import MAX_PENALTIES, checked_ratio, checked_size
from linreg.solve.enet.cv import ErrorCurve, RowSplit
from linreg.solve.enet.grid import default_grid
from linreg.solve.enet.leave_one_out import leave_one_out
from linreg.solve.enet.regression import Regression

# A number of folds, a splitter, or pairs of training and test rows.
CV: TypeAlias = int | BaseCrossValidator | BaseShuffleSplit | Iterable[RowSplit] | None
SCORINGS = (None, "neg_mean_squared_error", "r2")


class _Search(Regressor):
    cv: CV

    def fit(
        self,
        X: Predictors,
        y: Values,
        sample_weight: Values | float | None = None,
        **params: object,
    ) -> Self:
        """Choose the penalty, and fit all the rows with it.

        Parameters
        ----------
        X : array_like or sparse matrix of shape (n, d)
        y : array_like of shape (n,)
        sample_weight : array_like of shape (n,), optional
        **params
            Metadata for the splitter, such as ``groups``, if metadata routing is enabled.

        Returns
        -------
        self

        Examples
        --------
        >>> from linreg.estimators import RidgeCV
        >>> RidgeCV(alphas=[0.1, 10]).fit([[1], [2], [3], [4]], [2, 4, 6, 8]).alpha_
        0.1
        """
        if not params:
            return self._fit_targets(X, y, sample_weight, {})
        if not get_config()["enable_metadata_routing"]:
            raise InputError(
                f"Passing {', '.join(params)} to fit needs "
                "sklearn.set_config(enable_metadata_routing=True)."
            )
        routed = process_routing(self, "fit", **params)
        return self._fit_targets(X, y, sample_weight, routed.splitter.split)

    def get_metadata_routing(self) -> MetadataRouter:
        """Route what ``fit`` is given on to the splitter."""
        to_split = MethodMapping().add(caller="fit", callee="split")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(splitter=check_cv(self.cv), method_mapping=to_split)


class RidgeCV(_Search):
    """:class:`Ridge` with the best of ``alphas``, which it keeps as ``alpha_``.

    Parameters
    ----------
    alphas : array_like
        The values to try.
    fit_intercept : bool
        False fits no intercept. The intercept is never penalised.
    scoring : {None, "neg_mean_squared_error", "r2"}
        What ``best_score_`` measures. None is the first without ``cv``, and the second with it.
    cv : int, splitter or iterable of splits, optional
        The default leaves out each row in turn, in closed form.

    Examples
    --------
    >>> from linreg.estimators import RidgeCV
    >>> import linreg
    >>> cars = linreg.datasets.mtcars()
    >>> RidgeCV().fit(cars.drop(columns="mpg"), cars["mpg"]).alpha_
    10.0
    """

    def __init__(
        self,
        alphas: Values = (0.1, 1.0, 10.0),
        *,
        fit_intercept: bool = True,
        scoring: str | None = None,
        cv: CV = None,
    ) -> None:
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.scoring = scoring
        self.cv = cv

    def _choose(self, samples: list[Sample], metadata: dict[str, Any]) -> None:
        if self.scoring not in SCORINGS:
            raise InputError(
                f"scoring must be one of {SCORINGS}, but is {self.scoring!r}. For any other, "
                "put Ridge in GridSearchCV."
            )
        alphas = _checked_alphas(self.alphas)
        if self.cv is None:
            each = [self._left_out_scores(sample, alphas) for sample in samples]
        else:
            splits = _splits(samples[0], self.cv, metadata)
            each = [row for sample in samples for row in self._scores(sample, splits, alphas)]
        scores = np.mean(each, axis=0)
        self.alpha_, self.best_score_ = float(alphas[scores.argmax()]), float(scores.max())

    def _fit(self, sample: Sample) -> Fit:
        return sample.ridge(self.alpha_)

    def _left_out_scores(self, sample: Sample, alphas: Floats) -> Floats:
        if not alphas.all():
            raise InputError("alphas must be above 0 when cv is None.")
        whole = sample.regression
        squares = leave_one_out(whole, alphas)
        if self.scoring is None:
            return -squares / len(sample.y)
        errors = squares / sample.total_weight
        return _r_squared(errors, whole.matrix) if self.scoring == "r2" else -errors

    def _scores(self, sample: Sample, splits: list[RowSplit], alphas: Floats) -> Floats:
        """A row for each split. An alpha weighs a sum of squares, so its penalty varies."""
        whole = sample.regression
        totals = np.array([whole.matrix.row_weights()[train].sum() for train, _ in splits])
        errors = sample.split(splits, bool(alphas.all())).errors(alphas / totals[:, None], 0.0)
        if self.scoring not in (None, "r2"):
            return -errors
        tests = (whole.matrix.take(test) for _, test in splits)
        return np.array(list(map(_r_squared, errors, tests)))


class _PathSearch(_Search):
    eps: float
    alphas: Any
    _multi_output = False

    def _fit(self, sample: Sample) -> Fit:
        return sample.elastic_net(self.alpha_, self._ratio, self._curve)

    def _search(self, sample: Sample, ratios: list[float], metadata: dict[str, Any]) -> None:
        """Find the alpha and the ratio of least mean error over the splits."""
        given = None if isinstance(self.alphas, numbers.Integral) else _checked_alphas(self.alphas)
        splits = sample.split(
            _splits(sample, self.cv, metadata), given is None or bool(given.all())
        )
        grids = (
            self._grids(sample.regression, ratios)
            if given is None
            else [np.sort(given)[::-1]] * len(ratios)
        )
        paths = list(map(converted, grids, ratios))
        errors = np.array([splits.errors(*path).T for path in paths])
        means = errors.mean(axis=-1)
        best, at = np.unravel_index(means.argmin(), means.shape)
        self.alpha_, self.mse_path_ = float(grids[best][at]), errors.squeeze()
        self.alphas_ = np.array(grids) if given is None and len(ratios) > 1 else grids[0]
        equal = np.full(len(splits.weights), 1 / len(splits.weights))
        self._curve = ErrorCurve.of(paths[best][0], errors[best].T, equal, 1.0)
        self._ratio = ratios[best]

    def _grids(self, whole: Regression, ratios: list[float]) -> list[Floats]:
        if not 1 <= self.alphas <= MAX_PENALTIES:
            raise InputError(f"alphas must be from 1 to {MAX_PENALTIES:,}, or a list of values.")
        if not checked_size("eps", self.eps) or not all(ratios):
            raise InputError("eps and l1_ratio must be above 0, unless alphas lists the values.")
        shape = np.geomspace(1, self.eps, self.alphas) * default_grid(whole.problem(), 1.0)[0] / 2
        return [shape / ratio for ratio in ratios]


class LassoCV(_PathSearch):
    """:class:`Lasso` with ``alpha_`` chosen from ``alphas_``, by the errors in ``mse_path_``.

    Parameters
    ----------
    eps : float
        The smallest alpha of the grid, over the largest.
    alphas : int or array_like
        The size of the grid, or the grid itself.
    fit_intercept : bool
        False fits no intercept. The intercept is never penalised.
    cv : int, splitter or iterable of splits, optional
        The default is five folds of neighbouring rows.

    Examples
    --------
    >>> from linreg.estimators import LassoCV
    >>> import linreg
    >>> cars = linreg.datasets.mtcars()
    >>> LassoCV().fit(cars[["wt", "qsec"]], cars["mpg"]).mse_path_.shape
    (100, 5)
    """

    def __init__(
        self,
        *,
        eps: float = 1e-3,
        alphas: int | Values = 100,
        fit_intercept: bool = True,
        cv: CV = None,
    ) -> None:
        self.eps = eps
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.cv = cv

    def _choose(self, samples: list[Sample], metadata: dict[str, Any]) -> None:
        self._search(samples[0], [1.0], metadata)


class ElasticNetCV(_PathSearch):
    """:class:`ElasticNet` with ``alpha_`` and ``l1_ratio_`` chosen as in :class:`LassoCV`.

    Parameters
    ----------
    l1_ratio : float or list of float
        Each is tried, with a grid of its own.
    eps, alphas, fit_intercept, cv
        As for :class:`LassoCV`.

    Examples
    --------
    >>> from linreg.estimators import ElasticNetCV
    >>> import linreg
    >>> cars = linreg.datasets.mtcars()
    >>> ElasticNetCV(l1_ratio=[0.2, 0.9]).fit(cars[["wt", "qsec"]], cars["mpg"]).alphas_.shape
    (2, 100)
    """

    def __init__(
        self,
        *,
        l1_ratio: float | Values = 0.5,
        eps: float = 1e-3,
        alphas: int | Values = 100,
        fit_intercept: bool = True,
        cv: CV = None,
    ) -> None:
        self.l1_ratio = l1_ratio
        self.eps = eps
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.cv = cv

    def _choose(self, samples: list[Sample], metadata: dict[str, Any]) -> None:
        given = np.asarray(self.l1_ratio).ravel().tolist()
        ratios = [checked_ratio(ratio) for ratio in given or [None]]
        self._search(samples[0], ratios, metadata)
        self.l1_ratio_ = self._ratio


def _checked_alphas(alphas: Any) -> Floats:
    values = np.ravel(alphas).tolist()
    if not 1 <= len(values) <= MAX_PENALTIES:
        raise InputError(f"alphas must hold from 1 to {MAX_PENALTIES:,} values.")
    return np.array([checked_size("Each of alphas", value) for value in values])


def _splits(sample: Sample, cv: CV, metadata: dict[str, Any]) -> list[RowSplit]:
    """The splits of ``cv``, which counts the rows of zero weight that the design leaves out."""
    used = np.ones(len(sample.y), dtype=bool) if sample.weights is None else sample.weights > 0
    places = np.where(used, np.cumsum(used) - 1, -1)

    def in_use(rows: Any) -> Any:
        found = places[rows]
        return found if used.all() else found[found >= 0]

    given = check_cv(cv).split(sample.X, sample.y, **metadata)
    splits = [(in_use(train), in_use(test)) for train, test in given]
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise InputError("Every split of cv needs training and test rows of positive weight.")
    return splits


def _r_squared(errors: Floats, rows: Matrix) -> Floats:
    assert rows.response is not None
    if rows.n_rows < 2:
        raise InputError(
            "R-squared needs two test rows or more in every split. Use fewer splits, or "
            "scoring='neg_mean_squared_error'."
        )
    moved = rows.response - rows.response[0]
    deviations = moved - np.average(moved, weights=rows.weights)
    variance = np.average(deviations**2, weights=rows.weights)
    return 1 - errors / variance if variance else (errors == 0).astype(float)
