"""Ridge for a whole grid of penalties, from one spectrum.

With ``A = Z diag(scales)``, every penalty adds a multiple of the identity to ``A'A``. The
spectrum is of ``A'A`` on tall data and of the kernel ``A A'`` on wide data. Where forming either
would lose its small eigenvalues, it comes from a Jacobi SVD of a square root instead.

Hastie, Tibshirani and Friedman (2009), "The Elements of Statistical Learning", section 3.4.1.
Drmač and Veselić (2008), "New fast and accurate Jacobi SVD algorithm".
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from linreg.arrays import Floats
from linreg.errors import ConvergenceError
from linreg.rounding import two_sum
from linreg.solve.enet.factors import inverse_cholesky
from linreg.solve.enet.iterates import TIE, Algorithm, Iterates, Weights
from linreg.solve.enet.operators import (
    CAUTION,
    PRODUCT_ERROR,
    FromRows,
    GramOperator,
    Operator,
    RowOperator,
    combination,
)

# An eigendecomposition of products keeps half of a float's digits at this condition number.
MAX_CONDITION = 1e8


class Spectrum(NamedTuple):
    """``inv(Z'Z + ridge / scales²) = axes diag(1 / (values + ridge)) axes'``.

    On wide data that holds within the span of the rows, where every solution lies.
    """

    values: Floats
    axes: Floats

    def solve(self, right: Floats, ridges: Floats) -> Floats:
        return (right @ self.axes / (self.values + ridges[:, None])) @ self.axes.T

    def inverse_traces(self, ridges: Floats) -> Floats:
        if self.axes.shape[1] < len(self.axes):
            return np.full(len(ridges), np.inf)
        return 1 / (self.values + ridges[:, None]) @ np.square(self.axes).sum(axis=0)


def kernel_ridge(
    operator: Operator, weights: Weights, start: Floats, max_condition: float = MAX_CONDITION
) -> Iterates:
    """Solve from the spectrum of ``A A'``, if the smallest ridge leaves it well conditioned."""
    if not weights.l2[0].all():
        return _beside_free_columns(kernel_ridge, operator, weights)
    if not isinstance(operator, FromRows):
        return Iterates.none(operator.size)
    ridges, scales = _ridges_and_scales(weights.l2)
    values, vectors = np.linalg.eigh(operator.kernel(scales))
    if not well_conditioned(values, ridges[-1], max_condition):
        return Iterates.none(operator.size)
    duals = Spectrum(values, vectors).solve(operator.response, ridges)
    coef = operator.products_with(duals)[:, :-1] * scales**2
    return Iterates(coef, None, np.full(len(coef), np.inf))


def spectral_ridge(operator: Operator, weights: Weights, start: Floats) -> Iterates:
    """Solve from the spectrum of ``A'A``, and refine to the operator's precision."""
    if not weights.l2[0].all():
        return _beside_free_columns(spectral_ridge, operator, weights)
    ridges, scales = _ridges_and_scales(weights.l2)
    spectrum = column_spectrum(operator, scales, ridges[-1])
    coef, low = _refined(operator, spectrum, weights.l2[: len(ridges)], ridges)
    bounds = operator.inverse_bound(spectrum.inverse_traces(ridges), operator.size)
    return Iterates(coef, low, bounds)


def _ridges_and_scales(l2: Floats) -> tuple[Floats, Floats]:
    """For the first rows of ``l2`` that are multiples of one another: all, unless clipped."""
    ridges = l2.min(axis=1)
    ratios = l2.max(axis=1) / ridges
    # Two ratios are of four weights, and each of those is within TIE of its value.
    count = np.append(np.abs(ratios / ratios[0] - 1) > 4 * TIE, True).argmax()
    return ridges[:count], np.sqrt(ridges[0] / l2[0])


def _beside_free_columns(solve: Algorithm, operator: Operator, weights: Weights) -> Iterates:
    """Ridge on what the free columns leave of the others, by the Frisch-Waugh-Lovell theorem."""
    free, penalised = np.flatnonzero(weights.l2[0] == 0), np.flatnonzero(weights.l2[0])
    factor, others = inverse_cholesky(operator.block(free, free)), np.append(penalised, -1)
    if operator.precise or len(factor) < len(free) or not len(penalised):
        return Iterates.none(operator.size)
    parts = operator.block(others, free) @ factor
    left: Operator
    if operator.rows is None:
        left = GramOperator(
            operator.block(others, others) - parts @ parts.T, operator.product_error
        )
    else:
        left = RowOperator(operator.rows[others] - parts @ (factor.T @ operator.rows[free]))
    found = solve(left, weights._replace(l2=weights.l2[:, penalised]), np.empty(0)).coef
    coef = np.empty((len(found), operator.size))
    coef[:, penalised], coef[:, free] = found, combination(-found, 1.0) @ parts @ factor.T
    return Iterates(coef, None, np.full(len(coef), np.inf))


def column_spectrum(operator: Operator, scales: Floats, least_ridge: float) -> Spectrum:
    """The spectrum of ``A'A``, accurate enough for any ridge from ``least_ridge`` up."""
    if operator.rows is not None:
        root = operator.rows[:-1].T
    else:
        predictors = np.arange(operator.size)
        gram = operator.block(predictors, predictors)
        values, vectors = np.linalg.eigh(gram * scales * scales[:, None])
        if well_conditioned(values, least_ridge):
            return Spectrum(values, vectors * scales[:, None])
        root = _square_root(operator, gram)
    values, vectors = jacobi_spectrum(root * scales)
    axes = vectors * scales[:, None]
    if operator.rows is None:
        return Spectrum(values, axes)
    # Centred or repeated rows leave directions that are only rounding, and lie outside their span.
    real = values > PRODUCT_ERROR**2 * np.square(axes).sum(axis=0)
    return Spectrum(values[real], axes[:, real])


def well_conditioned(values: Floats, ridge: float, limit: float = MAX_CONDITION) -> bool:
    """Whether ``eigh`` gave these eigenvalues with digits to spare, once ``ridge`` is added."""
    return not len(values) or bool(values[-1] / limit <= values[0] + ridge)


def jacobi_spectrum(root: Floats) -> tuple[Floats, Floats]:
    """The squared singular values and the right vectors, however rows and columns are scaled."""
    from scipy.linalg.lapack import dgejsv

    # It takes a tall matrix. The options ask for that accuracy, for one side's vectors (0 to
    # compute them, 3 not to), and for no shortcuts.
    wide = len(root) < root.shape[1]
    singular, left, right, scales, _, failed = dgejsv(
        root.T if wide else root,
        joba=2,
        jobu=0 if wide else 3,
        jobv=3 if wide else 0,
        jobr=0,
        jobt=0,
        jobp=0,
    )
    if failed:
        raise ConvergenceError("The SVD of the predictors did not converge. Rescale them.")
    return (singular * (scales[0] / scales[1])) ** 2, left if wide else right


def _square_root(operator: Operator, gram: Floats) -> Floats:
    """An ``R`` with ``R'R = Z'Z``, which keeps all the digits that the operator has.

    In the eigenvectors of the rounded matrix, the precise one is so nearly diagonal that
    rounding each of its entries loses nothing.
    """
    basis = np.linalg.eigh(gram)[1].T
    rotated = basis @ operator.times(combination(basis, 0.0))[:, :-1].T
    lengths = np.sqrt(rotated.diagonal().clip(0) + operator.product_error)
    # The lower triangle, which eigh reads, has the products made from the shorter vectors.
    values, vectors = np.linalg.eigh(rotated / lengths / lengths[:, None])
    return (np.sqrt(values.clip(0))[:, None] * vectors.T * lengths) @ basis


def _refined(
    operator: Operator, spectrum: Spectrum, l2: Floats, ridges: Floats
) -> tuple[Floats, Floats]:
    """Iterative refinement, of each solution for as long as its Newton decrement halves."""
    coef, low = np.zeros((2, *l2.shape))
    kkt = np.tile(operator.correlations(coef[0])[:-1], (len(l2), 1))
    rows, previous = np.arange(len(l2)), np.full(len(l2), np.inf)
    while len(rows):
        step = spectrum.solve(kkt, ridges[rows])
        decrements = np.vecdot(step, kkt)
        high, error = two_sum(coef[rows], step)
        coef[rows], low[rows] = two_sum(high, (low[rows] + error) * operator.precise)
        kkt = operator.correlations(coef[rows], low[rows])[:, :-1] - l2[rows] * coef[rows]
        visible = np.abs(kkt).max(axis=1) > operator.error(coef[rows])[:, 0] / CAUTION
        going = visible & (decrements < previous / 2)
        rows, kkt, previous = rows[going], kkt[going], decrements[going]
    return coef, low
