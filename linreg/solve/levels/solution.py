"""A least-squares solution whose long factor was eliminated."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from linreg.arrays import Booleans, Floats, Integers, Rows
from linreg.caching import cached
from linreg.design.matrix import Matrix
from linreg.linalg.combinations import Combinations
from linreg.solve.levels.basis import LevelBasis
from linreg.solve.levels.factor import LongFactor
from linreg.solve.lstsq.solution import Solution


class Levels(NamedTuple):
    """What a fit knows of each level, in the coordinates of its other columns.

    Attributes
    ----------
    lengths
        The root of each level's total weight.
    multiples
        An expansion of each level's coefficient in the combination of each other column.
    """

    lengths: Floats
    multiples: Floats


@dataclass(eq=False, kw_only=True)
class LevelSolution(Solution):
    """Whitened rows and ``inverse_factor`` are sparse arrays, and no one effect is the constant's.

    Attributes
    ----------
    within, without
        The solutions for the other columns with the factor absorbed, and with it left out.
    submodel
        A row for each effect of ``without`` and then for its residual, along this fit's axes.
    """

    basis: LevelBasis
    factor: LongFactor
    levels: Levels
    within: Solution
    without: Solution
    submodel: Floats

    @classmethod
    def joined(
        cls,
        factor: LongFactor,
        levels: Levels,
        within: Solution,
        without: Solution,
        submodel: Floats,
    ) -> LevelSolution:
        inner, own = within.basis, within.basis.coordinates
        vectors = np.zeros((len(levels.multiples), factor.width, len(factor.others) - 1))
        vectors[: len(inner.vectors), factor.others[1:]] = inner.vectors[:, 1:, 1:]
        vectors[:, factor.levels] = levels.multiples
        norms = factor.spread(inner.norms, levels.lengths)
        norms[0] = inner.norms[0]
        basis = LevelBasis(
            replace(own, shift=np.zeros(factor.width), exponents=factor.spread(own.exponents, 0)),
            vectors,
            vectors[0, 0],
            factor.spread(inner.lengths, levels.lengths),
            norms,
            factor.levels,
            factor.others[1:],
        )
        solution = cls(
            intercept=without.intercept,
            n_rows=within.n_rows,
            slices=within.slices,
            basis=basis,
            column_rounding=factor.spread(within.column_rounding, 0.0),
            effects=np.append(without.effects, 1.0) @ submodel,
            moments=within.moments,
            factor=factor,
            levels=levels,
            within=within,
            without=without,
            submodel=submodel,
        )
        # What a perfect fit reports as zero is zero in combinations too.
        basis.vectors[:, solution.columns[solution.coef == 0], -1] = 0.0
        return solution

    @cached
    def level_axes(self) -> Integers:
        """The position of each level among the effects."""
        return self.basis.levels - self.terms.start

    @cached
    def within_axes(self) -> Integers:
        """The same for the effects of ``within``."""
        return self.basis.others[:-1] - self.terms.start

    @property
    def explained_norm(self) -> float:
        return math.hypot(self.without.explained_norm, *self.submodel[-1])

    @cached
    def inverse_factor(self) -> Any:
        own, first = self.basis.coordinates, self.terms.start
        inverse = self.basis.inverse_factor[first:, first:]
        exponents = -own.weight_exponent - own.exponents[self.terms]
        inverse.data = np.ldexp(inverse.data, exponents.repeat(np.diff(inverse.indptr)))
        return inverse

    def whiten(self, matrix: Matrix, rows: Rows) -> Any:
        from scipy.sparse import csr_array

        block, within = self._whitener.read(matrix, rows)
        columns = np.arange(matrix.width)[block.columns]
        # New rows may stand at a mix of levels, so the dummies are read and not the codes.
        present = np.isin(columns, self.basis.levels, kind="table")
        shares, levels = block.values[:, present], columns[present]
        if self.intercept:
            shares[:, 0] -= shares[:, 1:].sum(axis=1)
        own = self.basis.coordinates
        shares *= np.ldexp(self.basis.inverse_lengths[levels], -own.weight_exponent)
        axes = np.append(levels - self.terms.start, self.within_axes)
        stored = csr_array(np.hstack([shares, within]))
        entries = stored.data, axes[stored.indices], stored.indptr
        return csr_array(entries, (len(shares), len(self.coef)))

    def whiten_within(self, matrix: Matrix, rows: Rows) -> Floats:
        """Only the entries at ``within_axes``, as a dense array."""
        return self._whitener(matrix, rows)

    def leverage(self, matrix: Matrix) -> Floats:
        return matrix.map_rows(lambda rows: self.whiten(matrix, rows).power(2).sum(axis=1))

    def level_entries(self, matrix: Matrix) -> Floats:
        """Each fitted row's entry of Q along its own level."""
        roots = self.basis.coordinates.root_weights(matrix.row_weights())[:, 0]
        return roots / self.levels.lengths[self.factor.codes(matrix)]

    def whitened_products(self, matrix: Matrix, variances: Floats) -> Any:
        from scipy.sparse import csc_array, diags_array

        count, size = len(self.level_axes), len(self.within_axes)
        codes, roots = self.factor.codes(matrix), np.sqrt(matrix.row_weights())
        own = self.level_entries(matrix)

        def add_up(blocks: list[Rows]) -> Floats:
            total = np.zeros((count + size, size))
            for rows in blocks:
                within = self.whiten_within(matrix, rows) * roots[rows, None]
                levels, places = np.unique(codes[rows], return_inverse=True)
                entries = variances[rows] * own[rows], places, np.arange(len(places) + 1)
                total[levels] += csc_array(entries) @ within
                total[count:] += within.T * variances[rows] @ within
            return total

        border, corner = np.split(sum(matrix.map_tasks(add_up)), [count])
        return self.bordered(
            corner, diags_array(np.bincount(codes, variances * own**2, count)), border
        )

    def bordered(self, corner: Floats, of_levels: Any = None, border: Floats | None = None) -> Any:
        """A sparse matrix whose symmetric part has these blocks.

        All of the border is in the levels' rows, so that whitened rows times it stay sparse.
        """
        from scipy.sparse import block_array, csr_array

        count = len(self.level_axes)
        first = csr_array((count, count) if of_levels is None else of_levels)
        beside = None if border is None else csr_array(2 * border)
        blocks = block_array([[first, beside], [None, csr_array(corner)]], format="csr")
        order = np.argsort(np.append(self.level_axes, self.within_axes))
        return blocks[order][:, order].sorted_indices()

    def unit_vectors(self, axes: Integers) -> Any:
        """A sparse column for each of those axes."""
        from scipy.sparse import eye_array

        return eye_array(len(self.coef), format="csc")[:, axes]

    def is_singleton(self, matrix: Matrix) -> Booleans:
        return self._singletons[self.factor.codes(matrix)]

    @property
    def singleton_axes(self) -> Integers:
        return self.level_axes[self._singletons]

    @cached
    def _singletons(self) -> Booleans:
        """Which levels have one row."""
        recipe = self.factor.recipe
        return np.equal(recipe.counts[recipe.products[self.factor.position][0]], 1)

    @cached
    def _whitener(self) -> Combinations:
        columns, own = self.basis.others[:-1], self.basis.coordinates
        scales = np.ldexp(self.basis.inverse_lengths[columns], -own.weight_exponent)
        return self._residuals_of(columns, scales)
