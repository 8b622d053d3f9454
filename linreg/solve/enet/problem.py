"""A regression in standard units, and the way from and back to the units of the data.

The fitters minimise ``MSE + λ Σ f (ρ |w| + (1 - ρ) w²)``, the elastic net of Zou and Hastie
(2005), "Regularization and variable selection via the elastic net". With every column at unit
length, that is ``‖t - Z u‖² / 2 + Σ l1 |u| + Σ l2 u² / 2``, with two weights for each column.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from linreg.arrays import Booleans, Floats, Integers
from linreg.caching import cached
from linreg.solve.enet.factors import InverseFactor
from linreg.solve.enet.iterates import Iterates, Weights
from linreg.solve.enet.operators import Operator
from linreg.solve.enet.precise import PreciseOperator
from linreg.solve.enet.solution import Solutions
from linreg.solve.lstsq.solution import require_finite

# Weights are held between this and its reciprocal, which keeps their cubes within a float. Below,
# a weight has no effect that could be certified. Above, a slope is inversely proportional to l2.
LEAST_WEIGHT = 1e-100


@dataclass(eq=False)
class Problem:
    """The predictors that vary, and the response, each scaled to unit length.

    Attributes
    ----------
    used
        The columns of ``X`` that ``operator`` holds. The others get a coefficient of 0.
    centre, offsets
        For each column of ``[X, y]``, a float near its mean, and the rest of its mean.
    norms
        The length of each of the operator's columns before scaling.
    scales
        For each used predictor, its ``w`` over its slope times its standard deviation.
    penalty_factors
        For each used predictor, its ``f``. Those with 0 are *free*, and are linearly independent.
    rounding
        An estimate of the error in each product, if that is known better than their bound.
    constant_column
        A column of ``X`` that stands in for the intercept.
    aliased
        The unpenalised columns of ``X`` that were left out, as combinations of earlier ones.
    """

    operator: Operator
    used: Integers
    centre: Floats
    offsets: Floats
    norms: Floats
    root_weight: float
    n_rows: int
    scales: Floats
    penalty_factors: Floats
    rounding: Floats | None = None
    constant_column: int | None = None
    aliased: Integers = field(default_factory=lambda: np.arange(0))

    @property
    def wide(self) -> bool:
        return len(self.used) >= self.n_rows

    @property
    def trivial(self) -> bool:
        """Whether there is nothing to explain, or nothing to explain it with."""
        return self.norms[-1] == 0 or not len(self.used)

    @cached
    def deviations(self) -> Floats:
        return self.norms / self.root_weight

    @cached
    def free(self) -> Integers:
        return np.flatnonzero(self.penalty_factors == 0)

    @property
    def free_columns(self) -> Integers:
        """The free predictors, as columns of ``X``."""
        return self.used[self.free]

    @cached
    def free_factor(self) -> InverseFactor:
        """Of the free columns, as far as floats can tell them apart."""
        factor = InverseFactor(self.operator, np.zeros(len(self.used)))
        if len(self.free):
            factor.add(self.free)
        return factor

    @cached
    def free_norm(self) -> float:
        """A bound on the norm of the inverse of the free columns' products."""
        trace = self.free_factor.trace()
        if len(self.free_factor.support) < len(self.free):
            return math.inf
        return float(self.operator.rounded.inverse_bound(np.array(trace), len(self.free)))

    @cached
    def null_coef(self) -> Floats:
        """The solution at an infinite penalty: least squares on the free columns."""
        coef, support = np.zeros(len(self.used)), self.free_factor.support
        for _ in range(2 if len(support) else 0):  # The second step refines the first.
            coef[support] += self.free_factor.solve(self.operator.correlations(coef)[support])
        return coef

    @cached
    def _l1_factors(self) -> Floats:
        return self.scales * self.penalty_factors

    @property
    def predictor_std(self) -> Floats:
        """The deviation of every column of ``X``."""
        deviations = np.zeros(len(self.centre) - 1)
        deviations[self.used] = self.deviations[:-1]
        return deviations

    @property
    def means(self) -> Floats:
        return self.centre + self.offsets

    @property
    def baseline(self) -> float:
        """The root mean square that R² is measured against."""
        mean = 0.0 if self.constant_column is None else self.means[-1]
        return math.hypot(self.deviations[-1], mean)

    def objective(self, solved: Solutions, penalty: float, l1_ratio: float) -> float:
        """The objective of the first solution, in the units of the data."""
        sizes = np.abs(solved.slopes[0][self.used]) * (self.scales * self.deviations[:-1])
        share = solved.unexplained.item(0)
        error = math.sqrt(share) * self.baseline if share > 0 else 0.0
        with np.errstate(over="ignore"):
            ridge = np.sqrt(penalty * (1 - l1_ratio) * self.penalty_factors) * sizes
            lasso = penalty * l1_ratio * sizes.dot(self.penalty_factors)
            return float(error * error + lasso + ridge.dot(ridge))

    def weights(self, penalties: Floats, l1_ratio: float, columns: Integers) -> Weights:
        """The weights of those columns. They may overflow on the way, which callers silence."""
        l1 = l2 = np.zeros((len(penalties), len(columns)))
        if l1_ratio > 0:
            l1 = self._l1(penalties[:, None], l1_ratio, self._l1_factors[columns])
        if l1_ratio < 1:
            l2 = _clipped(np.square(self._root_l2(penalties, l1_ratio, columns)))
        free = np.flatnonzero(self.penalty_factors[columns] == 0)
        l1[:, free] = l2[:, free] = 0.0
        return Weights(penalties, l1, l2, self.free_norm)

    def least_l1(self, penalties: Floats, l1_ratio: float, among: Booleans) -> Floats:
        """The least ℓ₁ weight among some columns, at each penalty."""
        return self._l1(penalties, l1_ratio, self._l1_factors.min(where=among, initial=np.inf))

    def entry_penalties(self, correlations: Floats, l1_ratio: float) -> Floats:
        """The penalty at which each column's ℓ₁ weight equals its correlation with a residual.

        A free column is in from the start, and gets 0.
        """
        factors = np.where(self.penalty_factors, self._l1_factors, np.inf)
        per_unit = 2 * self.deviations[-1] / l1_ratio / factors
        entries = np.abs(correlations[..., :-1])
        entries *= per_unit
        return entries

    def solutions(
        self,
        found: Iterates,
        columns: Integers,
        penalties: Floats,
        l1_ratio: float,
        gaps: Floats,
        unexplained: Floats,
    ) -> Solutions:
        """Solutions on those of the operator's columns, in the data's units."""
        used, slopes = self.used[columns], self._slopes(found.coef, columns, penalties, l1_ratio)
        heights = self.offsets[-1] - slopes.dot(self.offsets[used])
        intercepts = self.centre[-1] - slopes.dot(self.centre[used]) + heights
        require_finite(intercepts, slopes)
        if isinstance(self.operator, PreciseOperator) and not self.trivial:
            intercepts = self.operator.intercepts(found.coef, found.low)
        if len(used) < len(self.centre) - 1:
            slopes, some = np.zeros((len(slopes), len(self.centre) - 1)), slopes
            slopes[:, used] = some
        solved = Solutions(self.centre, heights, intercepts, slopes, gaps, unexplained)
        return solved if self.constant_column is None else self._without_intercept(solved)

    def null_solutions(self, penalties: Floats) -> Solutions:
        """The solutions of a trivial problem: no slopes at all."""
        zeros = np.zeros(len(penalties))
        found = Iterates(np.zeros((len(penalties), 0)), None, zeros)
        unexplained = zeros + (1.0 if self.norms[-1] else math.nan)
        return self.solutions(found, self.used[:0], penalties, 1.0, zeros, unexplained)

    def _l1(self, penalties: Floats, l1_ratio: float, factors: Floats) -> Floats:
        return _clipped(penalties * l1_ratio / (2 * self.deviations[-1]) * factors)

    def _root_l2(self, penalties: Floats, l1_ratio: float, columns: Integers) -> Floats:
        roots = self.scales[columns] * np.sqrt(self.penalty_factors[columns])
        return np.sqrt(penalties * (1 - l1_ratio))[:, None] * roots

    def _slopes(
        self, coef: Floats, columns: Integers, penalties: Floats, l1_ratio: float
    ) -> Floats:
        """Exponents are kept apart until the end, since a ratio of norms may overflow."""
        mantissa, exponent = math.frexp(self.norms[-1])
        mantissas, exponents = np.frexp(self.norms[columns])
        slopes, shifts = coef * (mantissa / mantissas), exponent - exponents
        if l1_ratio < 1:
            excess = self._root_l2(penalties, l1_ratio, columns) * math.sqrt(LEAST_WEIGHT)
            if (excess > 1).any():
                beyond, more = np.frexp(excess.clip(1))
                return np.ldexp(slopes / beyond**2, shifts - 2 * more)
        return np.ldexp(slopes, shifts)

    def _without_intercept(self, solved: Solutions) -> Solutions:
        """Move the intercept to the constant column that stands in for it."""
        column = self.constant_column
        slopes = solved.slopes[:, column] = solved.intercepts / self.means[column]
        share = self.deviations[-1] / self.baseline if self.baseline else math.nan
        return replace(
            solved,
            heights=solved.heights - slopes * self.offsets[column],
            intercepts=0 * solved.intercepts,
            unexplained=np.nan_to_num(solved.unexplained) * share**2,
        )


def _clipped(weights: Floats) -> Floats:
    return weights.clip(LEAST_WEIGHT, 1 / LEAST_WEIGHT, out=weights)
