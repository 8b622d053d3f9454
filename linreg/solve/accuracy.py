"""How far rounding can have moved a solution, to first order.

An error ``E`` in the products moves the coefficients by ``inverse @ E @ v``, where ``v`` is the
residual's vector. The entries of ``E`` are cautious, so their effects are added in squares.
"""

from __future__ import annotations

import math

import numpy as np

from linreg.arrays import largest
from linreg.solve.elimination import PERFECT, Elimination

# The estimates are cautious, so true errors are well inside this.
TOLERANCE = 1e-11
_TINY = float(np.finfo(float).tiny)


def errors_of(found: Elimination, n_rows: int, intercept: bool) -> tuple[float, float]:
    """The largest relative error in a variance, and in the residual norm or a coefficient.

    A coefficient is measured against the larger of itself and its standard error. A residual of
    length 0 is taken to be a perfect fit.
    """
    basis, _, vectors, norms, rounding, noise = found
    first, v, residual = 1 - intercept, vectors[:, -1], basis.lengths.item(-1)
    root = basis.root[first:]
    inverse_squared = np.square(root.dot((vectors[:-1, :-1] * basis.inverse_lengths).T))
    variances = np.vecdot(root, root) + _TINY  # For a residual variance of 1.
    squares = np.square(norms[:-1]) + _TINY
    worst = largest(rounding.diagonal()[:-1] / squares)
    variance_error = worst * largest(inverse_squared.dot(squares) / variances)
    pulls = rounding * v
    pulls = np.vecdot(pulls, pulls)
    errors = np.sqrt(inverse_squared.dot(pulls[:-1]))
    spreads, residual_error = np.sqrt(variances), math.sqrt(pulls.dot(np.square(v)))
    if noise is not None:
        blur, tilts = noise.dot(np.abs(v)), np.sqrt(inverse_squared.dot(np.square(noise[:-1])))
        variance_error += largest(tilts / spreads)
        errors += blur * spreads + residual * tilts
        residual_error += blur * residual
    if residual == 0:
        # In a perfect fit a coefficient need only be told from an exact zero.
        deviation, residual_error = PERFECT * basis.sizes[-1] * 1e12, 0.0
    else:
        deviation = residual / math.sqrt(max(n_rows - len(squares), 1))
        residual_error = residual_error / residual / residual
    scales = np.maximum(np.abs(basis.unshifted[first:-1, -1]), deviation * spreads + _TINY)
    return variance_error, max(residual_error, largest(errors / scales))
