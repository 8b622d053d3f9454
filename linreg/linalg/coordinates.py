"""The origin and the units in which cross-products are taken.

Shifting a column to its middle keeps an offset, such as a timestamp's, from swamping its
variation. Scaling by a power of two is exact, and keeps squares of 1e160 and 1e-160 in range.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from linreg.arrays import Floats, Integers, Rows
from linreg.design.matrix import Block, Matrix
from linreg.rounding import two_product, two_sum

# Enough to place a median to within a tenth of the interquartile range.
SAMPLE_ROWS = 128
# Magnitudes within 2**±100 are left unscaled, which saves a multiplication of every cell. The error
# estimates square sums of their squares, and those stay well inside the floats' 2**±1022.
PLAIN_EXPONENT = 100


def sample_rows(matrix: Matrix) -> slice:
    """Evenly spaced rows. The step is odd, so that alternating rows are both seen."""
    return slice(0, None, (matrix.n_rows // SAMPLE_ROWS) | 1)


@dataclass(eq=False)
class Coordinates:
    """Column ``j`` of ``[1, X, y]`` is read as ``value / 2**exponents[j] - shift[j]``.

    A row of weight ``w`` counts as multiplied by ``sqrt(w) / 2**weight_exponent``.
    """

    shift: Floats
    exponents: Integers
    weight_exponent: int = 0

    def __post_init__(self) -> None:
        self.scaled = bool(np.count_nonzero(self.exponents))

    @classmethod
    def around(cls, matrix: Matrix, min_offset: float) -> Coordinates:
        """Shift each column to near its median, unless that is under ``min_offset`` IQRs."""
        shift = np.zeros(matrix.width)
        if min_offset < math.inf:
            columns, values, _, _ = matrix.read(sample_rows(matrix))
            values.sort(axis=0)
            quarter = len(values) // 4
            median, iqr = values[len(values) // 2], values[-1 - quarter] - values[quarter]
            if min_offset:
                median = median * (np.abs(median) > min_offset * iqr)
            # Rounded to the IQR's first bit, a shift keeps whole numbers whole, and is nobody's
            # data in a saved model.
            rounder = np.minimum(iqr, 2.0**960) * 2.0**52  # The cap keeps it finite.
            shift[columns] = (median + rounder) - rounder
            shift[0] = 0.0
            for factor in matrix.factors:
                shift[factor.columns] = 0.0
        heaviest = 0 if matrix.weights is None else math.frexp(matrix.weights.max())[1] // 2
        return cls(shift, np.zeros(matrix.width, dtype=np.int32), heaviest)

    def scaled_to(self, matrix: Matrix) -> Coordinates:
        """The same origin, in units that bring every very large or small column near 1."""

        def largest(blocks: list[Rows]) -> Floats:
            found = np.zeros(matrix.width)
            for block in map(matrix.read, blocks):
                sizes = np.abs(block.values, out=block.values).max(axis=0)
                found[block.columns] = np.maximum(found[block.columns], sizes)
            return found

        # Clipped, each power of two and its reciprocal are normal floats.
        exponents = np.frexp(np.max(list(matrix.map_tasks(largest)), axis=0))[1].clip(-1000, 1000)
        return self.in_units(np.where(np.abs(exponents) > PLAIN_EXPONENT, exponents, 0))

    def in_units(self, exponents: Integers) -> Coordinates:
        shift = np.ldexp(self.shift, self.exponents - exponents)
        return replace(self, shift=shift, exponents=exponents)

    def read(self, matrix: Matrix, rows: Rows) -> Block:
        """Those rows in these coordinates, unweighted and rounded to floats."""
        if self.scaled:
            return self.shifted(self.scale(matrix.read(rows)))
        return _rounded(matrix.read(rows, self.shift))

    def scale(self, block: Block) -> Block:
        """Put a block in these units, in place."""
        if self.scaled:
            scales = np.ldexp(1.0, -self.exponents[block.columns])
            for array in (block.values, block.low):
                if array is not None:
                    array *= scales
        return block

    def shifted(self, block: Block) -> Block:
        """Move a block that is in these units to this origin, in place."""
        if self.shift.any():
            np.subtract(block.values, self.shift[block.columns], out=block.values)
        return _rounded(block)

    def constants(self, vectors: Floats, parts: int) -> Floats:
        """``vectors[0] - shift @ vectors`` for an expansion of combinations, to that many parts."""
        shifted = self.shift.nonzero()[0]
        products = two_product(-self.shift[shifted, None], vectors[:, shifted])
        terms = np.concatenate([vectors[:, :1], *products], axis=1).reshape(-1, vectors.shape[2])
        columns, result = terms.T.tolist(), []
        for _ in range(parts):
            result.append(list(map(math.fsum, columns)))
            for column, part in zip(columns, result[-1], strict=True):
                column.append(-part)
        return np.array(result)

    def unshifted(self, vector: Floats, size: float) -> Floats | None:
        """The same combination of ``[1, X]`` for the data as given, whose values are near ``size``.

        That saves shifting every cell. It is None if the offsets would then cancel over four bits,
        which is about one digit.
        """
        terms = self.shift[:-1] * vector
        if self.scaled or not math.hypot(*terms.tolist()) <= 2**4 * size:
            return None
        return np.append(vector[0] - terms.sum(), vector[1:])

    def exactly(self, block: Block) -> list[Floats]:
        """An unshifted block in these coordinates, as an expansion. It uses the block up."""
        columns, values, low, _ = self.scale(block)
        shifted = np.flatnonzero(self.shift[columns])
        shift, before = self.shift[columns][shifted], values[:, shifted]
        after = before - shift
        values[:, shifted] = after
        # The difference of two floats within a factor of two is exact (Sterbenz).
        if (np.abs(after, out=after) > np.abs(shift) / 2).any():
            low = np.zeros_like(values) if low is None else low
            low[:, shifted] += two_sum(before, -shift)[1]
        return [values] if low is None else list(two_sum(values, low))

    def root_weights(self, weights: Floats) -> Floats:
        """A column of row multipliers. Rounding them moves each weight by one last digit only."""
        return np.sqrt(weights)[:, None] * 2.0**-self.weight_exponent

    def weigh_exactly(self, parts: list[Floats], weights: Floats | None) -> list[Floats]:
        if weights is None:
            return parts
        roots = self.root_weights(weights)
        high, low = two_product(parts[0], roots)
        return [high, low + parts[1] * roots if len(parts) > 1 else low]


def _rounded(block: Block) -> Block:
    if block.low is not None:
        np.add(block.values, block.low, out=block.values)
    return block
