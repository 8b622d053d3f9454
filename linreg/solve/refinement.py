"""Correct the coefficients from the residuals of the rows themselves.

When ``X`` is well conditioned but the fit is close, the moments lose the small residual among
the large terms. Reading the residuals costs far less than a precise pass.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from linreg.arrays import Floats, Rows
from linreg.design.matrix import Matrix
from linreg.solve.accuracy import Sensitivity
from linreg.solve.basis import Basis
from linreg.solve.coordinates import sample_rows
from linreg.solve.cross_products import repeat_growth
from linreg.solve.elimination import Elimination, unshifted_constants
from linreg.solve.extended import EPSILON, add, matmul, parts_for, relative_error

MAX_PASSES = 3
# A matrix-vector product adds longer runs of terms than the pass for the moments does.
GROWTH = 2.0


def refine(
    matrix: Matrix, start: Elimination, sensitivity: Sensitivity, intercept: bool, tolerance: float
) -> Elimination | None:
    """The elimination with a corrected residual, or None if that cannot meet ``tolerance``."""
    basis, effects, rounding = start
    units = basis.vectors[0, :, :-1] * basis.inverse_lengths
    units[:, 0] *= intercept
    size = math.hypot(*(basis.norms * basis.vectors[0, :, -1]))
    # A residual repeats where y does, but it has all its bits, so no product of it is exact.
    relative = GROWTH * EPSILON * (1 + repeat_growth(matrix, basis.coordinates, exact=False)[-1])
    residual, least = basis.lengths[-1], EPSILON * size / 8
    if residual < 1e-6 * size:
        # The moments cannot see so small a residual, but a few rows can.
        sample = matrix.take(np.arange(*sample_rows(matrix).indices(matrix.n_rows)))
        square = _residual_products(sample, basis, 1)[1] * matrix.n_rows / sample.n_rows
        residual = math.sqrt(square) / 2 if square > (256 * least) ** 2 else least
    for _ in range(MAX_PASSES):
        cancellation = 2 * size / residual * math.sqrt(matrix.n_rows)
        slices = basis.slices_for(cancellation, tolerance)
        products, square = _residual_products(matrix, basis, slices)
        along = np.dot(products, units)
        correction = -np.dot(units, along)
        residual = math.sqrt(max(square - np.dot(along, along), 0.0))
        if residual < least / 1024:
            return None  # The fit may be exact, which only the precise pass can tell.
        basis = _corrected(basis, correction, residual, parts_for(slices))
        # This was a fit of the residual on X, so its errors are those of such a fit.
        correction[-1] = 1.0
        norms, rounding = np.append(basis.norms[:-1], math.sqrt(square)), rounding.copy()
        rounding[-1] = rounding[:, -1] = relative * norms * norms[-1]
        noise = relative_error(slices) * size
        if sensitivity.fit_error(basis, rounding, correction, noise) <= tolerance:
            return Elimination(basis, effects, rounding)
    return None


def _residual_products(matrix: Matrix, basis: Basis, slices: int) -> tuple[Floats, float]:
    """The weighted products of the residual with each column, and with itself."""
    coordinates, vector = basis.coordinates, basis.vectors[:, :, -1:]

    def run(blocks: list[Rows]) -> Floats:
        sums = np.zeros(matrix.width + 1)
        for rows in blocks:
            columns, parts, scales = basis.read(matrix, rows, slices)
            weighted = residuals = matmul(parts, vector[:, columns] / scales[:, None], slices)[0]
            if matrix.weights is not None:
                weighted = residuals * coordinates.root_weights(matrix.weights[rows]) ** 2
            sums[:-1][columns] += np.dot(weighted[:, 0], parts[0]) / scales
            sums[-1] += np.sum(weighted * residuals)
        return sums

    sums = add(list(matrix.map_tasks(run)), 2)[0]
    return sums[:-1], float(sums[-1])


def _corrected(basis: Basis, correction: Floats, residual: float, parts: int) -> Basis:
    parts = max(parts, len(basis.vectors))
    vectors = np.zeros((parts, *basis.vectors.shape[1:]))
    vectors[0] = basis.vectors[0]
    vectors[:, :, -1] = add([*basis.vectors[:, :, -1], correction], parts)
    constant = unshifted_constants(vectors[:, :, -1:], basis.coordinates.shift)
    return replace(
        basis,
        vectors=vectors,
        constants=np.append(basis.constants[:-1], constant),
        lengths=np.append(basis.lengths[:-1], residual),
    )
