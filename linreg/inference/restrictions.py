"""Turn linear restrictions on the coefficients into orthonormal effects.

Restrictions on nearly collinear coefficients are nearly parallel once whitened, and the test
lies in their differences. So they are taken apart in extended precision.
"""

from __future__ import annotations

import numpy as np

from linreg.arrays import Floats
from linreg.design.limits import check_tested
from linreg.inference.covariance import Effects
from linreg.inference.norms import row_norms
from linreg.linalg.extended import EPSILON, Expansion, add, matmul, unit_scales
from linreg.rounding import two_product
from linreg.solve.lstsq.solution import Solution

# Rows that part with no more cancellation than this keep 13 digits when finished in floats.
_APART = 1e3
# Two more slices add 40 bits, so rows may cancel twelve digits more than the predictors do.
SPARE_SLICES = 2


def restriction_effects(solution: Solution, left: Floats, right: Floats) -> Effects:
    """How far the fit misses ``left @ coef = right``, along orthonormal directions."""
    check_tested("This test", *left.shape)
    return orthonormal_effects(
        solution, in_basis(solution, in_coordinates(solution, [left], right))
    )


def orthonormal_effects(solution: Solution, rows: Floats) -> Effects:
    """The same, from restrictions that are `in_basis` already."""
    basis, own = solution.basis, solution.basis.coordinates
    terms, slices = solution.terms, solution.slices + SPARE_SLICES
    inverse_lengths = basis.inverse_lengths[terms.start :]
    for _ in range(slices):
        rows = rows * unit_scales(row_norms(rows[0, :, terms] * inverse_lengths))[:, None]
        directions, triangle = np.linalg.qr((rows[0, :, terms] * inverse_lengths).T)
        np.fill_diagonal(triangle, np.where(triangle.diagonal(), triangle.diagonal(), EPSILON))
        separator = np.linalg.inv(triangle).T
        misses = -separator @ rows[0, :, -1]
        if np.abs(separator).max() < _APART:
            break
        rows = matmul([separator], rows, slices)
    return Effects(directions.T, np.ldexp(misses, own.exponents[-1] + own.weight_exponent))


def in_basis(solution: Solution, shifted: Floats) -> Floats:
    """The Gram-Schmidt residuals of rows `in_coordinates`. That of y is a restriction's miss."""
    # The right side joins last: it may dwarf the rest, whose digits it would then set.
    products = solution.basis.at_rows(shifted, solution.slices + SPARE_SLICES)
    products[:, :, -1] = add([*products[:, :, -1], *shifted[:, :, -1]], len(products))
    return products


def in_coordinates(solution: Solution, left: Expansion, right: Floats | float = 0.0) -> Floats:
    """Each restriction read as a row of ``[1, X, y]``, scaled and shifted like the fitted rows."""
    basis, own = solution.basis, solution.basis.coordinates
    rows = np.zeros((len(left), len(left[0]), len(basis.norms)))
    rows[..., solution.terms], rows[0, :, -1] = left, right
    return add([*np.ldexp(rows, -own.exponents), *two_product(rows[0, :, :1], -own.shift)], 3)
