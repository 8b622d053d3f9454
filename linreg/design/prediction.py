"""Apply a recipe to new rows."""

from __future__ import annotations

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linreg.design.fingerprint import flawed_rows
from linreg.design.matrix import Matrix
from linreg.design.pieces import side_by_side
from linreg.design.recipe.recipe import Recipe, RowFunction
from linreg.design.request import lined_up
from linreg.design.rows.absorbed import absorbed_roles
from linreg.design.rows.frame import Inputs
from linreg.design.rows.selection import RowFilter
from linreg.design.rows.unseen import matrices
from linreg.design.tables.columns import SERIES_LIBRARIES, as_array, library_of
from linreg.design.tables.containers import as_table, index_of, series_name
from linreg.design.tables.labels import listed
from linreg.design.tables.sparse import SparseTable
from linreg.design.tables.table import ArrayTable, Table, tidy_name
from linreg.design.types import Unseen
from linreg.errors import InputError


class Output(NamedTuple):
    """What to compute for each new row, and the name of its column or columns.

    ``shows_gaps`` promises a result that is NaN for a row with a NaN, and is not finite for a row
    with an infinity. ``unseen`` says what becomes of a level that the fit never saw.
    """

    function: RowFunction
    columns: str | list[str]
    shows_gaps: bool = False
    unseen: Unseen = "error"


def new_inputs(recipe: Recipe, new: Any, weights: Any) -> Inputs:
    table = _new_table(recipe, new)
    if isinstance(weights, Real):
        weights = np.full(table.n_rows, float(weights))
    roles = absorbed_roles(recipe.absorbed) | ({} if weights is None else {"weights": weights})
    return Inputs(table, {role: lined_up(table, values, role) for role, values in roles.items()})


def predicted(recipe: Recipe, inputs: Inputs, output: Output) -> Any:
    """One labelled row out for each row in."""
    plain = recipe.runs and not recipe.computed and not inputs.beside
    dense = not isinstance(inputs.table, SparseTable)
    if output.shows_gaps and plain and dense and inputs.table.n_rows:
        values = _of_every_row(recipe, inputs.table, output.function)
    else:
        values = _of_complete_rows(recipe, inputs, output)
    return labelled(values, inputs.table.index, output.columns)


def _of_complete_rows(recipe: Recipe, inputs: Inputs, output: Output) -> NDArray[Any]:
    values = np.empty(result_shape(inputs.table.n_rows, output.columns))
    filled = np.zeros(len(values), dtype=bool)
    for rows, matrix in matrices(recipe, inputs, output.unseen):
        if matrix.n_rows:
            found = matrix.plus_offset(output.function(matrix))
            if rows is None:
                return found
            values[rows], filled[rows] = found, True
    values[~filled] = np.nan
    return values


@np.errstate(invalid="ignore")
def _of_every_row(recipe: Recipe, table: Table, function: RowFunction) -> NDArray[Any]:
    """The results show which rows to look at, which saves reading them all twice."""
    pieces = side_by_side(1, table.blocks(recipe.inputs))
    values = function(Matrix(tuple(pieces), table.n_rows, recipe.n_columns))
    if len(rows := flawed_rows(values)):
        flaws = RowFilter(table)
        for piece in pieces:
            flaws.note_missing(
                flaws.sort_flaws(recipe.inputs[piece.start - 1 :], piece.values, rows)
            )
        flaws.refuse_infinite()
    return values


def result_shape(n_rows: int, columns: str | list[str]) -> tuple[int, ...]:
    return (n_rows,) if isinstance(columns, str) else (n_rows, len(columns))


def labelled(values: NDArray[Any], index: Any, columns: str | list[str]) -> Any:
    import pandas as pd

    # pandas may wrap an array of our own, but a view could be of the user's data.
    copy = values.base is not None or not values.flags.writeable
    # An index can be renamed in place, so the result gets its own.
    index = index.copy() if isinstance(index, pd.Index) else index
    if isinstance(columns, str):
        return pd.Series(values, index=index, name=columns, copy=copy)
    return pd.DataFrame(values, index=index, columns=columns, copy=copy)


def _new_table(recipe: Recipe, new: Any) -> Table:
    """New data with the recipe's input names: matched by name if it has names."""
    inputs, index = recipe.inputs, index_of(new)
    table = as_table(new)
    if table is None and index is not None and inputs and _is_one_row(index, inputs):
        table = as_table(new.to_frame().T)
    if table is not None:
        if not recipe.positional or all(name in table.positions for name in inputs):
            return table
        _check_width(recipe, len(table.names))
        return table.renamed(inputs)
    if len(inputs) == 1 and library_of(new) in SERIES_LIBRARIES:
        return Table([sole_name(recipe, new)], len(new), lambda _: new, index)
    if recipe.formula is not None and len(inputs) > 1:
        raise InputError(
            f"The new data needs the named columns {listed(inputs)}. Pass a data frame or a dict."
        )
    if library_of(new) == "scipy":
        _check_width(recipe, new.shape[-1])
        return SparseTable(new.reshape((1, -1)) if new.ndim == 1 else new, inputs)
    array = as_array("the new data", new)
    if array.ndim < 2:
        array = array.reshape((-1, 1) if len(inputs) <= 1 else (1, -1))
    if array.ndim > 2:
        raise InputError(f"The new data has shape {array.shape}. Pass one row per observation.")
    if inputs:
        _check_width(recipe, array.shape[1])
    return ArrayTable(array, inputs)


def sole_name(recipe: Recipe, series: Any) -> str:
    """What a lone series stands for. One that is named as another column is not the input."""
    (name,) = recipe.inputs
    named = isinstance(getattr(series, "name", None), str) and not recipe.positional
    return series_name(series, name) if named else name


def _is_one_row(index: Any, inputs: tuple[str, ...]) -> bool:
    """Whether a Series is labelled by column names, as ``frame.iloc[0]`` is."""
    if index.dtype.kind != "O" or (len(inputs) == 1 and inputs[0] not in index):
        return False
    return set(inputs) <= set(map(tidy_name, index))


def _check_width(recipe: Recipe, count: int) -> None:
    if count != len(recipe.inputs):
        raise InputError(
            f"The fit has {len(recipe.inputs)} input columns, but the new data has {count}. "
            "Pass the same columns in the same order, with one row for each observation."
        )
