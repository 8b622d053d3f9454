"""The same model with some factors as dummy columns again, for what needs the hat matrix.

The dummies come first, so the last columns of Q are still those of the slopes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from linreg.design import Design
from linreg.design.matrix import Matrix
from linreg.design.pieces import Indicators, Numbers
from linreg.solve.absorb.dummies import Dummies
from linreg.solve.absorb.links import Links
from linreg.solve.absorb.within import absorb
from linreg.solve.lstsq.solution import Solution
from linreg.solve.lstsq.solve import least_squares

# The most levels that become columns, and the most values in those columns: 400 MB.
MAX_LEVELS, MAX_VALUES = 500, 50_000_000
LIMITS = f"{MAX_LEVELS} levels, and {MAX_VALUES:,} for levels × rows"


def is_within_limits(n_levels: int, n_rows: int) -> bool:
    return n_levels <= MAX_LEVELS and n_levels * n_rows <= MAX_VALUES


@dataclass(frozen=True, eq=False)
class WithDummies:
    """``steps`` take within-transformed rows to those that ``solution`` was solved on."""

    steps: tuple[Callable[[Matrix], Matrix], ...]
    solution: Solution

    @classmethod
    def of(cls, design: Design, solution: Solution, absorbed: Sequence[int]) -> WithDummies:
        """Only the factors at the positions ``absorbed`` stay absorbed."""
        if len(absorbed) == len(design.recipe.absorbed):
            return cls((), solution)
        steps: list[Callable[[Matrix], Matrix]] = [partial(_with_dummies, absorbed)]
        design = design.mapped(steps[0])
        if absorbed:
            design, within, *_ = absorb(design, Dummies(Links.of(design)))
            steps.append(within)
        expanded = least_squares(design, intercept=False)
        n_absorbed = solution.rank - expanded.rank
        return cls(tuple(steps), replace(expanded, n_absorbed=n_absorbed))

    def rows(self, design: Design) -> Design:
        for step in self.steps:
            design = design.mapped(step)
        return design


def with_factors(positions: Sequence[int], matrix: Matrix) -> Matrix:
    return replace(matrix, absorbed=tuple(matrix.absorbed[k] for k in positions))


def _with_dummies(absorbed: Sequence[int], matrix: Matrix) -> Matrix:
    pieces: list[Numbers | Indicators] = []
    count = 0
    for k, groups in enumerate(matrix.absorbed):
        if k not in absorbed:
            # A factor needs no column for its first level once the constant is in the model.
            skipped = int(bool(absorbed or pieces))
            columns = np.arange(1, groups.n_levels + 1 - skipped) + count
            pieces.append(Indicators(np.pad(columns, (skipped, 0)), groups.codes))
            count += len(columns)
    for piece in matrix.pieces:
        assert isinstance(piece, Numbers)
        pieces.append(replace(piece, start=piece.start + count))
    return replace(
        with_factors(absorbed, matrix),
        pieces=tuple(pieces),
        n_predictors=matrix.n_predictors + count,
        inherited_resolution=np.pad(matrix.inherited_resolution, (count, 0)),
    )
