"""Which factors of a within-transformed design have each of their levels in one cluster."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Booleans, Integers
from linreg.design import Design
from linreg.design.matrix import Matrix
from linreg.inference.cluster_sums import level_labels

# An absorbed factor is known by its position, and one among the predictors by its columns.
Factor = int | tuple[int, ...]


class Nested(NamedTuple):
    """The positions of such absorbed factors, and such factors' columns of ``[1, X, y]``."""

    absorbed: list[int]
    columns: set[int]

    @classmethod
    def of(cls, design: Design) -> Nested:
        factors = {factor for factor, _ in design.total(_homes_in).found}
        columns = {column for factor in factors if isinstance(factor, tuple) for column in factor}
        return cls(sorted(factor for factor in factors if isinstance(factor, int)), columns - {0})


@dataclass(frozen=True)
class _Homes:
    """For a factor nested in one way of clustering: which levels occur, and each one's cluster."""

    found: dict[tuple[Factor, int], tuple[Booleans, NDArray[Any]]]

    def __add__(self, other: _Homes) -> _Homes:
        found = {}
        for key in self.found.keys() & other.found.keys():
            (here, ours), (there, theirs) = self.found[key], other.found[key]
            if np.array_equal(ours[here & there], theirs[here & there]):
                found[key] = here | there, np.where(here, ours.astype(object), theirs)
        return _Homes(found)


def _homes_in(matrix: Matrix) -> _Homes:
    factors: dict[Factor, tuple[Integers, int]] = {
        k: (groups.codes, groups.n_levels) for k, groups in enumerate(matrix.absorbed)
    }
    raw = matrix.untransformed
    assert raw is not None
    for piece in raw.groupings:
        codes = piece.codes if raw.kept is None else piece.codes[raw.kept]
        factors[tuple(piece.columns.tolist())] = codes, len(piece.columns)
    found = {}
    for factor, (codes, count) in factors.items():
        for way, labels in enumerate(matrix.clusters):
            if (homes := level_labels(codes, count, labels)) is not None:
                found[factor, way] = np.bincount(codes, minlength=count) > 0, homes
    return _Homes(found)
