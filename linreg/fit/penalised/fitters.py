"""The penalised fitters."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from linreg.arrays import Floats
from linreg.design import MAX_WIDE_COLUMNS, Design
from linreg.design.types import Column, Formula, Predictors, Table, Values
from linreg.errors import InputError
from linreg.fit import settings
from linreg.fit.keywords import by_either_name
from linreg.fit.notes import announced, constant_response_note
from linreg.fit.penalised.conversions import explaining_alpha
from linreg.fit.penalised.notes import aliasing_notes, edge_notes
from linreg.fit.penalised.penalty_factors import PenaltyFactor, factors_of
from linreg.fit.penalised.result import PenalisedFit
from linreg.fit.stream import SummedMoments, design_of
from linreg.solve.enet.cv import ErrorCurve, Rule, cross_validate, splits_of_folds
from linreg.solve.enet.folds import Folds
from linreg.solve.enet.regression import Regression, regression_of
from linreg.solve.enet.scaling import Scaling
from linreg.solve.enet.solution import PenalisedSolution, Solutions


class _Choice(NamedTuple):
    """A penalty or how to choose one, and each column's share of it."""

    penalty: float | None
    penalties: Values | None
    folds: int | Column
    rule: Rule
    seed: int
    penalty_factor: PenaltyFactor | None


class Search(NamedTuple):
    """How cross-validation chose a penalty."""

    curve: ErrorCurve
    rule: Rule = "min"
    folds: Folds | None = None
    given_grid: bool = True


@by_either_name
@explaining_alpha
def lasso(
    formula_or_X: Formula | Predictors | SummedMoments,
    y: Column | Table | None = None,
    penalty: float | None = None,
    *,
    data: Table | None = None,
    weights: Column | None = None,
    intercept: bool = True,
    standardize: bool = True,
    penalty_factor: PenaltyFactor | None = None,
    folds: int | Column = 10,
    rule: Rule = "min",
    seed: int = 0,
    penalties: Values | None = None,
) -> PenalisedFit:
    """Minimise MSE + λ‖w‖₁, which sets some coefficients to exactly zero.

    Call it as ``lasso(formula, data)`` or as ``lasso(X, y)``. The result is certified: its
    relative duality gap is at most 1e-9, or else :class:`ConvergenceError` is raised.

    Parameters
    ----------
    formula_or_X : str or array_like
        A formula such as ``"y ~ x + C(g)"``, or the predictors, as for :func:`ols`.
    y : array_like or table
        The response for ``X``, or the table for a formula.
    data : table, optional
        The table for a formula, by keyword.
    penalty : float, optional
        λ, at least 0. None chooses it by cross-validation.
    weights : str or array_like, optional
        A column name or values. The MSE becomes a weighted mean, so only their ratios matter.
    intercept : bool
        False fits no intercept. The intercept is never penalised.
    penalty_factor : dict or array_like, optional
        Multiplies the penalty of each term or column that it names, as in ``{"treated": 0}``.
        Zero leaves it free, and the others have 1. An array has a factor for every column.
    standardize : bool
        True penalises predictors scaled to unit population standard deviation, and reports
        coefficients in the data's units. False penalises the coefficients as they are.
    folds : int, str or array_like
        The number of folds to draw, or a fold label for each row, or the column that holds them.
    rule : {"min", "1se"}
        Choose the least error, or the largest penalty within one standard error of it.
    seed : int
        Seeds the drawing of folds.
    penalties : array_like, optional
        The penalties to cross-validate, in place of a grid that is taken from the data.

    Returns
    -------
    PenalisedFit
        The coefficients, the penalty, the certificate and any cross-validated errors.

    Examples
    --------
    >>> import linreg
    >>> fit = linreg.lasso("mpg ~ .", linreg.datasets.mtcars(), penalty=2)
    >>> fit.coef[fit.coef != 0].round(3).to_dict()
    {'Intercept': 35.312, 'cyl': -0.87, 'hp': -0.01, 'wt': -2.595}
    """
    choice = _Choice(penalty, penalties, folds, rule, seed, penalty_factor)
    return _fit(formula_or_X, y, data, weights, intercept, standardize, 1.0, choice)


