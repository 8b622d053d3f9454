"""Products that keep twice a float's digits, for powers that are nearly collinear."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from linreg.arrays import Floats
from linreg.rounding import two_product, two_sum

# Rows at a time, so that the many temporaries stay in cache.
CHUNK = 8192


class Real(NamedTuple):
    """Computed numbers. ``low`` is what rounding took from ``values``, if that is known."""

    values: Floats
    low: Floats | None = None


def exact_product(a: Real, b: Real) -> Real:
    """``a * b`` for two 1-D columns, with no ``low`` if the product is exact."""
    values, low = np.empty(len(a.values)), np.empty(len(a.values))
    for start in range(0, len(values), CHUNK):
        rows = slice(start, start + CHUNK)
        product, error = two_product(a.values[rows], b.values[rows])
        if a.low is not None:
            error += a.low[rows] * b.values[rows]
        if b.low is not None:
            error += a.values[rows] * b.low[rows]
        error[~np.isfinite(error)] = 0.0
        if a.low is None and b.low is None:
            values[rows], low[rows] = product, error
        else:
            values[rows], low[rows] = two_sum(product, error)
    return Real(values, low if low.any() else None)


def product(a: Real, b: Real) -> Real:
    """``a * b``, as precise as the more precise of the two."""
    if (a.low is None and b.low is None) or a.values.shape != b.values.shape:
        return Real(a.values * b.values)
    return exact_product(a, b)
