"""A fit's rows with another response, for tests that run a regression of their own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from linreg.design.matrix import Matrix, Source


@dataclass(frozen=True)
class Derived:
    """A source partitioned as ``base`` is, whose ``total`` alters each partition first."""

    base: Source
    total: Callable[[Callable[[Matrix], Any]], Any]

    @property
    def lazy(self) -> bool:
        return self.base.lazy

    @property
    def n_partitions(self) -> int:
        return self.base.n_partitions
