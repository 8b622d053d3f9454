"""The levels of an absorbed factor, which may be millions, so they stay in arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Integers, Rows

# One array for each crossed column, with an entry for each level: all int64, or else all text.
Levels = tuple[NDArray[Any], ...]


class Groups(NamedTuple):
    """Row ``i`` is in level ``codes[i]``. Some levels may have no rows."""

    codes: Integers
    levels: Levels

    @classmethod
    def of(cls, *columns: NDArray[Any]) -> Groups:
        """The combinations of values that occur in the columns, in sorted order."""
        return cls.crossed([cls(*_numbered(column)) for column in columns])

    @classmethod
    def crossed(cls, factors: Sequence[Groups]) -> Groups:
        """The combinations of levels that occur."""
        joint = factors[0]
        for factor in factors[1:]:
            codes, (pairs,) = _numbered(joint.codes * factor.n_levels + factor.codes)
            left, right = np.divmod(pairs, max(factor.n_levels, 1))
            joint = cls(codes, (*joint.levels_at(left), *factor.levels_at(right)))
        return joint

    @property
    def n_levels(self) -> int:
        return len(self.levels[0])

    def levels_at(self, positions: Any) -> Levels:
        return tuple(column[positions] for column in self.levels)

    def take(self, rows: Rows) -> Groups:
        return Groups(self.codes[rows], self.levels)

    def compacted(self) -> Groups:
        """Without the levels that have no rows."""
        used = np.zeros(self.n_levels, dtype=bool)
        used[self.codes] = True
        return self if used.all() else Groups((used.cumsum() - 1)[self.codes], self.levels_at(used))

    def followed_by(self, other: Groups) -> Groups:
        """The rows of both, on the union of their levels."""
        places, levels = _union(self.levels, other.levels)
        codes = np.concatenate([self.codes, other.codes + self.n_levels])
        return Groups(places[codes], levels)

    def among(self, known: Levels) -> Integers:
        """Each row's position in ``known``, or -1. The text "4" finds 4."""
        if known is self.levels:
            return self.codes
        count, joint = len(known[0]), _union(known, self.levels)
        positions = np.full(joint.n_levels, -1)
        positions[joint.codes[:count]] = np.arange(count)
        return positions[joint.codes[count:]][self.codes]


def _union(first: Levels, second: Levels) -> Groups:
    def joined(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
        alike = a.dtype == b.dtype
        return np.concatenate([a, b] if alike else [a.astype(str), b.astype(str)])

    columns = map(joined, first, second)
    return Groups.of(*(c.astype(object) if c.dtype.kind == "U" else c for c in columns))


def _numbered(values: NDArray[Any]) -> tuple[Integers, Levels]:
    if values.dtype.kind == "i" and len(values):
        low, high = int(values.min()), int(values.max())
        # Identifiers that lie close together need no hash table.
        if high - low < 2 * len(values):
            whole_range = Groups(values - low, (low + np.arange(high - low + 1),))
            return whole_range.compacted()
    from pandas import factorize

    codes, distinct = factorize(values)
    # Unlike pandas' own, this sort takes linear time on levels that are mostly in order already.
    order = distinct.argsort(kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return ranks[codes], (distinct[order],)
