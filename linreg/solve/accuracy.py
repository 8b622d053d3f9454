"""How far rounding can have moved a solution, to first order.

An error ``E`` in the products moves the coefficients by ``inverse @ E @ v``, where ``v`` is the
residual's vector. The entries of ``E`` are cautious, so their effects are added in squares.
"""

from __future__ import annotations

import math

import numpy as np

from linreg.arrays import Floats
from linreg.solve.basis import Basis
from linreg.solve.elimination import PERFECT, Elimination

# The estimates are cautious, so true errors are well inside this.
TOLERANCE = 1e-11
_TINY = np.finfo(float).tiny


class Sensitivity:
    """Error estimates for the bases that share their vectors for ``[1, X]`` with this one."""

    def __init__(self, basis: Basis, n_rows: int, intercept: bool) -> None:
        self._first = 0 if intercept else 1
        self._norms = basis.norms[:-1]
        self._degrees = max(n_rows - len(self._norms), 1)
        units = basis.vectors[0, :-1, :-1] * basis.inverse_lengths
        root = basis.unshifted[self._first : -1, :-1] * basis.inverse_lengths
        self._inverse_squared = np.square(np.dot(root, units.T))
        # These two are for a residual variance of 1.
        self._variances = np.vecdot(root, root) + _TINY
        self._spreads = np.sqrt(self._variances)

    def errors(self, found: Elimination, slices: int) -> tuple[float, float]:
        """The largest relative error in a variance, and in the fit."""
        basis, _, rounding = found
        # Floats cannot tell a perfect fit from a close one.
        unknown = slices == 1 and basis.lengths[-1] == 0
        fit = math.inf if unknown else self.fit_error(basis, rounding, basis.vectors[0, :, -1])
        return self._variance_error(rounding), fit

    def _variance_error(self, rounding: Floats) -> float:
        norms = self._norms + _TINY
        worst = (rounding[:-1, :-1] / norms / norms[:, None]).max()
        growth = np.dot(self._inverse_squared, norms**2) / self._variances
        return float(worst * growth.max(initial=0.0))

    def fit_error(self, basis: Basis, rounding: Floats, v: Floats, noise: float = 0.0) -> float:
        """The largest relative error in the residual norm or a coefficient.

        A coefficient is measured against the larger of itself and its standard error.
        ``noise`` is the length of any error in the response column itself.
        """
        pulls = np.dot(rounding**2, v**2)
        errors = np.sqrt(np.dot(self._inverse_squared, pulls[:-1])) + noise * self._spreads
        residual = float(basis.lengths[-1])
        if residual > 0:
            deviation = residual / math.sqrt(self._degrees)
            residual_error = (math.sqrt(np.dot(pulls, v**2)) / residual + noise) / residual
        else:
            # In a perfect fit a coefficient need only be told from an exact zero.
            deviation, residual_error = PERFECT * basis.sizes[-1] * 1e12, 0.0
        coef = basis.unshifted[self._first : -1, -1]
        scales = np.maximum(np.abs(coef), deviation * self._spreads)
        return max(residual_error, float((errors / (scales + _TINY)).max(initial=0.0)))
