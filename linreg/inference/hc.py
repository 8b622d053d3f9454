"""Covariances that allow each row its own variance.

HC0 is White's (1980). HC1 to HC3 are those of MacKinnon and White (1985), as in R's sandwich.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from linreg.arrays import Floats
from linreg.design.matrix import Matrix, Source
from linreg.inference.covariance import Covariance, exceeds, unseen_factor
from linreg.inference.dfbeta import Dfbetas
from linreg.inference.goodness import df_residual, residual_std, scaled_residuals
from linreg.inference.high_leverage import ExtremeRows, measure_complements
from linreg.inference.leverage import SMALL_COMPLEMENT, leverages
from linreg.solve.levels.solution import LevelSolution
from linreg.solve.lstsq.solution import Solution

# Each squared residual is divided by this power of (1 − leverage).
LEVERAGE_POWER = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}


def row_variances(residuals: Floats, complement: Floats, power: int) -> Floats:
    """Estimate each row's variance from its own residual. ``complement`` is 1 − leverage."""
    return residuals**2 / complement**power


def hc(source: Source, solution: Solution, method: str) -> Covariance:
    sigma, df, power = residual_std(solution), df_residual(solution), LEVERAGE_POWER[method]
    scale = solution.n_rows / df if method == "HC1" else 1.0
    if not power and not isinstance(solution, LevelSolution):
        # These need no leverages, which cost more than the rest. A row of leverage near 1 has a
        # tiny residual, whose error matters only if it leaves some direction a tiny variance.
        meat = source.total(partial(_hc0_meat, solution))
        if exceeds(meat + np.diag(solution.aliased), SMALL_COMPLEMENT**2):
            return Covariance(method, sigma, df, meat * scale)
    rows = source.total(partial(_sort_rows, solution, power))
    dfbetas, undefined = None, np.empty((len(solution.coef), 0))
    if len(rows.extreme):
        measured = measure_complements(source, solution, rows.extreme)
        complement, residuals, whitened, vectors = measured
        free = complement > 0
        sizes = np.sqrt(scale * row_variances(residuals[free], complement[free], power))
        dfbetas = Dfbetas.of(whitened[:, free], vectors[:, :, free], sizes) if free.any() else None
        undefined = whitened[:, ~free]
    # HC0 and HC1 take the zero residual of a row of leverage 1 as it is. The others have 0 / 0.
    leverage_one = unseen_factor(solution, undefined, solution.singleton_axes) if power else None
    return Covariance(method, sigma, df, rows.ordinary * scale, leverage_one, dfbetas)


@dataclass(frozen=True)
class _SortedRows:
    """The rows of leverage near 1, and the meat of the rest."""

    ordinary: Floats
    extreme: ExtremeRows

    def __add__(self, other: _SortedRows) -> _SortedRows:
        return _SortedRows(self.ordinary + other.ordinary, self.extreme + other.extreme)


def _sort_rows(solution: Solution, power: int, matrix: Matrix) -> _SortedRows:
    residuals, complement = scaled_residuals(solution, matrix), 1 - leverages(solution, matrix)
    rows = np.flatnonzero(complement < SMALL_COMPLEMENT)
    extreme = ExtremeRows.of(solution, matrix, residuals, rows)
    residuals[rows], complement[rows] = 0.0, 1.0
    variances = row_variances(residuals, complement, power)
    return _SortedRows(solution.whitened_products(matrix, variances), extreme)


def _hc0_meat(solution: Solution, matrix: Matrix) -> Floats:
    return solution.whitened_products(matrix, scaled_residuals(solution, matrix) ** 2)
