"""The F test between two models of the same rows, one of which contains the other."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from linreg.arrays import Floats, Rows
from linreg.design import Design
from linreg.design.limits import check_tested
from linreg.design.matrix import Matrix, Result
from linreg.errors import InputError
from linreg.inference.all_but import AllBut
from linreg.inference.covariance import Covariance, Effects, mean_square_ratio
from linreg.inference.leverage import weighted_whitened
from linreg.inference.norms import norm
from linreg.inference.wald import FTest, Tested, f_test
from linreg.solve.levels.solution import LevelSolution
from linreg.solve.lstsq.solution import Solution

# The share of a column that may lie outside the larger model: the rounding of float32 data.
_OUTSIDE = 1e-7


@dataclass(frozen=True)
class Pair:
    """Two solutions, and the rows of each."""

    smaller: Solution
    larger: Solution
    smaller_rows: Design
    larger_rows: Design

    def check_same_rows(self) -> None:
        self.smaller_rows.total_with(self.larger_rows, _check_same_rows)

    def is_nested(self) -> bool:
        """Whether a random mix of the smaller model's columns lies in the larger one's span."""
        mix = np.random.default_rng(0).uniform(1, 2, len(self.smaller.coef))
        projection = self._total(partial(_overlap, mix))
        outside = self._total(partial(_squared_distance, mix, projection))
        return bool(outside**0.5 <= _OUTSIDE * norm(mix))

    def test(self, covariance: Covariance) -> FTest:
        df = self.larger.rank - self.smaller.rank
        if covariance.meat is None:
            # The gap between the residuals has more digits than the gap between their squares.
            unit = self.smaller.residual_norm or 1.0
            gap = self._total(partial(_squared_gap, unit)) ** 0.5 * unit
            return FTest(mean_square_ratio(gap, df, covariance.sigma), df, covariance.df)
        return f_test(self.larger, covariance, self._added(df))

    def _added(self, df: int) -> Tested:
        """The directions of the larger model that are orthogonal to the smaller one."""
        larger, size = self.larger, len(self.larger.coef)
        if isinstance(larger, LevelSolution) and self.smaller.rank < df:
            overlap = self._total(partial(_overlap, np.eye(len(self.smaller.coef))))
            return AllBut.of(larger, overlap, larger.effects)
        check_tested("compare()", df, size)
        # What the smaller model leaves of random directions spans them. Twice is enough.
        directions = np.random.default_rng(0).standard_normal((df, size)) * ~larger.aliased
        for _ in range(2):
            inside = self._reversed()._total(partial(_overlap, directions))
            directions = np.linalg.qr((directions - self._total(partial(_overlap, inside))).T).Q.T
        return Effects(directions, directions @ larger.effects)

    def _reversed(self) -> Pair:
        return Pair(self.larger, self.smaller, self.larger_rows, self.smaller_rows)

    def _total(self, function: Callable[[Solution, Solution, Matrix, Matrix], Result]) -> Result:
        on_rows = partial(function, self.smaller, self.larger)
        return self.smaller_rows.total_with(self.larger_rows, on_rows)


def _check_same_rows(few: Matrix, many: Matrix) -> int:
    assert few.response is not None
    assert many.response is not None
    if not np.array_equal(few.response, many.response):
        raise InputError(
            "The two fits have different responses, or different rows, or their rows in a "
            "different order. Fit both to the same response on the same complete rows."
        )
    weights = [1.0 if matrix.weights is None else matrix.weights for matrix in (few, many)]
    if np.any(weights[0] != weights[1]):
        raise InputError("The two fits have different weights. Give both the same weights=.")
    return few.n_rows


def _overlap(
    mixes: Floats, smaller: Solution, larger: Solution, few: Matrix, many: Matrix
) -> Floats:
    """Mixes of the smaller model's whitened columns, along each of the larger one's."""

    def block(rows: Rows) -> Floats:
        mixed = mixes @ weighted_whitened(smaller, few, rows).T
        return mixed @ weighted_whitened(larger, many, rows)

    return many.sum_blocks(block)


def _squared_distance(
    mix: Floats, projection: Floats, smaller: Solution, larger: Solution, few: Matrix, many: Matrix
) -> Floats:
    def block(rows: Rows) -> Floats:
        gap = weighted_whitened(smaller, few, rows) @ mix
        gap -= weighted_whitened(larger, many, rows) @ projection
        return np.asarray(gap @ gap)

    return many.sum_blocks(block)


def _squared_gap(
    unit: float, smaller: Solution, larger: Solution, few: Matrix, many: Matrix
) -> float:
    gap = smaller.residuals(few) - larger.residuals(many)
    gap = (gap if many.weights is None else gap * np.sqrt(many.weights)) / unit
    return float(gap @ gap)
