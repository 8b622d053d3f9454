"""The gradient-descent fitter."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from linreg.design import Design, build_design
from linreg.design.types import Column, Formula, Predictors, Table
from linreg.errors import ConvergenceError, InputError
from linreg.fit.base import coefficient_names
from linreg.fit.descent.result import CONVERGED, DescentFit
from linreg.fit.keywords import by_either_name
from linreg.fit.notes import announced, constant_response_note
from linreg.fit.ols.aliasing import aliasing_note
from linreg.fit.ols.fitters import check_enough_rows
from linreg.fit.settings import checked_rate, checked_whole
from linreg.solve.descent.setting import Reached, Setting
from linreg.solve.descent.steps import Schedule, descend, whitened_rate
from linreg.solve.lstsq.solve import least_squares

# Descent holds the model's columns as one array of floats: at most 4 GB.
MAX_CELLS = 500_000_000
# The loss of each epoch is kept, and these take 800 MB.
MAX_EPOCHS = 100_000_000
# The most epochs when none are given. A chosen rate needs a few dozen.
WHITENED_EPOCHS = 1000
# With a given rate: a second or so of steps, and enough epochs to show a curve.
PLAIN_STEPS, MIN_PLAIN_EPOCHS = 10_000, 10


@by_either_name
def gradient_descent(
    formula_or_X: Formula | Predictors,
    y: Column | Table | None = None,
    *,
    data: Table | None = None,
    weights: Column | None = None,
    intercept: bool = True,
    learning_rate: float | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    seed: int = 0,
) -> DescentFit:
    """Minimise the mean squared error by repeating :func:`linreg.spec.train_step`.

    Call it as ``gradient_descent(formula, data)`` or as ``gradient_descent(X, y)``. The data must
    be in memory.

    Parameters
    ----------
    formula_or_X : str or array_like
        A formula such as ``"y ~ x + C(g)"``, or the predictors: a 1-D or 2-D array, list or
        frame. By keyword it is ``formula=`` or ``X=``.
    y : array_like or table
        The response for ``X``, or the table for a formula.
    data : table, optional
        The table for a formula, by keyword: pandas, Polars, PyArrow or a dict of columns.
    weights : str or array_like, optional
        A column name or values, which weight each row's squared error. A row of weight zero is
        left out.
    intercept : bool
        False fits no intercept, as ``0 +`` or ``- 1`` in a formula does.
    learning_rate : float, optional
        A given rate acts on the data as given, from zero coefficients, just as in
        ``train_step``. By default the columns are whitened and a stable rate is chosen, so that
        descent converges whatever their units and correlations.
    epochs : int, optional
        The exact number of passes over the rows. By default descent runs until it converges,
        but with a given ``learning_rate`` it gives up after about 10,000 steps.
    batch_size : int, optional
        The rows in each step, shuffled every epoch. The default is all of them.
    seed : int
        Seeds the shuffling.

    Returns
    -------
    DescentFit
        The coefficients, the loss at each epoch, and the distance from the closed form. It comes
        with a warning if your ``learning_rate`` or ``epochs`` left it short of the optimum.

    Raises
    ------
    ConvergenceError
        If ``learning_rate`` diverges. The message gives the stable limit.

    Examples
    --------
    >>> import linreg
    >>> fit = linreg.gradient_descent("mpg ~ disp", linreg.datasets.mtcars())
    >>> round(float(fit.coef["disp"]), 8), fit.converged
    (-0.04121512, True)
    """
    rate = None if learning_rate is None else checked_rate(learning_rate)
    epochs = None if epochs is None else checked_whole("epochs", epochs, 1, MAX_EPOCHS)
    batch_size = None if batch_size is None else checked_whole("batch_size", batch_size, 1)
    seed = checked_whole("seed", seed, 0)
    design = build_design(formula_or_X, y, data=data, weights=weights, intercept=intercept)
    setting = _setting(design, whitened=rate is None)
    n_rows = design.matrix.n_rows
    batch_size = batch_size if batch_size and batch_size < n_rows else None
    problem = setting.pose(in_batches=batch_size is not None)
    schedule = Schedule(
        rate=rate or whitened_rate(problem, batch_size),
        epochs=epochs or _most_epochs(setting.whitened, n_rows, batch_size),
        stop_early=epochs is None,
        batch_size=batch_size,
        seed=seed,
    )
    parameters, losses = descend(problem, schedule)
    reached = setting.reached(problem, parameters)
    shortfall = _shortfall(reached, len(losses), schedule, setting)
    notes = announced(*design.notes, *_notes(design, reached), *shortfall)
    with np.errstate(over="ignore", invalid="ignore"):  # y may be too large to square.
        losses = losses * setting.loss_unit
    return DescentFit(
        _recipe=design.recipe,
        _design=design,
        _solution=reached,
        notes=notes,
        n_obs=n_rows,
        r_squared=reached.r_squared,
        learning_rate=schedule.rate,
        whitened=setting.whitened,
        batch_size=batch_size,
        seed=seed,
        _losses=losses,
        _total_weight=setting.total_weight,
    )


def _setting(design: Design, whitened: bool) -> Setting:
    if design.lazy:
        raise InputError(
            "gradient_descent reads the rows many times, so it needs them in memory. Call "
            ".compute() on the Dask data, or use linreg.ols, which finds the same optimum."
        )
    matrix, width = design.matrix, len(coefficient_names(design.recipe))
    check_enough_rows(design, matrix.n_rows)
    if matrix.n_rows * width > MAX_CELLS:
        raise InputError(
            f"gradient_descent would hold {matrix.n_rows:,} rows of {width:,} columns, past its "
            f"limit of {MAX_CELLS:,} values. Use linreg.ols, which finds the same optimum."
        )
    with np.errstate(over="ignore"):
        total_weight = matrix.n_rows if matrix.weights is None else matrix.weights.sum()
    if total_weight == math.inf:
        raise InputError("The weights add up to more than a float holds. Divide by the largest.")
    return Setting(
        matrix,
        least_squares(design, design.recipe.intercept, design.recipe),
        float(total_weight),
        whitened,
    )


def _most_epochs(whitened: bool, n_rows: int, batch_size: int | None) -> int:
    if whitened:
        return WHITENED_EPOCHS
    return max(MIN_PLAIN_EPOCHS, PLAIN_STEPS // math.ceil(n_rows / (batch_size or n_rows)))


def _notes(design: Design, reached: Reached) -> Iterator[str]:
    if reached.optimum.aliased.any():
        names = coefficient_names(design.recipe)
        yield aliasing_note(reached.optimum.relations(), names, design.recipe.intercept)
    if math.isnan(reached.r_squared):
        yield constant_response_note(design.recipe)


def _shortfall(
    reached: Reached, epochs: int, schedule: Schedule, setting: Setting
) -> Iterator[str]:
    if reached.distance <= CONVERGED:
        return
    stopped = (
        f"Gradient descent has not converged after {epochs:,} "
        f"epoch{'s' * (epochs != 1)}: its fitted values are {reached.distance:.2g} "
        "standard deviations of the response from the closed form's."
    )
    if setting.whitened and schedule.stop_early:
        raise ConvergenceError(f"{stopped} Use linreg.ols.")
    chosen = {"learning_rate": not setting.whitened, "epochs": not schedule.stop_early}
    given = " and ".join(name for name, is_given in chosen.items() if is_given)
    yield f"{stopped} Leave {given} out to reach the optimum."
