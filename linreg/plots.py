"""Plots of a fit, in the current Matplotlib style.

Each single plot draws on ``ax``, or on a new figure, and returns the axes. Further keywords,
such as ``xlabel``, ``ylabel``, ``title`` and ``xlim``, go to ``Axes.set``. Labels that ``ax``
already has are kept. A Dask fit plots a sample of its rows, and says so.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from linreg.arrays import Floats
from linreg.design.tables.labels import Level, level_text
from linreg.design.types import Values
from linreg.errors import InputError
from linreg.inference import grid
from linreg.inference.distributions import check_level
from linreg.report import canvas, curves, intervals, partial, residuals
from linreg.report.points import draw_points
from linreg.report.results import Fits, aligned, all_coefficients, estimates_of, named_fits
from linreg.report.rows import Fitted, in_memory, line_of, points_of, residuals_of
from linreg.report.selection import INTERCEPT, Patterns, select

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "added_variable",
    "coefficients",
    "diagnostics",
    "effect",
    "error_curve",
    "fitted_line",
    "loss_curve",
    "observed_vs_fitted",
    "path",
    "qq",
    "residuals_vs_fitted",
    "residuals_vs_leverage",
    "scale_location",
]

Panel = Callable[[residuals.Residuals, Axes | None], Axes]


# The results lie in a later layer, so they are described here by what the plots read.
class Path(Protocol):
    @property
    def penalties(self) -> Floats: ...
    @property
    def coef(self) -> pd.DataFrame: ...
    @property
    def _predictor_std(self) -> Floats: ...


class CrossValidated(Protocol):
    @property
    def penalty(self) -> float: ...
    @property
    def cv_errors(self) -> pd.DataFrame | None: ...


class Descended(Protocol):
    @property
    def losses(self) -> Floats: ...
    @property
    def loss(self) -> float: ...
    @property
    def min_loss(self) -> float: ...


def diagnostics(fit: Fitted) -> Figure:
    """The four diagnostic plots in one figure, with the three most extreme rows named in each.

    A fit with no leverage, such as a lasso, has :func:`observed_vs_fitted` as its fourth.

    Parameters
    ----------
    fit : Fit

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import linreg
    >>> figure = diagnostics(linreg.ols("mpg ~ disp", linreg.datasets.mtcars()))
    >>> [ax.get_title() for ax in figure.axes]
    ['Residuals against fitted', 'Normal Q-Q', 'Scale-location', 'Residuals against leverage']
    """
    fit, sample_note = in_memory(fit)
    rows = residuals_of(fit)
    last = residuals.draw_observed if rows.leverage is None else residuals.draw_leverage
    panels = (residuals.draw_residuals, residuals.draw_qq, residuals.draw_scale_location, last)
    figure = canvas.new_figure(scale=1.4)
    for draw, ax in zip(panels, figure.subplots(2, 2).flat, strict=True):
        draw(rows, ax)
    if sample_note:
        figure.supxlabel(sample_note, fontsize="medium")
    return figure


def residuals_vs_fitted(fit: Fitted, ax: Axes | None = None, **settings: object) -> Axes:
    """Residuals against fitted values. A bend in the smooth curve means a missing term.

    Parameters
    ----------
    fit : Fit
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    **settings
        Passed to ``Axes.set``, as in ``title="Cars"``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import linreg
    >>> ax = residuals_vs_fitted(linreg.ols("mpg ~ disp", linreg.datasets.mtcars()))
    >>> sorted(text.get_text() for text in ax.texts)
    ['Fiat 128', 'Pontiac Firebird', 'Toyota Corolla']
    """
    return _panel(residuals.draw_residuals, fit, ax, settings)


def qq(fit: Fitted, ax: Axes | None = None, **settings: object) -> Axes:
    """Standardised residuals against normal quantiles, with a line through the quartiles.

    Parameters
    ----------
    fit : Fit
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    **settings
        Passed to ``Axes.set``, as in ``title="Cars"``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import linreg
    >>> qq(linreg.ols("mpg ~ disp", linreg.datasets.mtcars())).get_xlabel()
    'Normal quantile'
    """
    return _panel(residuals.draw_qq, fit, ax, settings)


def scale_location(fit: Fitted, ax: Axes | None = None, **settings: object) -> Axes:
    """The size of the residuals against fitted values. A slope means unequal variance.

    Parameters
    ----------
    fit : Fit
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    **settings
        Passed to ``Axes.set``, as in ``title="Cars"``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import linreg
    >>> scale_location(linreg.ols("mpg ~ disp", linreg.datasets.mtcars())).get_ylabel()
    '√|standardised residual|'
    """
    return _panel(residuals.draw_scale_location, fit, ax, settings)


def residuals_vs_leverage(fit: Fitted, ax: Axes | None = None, **settings: object) -> Axes:
    """Standardised residuals against leverage, with Cook's distance 0.5 and 1 as contours.

    It names the rows of greatest Cook's distance. Only a least-squares fit has leverage.

    Parameters
    ----------
    fit : OLSFit
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    **settings
        Passed to ``Axes.set``, as in ``title="Cars"``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import linreg
    >>> ax = residuals_vs_leverage(linreg.ols("mpg ~ hp", linreg.datasets.mtcars()))
    >>> "Maserati Bora" in [text.get_text() for text in ax.texts]
    True
    """
    _require(fit, "influence", "residuals_vs_leverage needs a fit from linreg.ols or polynomial")
    return _panel(residuals.draw_leverage, fit, ax, settings)


def observed_vs_fitted(fit: Fitted, ax: Axes | None = None, **settings: object) -> Axes:
    """The response against fitted values, with the diagonal on which they would be equal.

    Parameters
    ----------
    fit : Fit
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    **settings
        Passed to ``Axes.set``, as in ``title="Cars"``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import linreg
    >>> observed_vs_fitted(linreg.ols("mpg ~ .", linreg.datasets.mtcars())).get_ylabel()
    'Observed value'
    """
    return _panel(residuals.draw_observed, fit, ax, settings)


def fitted_line(
    fit: Fitted, ax: Axes | None = None, *, level: float | None = 0.95, **settings: object
) -> Axes:
    """The data and the fitted curve of a model with one numeric input, however transformed.

    Parameters
    ----------
    fit : Fit
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    level : float or None
        The level of the confidence and prediction bands, or None for no bands. Only least
        squares has bands, and a weighted fit has only the first.
    **settings
        Passed to ``Axes.set``, as in ``title="Cars"``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import linreg
    >>> fit = linreg.ols("mpg ~ log(disp)", linreg.datasets.mtcars())
    >>> ax = fitted_line(fit, ylabel="Miles per gallon")
    >>> ax.get_xlabel(), ax.get_legend_handles_labels()[1]
    ('disp', ['Fit', '95% confidence', '95% prediction'])
    """
    fit, sample_note = in_memory(fit)
    x, y = points_of(fit)
    line = line_of(fit, x, level)
    ax = canvas.labelled_axes(ax, fit._recipe.inputs[0], fit._recipe.response)
    draw_points(ax, x, y)
    curves.draw_line(ax, *line)
    return _finish(ax, settings, sample_note)


def added_variable(fit: Fitted, name: str, ax: Axes | None = None, **settings: object) -> Axes:
    """The response against one column, once the other columns are regressed out of both.

    The line's slope is that column's coefficient, and the rows miss it by the fit's residuals.
    The three rows that pull hardest on the slope are named.

    Parameters
    ----------
    fit : OLSFit
    name : str
        A coefficient, as in ``fit.coef``.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    **settings
        Passed to ``Axes.set``, as in ``title="Cars"``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import linreg
    >>> fit = linreg.ols("mpg ~ wt + hp", linreg.datasets.mtcars())
    >>> linreg.plots.added_variable(fit, "hp").get_xlabel()
    'hp, given the others'
    """
    _require(fit, "conf_int", "added_variable needs a fit from linreg.ols or polynomial")
    name = partial.coefficient_named(fit, name)
    fit, sample_note = in_memory(fit)
    x, y = partial.added_variable_points(fit, name)
    given = ", given the others"
    ax = canvas.labelled_axes(ax, name + given, fit._recipe.response + given)
    residuals.draw_added(ax, x, y, fit.coef[name], fit.residuals, fit._design.matrix.weights)
    return _finish(ax, settings, sample_note)


def effect(
    fit: Fitted,
    variable: str,
    ax: Axes | None = None,
    *,
    by: str | None = None,
    at: Mapping[str, Level | Values] | None = None,
    level: float = 0.95,
    **settings: object,
) -> Axes:
    """The prediction and its confidence band along one variable, as ``fit.means`` gives them.

    Other numbers are at their means, and other factors' levels are weighted equally.

    Parameters
    ----------
    fit : OLSFit
    variable : str
        A column of the data. A number gets a curve over its fitted range, and a factor a point
        for each level.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    by : str, optional
        A factor, or a number with values in ``at``. Each of its values gets its own curve.
    at : dict, optional
        Values for any columns, in place of their range, mean or levels.
    level : float
        The coverage at each point, between 0 and 1.
    **settings
        Passed to ``Axes.set``, as in ``title="Cars"``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import linreg
    >>> fit = linreg.ols("mpg ~ log(hp) * C(am) + wt", linreg.datasets.mtcars())
    >>> len(linreg.plots.effect(fit, "hp", by="am").lines)
    2
    """
    _require(fit, "means", "effect needs a fit from linreg.ols or polynomial")
    variable = grid.input_named(fit._recipe, variable)
    groups = partial.effect_curves(fit, variable, by, at, level)
    values = next(iter(groups.values())).index
    is_curve = values.dtype.kind in "fiu" and variable not in grid.factor_inputs(fit._recipe)
    levels = list(map(level_text, values.tolist()))
    if not is_curve:
        intervals.check_count(levels, "Choose some levels with at=.")
    ax = canvas.labelled_axes(ax, variable, f"Mean {fit._recipe.response}, {_interval(level)}")
    if is_curve:
        intervals.draw_curves(ax, groups, by or "")
    else:
        intervals.draw_levels(ax, levels, groups, by or "")
    return _finish(ax, settings)


def coefficients(
    fits: Fits,
    ax: Axes | None = None,
    *,
    keep: Patterns = None,
    drop: Patterns = None,
    names: Iterable[str] | None = None,
    level: float = 0.95,
    **settings: object,
) -> Axes:
    """Each coefficient with its confidence interval, for one fit or several.

    Parameters
    ----------
    fits : fit, or list or dict of fits
        Only least squares has intervals. Any other fit gets points alone.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    keep, drop, names
        As for :func:`linreg.table`. The intercept is drawn only if ``keep`` asks for it.
    level : float
        The coverage, between 0 and 1.
    **settings
        Passed to ``Axes.set``, as in ``title="Cars"``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import linreg
    >>> fit = linreg.ols("mpg ~ wt + qsec", linreg.datasets.mtcars())
    >>> [label.get_text() for label in linreg.plots.coefficients(fit).get_yticklabels()]
    ['wt', 'qsec']
    """
    check_level(level)
    named = named_fits(fits, names)
    rows = aligned(named.values())
    shown, folded = select(all_coefficients(rows), keep, drop)
    shown = [name for name in shown if keep is not None or name != INTERCEPT]
    intervals.check_count(shown, "Choose them with keep=.")
    tables = {
        name: estimates_of(fit, level).set_axis([row.name for row in own])
        for (name, fit), own in zip(named.items(), rows, strict=True)
    }
    bounded = any(table["lower"].notna().any() for table in tables.values())
    if ax is None:
        ax = canvas.tall_axes(len(shown) * (1 + len(named)) / 2)
    ax = canvas.labelled_axes(ax, f"Estimate, {_interval(level)}" if bounded else "Estimate", "")
    intervals.draw_coefficients(ax, shown, tables)
    hidden = ", ".join(map(canvas.short_label, folded))
    return _finish(ax, settings, hidden and f"Not shown: {hidden}")


def path(result: Path, ax: Axes | None = None, **settings: object) -> Axes:
    """Each coefficient against the penalty, naming the ten largest in standardised size.

    Parameters
    ----------
    result : PenaltyPath
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    **settings
        Passed to ``Axes.set``, as in ``title="Cars"``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import linreg
    >>> ax = path(linreg.penalty_path("mpg ~ wt + hp", linreg.datasets.mtcars()))
    >>> [text.get_text() for text in ax.texts]
    ['wt', 'hp']
    """
    _require(result, "penalties", "path needs the result of linreg.penalty_path")
    slopes = result.coef.drop(columns="Intercept", errors="ignore")
    penalties, names = np.asarray(result.penalties), list(slopes.columns)
    ax = curves.draw_path(penalties, slopes.to_numpy(), result._predictor_std, names, ax)
    return _finish(ax, settings)


def error_curve(fit: CrossValidated, ax: Axes | None = None, **settings: object) -> Axes:
    """Cross-validated error against the penalty, with the minimum and the choice marked.

    Parameters
    ----------
    fit : PenalisedFit
        One whose penalty was cross-validated.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    **settings
        Passed to ``Axes.set``, as in ``title="Cars"``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import linreg
    >>> error_curve(linreg.lasso("mpg ~ .", linreg.datasets.mtcars())).get_xscale()
    'log'
    """
    table = _require(fit, "cv_errors", "error_curve needs a penalised fit with penalty=None")
    penalties, errors, spread = table[["penalty", "mse", "std_error"]].to_numpy().T
    return _finish(curves.draw_errors(penalties, errors, spread, fit.penalty, ax), settings)


def loss_curve(fit: Descended, ax: Axes | None = None, **settings: object) -> Axes:
    """The loss after each epoch of gradient descent, above that of the closed form.

    Parameters
    ----------
    fit : DescentFit
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.
    **settings
        Passed to ``Axes.set``, as in ``title="Cars"``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import linreg
    >>> fit = linreg.gradient_descent("mpg ~ disp", linreg.datasets.mtcars())
    >>> loss_curve(fit).get_legend_handles_labels()[1]
    ['Gradient descent', 'Closed form: 9.911']
    """
    losses = _require(fit, "losses", "loss_curve needs a fit from linreg.gradient_descent")
    return _finish(curves.draw_losses(np.append(losses, fit.loss), fit.min_loss, ax), settings)


def figure_of(ax: Axes) -> Figure:
    """The whole figure that holds ``ax``."""
    return ax.figure.figure


def _panel(draw: Panel, fit: Fitted, ax: Axes | None, settings: dict[str, object]) -> Axes:
    fit, sample_note = in_memory(fit)
    return _finish(draw(residuals_of(fit), ax), settings, sample_note)


def _interval(level: float) -> str:
    return f"with {100 * level:.10g}% interval"


def _finish(ax: Axes, settings: dict[str, object], footnote: str = "") -> Axes:
    if footnote:
        canvas.add_footnote(ax, footnote)
    ax.set(**settings)
    return ax


def _require(result: Any, name: str, need: str) -> Any:
    value = getattr(result, name, None)
    if value is None:
        raise InputError(f"{need}. This {type(result).__name__} has no {name}.")
    return value
