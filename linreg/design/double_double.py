"""Columns with twice a float's digits (the double-double arithmetic of Dekker, 1971).

Whole powers need them, being nearly collinear. So do integers past 2^53, such as timestamps in
nanoseconds. All other numbers have no low part, and take plain float arithmetic.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Floats
from linreg.rounding import two_product, two_sum

# A float64 holds every integer up to here.
EXACT_INTEGERS = 2**53
# Rows at a time, so that the ten temporaries of a product (64 kB each) stay in the L2 cache.
CHUNK = 8192


@dataclass(eq=False)
class Real:
    """The numbers ``values + low``. ``low`` is what rounding took from ``values``, if anything."""

    values: NDArray[Any]
    low: Floats | None = None
    _powers: dict[int, Real] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, values: NDArray[Any]) -> Real:
        """Numbers of any real dtype. They are converted only if a float64 could not hold them."""
        wide = values.dtype.kind in "iu" and values.itemsize == 8
        if not wide or not has_huge(values):
            return cls(values)
        last_bits = values & 0x7FF  # The 64 - 53 bits that may not fit.
        return _trimmed(*two_sum((values - last_bits).astype(float), last_bits.astype(float)))

    def power(self, exponent: int) -> Real:
        """A whole power, by repeated squaring. The powers of one column share their work."""
        if exponent == 1:
            return self
        if exponent not in self._powers:
            half = exponent // 2
            self._powers[exponent] = _exact_product(self.power(half), self.power(exponent - half))
        return self._powers[exponent]

    def as_block(self) -> Real:
        """One column as a 2-D array."""
        return Real(self.values[:, None], None if self.low is None else self.low[:, None])

    def like_its_powers(self) -> Real:
        """With a low part of zero if any power has one, which tells a solver that all are exact."""
        if self.low is None and any(power.low is not None for power in self._powers.values()):
            return Real(self.values, np.broadcast_to(0.0, self.values.shape))
        return self

    def for_sums(self) -> Real:
        """These numbers with only the low parts of huge integers.

        A power's would make ``x^2 - 0.09`` differ from zero at 0.3, where users expect R's result.
        """
        if self.low is None:
            return self
        return _trimmed(self.values, np.where(np.abs(self.values) < EXACT_INTEGERS, 0.0, self.low))

    def less(self, origin: float) -> Floats:
        """The distances from a nearby origin, which plain floats can hold."""
        return self.values - origin if self.low is None else (self.values - origin) + self.low


def has_huge(values: NDArray[Any]) -> bool:
    """Whether any value is so large that the floats near it skip integers."""
    least, most = (f.reduce(values, axis=None, initial=0) for f in (np.fmin, np.fmax))
    return bool(max(-float(least), float(most)) >= EXACT_INTEGERS)


def negative(a: Real) -> Real:
    return Real(-a.values, None if a.low is None else -a.low)


def add(a: Real, b: Real) -> Real:
    a, b = a.for_sums(), b.for_sums()
    if a.low is None and b.low is None:
        return Real(a.values + b.values)
    total, error = two_sum(a.values, b.values)
    error = error + sum(low for low in (a.low, b.low) if low is not None)
    return _trimmed(*two_sum(total, np.where(np.isfinite(error), error, 0.0)))


def subtract(a: Real, b: Real) -> Real:
    return add(a, negative(b))


def multiply(a: Real, b: Real) -> Real:
    if a.low is None and b.low is None:
        return Real(a.values * b.values)
    return _exact_product(a, b)


def square(a: Real) -> Real:
    return a.power(2)


def remainder(a: Real, b: Real) -> Real:
    rest, low = np.mod(a.values, b.values), a.for_sums().low
    return Real(rest if low is None else np.mod(rest + low, b.values))


def floor_divide(a: Real, b: Real) -> Real:
    if a.for_sums().low is None:
        return Real(a.values // b.values)
    return Real(np.round(subtract(a, remainder(a, b)).values / b.values))


def _exact_product(a: Real, b: Real) -> Real:
    parts = (a.values, b.values, *(0.0 if r.low is None else r.low for r in (a, b)))
    a_high, b_high, a_low, b_low = np.broadcast_arrays(*map(np.atleast_1d, parts))
    values, low = np.empty(len(a_high)), np.empty(len(a_high))
    for start in range(0, len(values), CHUNK):
        rows = slice(start, start + CHUNK)
        product, error = two_product(a_high[rows], b_high[rows])
        if a.low is not None:
            error += a_low[rows] * b_high[rows]
        if b.low is not None:
            error += a_high[rows] * b_low[rows]
        error[~np.isfinite(error)] = 0.0
        if a.low is None and b.low is None:
            values[rows], low[rows] = product, error
        else:
            values[rows], low[rows] = two_sum(product, error)
    return _trimmed(values, low)


def _trimmed(values: Floats, low: Floats) -> Real:
    return Real(values, low if low.any() else None)
