"""Matrix products of floats with no rounding at all."""

import sys
from collections import defaultdict
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from linreg.spec.support.model import is_float_array

_BLOCK_ROWS = 16384


class Unrounded(NamedTuple):
    """A product of float arrays, held as fractions until the final answer is rounded."""

    fractions: np.ndarray


def dot(left: Any, right: Any) -> Any:
    """``left @ right``. Floats are cut into short integers, which BLAS multiplies exactly."""
    if not (is_float_array(left) and is_float_array(right)):
        return _exact(left) @ _exact(right)
    U, V = left.T, right.reshape(len(right), -1)
    bits = (53 - len(U).bit_length()) // 2
    top_u, top_v = _exponents(U), _exponents(V)
    sums: dict[tuple[int, int], Any] = defaultdict(float)
    for start in range(0, len(U), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        u, v = _slices(U[rows], top_u, bits), _slices(V[rows], top_v, bits)
        # One large product, since many small ones stall BLAS's threads on a busy machine.
        products = (np.hstack(u).T @ np.hstack(v)).reshape(len(u), len(top_u), len(v), -1)
        for i, j in np.ndindex(len(u), len(v)):
            sums[i + 1, j + 1] += products[i, :, j]
    depth = max(i + j for i, j in sums)
    total: Any = sum(
        part.astype(np.int64).astype(object) << bits * (depth - i - j)
        for (i, j), part in sums.items()
    )
    scale = np.outer(powers_of_two(top_u - bits * depth), powers_of_two(top_v))
    return Unrounded((total * scale).reshape(left.shape[:1] + right.shape[1:]))


def _exact(values: Any) -> Any:
    """Beside symbols, each float is taken for the fraction that it is."""
    return np.frompyfunc(_exact_entry, 1, 1)(values) if type(values) is np.ndarray else values


def _exact_entry(entry: Any) -> Any:
    if hasattr(entry, "free_symbols"):
        return entry.replace(lambda atom: atom.is_Float, sys.modules["sympy"].Rational)
    return Fraction(entry) if isinstance(entry, float) else entry


def powers_of_two(exponents: Any) -> np.ndarray:
    return np.array([Fraction(2) ** int(exponent) for exponent in exponents], dtype=object)


def _exponents(columns: np.ndarray) -> np.ndarray:
    largest = np.maximum(columns.max(axis=0), -columns.min(axis=0))
    if not np.isfinite(largest).all():
        raise ValueError(
            "X or y holds NaN or infinity. Remove those rows, or use linreg.ols, "
            "which drops incomplete rows."
        )
    return np.frexp(largest)[1]


def _slices(block: np.ndarray, exponents: np.ndarray, bits: int) -> list[np.ndarray]:
    """Each column's digits in base 2**bits, from its leading place to its last."""
    slices: list[np.ndarray] = []
    while not slices or block.any():
        exponents = exponents - bits
        slices.append(np.trunc(np.ldexp(block, -exponents)))
        block = block - np.ldexp(slices[-1], exponents)
    return slices