@by_either_name
@explaining_alpha
def ridge(
    formula_or_X: Formula | Predictors | SummedMoments,
    y: Column | Table | None = None,
    penalty: float | None = None,
    *,
    data: Table | None = None,
    weights: Column | None = None,
    intercept: bool = True,
    standardize: bool = True,
    penalty_factor: PenaltyFactor | None = None,
    folds: int | Column = 10,
    rule: Rule = "min",
    seed: int = 0,
    penalties: Values | None = None,
) -> PenalisedFit:
    """Minimise MSE + λ‖w‖₂², which shrinks every coefficient towards zero.

    Parameters
    ----------
    formula_or_X : str or array_like
        A formula such as ``"y ~ x + C(g)"``, or the predictors, as for :func:`ols`.
    y : array_like or table
        The response for ``X``, or the table for a formula.
    data : table, optional
        The table for a formula, by keyword.
    penalty : float, optional
        λ, at least 0. None chooses it by cross-validation.
    weights : str or array_like, optional
        A column name or values. The MSE becomes a weighted mean, so only their ratios matter.
    intercept : bool
        False fits no intercept. The intercept is never penalised.
    penalty_factor : dict or array_like, optional
        Multiplies the penalty of each term or column that it names, as in ``{"treated": 0}``.
        Zero leaves it free, and the others have 1. An array has a factor for every column.
    standardize : bool
        True penalises predictors scaled to unit population standard deviation, and reports
        coefficients in the data's units. False penalises the coefficients as they are.
    folds : int, str or array_like
        The number of folds to draw, or a fold label for each row, or the column that holds them.
    rule : {"min", "1se"}
        Choose the least error, or the largest penalty within one standard error of it.
    seed : int
        Seeds the drawing of folds.
    penalties : array_like, optional
        The penalties to cross-validate, in place of a grid that is taken from the data.

    Returns
    -------
    PenalisedFit
        The coefficients, the penalty, the certificate and any cross-validated errors.

    Examples
    --------
    >>> import linreg
    >>> fit = linreg.ridge("mpg ~ wt + hp", linreg.datasets.mtcars(), penalty=0.5)
    >>> fit.coef.round(3).to_dict()
    {'Intercept': 32.922, 'wt': -2.68, 'hp': -0.029}
    """
    choice = _Choice(penalty, penalties, folds, rule, seed, penalty_factor)
    return _fit(formula_or_X, y, data, weights, intercept, standardize, 0.0, choice)


@by_either_name
@explaining_alpha
def elastic_net(
    formula_or_X: Formula | Predictors | SummedMoments,
    y: Column | Table | None = None,
    penalty: float | None = None,
    *,
    l1_ratio: float = 0.5,
    data: Table | None = None,
    weights: Column | None = None,
    intercept: bool = True,
    standardize: bool = True,
    penalty_factor: PenaltyFactor | None = None,
    folds: int | Column = 10,
    rule: Rule = "min",
    seed: int = 0,
    penalties: Values | None = None,
) -> PenalisedFit:
    """Minimise MSE + α(ρ‖w‖₁ + (1 − ρ)‖w‖₂²), where α is ``penalty``.

    Parameters
    ----------
    formula_or_X : str or array_like
        A formula such as ``"y ~ x + C(g)"``, or the predictors, as for :func:`ols`.
    y : array_like or table
        The response for ``X``, or the table for a formula.
    data : table, optional
        The table for a formula, by keyword.
    penalty : float, optional
        α, at least 0. None chooses it by cross-validation.
    l1_ratio : float
        ρ, from 0 (ridge) to 1 (lasso).
    weights : str or array_like, optional
        A column name or values. The MSE becomes a weighted mean, so only their ratios matter.
    intercept : bool
        False fits no intercept. The intercept is never penalised.
    penalty_factor : dict or array_like, optional
        Multiplies the penalty of each term or column that it names, as in ``{"treated": 0}``.
        Zero leaves it free, and the others have 1. An array has a factor for every column.
    standardize : bool
        True penalises predictors scaled to unit population standard deviation, and reports
        coefficients in the data's units. False penalises the coefficients as they are.
    folds : int, str or array_like
        The number of folds to draw, or a fold label for each row, or the column that holds them.
    rule : {"min", "1se"}
        Choose the least error, or the largest penalty within one standard error of it.
    seed : int
        Seeds the drawing of folds.
    penalties : array_like, optional
        The penalties to cross-validate, in place of a grid that is taken from the data.

    Returns
    -------
    PenalisedFit
        The coefficients, the penalty, the certificate and any cross-validated errors.

    Examples
    --------
    >>> import linreg
    >>> fit = linreg.elastic_net("mpg ~ wt + hp", linreg.datasets.mtcars(), penalty=0.5)
    >>> fit.coef.round(3).to_dict()
    {'Intercept': 34.351, 'wt': -3.061, 'hp': -0.03}
    """
    choice = _Choice(penalty, penalties, folds, rule, seed, penalty_factor)
    return _fit(formula_or_X, y, data, weights, intercept, standardize, l1_ratio, choice)


