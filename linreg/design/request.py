"""What the caller asked to fit, before any rows are read."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence, Sized
from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np

from linreg.design.formula.expressions import quoted
from linreg.design.formula.nodes import (
    Call,
    Constant,
    Product,
    columns_in,
    is_always_factor,
    label,
)
from linreg.design.formula.terms import ParsedFormula
from linreg.design.limits import check_columns
from linreg.design.recipe.recipe import Recipe
from linreg.design.rows.frame import Given, Inputs
from linreg.design.tables.columns import library_of, read_column
from linreg.design.tables.containers import aligned, as_predictors, as_table, index_of, series_name
from linreg.design.tables.labels import BOOLEAN_LEVELS, Labels, is_missing
from linreg.design.tables.table import Table, tidy_name
from linreg.design.transforms.functions import OPERATORS
from linreg.errors import InputError

_HEADLESS = re.compile(r"(Unnamed: \d+)?")


class Request(NamedTuple):
    """A fitter's arguments.

    ``beside`` has a name or values for each role that was given: ``y``, ``weights``, ``cluster``,
    ``folds`` or an absorbed column. All are lined up, partitioned and checked for gaps alike.
    """

    formula: ParsedFormula | None
    data: Any
    beside: dict[str, Any]
    intercept: bool
    max_columns: int
    degree: int | None = None

    def inputs(self) -> Inputs:
        """The table, with the other columns lined up beside it."""
        table = as_predictors(self.data) if self.formula is None else _named_table(self.data)
        hint = "" if isinstance(self.data, Mapping) or table.positional else _misread(table)
        for name in self.formula.columns if self.formula else self.named_columns:
            table.position(name, hint)
        return self.inputs_from(table)

    def inputs_from(self, table: Table) -> Inputs:
        """The same for a partition, which lacks the columns that a formula only removes."""
        response = None if self.formula is None else self.formula.response
        roles = {"y": response, **self.beside} if isinstance(response, str) else self.beside
        beside = {role: lined_up(table, values, role) for role, values in roles.items()}
        if not isinstance(roles.get("y", ""), str):
            _check_apart(beside["y"], table)
        return Inputs(table, beside, response if isinstance(response, Call) else None)

    @property
    def named_columns(self) -> list[str]:
        """The columns of the table that are the response or have another role."""
        response = () if self.formula is None else columns_in([self.formula.response])
        return [*response, *(name for name in self.beside.values() if isinstance(name, str))]

    def draft(self, inputs: Inputs) -> Recipe:
        """The recipe, with nothing yet learned from the rows."""
        table, formula = inputs.table, self.formula
        if formula is None:
            names = self._others(table)
            check_columns(len(names) * (self.degree or 1), self.max_columns)
            products = _powers(names, self.degree or 1)
            response = inputs.beside["y"].name
            return Recipe(
                response, bool(self.intercept), None, products, positional=table.positional
            )
        products, has_intercept = formula.expand(self._others(table) if formula.has_dot else ())
        factors = {v: BOOLEAN_LEVELS for term in products for v in term if is_always_factor(v)}
        intercept = bool(self.intercept) and has_intercept and not formula.absorbed
        return Recipe(
            label(formula.response),
            intercept,
            formula.text,
            products,
            factors,
            offsets=formula.offsets,
            absorbed=formula.absorbed,
        )

    def _others(self, table: Table) -> tuple[str, ...]:
        """The columns that have no other role in this fit."""
        taken = set(map(tidy_name, self.named_columns))
        if not table.positional:
            named = taken.union(self.formula.columns if self.formula else ())
            headless = filter(_HEADLESS.fullmatch, table.names)
            taken |= {_blank(table, name) for name in headless if name not in named}
        return tuple(filterfalse(taken.__contains__, table.names))


def cluster_roles(cluster: Any) -> dict[str, Any]:
    """A role for each way of clustering. A list of one or two columns is no list of labels."""
    is_short = isinstance(cluster, list | tuple) and 1 <= len(cluster) <= 2
    if is_short and all(isinstance(way, Sized) for way in cluster):
        return {f"cluster[{position}]": way for position, way in enumerate(cluster)}
    return {} if cluster is None else {"cluster": cluster}


def lined_up(table: Table, values: Any, role: str) -> Given:
    """A column of the table, or values in the order of its rows."""
    if isinstance(values, str):
        return Given(values, table.column(values))
    if library_of(values) == "dask":
        raise InputError(f"{role} is a Dask collection, but the data is not. Call its .compute().")
    if not hasattr(values, "__len__") or getattr(values, "ndim", 1) == 0:
        raise InputError(f"{role} must be a column's name or a value for each row, not {values!r}.")
    if isinstance(values, list | tuple) and _are_names(values, table):
        if role == "cluster":
            raise InputError(f"cluster takes one column or two, not the {len(values)} {values!r}.")
        raise InputError(f"{role} takes one column, not {values!r}. Pass its name, with no list.")
    if table.index is None and len(values) == table.n_rows:
        table.index = index_of(values)
    values = aligned(role, values, table.n_rows, table.index)
    if index_of(values) is not None:
        table.owners.append(values.copy(deep=False))
    if (frame := as_table(values)) is not None:
        if len(frame.names) != 1:
            raise InputError(f"{role} has {len(frame.names)} columns. Pass one at a time.")
        return Given(frame.names[0], frame.column(frame.names[0]))
    name = series_name(values, role)
    return Given(name, read_column(name, values))


def _are_names(values: Sequence[Any], table: Table) -> bool:
    named = (isinstance(value, str) and value in table.positions for value in values)
    return 0 < len(values) < table.n_rows and all(named)


def _powers(names: tuple[str, ...], degree: int) -> tuple[Product, ...]:
    products: list[Product] = list(zip(names))
    for k in range(2, degree + 1):
        products += [(Call(OPERATORS["Pow"], (n, Constant(k)), f"{quoted(n)}^{k}"),) for n in names]
    return tuple(products)


def _named_table(data: Any) -> Table:
    table = as_table(data)
    if table is None:
        raise InputError(
            f"A formula needs data with named columns, not a {type(data).__name__}. Pass a pandas, "
            "Polars or PyArrow table or a dict of columns, or pass (X, y) with no formula."
        )
    return table


def _misread(table: Table) -> str:
    """Advice to give if a column is not found, for a table that looks like a misread file."""
    names = table.names
    if len(names) == 1:
        return " Check read_csv's sep=, and pass skiprows= if there are lines above the header."
    if any(name.startswith("Unnamed: ") for name in names[1:]):
        return " If the file has lines above its header, pass skiprows= to read_csv."
    return ""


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
