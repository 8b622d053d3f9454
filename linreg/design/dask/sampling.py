"""A seeded, uniform sample of the rows in many partitions.

Each row draws a random key, and those with the smallest keys are the sample.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Floats, Integers
from linreg.design.rows.frame import Given, Inputs
from linreg.design.tables.columns import read_column
from linreg.design.tables.labels import Column, Labels
from linreg.design.tables.table import Table


class Draw(NamedTuple):
    """Some rows of one partition: the table's columns, then those beside it."""

    keys: Floats
    index: Any
    names: tuple[str, ...]
    columns: list[NDArray[Any]]


def share(size: int, n_rows: int) -> float:
    """The keys to keep, so that ``size`` rows are among them by eight standard deviations."""
    return (size + 8 * math.sqrt(size) + 32) / n_rows


def draw(inputs: Inputs, kept: Integers | None, share: float, seed: int) -> list[Draw]:
    table = inputs.table
    keys = np.random.default_rng(seed).random(table.n_rows if kept is None else len(kept))
    chosen = np.flatnonzero(keys < share)
    if not len(chosen):
        return []
    rows = chosen if kept is None else kept[chosen]
    columns = [*map(table.column, table.names)]
    columns += [given.column for given in inputs.beside.values()]
    return [Draw(keys[chosen], table.index[rows], table.names, [_at(c, rows) for c in columns])]


def _at(column: Column, rows: Integers) -> NDArray[Any]:
    if isinstance(column, Labels):
        return column.take(rows).mapped(column.levels, None, object)
    return column[rows]


def gathered(draws: list[Draw], size: int, empty: Inputs) -> Inputs:
    """The sampled rows in their original order, with the roles that they have in ``empty``."""
    rows = np.sort(np.argsort(np.concatenate([d.keys for d in draws]))[:size])
    index = draws[0].index.append([d.index for d in draws[1:]])[rows]
    columns = [np.concatenate(same)[rows] for same in zip(*(d.columns for d in draws), strict=True)]
    names = draws[0].names
    roles = zip(empty.beside.items(), columns[len(names) :], strict=True)
    beside = {role: Given(name, read_column(name, values)) for (role, (name, _)), values in roles}
    return Inputs(Table(names, len(rows), columns.__getitem__, index), beside, empty.response)
