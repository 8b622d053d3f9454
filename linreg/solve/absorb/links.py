"""Which levels of the absorbed factors occur together, and with what weight."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from linreg.arrays import Booleans, Floats, Integers
from linreg.caching import cached
from linreg.design.groups import Groups
from linreg.design.matrix import Matrix, Source


@dataclass(frozen=True, eq=False)
class Links:
    """A level of each factor, for each link. Those of several partitions add up.

    In memory each row is a link. Partitions merge the rows that share all their levels, and
    ``counts`` says how many those are. None stands for ones.
    """

    factors: tuple[Groups, ...]
    weights: Floats | None
    counts: Floats | None = None

    @classmethod
    def of(cls, source: Source) -> Links:
        def in_rows(matrix: Matrix) -> Links:
            return cls(tuple(groups.compacted() for groups in matrix.absorbed), matrix.weights)

        return source.total((lambda matrix: in_rows(matrix).merged()) if source.lazy else in_rows)

    def __len__(self) -> int:
        return len(self.factors[0].codes)

    def __add__(self, other: Links) -> Links:
        assert self.weights is not None
        assert other.weights is not None
        assert self.counts is not None
        assert other.counts is not None
        return Links(
            tuple(map(Groups.followed_by, self.factors, other.factors)),
            np.concatenate([self.weights, other.weights]),
            np.concatenate([self.counts, other.counts]),
        ).merged()

    @property
    def n_rows(self) -> int:
        return len(self) if self.counts is None else int(self.counts.sum())

    @cached
    def sizes(self) -> list[Integers]:
        """For each factor, the rows in each level."""
        return [np.bincount(f.codes, self.counts).astype(np.intp) for f in self.factors]

    def merged(self) -> Links:
        links = Groups.of(*(factor.codes for factor in self.factors))
        return Links(
            tuple(
                Groups(codes, factor.levels)
                for codes, factor in zip(links.levels, self.factors, strict=True)
            ),
            np.bincount(links.codes, self.weights).astype(float),
            np.bincount(links.codes, self.counts).astype(float),
        )

    def without_singletons(self) -> Links:
        """Drop each row that is alone in a level, until none is left (Correia, 2015)."""
        if not (dropped := self._singletons()).any():
            return self
        kept = np.flatnonzero(~dropped)
        weights, counts = (None if v is None else v[kept] for v in (self.weights, self.counts))
        return Links(tuple(f.take(kept).compacted() for f in self.factors), weights, counts)

    def _singletons(self) -> Booleans:
        dropped = np.zeros(len(self), dtype=bool)
        sizes = [size.copy() for size in self.sizes]
        if not any((size == 1).any() for size in sizes):
            return dropped
        # Once a level has one link left, the sum of its links' positions names that link. So a
        # long chain of singletons unravels without a pass over all the links at each step.
        owners = [np.zeros_like(size) for size in sizes]
        for factor, owner in zip(self.factors, owners, strict=True):
            np.add.at(owner, factor.codes, np.arange(len(self)))
        found: list[Integers] = [o[size == 1] for o, size in zip(owners, sizes, strict=True)]
        while len(alone := np.unique(np.concatenate(found))):
            dropped[alone], found = True, []
            for factor, size, owner in zip(self.factors, sizes, owners, strict=True):
                levels = factor.codes[alone]
                np.subtract.at(size, levels, 1)
                np.subtract.at(owner, levels, alone)
                found.append(owner[levels[size[levels] == 1]])
        return dropped
