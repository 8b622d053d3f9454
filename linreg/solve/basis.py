"""Combinations of the columns of ``[1, X, y]`` that are orthogonal over the rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linreg.arrays import Floats, Rows
from linreg.design.matrix import Matrix
from linreg.solve.coordinates import Coordinates
from linreg.solve.extended import matmul, relative_error, slices_to_gain, unit_scales

# The relative accuracy of per-row results.
ROW_TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Basis:
    """Each column less its projection on those before it, in ``coordinates``.

    For ``y`` that is the residual, so its vector holds minus the coefficients.

    Attributes
    ----------
    vectors
        An expansion of a unit upper-triangular matrix, one combination in each column.
    constants
        The first row of ``vectors`` for unshifted data, where the intercept's digits cancel.
    lengths
        The length of each combination. It is 0 for an aliased column and for a perfect fit.
    norms
        The length of each column itself.
    """

    coordinates: Coordinates
    vectors: Floats
    constants: Floats
    lengths: Floats
    norms: Floats

    @cached_property
    def inverse_lengths(self) -> Floats:
        """The reciprocals for ``[1, X]``, with 0 for an aliased column."""
        lengths = self.lengths[:-1]
        return np.divide(1.0, lengths, out=np.zeros(len(lengths)), where=lengths > 0)

    @cached_property
    def unshifted(self) -> Floats:
        vectors = self.vectors[0].copy()
        vectors[0] = self.constants
        return vectors

    @cached_property
    def sizes(self) -> Floats:
        """How large the terms of each combination are before they cancel."""
        return np.dot(self.norms, np.abs(self.vectors[0]))

    def slices_for(self, cancellation: float, tolerance: float = ROW_TOLERANCE) -> int:
        return 1 + slices_to_gain(cancellation * relative_error(1) / tolerance)

    def combine(self, matrix: Matrix, rows: Rows, vectors: Floats, slices: int) -> Floats:
        """Those rows, unweighted, times an expansion of some combinations."""
        columns, parts, scales = self.read(matrix, rows, slices)
        return matmul(parts, vectors[:, columns] / scales[:, None], slices)[0]

    def read(self, matrix: Matrix, rows: Rows, slices: int) -> tuple[Rows, list[Floats], Floats]:
        """Those rows, ready for ``matmul``: their columns, an expansion, and its column scales."""
        if slices == 1:
            block = self.coordinates.read(matrix, rows)
            return block.columns, [block.values], np.ones(block.values.shape[1])
        block = matrix.read(rows)
        parts, scales = self.coordinates.exactly(block), unit_scales(self.norms[block.columns])
        for part in parts:
            part *= scales
        return block.columns, parts, scales
