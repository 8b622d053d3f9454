"""Linear combinations of the coefficients, each with its standard error and degrees of freedom.

A kind of combination supplies its estimates, its whitened rows and, if the covariance has any,
its DFBETAs. `Covariance.std_errors` and `Covariance.df_of` do the rest, whatever the method.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from linreg.arrays import Booleans, Floats, Rows
from linreg.caching import cached
from linreg.design.matrix import Matrix
from linreg.inference.covariance import Covariance
from linreg.inference.distributions import t_multiplier, t_p_values
from linreg.inference.norms import row_norms
from linreg.inference.restrictions import SPARE_SLICES, in_basis, in_coordinates
from linreg.solve.lstsq.solution import Solution

# A relation is kept if it is missed by this share of its terms: some hundreds of roundings.
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Estimates:
    """One entry for each combination. ``df`` is one number if all share it."""

    estimate: Floats
    std_error: Floats
    df: Floats | float

    @cached
    def t(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.estimate / self.std_error

    @cached
    def p(self) -> Floats:
        return t_p_values(self.t, self.df)

    def bounds(self, level: float) -> tuple[Floats, Floats]:
        reach = t_multiplier(level, self.df) * self.std_error
        return self.estimate - reach, self.estimate + reach


def coefficient_std_errors(solution: Solution, covariance: Covariance) -> Floats:
    dfbetas = covariance.dfbetas and covariance.dfbetas.of_coefficients(solution)
    errors = covariance.std_errors(solution.inverse_factor, dfbetas)
    return np.where(solution.aliased, np.nan, errors)


def coefficient_covariance(solution: Solution, covariance: Covariance) -> Floats:
    dfbetas = covariance.dfbetas and covariance.dfbetas.of_coefficients(solution)
    values = covariance.matrix(solution.inverse_factor, dfbetas)
    values[solution.aliased] = values[:, solution.aliased] = np.nan
    return values


def of_coefficients(solution: Solution, covariance: Covariance) -> Estimates:
    errors = coefficient_std_errors(solution, covariance)
    df = np.where(np.isnan(errors), np.nan, covariance.df_of(solution.inverse_factor))
    return Estimates(solution.coef, errors, df)


def of_combinations(solution: Solution, covariance: Covariance, forms: Floats) -> Estimates:
    """``forms`` is an expansion of rows: a multiple of each coefficient, and then a constant.

    An aliased coefficient counts as zero, which is harmless where the row is `estimable`.
    """
    own = solution.basis.coordinates
    shifted = in_coordinates(solution, forms[..., :-1], -forms[0, :, -1])
    rows = in_basis(solution, shifted)[0]
    whitened, dfbetas = _whitened(solution, rows), None
    if covariance.dfbetas is not None:
        slices = solution.slices + SPARE_SLICES
        unscaled = solution.basis.product(shifted, covariance.dfbetas.vectors, slices)
        dfbetas = np.ldexp(unscaled[0], -own.weight_exponent)
    errors = covariance.std_errors(whitened, dfbetas)
    df = np.where(errors, covariance.df_of(whitened), covariance.df)
    estimates = 0.0 - np.ldexp(rows[:, -1], own.exponents[-1])
    return Estimates(estimates, errors, np.where(np.isnan(errors), np.nan, df))


def estimable(solution: Solution, forms: Floats) -> Booleans:
    """Which combinations are the same whichever aliased columns the fit left out."""
    own, left = solution.basis.coordinates, forms[0, :, :-1]
    if not solution.n_aliased:
        return np.ones(len(left), dtype=bool)
    columns = np.flatnonzero(solution.aliased) + solution.terms.start
    relations = np.abs(solution.basis.of(columns)[0])
    rows = in_basis(solution, in_coordinates(solution, forms[..., :-1]))[0]
    sizes = np.abs(np.ldexp(left, -own.exponents[solution.terms])) @ relations[solution.terms]
    # As for a new row, the rounding of the data counts for more, the further out the row lies.
    reach = np.ldexp(row_norms(_whitened(solution, rows)), own.weight_exponent)
    allowed = _ROUNDING * sizes + 8 * np.outer(reach, solution.column_rounding @ relations)
    return np.asarray((np.abs(rows[:, columns]) <= allowed).all(axis=1))


def _whitened(solution: Solution, rows: Floats) -> Floats:
    scales = solution.basis.inverse_lengths[solution.terms.start :]
    return np.ldexp(rows[:, solution.terms] * scales, -solution.basis.coordinates.weight_exponent)


def of_rows(solution: Solution, covariance: Covariance, matrix: Matrix, means: Floats) -> Estimates:
    """The fitted ``means`` at the rows of ``matrix``."""
    combine = covariance.dfbetas and covariance.dfbetas.of_predictions(solution)

    def errors_at(rows: Rows) -> Floats:
        dfbetas = combine(matrix, rows) if combine else None
        return covariance.std_errors(solution.whiten(matrix, rows), dfbetas)

    errors = matrix.map_rows(errors_at)
    if covariance.hat_blocks is None:
        return Estimates(means, errors, covariance.df)
    df = matrix.map_rows(lambda rows: np.asarray(covariance.df_of(solution.whiten(matrix, rows))))
    # A mean that is exactly known has no degrees of freedom of its own.
    return Estimates(means, errors, np.where(errors, df, covariance.df))
