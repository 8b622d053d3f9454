"""Rows that are changed on their way to a solver."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from linreg.design.matrix import Matrix, Result, Source


@dataclass(frozen=True)
class Mapped:
    """A `Source` of what ``change`` makes of each partition of another, at each read."""

    source: Source
    change: Callable[[Matrix], Matrix]

    @property
    def lazy(self) -> bool:
        return self.source.lazy

    @property
    def n_partitions(self) -> int:
        return self.source.n_partitions

    def total(self, function: Callable[[Matrix], Result]) -> Result:
        change = self.change  # A task that held ``self`` would carry the whole source.
        return self.source.total(lambda matrix: function(change(matrix)))
