"""How finely each column of ``[1, X, y]`` is stored, relative to its size. It decides aliasing."""

from __future__ import annotations

import numpy as np

from linreg.arrays import Booleans, Floats, Rows
from linreg.design.matrix import Matrix
from linreg.design.pieces import Numbers
from linreg.linalg.extended import EPSILON

# For float64. It covers a trip through a text file at 15 digits, which is how R and Excel write.
ROUNDED = 2.5e-15
# For whole numbers and carried powers. It is finer than any int64, and keeps the work finite.
EXACT = 2.0**-64


def storage_resolution(matrix: Matrix) -> Floats:
    """Judged by each column's type alone, or for a coarse column by that of its inputs."""
    resolution = np.full(matrix.width, ROUNDED)
    for piece in matrix.pieces:
        if isinstance(piece, Numbers) and piece.values.dtype in (np.float16, np.float32):
            resolution[piece.columns] = np.finfo(piece.values.dtype).eps
    resolution = np.maximum(resolution, matrix.coarse * matrix.input_resolution)
    return np.maximum(resolution, matrix.inherited_resolution)


def value_resolution(matrix: Matrix) -> Floats:
    """Judged by the values too, which takes a pass over the rows to find the exact columns."""
    storage = storage_resolution(matrix)
    # Past this a type cannot hold every whole number, so one may be whole by rounding.
    largest = np.where(storage > ROUNDED, 2 / storage, 1 / EPSILON)

    def whole_numbers(blocks: list[Rows]) -> Booleans:
        whole = np.ones(matrix.width, dtype=bool)
        for columns, values, _, _ in map(matrix.read, blocks):
            found = whole[columns] & (values[0] == np.rint(values[0]))
            tried = values[:, found]
            held = np.abs(tried) <= largest[columns][found]
            found[found] = (held & (tried == np.rint(tried))).all(axis=0)
            whole[columns] = found
            if not whole[1:].any():
                break
        return whole

    exact = np.all(list(matrix.map_tasks(whole_numbers)), axis=0)
    for piece in matrix.pieces:
        if isinstance(piece, Numbers) and piece.low is not None:
            exact[piece.columns] = True
    return np.where(exact, np.maximum(EXACT, matrix.inherited_resolution), storage)
