"""What the caller asked to fit, before any rows are read."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from linreg.design.formula.expressions import quoted
from linreg.design.formula.nodes import (
    LOGICAL,
    Call,
    Constant,
    Product,
    Variable,
    calls,
    columns_in,
    label,
)
from linreg.design.formula.terms import Formula, parse_formula
from linreg.design.limits import check_columns
from linreg.design.recipe.recipe import Recipe
from linreg.design.rows.frame import Given, Inputs
from linreg.design.tables.columns import library_of, read_column
from linreg.design.tables.containers import aligned, as_predictors, as_table, index_of, series_name
from linreg.design.tables.labels import BOOLEAN_LEVELS, Labels, Level, is_missing
from linreg.design.tables.table import Table, tidy_name
from linreg.errors import InputError

_HEADLESS = re.compile(r"(Unnamed: \d+)?")


class Request(NamedTuple):
    """A fitter's arguments. Each of ``y``, ``weights`` and ``groups`` is a name or values."""

    formula: str | None
    data: Any
    y: Any
    weights: Any
    groups: Any
    groups_name: str
    intercept: bool
    max_columns: int
    degree: int | None = None

    def inputs(self) -> Inputs:
        """The table, with the other columns lined up beside it."""
        table = as_predictors(self.data) if self.formula is None else _named_table(self.data)
        y = self.y if self.formula is None else parse_formula(self.formula).response
        response = y if isinstance(y, Call) else beside(table, y, "y")
        if isinstance(response, Given) and not isinstance(y, str):
            _check_apart(response, table)
        return Inputs(
            table,
            response,
            None if self.weights is None else beside(table, self.weights, "weights"),
            None if self.groups is None else beside(table, self.groups, self.groups_name),
        )

    def draft(self, inputs: Inputs) -> Recipe:
        """The recipe, with nothing yet learned from the rows."""
        table = inputs.table
        if self.formula is None:
            names = self._others(table, None)
            check_columns(len(names) * (self.degree or 1), self.max_columns)
            response = inputs.response.name if isinstance(inputs.response, Given) else "y"
            return _plain_recipe(
                response, bool(self.intercept), names, self.degree or 1, table.positional
            )
        formula = parse_formula(self.formula)
        for name in formula.columns:
            table.position(name)
        others = self._others(table, formula) if formula.has_dot else ()
        return _formula_recipe(formula, others, bool(self.intercept))

    def _others(self, table: Table, formula: Formula | None) -> tuple[str, ...]:
        """The columns that have no other role in this fit."""
        if table.positional and self.weights is self.groups is None and not isinstance(self.y, str):
            return table.names
        response = () if formula is None else columns_in([formula.response])
        roles = (*response, self.y, self.weights, self.groups)
        taken = {tidy_name(role) for role in roles if isinstance(role, str)}
        if not table.positional:
            named = taken if formula is None else {*taken, *formula.columns}
            headless = filter(_HEADLESS.fullmatch, table.names)
            taken |= {_blank(table, name) for name in headless if name not in named}
        return tuple([n for n in table.names if n not in taken]) if taken else table.names


def _check_apart(response: Given, X: Table) -> None:
    """A response that was left among the predictors would explain itself perfectly."""
    if X.positional or response.name not in X.positions or X.n_rows < 2:
        return
    given, own = response.column, X.column(response.name)
    if isinstance(given, Labels) or isinstance(own, Labels):
        return
    if np.array_equal(given, own, equal_nan=True):
        raise InputError(
            f"{response.name!r} is both the response and a column of X. Drop it from X, or pass "
            f"its name, {response.name!r}, as y."
        )


def _blank(table: Table, name: str) -> str:
    """A column with no header is skipped if it is blank. Otherwise it is probably row numbers."""
    if not table.n_rows or not is_missing(table.column(name)).all():
        raise InputError(
            f"The column {name!r} had no header in its file, so it may be a saved index. Drop it, "
            "pass index_col=0 to read_csv, or give it a name to use it as a predictor."
        )
    return name


def _named_table(data: Any) -> Table:
    table = as_table(data)
    if table is None:
        raise InputError(
            f"A formula needs data with named columns, not a {type(data).__name__}. Pass a pandas, "
            "Polars or PyArrow table or a dict of columns, or pass (X, y) with no formula."
        )
    return table


def beside(table: Table, values: Any, role: str) -> Given:
    """A column of the table, or values lined up with its rows."""
    if isinstance(values, str):
        return Given(values, table.column(values))
    if type(values) is np.ndarray and values.shape == (table.n_rows,):
        return Given(role, read_column(role, values))
    if library_of(values) == "dask":
        raise InputError(f"{role} is a Dask collection, but the data is not. Call its .compute().")
    if not hasattr(values, "__len__") or getattr(values, "ndim", 1) == 0:
        raise InputError(f"{role} must be a column's name or a value for each row, not {values!r}.")
    if isinstance(values, list | tuple) and _are_names(values, table):
        raise InputError(f"{role} takes one column, not {values!r}. Pass its name, with no list.")
    name = role
    if library_of(values) != "numpy":
        if table.index is None and len(values) == table.n_rows:
            table.index = index_of(values)
        values = aligned(role, values, table.n_rows, table.index)
        table.owners.append(values.copy(deep=False) if index_of(values) is not None else None)
        if (frame := as_table(values)) is not None:
            if len(frame.names) != 1:
                raise InputError(f"{role} has {len(frame.names)} columns. Pass one at a time.")
            return Given(frame.names[0], frame.column(frame.names[0]))
        name = series_name(values, role)
    return Given(name, read_column(name, aligned(role, values, table.n_rows, None)))


def _are_names(values: Sequence[Any], table: Table) -> bool:
    named = (isinstance(value, str) and value in table.positions for value in values)
    return 0 < len(values) < table.n_rows and all(named)


@functools.lru_cache(maxsize=32)
def _plain_recipe(
    response: str, intercept: bool, names: tuple[str, ...], degree: int, positional: bool
) -> Recipe:
    products: list[Product] = [(name,) for name in names]
    for power in range(2, degree + 1):
        exponent = Constant(float(power))
        products += [(Call("^", (n, exponent), text=f"{quoted(n)}^{power}"),) for n in names]
    return Recipe(response, intercept, None, tuple(products), positional=positional)


@functools.lru_cache(maxsize=32)
def _formula_recipe(formula: Formula, others: tuple[str, ...], intercept: bool) -> Recipe:
    products, has_intercept = formula.expand(others)
    factors: dict[Variable, tuple[Level, ...]] = {
        variable: BOOLEAN_LEVELS
        for term in products
        for variable in term
        if isinstance(variable, Call) and calls(variable, "C", *LOGICAL)
    }
    response = label(formula.response)
    return Recipe(response, intercept and has_intercept, formula.text, products, factors)