def _fit(
    first: Formula | Predictors | SummedMoments,
    second: Column | Table | None,
    data: Table | None,
    weights: Column | None,
    intercept: bool,
    standardize: bool,
    l1_ratio: float,
    choice: _Choice,
) -> PenalisedFit:
    l1_ratio = settings.checked_ratio(l1_ratio)
    standardize = settings.checked_flag("standardize", standardize)
    choice = _checked(choice)
    labelled = choice.penalty is None and settings.fold_count(choice.folds) is None
    design = design_of(
        first,
        second,
        data=data,
        weights=weights,
        folds=choice.folds if labelled else None,
        intercept=intercept,
        max_columns=MAX_WIDE_COLUMNS,
    )
    recipe, penalty = design.recipe, choice.penalty
    scaling = Scaling(recipe.intercept, standardize, factors_of(choice.penalty_factor, recipe))
    regression = regression_of(
        design, scaling, recipe, single_fit=bool(penalty), has_l1=l1_ratio > 0
    )
    if penalty is not None:
        return fit_at(design, regression, penalty, l1_ratio)
    folds = Folds(settings.fold_count(choice.folds), choice.seed, design.lazy)
    grid = None if choice.penalties is None else _grid(choice.penalties, len(recipe.names))
    splits = splits_of_folds(regression, folds)
    curve = cross_validate(splits, l1_ratio, grid)
    penalty = float(curve.penalties[curve.choose(choice.rule)])
    search = Search(curve, choice.rule, folds, given_grid=grid is not None)
    return fit_at(design, splits.whole, penalty, l1_ratio, search)


def fit_at(
    design: Design,
    regression: Regression,
    penalty: float,
    l1_ratio: float,
    search: Search | None = None,
) -> PenalisedFit:
    """The fit at one penalty, which ``search`` chose if there was one."""
    solved, aliased = regression.fit(penalty, l1_ratio)
    notes = aliasing_notes(design.recipe, aliased, penalty)
    return fit_of(design, regression, solved, penalty, l1_ratio, search, *notes)


def fit_of(
    design: Design,
    regression: Regression,
    solved: Solutions,
    penalty: float,
    l1_ratio: float,
    search: Search | None,
    *notes: str,
) -> PenalisedFit:
    """The result that holds one solution."""
    recipe, problem = design.recipe, regression.problem()
    if math.isnan(r_squared := float(1 - solved.unexplained[0])):
        notes = (*notes, constant_response_note(recipe))
    elif search is not None:
        notes = (*notes, *edge_notes(search.curve, search.given_grid))
    coef = solved.coef(recipe.intercept)[0]
    return PenalisedFit(
        _recipe=recipe,
        _design=design,
        _solution=PenalisedSolution(coef, solved.centre, float(solved.heights[0])),
        notes=announced(*design.notes, *notes),
        n_obs=problem.n_rows,
        r_squared=r_squared,
        penalty=penalty,
        l1_ratio=l1_ratio,
        standardize=regression.scaling.standardize,
        objective=problem.objective(solved, penalty, l1_ratio),
        gap=float(solved.gaps[0]),
        rule=None if search is None else search.rule,
        _weighted=design.weighted,
        _predictor_std=problem.predictor_std,
        _factors=regression.scaling.penalty_factors,
        _curve=None if search is None else search.curve,
        _folds=None if search is None else search.folds,
    )


def _checked(choice: _Choice) -> _Choice:
    if choice.penalty is not None and choice.penalties is not None:
        raise InputError("Pass penalty= to fix the penalty, or penalties= to choose among some.")
    return choice._replace(
        penalty=None if choice.penalty is None else settings.checked_penalty(choice.penalty),
        rule=settings.checked_rule(choice.rule),
        seed=settings.checked_whole("seed", choice.seed, 0),
    )


def _grid(penalties: Values, n_predictors: int) -> Floats:
    grid = np.unique(settings.checked_penalties(penalties, n_predictors))[::-1]
    if grid[-1] == 0:
        raise InputError(
            "The penalties to cross-validate must be above 0. Replace 0 with a tiny penalty."
        )
    return grid
