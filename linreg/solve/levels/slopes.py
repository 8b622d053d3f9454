"""The fit within a long factor's levels, made to read the rows of the whole model."""

from __future__ import annotations

from dataclasses import dataclass, fields

from linreg.arrays import Floats, Integers, Rows
from linreg.design.matrix import Matrix
from linreg.solve.levels.solution import LevelSolution
from linreg.solve.lstsq.solution import Solution


@dataclass(eq=False, kw_only=True)
class Slopes(Solution):
    """Its whitened rows are dense, so whatever serves an ordinary solution serves this one."""

    whole: LevelSolution

    @property
    def columns(self) -> Integers:
        return self.whole.basis.others[:-1]

    def whiten(self, matrix: Matrix, rows: Rows) -> Floats:
        return self.whole.whiten_within(matrix, rows)

    def residuals(self, matrix: Matrix) -> Floats:
        return self.whole.residuals(matrix)


def without_levels(solution: Solution) -> Solution:
    """The solution itself, unless it has eliminated levels."""
    if not isinstance(solution, LevelSolution):
        return solution
    own = {field.name: getattr(solution.within, field.name) for field in fields(Solution)}
    return Slopes(whole=solution, **own)
