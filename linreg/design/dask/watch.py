"""Notice when a source no longer gives the rows that were fitted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from linreg.design.dask.digests import Digest
from linreg.design.dask.partitions import added
from linreg.design.formula.nodes import Variable
from linreg.design.matrix import Matrix
from linreg.design.pieces import Numbers
from linreg.design.recipe.factors import Census
from linreg.design.rows.frame import ModelFrame
from linreg.design.rows.selection import Tally
from linreg.design.rows.totals import ColumnSums
from linreg.design.tables.labels import Labels
from linreg.design.tables.table import Table
from linreg.errors import InputError


class Seen(NamedTuple):
    """What one partition held. The first read adds the last three."""

    tally: Tally
    digest: Digest
    sums: ColumnSums | None = None
    ahead: tuple[Digest, ...] = ()
    censuses: dict[Variable, Census] | None = None


class Watch:
    """What the first read of each partition gave, to hold every later read against.

    Attributes
    ----------
    rows_move
        Whether a row may be in another partition next time, so that only totals can agree.
    read_ahead
        The columns from which the recipe learned, with their digest at that time.
    """

    def __init__(self, shuffled: bool, rows_move: bool) -> None:
        self.shuffled = shuffled
        self.rows_move = rows_move
        self.read_ahead: list[tuple[tuple[str, ...], Digest]] = []
        self.first: list[Seen] = []

    @property
    def tally(self) -> Tally:
        return _total(self.first).tally

    @property
    def censuses(self) -> dict[Variable, Census]:
        """The levels of each factor in the rows used, once they have been read."""
        return added(*(each.censuses for each in self.first)) or {}

    def observer(self) -> Callable[[ModelFrame, Matrix], Seen]:
        """The function that looks at each partition in the next read."""
        ahead = None if self.first else [names for names, _ in self.read_ahead]
        return partial(_observe, self.shuffled, ahead)

    def accept(self, seen: list[Seen]) -> None:
        """Take in one read of all the partitions."""
        if self.first:
            self.check_all(seen)
            return
        for position, (_, digest) in enumerate(self.read_ahead):
            _require(digest.matches(added(*(each.ahead[position] for each in seen))))
        _total(seen).tally.require_rows()
        added(*(each.sums for each in seen)).refuse_totals()
        self.first = seen

    def check_all(self, seen: list[Seen]) -> None:
        _require_same(_total(self.first), _total(seen))

    def check_one(self, number: int, seen: Seen) -> None:
        _require_same(self.first[number], seen)


def columns_digest(shuffled: bool, table: Table, names: Sequence[str]) -> Digest:
    """The digest of those columns in every row. Gaps and labels count as zeros."""
    values = np.zeros((table.n_rows, len(names) or 1), order="F")
    for target, column in zip(values.T, map(table.column, names), strict=False):
        if not isinstance(column, Labels):
            np.copyto(target, column, where=np.isfinite(column))
    others = (Numbers(1, values[:, 1:]),)
    return Digest.of(
        Matrix(others, table.n_rows, len(values.T) - 1, response=values[:, 0]), shuffled
    )


def _observe(
    shuffled: bool, ahead: list[tuple[str, ...]] | None, frame: ModelFrame, matrix: Matrix
) -> Seen:
    if ahead is None:
        return Seen(frame.tally, Digest.of(matrix, shuffled))
    digests = tuple(columns_digest(shuffled, frame.table, names) for names in ahead)
    sums = frame.column_sums(whole=False)
    return Seen(frame.tally, Digest.of(matrix, shuffled), sums, digests, frame.censuses())


def _total(seen: list[Seen]) -> Seen:
    return Seen(added(*(each.tally for each in seen)), added(*(each.digest for each in seen)))


def _require_same(before: Seen, now: Seen) -> None:
    _require(before.tally == now.tally and before.digest.matches(now.digest))


def _require(same: bool) -> None:
    if not same:
        raise InputError(
            "The rows of the data have changed since it was first read, and they no longer "
            "belong to this fit. Fit again. If each read gives other rows, as with unseeded "
            "random numbers, persist() the data first."
        )
