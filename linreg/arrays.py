"""Names for the array types in signatures, and one quick reduction."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]
Booleans = NDArray[np.bool_]
Rows = slice | Integers


def largest(values: Floats) -> float:
    """The largest value, NaN if any is, and 0 if there is none. Short, it is quicker than max."""
    return float(values.item(values.argmax())) if values.size else 0.0
