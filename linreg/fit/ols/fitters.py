"""The least-squares fitters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from linreg.design import Design, polynomial_design
from linreg.design.request import cluster_roles
from linreg.design.types import Column, Formula, Predictors, Table
from linreg.errors import InputError
from linreg.fit.keywords import by_either_name
from linreg.fit.ols.notes import report
from linreg.fit.ols.result import OLSFit
from linreg.fit.stream import SummedMoments, design_of
from linreg.inference.goodness import r_squared
from linreg.inference.sandwich import (
    Choice,
    CovarianceName,
    estimate_covariance,
    needs_dense_dummies,
)
from linreg.solve.levels.factor import LongFactor
from linreg.solve.levels.solve import eliminated_least_squares
from linreg.solve.lstsq.solution import Solution
from linreg.solve.lstsq.solve import least_squares


@by_either_name
def ols(
    formula_or_X: Formula | Predictors | SummedMoments,
    y: Column | Table | None = None,
    *,
    data: Table | None = None,
    weights: Column | None = None,
    intercept: bool = True,
    cov: CovarianceName = "classical",
    cluster: Column | Sequence[Column] | None = None,
    lags: int | None = None,
) -> OLSFit:
    """Fit by least squares: minimise Σ w (y − ŷ)².

    Call it as ``ols(formula, data)`` or as ``ols(X, y)``.

    Parameters
    ----------
    formula_or_X : str or array_like
        A formula such as ``"y ~ x + C(g)"``, or the predictors: a 1-D or 2-D array, list,
        frame or Dask array, or a sum of :class:`Moments`. By keyword it is ``formula=``
        or ``X=``. Factors after a ``|``, as in ``"y ~ x | firm + year"``, are absorbed, and the
        result is an :class:`AbsorbedFit`.
    y : array_like or table
        The response for ``X``, or the table for a formula.
    data : table, optional
        The table for a formula, by keyword: pandas, Polars, PyArrow, Dask or a dict of columns.
    weights : str or array_like, optional
        A column name or values. A row's variance is taken to be σ² / weight, and a row of
        weight zero is left out.
    intercept : bool
        False fits no intercept, as ``0 +`` or ``- 1`` in a formula does.
    cov : {"classical", "HC0", "HC1", "HC2", "HC3", "HAC", "CR2"}
        The covariance behind every standard error, interval and test. The HC kinds allow
        each row its own variance. ``"HAC"``, Newey and West's, also allows correlation between
        nearby rows, which must be in order of time.
    cluster : str or array_like, optional
        A column name or labels. Errors may be correlated within a cluster. Up to 100 clusters
        the method is CR2, with Satterthwaite's degrees of freedom, and with more it is CR1.
        ``cov="CR2"`` asks for the first, and ``cov="HC1"`` for the second, as in Stata.
        A list of two, such as ``["firm", "year"]``, gives two-way CR1.
    lags : int, optional
        For ``cov="HAC"``, how many rows apart errors may be correlated. The default is
        ⌊4 (n / 100)^(2/9)⌋.

    Returns
    -------
    OLSFit
        The coefficients, with their standard errors, tests, predictions and diagnostics.

    Examples
    --------
    >>> import linreg
    >>> fit = linreg.ols("mpg ~ wt + hp", linreg.datasets.mtcars(), cov="HC3")
    >>> fit.coef.round(3).to_dict()
    {'Intercept': 37.227, 'wt': -3.878, 'hp': -0.032}
    >>> round(float(fit.std_errors["wt"]), 3)
    0.769
    """
    choice = Choice.of(cov, len(cluster_roles(cluster)), lags)
    design = design_of(
        formula_or_X,
        y,
        data=data,
        weights=weights,
        cluster=cluster,
        intercept=intercept,
        absorbs=True,
    )
    return _fit(design, choice)


def polynomial(
    x: Predictors,
    y: Column,
    degree: int,
    *,
    weights: Column | None = None,
    intercept: bool = True,
    cov: CovarianceName = "classical",
    cluster: Column | Sequence[Column] | None = None,
    lags: int | None = None,
) -> OLSFit:
    """Fit the powers of ``x`` up to ``degree`` by least squares.

    The powers are those of :func:`linreg.spec.polynomial_features`, carried with twice the
    usual digits. The fit predicts from raw ``x``.

    Parameters
    ----------
    x : array_like of shape (n,) or (n, d)
        The raw predictors.
    y : array_like of shape (n,)
        The response.
    degree : int
        The highest power, from 1 to 100.
    weights, intercept, cov, cluster, lags
        As for :func:`ols`.

    Returns
    -------
    OLSFit
        The coefficients, with their standard errors, tests, predictions and diagnostics.

    Examples
    --------
    >>> import linreg
    >>> cars = linreg.datasets.mtcars()
    >>> linreg.polynomial(cars["wt"], cars["mpg"], 2).predict([2.0, 4.0]).round(2).tolist()
    [27.85, 15.15]
    """
    choice = Choice.of(cov, len(cluster_roles(cluster)), lags)
    design = polynomial_design(x, y, degree, weights=weights, cluster=cluster, intercept=intercept)
    return _fit(design, choice)


def _fit(design: Design, choice: Choice) -> OLSFit:
    if choice.method == "HAC" and not design.ordered:
        raise InputError(
            "cov='HAC' needs the rows in a fixed order, which Dask does not promise after a "
            "shuffle, merge or sort. Sort the rows by time, then persist() them."
        )
    if design.recipe.absorbed:
        # Imported late, so that other fits never wait for SciPy's sparse solvers.
        from linreg.fit.ols.absorbed_fitter import fit_absorbed

        return fit_absorbed(design, choice)
    # Rows in memory are counted before any work, and partitions as they are summed.
    if not design.lazy:
        check_enough_rows(design, design.matrix.n_rows)
    solution = _solve(design, choice)
    check_enough_rows(design, solution.n_rows)
    assert solution.moments is not None
    covariance = estimate_covariance(design, solution, choice)
    return OLSFit(
        _recipe=design.recipe,
        _design=design,
        _solution=solution,
        _covariance=covariance,
        notes=report(design, solution, covariance),
        n_obs=solution.n_rows,
        r_squared=r_squared(solution),
        _weighted=design.weighted,
        _log_weight_sum=float(solution.moments.log_weight_sum),
    )


def _solve(design: Design, choice: Choice) -> Solution:
    if factor := LongFactor.of(design.recipe):
        solution = eliminated_least_squares(design, factor)
        if not needs_dense_dummies(design, solution, choice):
            # On Dask the levels are counted as the rows are read.
            return replace(solution, factor=replace(factor, recipe=design.recipe))
    return least_squares(design, design.recipe.intercept, design.recipe)


def check_enough_rows(design: Design, n_rows: int) -> None:
    count = design.recipe.n_columns + design.recipe.intercept
    if count > n_rows:
        raise InputError(
            " ".join(
                [
                    f"The model has {count:,} coefficients but only {n_rows:,} usable "
                    f"row{'s' * (n_rows != 1)}, so least squares has no single answer.",
                    *design.notes,
                    "Use fewer terms or more rows, or fit with linreg.ridge or linreg.lasso.",
                ]
            )
        )
