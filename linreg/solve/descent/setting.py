"""From a design to the arrays that descent runs on, and from its parameters back.

The intercept is one more column, and each row is multiplied by the root of its weight. The
plain mean squared error of those rows is then the weighted one, with or without an intercept.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from linreg.arrays import Floats, Rows
from linreg.design.matrix import Matrix
from linreg.solve.descent.steps import Problem
from linreg.solve.lstsq.solution import Solution


@dataclass(frozen=True, eq=False)
class Reached:
    """Where descent stopped. ``gap`` is the way there from ``optimum``, on whitened columns.

    Predictions go through the gap, so they keep their digits however the columns cancel.
    """

    optimum: Solution
    coef: Floats
    gap: Floats

    @property
    def distance(self) -> float:
        return math.hypot(*self.gap) / _unit(self.optimum)

    @property
    def residual_norm(self) -> float:
        return math.hypot(self.optimum.residual_norm, *self.gap)

    @property
    def r_squared(self) -> float:
        total = _total_norm(self.optimum)
        return 1 - (self.residual_norm / total) ** 2 if total else math.nan

    def predict(self, matrix: Matrix) -> Floats:
        return self.optimum.predict(matrix) + self.excess(matrix)

    def residuals(self, matrix: Matrix) -> Floats:
        return self.optimum.residuals(matrix) - self.excess(matrix)

    def excess(self, matrix: Matrix) -> Floats:
        """How far each prediction lies above the optimum's."""
        return matrix.map_rows(lambda rows: self.optimum.whiten(matrix, rows) @ self.gap)


@dataclass(frozen=True, eq=False)
class Setting:
    """One regression, posed on whitened columns or on the data as given."""

    matrix: Matrix
    optimum: Solution
    total_weight: float
    whitened: bool

    @property
    def loss_unit(self) -> float:
        """What a loss of 1 in the posed problem is in the units of y²."""
        scale = _unit(self.optimum) / math.sqrt(self.total_weight) if self.whitened else 1.0
        return scale * scale

    def pose(self, in_batches: bool) -> Problem:
        matrix, kept, root_total = self.matrix, ~self.optimum.aliased, math.sqrt(self.total_weight)
        assert matrix.response is not None
        weights = None if matrix.weights is None else matrix.weights / matrix.weights.mean()
        roots = None if weights is None else np.sqrt(weights)

        def read(rows: Rows) -> Floats:
            values = self._block(rows)
            values = values if kept.all() else values[:, kept]
            return values if roots is None else values * roots[rows, None]

        # Batches pick whole rows, and a step on all the rows is quicker down whole columns.
        columns = matrix.map_rows(read, self.optimum.rank, order="C" if in_batches else "F")
        targets, scale = matrix.response, _unit(self.optimum) / root_total
        if self.whitened:
            targets, whitener, scale = (targets - self._centre()) / scale, None, 1.0
        else:
            whitener = self.optimum.inverse_factor[np.ix_(kept, kept)] * root_total
        return Problem(columns, targets if roots is None else targets * roots, whitener, scale)

    def reached(self, problem: Problem, parameters: Floats) -> Reached:
        kept, unit = ~self.optimum.aliased, _unit(self.optimum)
        coef, gap = np.zeros((2, len(kept)))
        coef[kept], gap[kept] = parameters, unit * problem.gap(problem.gradient(parameters))
        if self.whitened:
            coef = self.optimum.inverse_factor @ (unit * coef)
            coef[:1] += self._centre()
        return Reached(self.optimum, np.where(kept, coef, np.nan), gap)

    def _block(self, rows: Rows) -> Floats:
        if self.whitened:
            values = self.optimum.whiten(self.matrix, rows)
            return np.multiply(values, math.sqrt(self.total_weight), out=values)
        return self.matrix.read(rows).widened(self.matrix.width)[:, self.optimum.terms]

    def _centre(self) -> float:
        """The mean of y, clipped so that a constant is met exactly."""
        y = self.matrix.response
        if y is None or not self.optimum.intercept:
            return 0.0
        return float(
            np.clip(self.optimum.effects[0] * self.optimum.inverse_factor[0, 0], y.min(), y.max())
        )


def _total_norm(optimum: Solution) -> float:
    return math.hypot(optimum.residual_norm, *optimum.effects[int(optimum.intercept) :])


def _unit(optimum: Solution) -> float:
    """The length of y about its mean, or about zero if y is constant."""
    return _total_norm(optimum) or math.hypot(*optimum.effects) or 1.0
