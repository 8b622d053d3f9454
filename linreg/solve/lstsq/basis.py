"""Combinations of the columns of ``[1, X, y]`` that are orthogonal over the rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from linreg.arrays import Floats, Rows
from linreg.caching import cached
from linreg.linalg.cholesky import solve_upper
from linreg.linalg.coordinates import Coordinates
from linreg.linalg.extended import matmul, unit_scales

# A residual this small, relative to the terms that cancel in it, is taken as exactly zero.
# Rounding the data alone leaves 2**-53, so only an exact relation gets here.
PERFECT = 2.0**-90


@dataclass(eq=False)
class Basis:
    """The Gram-Schmidt residual of each column, in ``coordinates``.

    For ``y`` that is the residual of the fit, so its vector holds minus the coefficients. For an
    aliased column it is zero, so its vector holds a relation between the columns.

    Attributes
    ----------
    vectors
        An expansion of a matrix with unit diagonal, one combination in each column. It is upper
        triangular, but for the relation of a column that later ones explain.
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

    def __post_init__(self) -> None:
        # Products round by their layout, which must be the same in a fit and in its saved copy.
        self.vectors = np.ascontiguousarray(self.vectors)

    @cached
    def inverse_lengths(self) -> Floats:
        """The reciprocals for ``[1, X]``, with 0 for an aliased column."""
        return 1 / np.where(self.lengths, self.lengths, np.inf)[:-1]

    @cached
    def unshifted(self) -> Floats:
        """The combinations for unshifted data, in floats."""
        return np.vstack([self.constants, self.vectors[0, 1:]])

    @cached
    def inverse_factor(self) -> Floats:
        """The combinations of unshifted ``[1, X]`` at unit length: the inverse Cholesky factor."""
        return self.unshifted[:-1, :-1] * self.inverse_lengths

    @cached
    def sensitivities(self) -> Floats:
        """How far each coefficient can move, if each effect moves by up to 1."""
        return abs(self.inverse_factor).sum(axis=1)

    @cached
    def sizes(self) -> Floats:
        """The total length of each combination's terms, before they cancel."""
        return self.norms @ np.abs(self.vectors[0])

    def of(self, columns: Rows) -> Floats:
        """The combinations of those columns, as an expansion."""
        return self.vectors[:, :, columns]

    def unshifted_of(self, columns: Rows) -> Floats:
        """The same for unshifted data, in floats."""
        return self.unshifted[:, columns]

    def combined(self, multiples: Floats, slices: int) -> Floats:
        """``vectors @ multiples``, for an expansion with a row for each column of ``[1, X, y]``."""
        outer, inner = unit_scales(self.norms)[:, None], unit_scales(self.lengths)
        return matmul(self.vectors / outer * inner, multiples / inner[:, None], slices) * outer

    def at_rows(self, rows: Floats, slices: int) -> Floats:
        """``rows @ vectors``, for an expansion of rows of ``[1, X, y]`` whose y counts as 0."""
        return self.product(rows, self.vectors, slices)

    def product(self, rows: Floats, vectors: Floats, slices: int) -> Floats:
        """The same with any other combinations."""
        scales = unit_scales(self.norms)[:-1]
        scaled, vectors = rows[:, :, :-1] * scales, vectors[:, :-1] / scales[:, None]
        sizes = unit_scales(np.abs(scaled[0]).max(axis=1, keepdims=True))
        return matmul(scaled * sizes, vectors, slices) / sizes

    def along(self, combinations: Floats) -> Floats:
        """``R @ combinations``: combinations of ``[1, X]`` along each residual's direction."""
        multiples = solve_upper(self.vectors[0, :-1, :-1], combinations, unit_diagonal=True)
        return self.lengths[:-1, None] * multiples
