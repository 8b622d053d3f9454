"""One predictor's part in a least-squares fit: its added-variable points and its effect."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from linreg.arrays import Floats
from linreg.design.tables.labels import Labels, as_numbers, is_number, level_text, listed
from linreg.errors import InputError
from linreg.inference import grid
from linreg.inference.norms import as_dense, unit_rows
from linreg.report.rows import GRID_POINTS
from linreg.report.selection import coefficients_of, select

if TYPE_CHECKING:
    import pandas as pd

    from linreg.design.tables.table import Table

# More curves than the colours of a cycle could not be told apart.
MAX_CURVES = 10


def coefficient_named(fit: Any, name: str) -> str:
    """The one coefficient that ``name`` stands for. A factor of two levels has only one."""
    if not isinstance(name, str):
        raise InputError(f"name must be the name of one coefficient, but is {name!r}.")
    names = select(coefficients_of(fit._recipe), name, None, option="name").shown
    if len(names) > 1:
        raise InputError(f"{name!r} has {len(names):,} coefficients. Name one of {listed(names)}.")
    if np.isnan(fit.coef[names[0]]):
        raise InputError(f"{names[0]!r} is aliased: the other columns leave none of it to plot.")
    return names[0]


def added_variable_points(fit: Any, name: str) -> tuple[Floats, Floats]:
    """A column and the response, each less its regression on the other columns.

    Nothing is refitted: column j of ``X inv(X'WX)`` is that residual over its squared length.
    """
    solution, matrix = fit._solution, fit._design.matrix
    position = fit.coef.index.get_loc(name)
    [direction], [length] = unit_rows(as_dense(solution.inverse_factor[[position]]))
    x = matrix.map_rows(lambda rows: solution.whiten(matrix, rows) @ direction) / length
    return x, fit.residuals.to_numpy() + fit.coef[name] * x


def effect_curves(
    fit: Any, variable: str, by: str | None, at: Mapping[str, Any] | None, level: float
) -> dict[str, pd.DataFrame]:
    """The adjusted means along ``variable``, for each value of ``by``."""
    recipe = fit._recipe
    group = None if by is None else grid.input_named(recipe, by)
    known = grid.factor_inputs(recipe) | grid.read_at(recipe, at)
    if group in known and (count := len(known[group].levels)) > MAX_CURVES:
        raise InputError(
            f"{group!r} has {count:,} values, and a plot can tell {MAX_CURVES} apart. "
            f"Choose some with at={{{group!r}: [...]}}."
        )
    if variable not in known:
        rows = fit._rows(f"effect() with no values of {variable!r} in at=")
        ends = rows.total_of_inputs(partial(_ends, variable))
        at = {**(at or {}), variable: np.linspace(min(ends), max(ends), GRID_POINTS)}
    means = fit.means(variable, by=group, at=at, level=level)
    if group is None:
        return {"": means}
    return {level_text(key): means.xs(key, level=0) for key in means.index.unique(0).tolist()}


def _ends(name: str, table: Table) -> list[float]:
    column = table.column(name)
    if isinstance(column, Labels) and not all(map(is_number, column.levels)):
        raise InputError(
            f"{name!r} holds labels but is not a factor of the model. Give the ones to draw, "
            f"as in at={{{name!r}: [...]}}."
        )
    values = as_numbers(name, column).values
    values = values[np.isfinite(values)]
    return [float(values.min()), float(values.max())] if len(values) else []
