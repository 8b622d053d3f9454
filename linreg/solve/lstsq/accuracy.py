"""How far rounding can have moved a solution, to first order.

An error ``E`` in the Gram matrix moves the coefficients by ``inverse @ E @ v``, where ``v`` is the
residual's combination: Björck, *Numerical Methods for Least Squares Problems* (1996), section 2.2.
The entries of ``E`` are cautious, so their effects are added in squares.
"""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from linreg.arrays import Floats
from linreg.caching import cached
from linreg.linalg.cholesky import Factor
from linreg.linalg.extended import EPSILON
from linreg.linalg.gram import sum_growth
from linreg.solve.lstsq.basis import PERFECT, Basis
from linreg.threads import threads_to_factorise

# The promise of docs/accuracy.md. The estimates are cautious, so true errors are well inside it.
TOLERANCE = 1e-11


class Products(NamedTuple):
    """The Gram matrix of the working columns, in floats.

    Attributes
    ----------
    rounding
        An estimate of the error of each entry.
    column_errors
        The length of the error made in computing each column, before it was multiplied.
    """

    gram: Floats
    rounding: Floats
    column_errors: Floats

    def factorised(self, factor: Factor) -> Products:
        """With the error of Cholesky's method, which is of the same form as that of the sums."""
        sizes = np.sqrt(np.abs(self.gram.diagonal()))
        sizes[-1] = np.linalg.norm(factor.upper[:, -1])  # Only this part of y is solved for.
        own = np.abs(self.gram)
        own *= EPSILON * sum_growth(len(sizes))
        own += np.outer(EPSILON / 2 * sizes, sizes)
        # The two errors are independent, so together they are at most √2 times the larger.
        return self._replace(rounding=1.5 * np.maximum(own, self.rounding, out=own))

    def longest(self, factor: Factor) -> Floats:
        """An upper bound on the length of the residual of each skipped column."""
        sizes = np.abs(factor.vectors[:, factor.skipped])
        error_of_square = 2 * np.vecdot(sizes.T, sizes.T @ self.rounding)
        squares = factor.lengths[factor.skipped] ** 2 + error_of_square
        return np.sqrt(squares) + self.column_errors @ sizes


@dataclass(eq=False)
class ErrorEstimate:
    """The errors of ``basis``, which came from ``factor``, which came from ``products``."""

    products: Products
    factor: Factor
    basis: Basis
    intercept: bool

    @np.errstate(over="ignore", invalid="ignore")  # Infinity and NaN meet no tolerance.
    def of_variances(self) -> float:
        """The largest relative error in the variance of a coefficient."""
        kept, squares = ~self.factor.skipped, self.products.gram.diagonal()
        worst = (self.products.rounding.diagonal()[kept] / squares[kept]).max()
        from_rounding = worst * (self._squared_inverse @ squares[:-1]) / self._variances
        from_columns = self._effect_of(self.products.column_errors**2) / np.sqrt(self._variances)
        return float((from_rounding + from_columns).max(initial=0.0))

    @np.errstate(over="ignore", invalid="ignore")
    def of_fit(self, n_rows: int, perfect: bool) -> float:
        """The largest relative error in a coefficient or in the length of the residual.

        A coefficient is measured against the larger of itself and its standard error.
        """
        (_, rounding, column_errors), v = self.products, self.factor.vectors[:, -1]
        residual = 0.0 if perfect else float(self.factor.lengths[-1])
        if not (perfect or residual):
            return math.inf
        deviations, error_of_residual = np.sqrt(self._variances), float(column_errors @ np.abs(v))
        gradient_variances = np.einsum("ij,ij,j->i", rounding, rounding, v**2)
        errors = self._effect_of(gradient_variances) + error_of_residual * deviations
        errors += residual * self._effect_of(column_errors**2)
        if perfect:
            # A coefficient need only be told from an exact zero, to ten times the threshold.
            sigma, length_error = 10 * PERFECT * self.basis.sizes.item(-1) / TOLERANCE, 0.0
        else:
            sigma = residual / math.sqrt(max(n_rows - len(v), 1))
            error_of_square = math.sqrt(gradient_variances @ v**2) + error_of_residual * residual
            length_error = error_of_square / residual / residual
        coef = self.basis.unshifted[1 - self.intercept : -1, -1]
        scales = np.maximum(np.abs(coef), sigma * deviations + sys.float_info.min)
        return float((errors / scales).max(initial=length_error))

    def _effect_of(self, variances: Floats) -> Floats:
        """How far each coefficient moves with errors of those variances in the normal equations."""
        return np.sqrt(self._squared_inverse @ variances[:-1])

    @cached
    def _variances(self) -> Floats:
        """Of each coefficient, for errors of variance 1."""
        inverse_factor = self.basis.inverse_factor[1 - self.intercept :]
        return np.asarray(np.vecdot(inverse_factor, inverse_factor) + sys.float_info.min)

    @cached
    def _squared_inverse(self) -> Floats:
        """Its rows are for the coefficients, and its columns for the working columns."""
        from scipy.linalg.blas import dtrmm

        working = self.factor.vectors[:-1, :-1] * self.basis.inverse_lengths
        with threads_to_factorise(len(working)):
            inverse = dtrmm(1.0, working, self.basis.inverse_factor.T).T
        return np.asarray(np.square(inverse, out=inverse)[1 - self.intercept :])
