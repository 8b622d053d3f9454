"""One pass over large arrays that finds values that are not finite, and fingerprints the rest."""

from __future__ import annotations

import functools
import math
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Floats, Integers
from linreg.threads import in_threads, serial_blas

BLOCK_ROWS, LEAST_ROWS = 2**12, 2**7
# OpenBLAS shares a larger product among its threads, and their number would change its rounding.
PRODUCT_CELLS = 2**18
TASKS = 8
# With fewer values, handing them to threads costs more than it saves.
THREADED_CELLS = 2**23

_NO_ROWS = np.empty(0, dtype=np.intp)


class Scan(NamedTuple):
    """The rows of one array that hold NaN or infinity, and a digest of all its values."""

    flawed: Integers
    fingerprint: int


def flawed_rows(array: NDArray[Any]) -> Integers:
    """The rows that hold NaN or infinity, in a small array."""
    finite = np.isfinite(array)
    if np.count_nonzero(finite) == finite.size:
        return _NO_ROWS
    # NumPy is slow to reduce along short rows, so the columns are made whole first.
    return np.flatnonzero(~np.asfortranarray(finite.reshape(len(array), -1)).all(axis=1))


def all_finite(array: NDArray[Any]) -> bool:
    """Whether no value is NaN or infinite, with no temporary the size of a large array."""
    if array.size < PRODUCT_CELLS:
        return not len(flawed_rows(array))
    return not len(scan([array.reshape(len(array), -1)])[0].flawed)


def scan(arrays: Sequence[NDArray[Any]]) -> list[Scan]:
    """Scan 2-D arrays of one length."""
    if not arrays:
        return []
    n_rows = len(arrays[0])
    if sum(array.size for array in arrays) < THREADED_CELLS:
        with serial_blas:
            return [_scan_run(array, range(n_rows)) for array in arrays]
    count = max(2, min(TASKS, math.ceil(n_rows / BLOCK_ROWS)))
    runs = [range(n_rows * i // count, n_rows * (i + 1) // count) for i in range(count)]
    parts = in_threads(lambda run: [_scan_run(array, run) for array in arrays], runs)
    return [
        Scan(np.concatenate([s.flawed for s in scans]), hash(tuple(s.fingerprint for s in scans)))
        for scans in zip(*parts, strict=True)
    ]


@functools.cache
def _probe(dtype: type) -> Floats:
    """A different multiplier for each row of a block, so that swapping rows changes the sum."""
    steps = np.arange(1, BLOCK_ROWS + 1) * (math.sqrt(5) - 1) / 2 % 1
    # Alternating signs cancel a large offset, which would hide small changes.
    return ((0.5 + steps) * np.resize([1.0, -1.0], BLOCK_ROWS)).astype(dtype)


@np.errstate(all="ignore")
def _block_sums(array: NDArray[Any], probe: Floats, sums: Floats) -> None:
    """The probe times each block of rows, and then times the rows that are left."""
    whole, rest = divmod(len(array), len(probe))
    blocks = array[: len(array) - rest].reshape(whole, len(probe), array.shape[1])
    if array.dtype == probe.dtype:
        np.matmul(probe, blocks, out=sums[:whole])
    else:
        for i, block in enumerate(blocks):
            sums[i] = probe @ block
    sums[whole] = probe[:rest] @ array[len(array) - rest :]


def _scan_run(array: NDArray[Any], run: range) -> Scan:
    probe = _probe(np.float32 if array.dtype == np.float32 else np.float64)
    if array.strides[1] < array.strides[0]:
        # Rows that lie whole in memory are read quickest whole.
        probe = probe[: max(PRODUCT_CELLS // max(array.shape[1], 1), LEAST_ROWS)]
    starts = range(run.start, run.stop + 1, len(probe))
    sums = np.empty((len(starts), array.shape[1]), dtype=probe.dtype)
    step = PRODUCT_CELLS // max(min(len(run), len(probe)), 1)
    for first in range(0, array.shape[1], step):
        columns = slice(first, first + step)
        _block_sums(array[run.start : run.stop, columns], probe, sums[:, columns])
    finite = np.isfinite(sums)
    digest, flawed = zlib.crc32(np.where(finite, sums, 0).data), [_NO_ROWS]
    for i in np.flatnonzero(~finite.all(axis=1)).tolist():
        block = array[starts[i] : min(starts[i] + len(probe), run.stop)]
        suspect = np.ascontiguousarray(block.T[~finite[i]])
        digest = zlib.crc32(suspect.data, digest)
        flawed.append(starts[i] + np.flatnonzero(~np.isfinite(suspect).all(axis=0)))
    return Scan(np.concatenate(flawed), digest)
