"""A penalised regression in standard units, and the way back to the units of the data."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.solve.penalised.columns import RoundedColumns
from linreg.solve.penalised.precise import PreciseColumns
from linreg.solve.penalised.solution import Solutions
from linreg.solve.solution import require_finite

# No gradient is above 1, so any larger lasso weight has the same effect.
LARGEST_L1 = 4.0
# Past the square of this, a ridge coefficient is inversely proportional to its weight.
LARGEST_ROOT_L2 = 1e50
# Below this a weight has no effect that could be certified, and its reciprocal is in range.
LEAST_WEIGHT = 1e-100


@dataclass(frozen=True, eq=False)
class Problem:
    """The predictors that vary, and the response, each scaled to unit length.

    Attributes
    ----------
    used
        The columns of ``X`` that ``columns`` holds. The others get a coefficient of 0.
    centre, offsets
        For each column of ``[X, y]``, a float near its mean, and the rest of its mean.
    norms
        The length of each of ``columns`` before scaling.
    rounding
        An estimate of the error in each product of ``columns``, or one for them all.
    exponent
        The power of two that the response is divided by in ``precise``.
    factors
        For each used predictor, the penalty's scale as a multiple of ``deviations``.
    carrier
        A constant column that stands in for the intercept.
    """

    columns: RoundedColumns
    used: Integers
    centre: Floats
    offsets: Floats
    norms: Floats
    root_weight: float
    n_rows: int
    rounding: Floats | float
    exponent: int
    make_precise: Callable[[], PreciseColumns]
    factors: Floats
    carrier: int | None = None

    @cached_property
    def precise(self) -> PreciseColumns:
        return self.make_precise()

    @property
    def wide(self) -> bool:
        return len(self.used) >= self.n_rows

    @property
    def deviations(self) -> Floats:
        return self.norms / self.root_weight

    @property
    def means(self) -> Floats:
        return self.centre + self.offsets

    @property
    def baseline(self) -> float:
        """The root mean square that R² is measured against."""
        return math.hypot(self.deviations[-1], 0.0 if self.carrier is None else self.means[-1])

    def objective(self, solved: Solutions, penalty: float, l1_ratio: float) -> float:
        """The objective of the first solution, in the units of the data."""
        sizes = np.abs(solved.slopes[0, self.used]) * (self.factors * self.deviations[:-1])
        with np.errstate(over="ignore"):
            error = np.square(np.fmax(solved.unexplained[0], 0.0) ** 0.5 * self.baseline)
            ridge = np.square(math.sqrt(penalty * (1 - l1_ratio)) * sizes).sum()
            return float(error + penalty * l1_ratio * sizes.sum() + ridge)

    def weights(self, penalties: Floats, l1_ratio: float) -> tuple[Floats, Floats]:
        """The solver's ``l1`` and ``l2``, a row for each penalty."""
        l1, l2 = np.zeros((2, len(penalties), len(self.used)))
        with np.errstate(over="ignore"):
            if l1_ratio > 0:
                lasso = penalties * l1_ratio / (2 * self.deviations[-1])
                l1 = np.outer(lasso, self.factors).clip(LEAST_WEIGHT, LARGEST_L1)
            if l1_ratio < 1:
                root = self._root_l2(penalties, l1_ratio)
                l2 = root.clip(math.sqrt(LEAST_WEIGHT), LARGEST_ROOT_L2) ** 2
        return l1, l2

    def solutions(
        self, coef: Floats, penalties: Floats, l1_ratio: float, gaps: Floats, squares: Floats
    ) -> Solutions:
        """Solutions in standard units, whose squared residuals are ``squares``, in the data's."""
        slopes = np.zeros((len(coef), len(self.centre) - 1))
        with np.errstate(all="ignore"):
            slopes[:, self.used] = self._slopes(coef, penalties, l1_ratio)
            levels = self.offsets[-1] - slopes @ self.offsets[:-1]
            intercepts = self.centre[-1] - slopes @ self.centre[:-1] + levels
        require_finite(intercepts, slopes)
        return Solutions(self.centre, levels, intercepts, slopes, gaps, squares)

    def _root_l2(self, penalties: Floats, l1_ratio: float) -> Floats:
        return np.outer(np.sqrt(penalties * (1 - l1_ratio)), self.factors)

    def _slopes(self, coef: Floats, penalties: Floats, l1_ratio: float) -> Floats:
        mantissas, exponents = np.frexp(self.norms)
        slopes, shifts = coef * (mantissas[-1] / mantissas[:-1]), exponents[-1] - exponents[:-1]
        if (
            math.sqrt(penalties.max() * (1 - l1_ratio)) * self.factors.max(initial=0)
            > LARGEST_ROOT_L2
        ):
            beyond, more = np.frexp((self._root_l2(penalties, l1_ratio) / LARGEST_ROOT_L2).clip(1))
            return np.ldexp(slopes / beyond**2, shifts - 2 * more)
        return np.ldexp(slopes, shifts)
