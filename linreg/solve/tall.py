"""Products of the columns of tall blocks, in the form that BLAS does best."""

from __future__ import annotations

import numpy as np

from linreg.arrays import Floats
from linreg.threads import serial_blas

# Up to this many columns, BLAS is far quicker at many small general products than at one large.
FEW_COLUMNS, RUN_ROWS = 28, 256
LEAST_RUNS = 8
# Between these numbers of multiplications, BLAS would start threads that cost more than they save.
SERIAL_PRODUCTS = 2**22, 2**26


def gram(values: Floats) -> Floats:
    """``values.T @ values``, exactly symmetric."""
    count, width = values.shape
    if not _in_runs(values):
        if not SERIAL_PRODUCTS[0] < count * width * width < SERIAL_PRODUCTS[1]:
            return values.T.dot(values)
        with serial_blas:
            return values.T.dot(values)
    products = np.empty((width, width))
    # Without its last column, NumPy cannot tell that the product is symmetric.
    products[:, :-1] = thin_product(values, values[:, :-1])
    products[:-1, -1] = products[-1, :-1]
    products[-1:, -1:] = thin_product(values[:, -1:], values[:, -1:])
    return (products + products.T) / 2


def cross(left: Floats, right: Floats) -> Floats:
    """``left.T @ right``, for two blocks of one shape."""
    return thin_product(left, right) if _in_runs(left) else left.T.dot(right)


def thin_product(left: Floats, right: Floats) -> Floats:
    """``left.T @ right`` in short runs of rows, since BLAS would add thin ones in one long run."""
    count, rest = divmod(len(left), RUN_ROWS)
    total = left[count * RUN_ROWS :].T @ right[count * RUN_ROWS :]
    if count:
        first = left[: len(left) - rest].reshape(count, RUN_ROWS, -1)
        second = right[: len(left) - rest].reshape(count, RUN_ROWS, -1)
        # Along its last axis, NumPy adds in pairs.
        total += (first.transpose(0, 2, 1) @ second).transpose(1, 2, 0).copy().sum(axis=2)
    return total


def _in_runs(values: Floats) -> bool:
    return len(values) >= LEAST_RUNS * RUN_ROWS and 1 < values.shape[1] <= FEW_COLUMNS
