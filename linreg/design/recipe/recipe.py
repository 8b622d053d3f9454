"""How to turn rows into model columns. A recipe holds no rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from itertools import chain
from typing import Any, cast

from numpy.typing import NDArray

from linreg.caching import cached
from linreg.design.formula.nodes import (
    Call,
    Product,
    Variable,
    bare,
    columns_in,
    learners_in,
)
from linreg.design.limits import check_columns
from linreg.design.matrix import Matrix
from linreg.design.recipe.layout import Coding, Levels, Run, Term, column_names, lay_out, terms_of
from linreg.design.transforms.base import State
from linreg.errors import InputError

RowFunction = Callable[[Matrix], NDArray[Any]]


@dataclass(frozen=True)
class Recipe:
    """The terms of a model, with the levels and scales that they learned from the data.

    Attributes
    ----------
    products
        The variables of each term, in R's order.
    factors
        The levels of each variable that is a factor, with the reference level first.
    state
        What each call such as ``poly`` or ``scale`` learned.
    positional
        Whether the inputs had no names, so that new columns are matched by position.
    offsets
        The calls of ``offset``. Their sum is taken from the response, and added to predictions.
    counts
        The number of fitted rows at each level of each factor. Early saved files have none.
    absorbed
        The columns of each factor after a ``|``. They hold the constant, so there is no intercept.
    """

    response: str
    intercept: bool
    formula: str | None
    products: tuple[Product, ...]
    factors: Levels = field(default_factory=dict)
    state: Mapping[Call, State] = field(default_factory=dict)
    positional: bool = False
    offsets: tuple[Call, ...] = ()
    counts: Mapping[Variable, tuple[int, ...]] = field(default_factory=dict, compare=False)
    absorbed: tuple[tuple[str, ...], ...] = ()

    @cached
    def names(self) -> tuple[str, ...]:
        """The names of the columns of ``X``."""
        return tuple([name for part in self.parts for name in column_names(part, self.factors)])

    @cached
    def terms(self) -> tuple[Term, ...]:
        return terms_of(self.parts)

    @cached
    def variables(self) -> tuple[Variable, ...]:
        return tuple(dict.fromkeys(chain.from_iterable(self.products)))

    @cached
    def _plain_columns(self) -> tuple[str, ...]:
        """The terms, if each is a numeric column. Thousands of these need no look one by one."""
        single = not (self.factors or self.offsets) and set(map(len, self.products)) == {1}
        plain = single and set(map(type, self.variables)) == {str}
        return cast(tuple[str, ...], self.variables) if plain else ()

    @cached
    def inputs(self) -> tuple[str, ...]:
        """The columns that prediction needs, apart from those that are only absorbed."""
        return self._plain_columns or columns_in([*self.variables, *self.offsets])

    @cached
    def bare_inputs(self) -> tuple[str, ...]:
        """The columns that stand alone, so that their content makes them numbers or factors."""
        if self._plain_columns:
            return self._plain_columns
        inner = [v if isinstance(v, str) else bare(v) for v in self.variables]
        return tuple(dict.fromkeys([name for name in inner if isinstance(name, str)]))

    @cached
    def parts(self) -> list[Run | Coding]:
        if self._plain_columns:
            return [Run(self._plain_columns)]
        return lay_out(self.products, self.factors, self.intercept or bool(self.absorbed))

    @cached
    def runs(self) -> list[Run]:
        return [part for part in self.parts if isinstance(part, Run)]

    @cached
    def computed(self) -> tuple[Variable, ...]:
        """The variables of every term that is more than a plain numeric column, and offsets."""
        codings = (part for part in self.parts if isinstance(part, Coding))
        variables = dict.fromkeys(variable for part in codings for variable in part.variables)
        return (*variables, *self.offsets)

    @cached
    def n_columns(self) -> int:
        return sum(part.n_columns for part in self.parts)

    @cached
    def n_computed(self) -> int:
        """How many values must be held for each row, beside the input."""
        return sum(part.n_dense() for part in self.parts if isinstance(part, Coding))

    @cached
    def learners(self) -> tuple[Call, ...]:
        """The calls that need state, each after any that it contains."""
        return () if self._plain_columns else learners_in([*self.variables, *self.offsets])

    def check_size(self, max_columns: int) -> None:
        if self.n_columns > max_columns:
            widest = max(self.parts, key=lambda part: part.n_columns)
            blamed = None
            if isinstance(widest, Coding) and 2 * widest.n_columns > self.n_columns:
                blamed = widest.name
            check_columns(self.n_columns, max_columns, blamed)

    def check_names(self) -> None:
        if not (self.products or self.intercept or self.absorbed):
            raise InputError("The model has no terms and no intercept. Add a predictor.")
        names = ("Intercept", *self.names) if self.intercept else self.names
        if len(set(names)) < len(names):
            clash = Counter(names).most_common(1)[0][0]
            raise InputError(
                f"Two of the model's columns would both be named {clash!r}. Rename or drop "
                "that column of the data."
            )

    def __getstate__(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}
