"""Read the columns after a formula's ``|`` as groups of rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from linreg.arrays import Rows
from linreg.design.groups import Groups
from linreg.design.tables.labels import Column, Labels, as_labels, identifiers


def absorbed_roles(terms: Iterable[Iterable[str]]) -> dict[str, str]:
    """Each absorbed column travels beside the predictors, under a role of its own."""
    return {f"absorbed {name}": name for term in terms for name in term}


def absorbed_groups(
    terms: Sequence[Sequence[str]], beside: Mapping[str, tuple[str, Column]], rows: Rows
) -> tuple[Groups, ...]:
    """The groups of each term. Rows that only stand for values of the predictors have none."""
    roles = absorbed_roles(terms)
    if roles.keys() - beside.keys():
        return ()
    groups = {name: _groups_in(beside[role][1], rows) for role, name in roles.items()}
    return tuple(Groups.crossed([groups[name] for name in term]) for term in terms)


def _groups_in(column: Column, rows: Rows) -> Groups:
    """The levels of those rows, none of which is missing."""
    if isinstance(column, Labels):
        labels = column.take(rows)
    else:
        values = column[rows]
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int64, copy=False)
        if values.dtype.kind == "i" or (values.dtype.kind != "b" and (whole == values).all()):
            return Groups.of(whole)
        labels = as_labels(values)
    return Groups.of(identifiers(labels.levels)).take(labels.codes)
