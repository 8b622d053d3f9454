"""Lengths that neither overflow nor vanish, since data may be as large as 1e160."""

import math

import numpy as np

from linreg.arrays import Floats

# Squares of entries in this range are safe to add up.
_SAFE = 1e-140, 1e140
# Up to this many entries, the slow and safe way is also the quickest.
_FEW = 256


def row_norms(rows: Floats) -> Floats:
    """The Euclidean length of each row."""
    if rows.size <= _FEW:
        return np.asarray(np.hypot.reduce(rows, axis=1, initial=0.0))
    with np.errstate(over="ignore", under="ignore"):
        norms = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    unsafe = (norms < _SAFE[0]) | (norms > _SAFE[1])
    if unsafe.any():
        norms[unsafe] = np.hypot.reduce(rows[unsafe], axis=1, initial=0.0)
    return norms


def unit_rows(rows: Floats) -> tuple[Floats, Floats]:
    """Each row at length one, and the lengths. A row of zeros stays as it is."""
    norms = row_norms(rows)
    return rows / np.where(norms > 0, norms, 1.0)[:, None], norms


def norm(values: Floats) -> float:
    if len(values) <= _FEW:
        return math.hypot(*values.tolist())
    return float(np.hypot.reduce(values))
