"""Sums of squares that stay in range, although the square of 1e160 or of 1e-160 does not."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from linreg.spec.support.model import is_float_array


@dataclass(frozen=True)
class Scaled:
    """``total`` times two to the power ``exponent``. The ratio of two is a plain float."""

    total: float
    exponent: int

    def __truediv__(self, other: "Scaled") -> float:
        return np.ldexp(self.total / other.total, self.exponent - other.exponent)

    def __rtruediv__(self, other: Any) -> Any:
        return other / np.ldexp(self.total, self.exponent)


def sum_of_squares(values: Any) -> Any:
    """``(values**2).sum()``. Floats are first brought near 1, by an exact power of two."""
    if not is_float_array(values):
        return (values**2).sum()
    exponent = int(np.frexp(np.abs(values).max())[1])
    return Scaled((np.ldexp(values, -exponent) ** 2).sum(), 2 * exponent)
