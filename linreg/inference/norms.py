"""Lengths that neither overflow nor vanish, since data may be as large as 1e160.

Rows may be a SciPy sparse array, as they are when a long factor was eliminated.
"""

import math
from typing import Any

import numpy as np

from linreg.arrays import Floats

# A length in this range has a square well inside that of floats, 1e±308.
_SAFE = 1e-140, 1e140


def as_dense(rows: Any) -> Floats:
    return np.asarray(rows if isinstance(rows, np.ndarray) else rows.toarray())


def row_dots(a: Floats, b: Floats) -> Floats:
    if isinstance(a, np.ndarray):
        return np.einsum("ij,ij->i", a, b)
    return a.multiply(b).sum(axis=1)


def row_norms(rows: Floats) -> Floats:
    """The Euclidean length of each row."""
    if not isinstance(rows, np.ndarray):
        entries, norms = rows.tocoo(), np.zeros(rows.shape[0])
        np.hypot.at(norms, entries.row, entries.data)
        return norms
    with np.errstate(over="ignore", under="ignore"):
        norms = np.sqrt(row_dots(rows, rows))
    unsafe = (norms < _SAFE[0]) | (norms > _SAFE[1])
    norms[unsafe] = np.hypot.reduce(rows[unsafe], axis=1, initial=0.0)
    return norms


def unit_rows(rows: Floats) -> tuple[Floats, Floats]:
    """Each row at length one, and the lengths. A row of zeros stays as it is."""
    norms = row_norms(rows)
    units: Any = rows / np.where(norms > 0, norms, 1.0)[:, None]
    return units if isinstance(rows, np.ndarray) else units.tocsr(), norms


def norm(values: Floats) -> float:
    return math.hypot(*values.tolist())


def square(value: float) -> float:
    return value * value  # Unlike **, this overflows to infinity without raising.
