"""Which coefficients a summary, a table or a plot shows."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from linreg.design.formula.nodes import Call, Variable, label
from linreg.design.formula.spelling import Spellings
from linreg.design.transforms.factor import Factor
from linreg.errors import InputError

if TYPE_CHECKING:
    from linreg.design import Recipe

Patterns = str | Iterable[str] | None

INTERCEPT = "Intercept"
# A factor with more coefficients than this is folded. The months are not.
LONG_FACTOR = 12


class Coefficient(NamedTuple):
    """``factor`` names a term that holds one, as ``firm`` for ``C(firm)``. Otherwise it is None."""

    name: str
    term: str
    factor: str | None = None
    long: bool = False


class Selection(NamedTuple):
    """The names to show, in order, and the names in each folded term."""

    shown: list[str]
    folded: dict[str, list[str]]


def coefficients_of(recipe: Recipe) -> list[Coefficient]:
    found = [Coefficient(INTERCEPT, INTERCEPT)] if recipe.intercept else []
    for term, variables in zip(recipe.terms, recipe.products, strict=True):
        has_factor = any(variable in recipe.factors for variable in variables)
        factor = ":".join(map(_column_name, variables)) if has_factor else None
        long = has_factor and len(term.columns) > LONG_FACTOR
        found += [Coefficient(recipe.names[i], term.name, factor, long) for i in term.columns]
    return found


def select(
    coefficients: Sequence[Coefficient], keep: Patterns, drop: Patterns, option: str = "keep"
) -> Selection:
    """Those in ``keep``, in its order, less those in ``drop``. With no ``keep``, long factors fold.

    ``coefficients`` may come from several fits, and so repeat. Errors call ``keep`` ``option``.
    """
    dropped = {row.name for row in _matches(coefficients, drop, "drop")}
    chosen = coefficients if keep is None else _matches(coefficients, keep, option)
    long = {row.factor for row in coefficients if row.long and keep is None}
    selection = Selection([], {})
    for row in {row.name: row for row in chosen if row.name not in dropped}.values():
        place = selection.folded.setdefault(row.term, []) if row.factor in long else selection.shown
        place.append(row.name)
    return selection


def _column_name(variable: Variable) -> str:
    if isinstance(variable, Call) and isinstance(variable.transform, Factor):
        column = variable.arguments[0]
        return column if isinstance(column, str) else variable.text
    return label(variable)


def _matches(rows: Sequence[Coefficient], patterns: Patterns, option: str) -> list[Coefficient]:
    if patterns is None:
        return []
    listed = isinstance(patterns, Iterable) and not isinstance(patterns, str)
    by_name: dict[str, list[Coefficient]] = {}
    for row in rows:
        for name in {row.name, row.term, row.factor or row.term}:
            by_name.setdefault(name, []).append(row)
    found, spellings = [], Spellings(by_name)
    for pattern in patterns if listed else [patterns]:
        if not isinstance(pattern, str):
            raise InputError(f"{option} takes a name or a list of names, but has {pattern!r}.")
        matched = by_name.get(pattern) or _wildcard_matches(rows, pattern)
        matched = matched or by_name.get(spellings.of(pattern), [])
        if not matched:
            nearest = difflib.get_close_matches(pattern, by_name, n=1, cutoff=0)
            hint = f"The nearest is {nearest[0]!r}." if nearest else "There are none."
            raise InputError(
                f"{option} has {pattern!r}, which matches no term or coefficient. {hint} "
                "In a name, * stands for any text."
            )
        found += matched
    return found


def _wildcard_matches(rows: Sequence[Coefficient], pattern: str) -> list[Coefficient]:
    # Not fnmatch: brackets are part of a level's name.
    expression = re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern))), re.DOTALL)
    return [row for row in rows if expression.fullmatch(row.name)]
