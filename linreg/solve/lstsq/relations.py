"""The relations that make columns aliased, in the simplest form that holds in the rows."""

from __future__ import annotations

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.linalg.extended import EPSILON
from linreg.solve.lstsq.basis import Basis


def simplest_relations(basis: Basis, columns: Integers, floors: Floats) -> Floats:
    """In each column, the multiples of ``[1, X]`` that make up one of those aliased columns.

    Multiples that rounding could explain are left out, and the rest are given few digits, but
    only as far as the relation still holds to within ``floors``, the rounding of the data.
    """
    exponents = basis.coordinates.exponents
    to_data_units = exponents[columns] - exponents[:-1, None]
    exact = -basis.unshifted_of(columns)[:-1]
    exact[columns, range(len(columns))] = 0.0
    norms = np.hypot(basis.norms, basis.coordinates.shift * basis.norms[0])[:-1]
    allowed = 2 * (floors + EPSILON * norms @ np.abs(exact))
    real = np.abs(exact) > allowed * basis.sensitivities[:, None]

    found = np.ldexp(exact, to_data_units)
    pending = np.arange(len(columns))
    # Digits go up in threes to the 17 that name any float.
    for multiples in (found * real, found.copy()):
        for digits in (3, 6, 9, 12, 15, 17):
            simple = _rounded(multiples[:, pending], digits)
            change = np.ldexp(simple, -to_data_units[:, pending]) - exact[:, pending]
            change[0] += basis.coordinates.shift[:-1] @ change
            holds = np.linalg.norm(basis.along(change), axis=0) <= allowed[pending]
            found[:, pending[holds]] = simple[:, holds]
            pending = pending[~holds]
    return found


def _rounded(values: Floats, digits: int) -> Floats:
    rounded = np.zeros_like(values)
    rounded[values != 0] = [float(f"{value:.{digits}g}") for value in values[values != 0]]
    return rounded
