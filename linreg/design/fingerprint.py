"""One pass over large arrays that finds values that are not finite, and fingerprints the rest.

The fingerprint is a checksum of weighted column sums. ``einsum`` takes them, and never BLAS,
whose rounding varies with its threads.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Integers
from linreg.design.matrix import task_slices
from linreg.threads import in_threads

# Rows in one sum. With more, a change to one value is sooner lost in the sum's rounding.
SUMMED_ROWS = 2**10
# Short rows are laid end to end up to this length, since NumPy is quick only in long loops.
LOOP_LENGTH = 2**8

# A different multiplier for each row (a Weyl sequence), so that swapping rows changes the sum.
# Alternating signs cancel a large offset, which would hide small changes.
_STEPS = np.arange(1, SUMMED_ROWS + 1) * (math.sqrt(5) - 1) / 2 % 1
_MULTIPLIERS = (0.5 + _STEPS) * np.resize([1.0, -1.0], SUMMED_ROWS)


class Scan(NamedTuple):
    """The rows of one array that hold NaN or infinity, and a digest of all its values."""

    flawed: Integers
    fingerprint: int


def flawed_rows(array: NDArray[Any]) -> Integers:
    """The rows that hold NaN or infinity."""
    finite = np.isfinite(array)
    if finite.all():
        return np.empty(0, dtype=np.intp)
    # NumPy is slow to reduce along short rows, so the columns are made whole first.
    return np.flatnonzero(~np.asfortranarray(finite.reshape(len(array), -1)).all(axis=1))


def scan(arrays: Sequence[NDArray[Any]]) -> list[Scan]:
    """Scan 2-D arrays of one length."""

    def task(rows: slice) -> list[Scan]:
        return [_scan_rows(array[rows], rows.start) for array in arrays]

    n_rows, cells = max([1, *map(len, arrays)]), sum(array.size for array in arrays)
    tasks = in_threads(task, task_slices(n_rows, cells))
    return [
        Scan(np.concatenate([s.flawed for s in scans]), hash(tuple(s.fingerprint for s in scans)))
        for scans in zip(*tasks, strict=True)
    ]


@np.errstate(all="ignore")
def _scan_rows(array: NDArray[Any], first_row: int) -> Scan:
    n_rows, width = array.shape
    abreast = math.ceil(LOOP_LENGTH / width) if width > 1 and array.flags.c_contiguous else 1
    abreast = 2 ** (abreast.bit_length() - 1)
    step = SUMMED_ROWS * abreast
    whole, laid = n_rows - n_rows % step, n_rows - n_rows % abreast
    multipliers = _MULTIPLIERS.astype(np.float32 if array.dtype == np.float32 else np.float64)
    stacks = (
        array[:whole].reshape(whole // step, SUMMED_ROWS, abreast * width),
        array[whole:laid].reshape(1, (laid - whole) // abreast, abreast * width),
        array[None, laid:],
    )
    sums = [np.einsum("i,bij->bj", multipliers[: s.shape[1]], s).ravel() for s in stacks]
    by_column = np.concatenate(sums).reshape(-1, width or 1)
    finite = np.isfinite(by_column)
    digest, flawed = zlib.crc32(np.where(finite, by_column, 0).data), np.zeros(n_rows, dtype=bool)
    # A sum that is not finite says nothing of its other terms, so that column is read in full.
    for position in np.flatnonzero(~finite.all(axis=0)):
        column = np.ascontiguousarray(array[:, position])
        digest = zlib.crc32(column.data, digest)
        flawed |= ~np.isfinite(column)
    return Scan(first_row + np.flatnonzero(flawed), digest)
