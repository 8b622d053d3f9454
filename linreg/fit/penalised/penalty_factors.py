"""Read ``penalty_factor=`` into one number for each column, and describe the result."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from linreg.arrays import Floats
from linreg.design import Recipe
from linreg.design.formula.spelling import Spellings
from linreg.design.limits import MAX_COLUMNS
from linreg.design.tables.containers import index_of
from linreg.design.tables.table import tidy_name
from linreg.design.types import Values
from linreg.errors import InputError
from linreg.fit.base import INTERCEPT
from linreg.fit.notes import LISTED
from linreg.fit.settings import checked_size

# A factor for each of some terms or columns, by name, or one for every column, in order.
PenaltyFactor: TypeAlias = Mapping[str, float] | Values


def factors_of(given: PenaltyFactor | None, recipe: Recipe) -> Floats | None:
    """The factor of each column of ``X``, or None if all are 1."""
    if given is None:
        return None
    labels = index_of(given)
    named = isinstance(given, Mapping) or (labels is not None and labels.dtype.kind == "O")
    factors = _by_name(given, recipe) if named else _in_order(given, len(recipe.names))
    if (n_free := np.count_nonzero(factors == 0)) > MAX_COLUMNS:
        raise InputError(
            f"penalty_factor is 0 for {n_free:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Give some of them a small positive factor."
        )
    return None if (factors == 1).all() else factors


def described(factors: Floats, recipe: Recipe) -> str:
    """The first few factors that are not 1, by term where a whole term shares one."""
    parts = []
    for name, columns, _ in recipe.terms:
        shared = len(set(factors[list(columns)])) == 1
        entries = [(name, columns[0])] if shared else [(recipe.names[j], j) for j in columns]
        parts += [f"{factors[j]:g} for {label}" for label, j in entries if factors[j] != 1]
    rest = f" and {len(parts) - LISTED:,} more" if len(parts) > LISTED else ""
    return f"{', '.join(parts[:LISTED])}{rest}{', otherwise 1' * bool((factors == 1).any())}"


def _by_name(given: Any, recipe: Recipe) -> Floats:
    meanings = {term.name: list(term.columns) for term in recipe.terms}
    meanings |= {name: [column] for column, name in enumerate(recipe.names)}
    entries, spellings = [], Spellings(meanings)
    for key, value in given.items():
        if (name := spellings.of(tidy_name(key))) not in meanings:
            raise _unknown(name, list(meanings))
        entries.append((meanings[name], checked_size(f"The penalty_factor of {name!r}", value)))
    factors = np.ones(len(recipe.names))
    # A column's own factor overrides that of its term, whichever is written first.
    for columns, value in sorted(entries, key=lambda entry: -len(entry[0])):
        factors[columns] = value
    return factors


def _in_order(given: Any, n_columns: int) -> Floats:
    values = np.asarray(given, dtype=object)
    if values.shape != (n_columns,):
        raise InputError(
            "penalty_factor must be a dict such as {'treated': 0}, or hold one number for each of "
            f"the model's {n_columns:,} columns, not counting the intercept."
        )
    return np.array([checked_size("Each penalty_factor", value) for value in values])


def _unknown(name: str, known: list[str]) -> InputError:
    if name == INTERCEPT:
        return InputError("The intercept is never penalised. Leave it out of penalty_factor.")
    nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)
    hint = f" The nearest is {nearest[0]!r}." if nearest else ""
    return InputError(
        f"penalty_factor names {name!r}, which is neither a term nor a column of the model.{hint}"
    )
