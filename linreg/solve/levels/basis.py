"""Orthogonal combinations of ``[1, X, y]`` when a long factor's levels come first.

The rows of one level are orthogonal to those of every other, so each level is an axis as it is. The
axis of a level with a dummy is that dummy, and the reference's is the ones less all the dummies.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from linreg.arrays import Floats, Integers, Rows
from linreg.caching import cached
from linreg.linalg.cholesky import solve_upper
from linreg.linalg.extended import add, matmul, unit_scales
from linreg.solve.lstsq.basis import Basis


@dataclass(eq=False)
class LevelBasis(Basis):
    """``vectors`` holds only the combinations of the columns ``others``. No column is shifted.

    ``levels`` are the columns whose combinations are the levels' axes.
    """

    levels: Integers
    others: Integers

    @cached
    def coding(self) -> Any:
        """The combinations of all the columns in floats, as a sparse matrix."""
        from scipy.sparse import csr_array

        dummies, (i, j) = self._dummies, np.nonzero(self.vectors[0])
        entries = [(np.ones(len(self.levels)), self.levels, self.levels)]
        entries += [(self.vectors[0, i, j], i, self.others[j])]
        entries += [(-np.ones(len(dummies)), dummies, 0 * dummies)] * self._has_reference
        values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
        return csr_array((values, (rows, columns)), (len(self.norms),) * 2)

    @cached
    def inverse_factor(self) -> Any:
        return self.coding[:-1, :-1].multiply(self.inverse_lengths).tocsr()

    @cached
    def sizes(self) -> Floats:
        return np.asarray(self.norms @ abs(self.coding))

    def of(self, columns: Rows) -> Floats:
        """Only columns among ``others`` may be asked for."""
        return self.vectors[:, :, self.others.searchsorted(np.arange(len(self.norms))[columns])]

    def unshifted_of(self, columns: Rows) -> Floats:
        return self.of(columns)[0]

    def combined(self, multiples: Floats, slices: int) -> Floats:
        outer, inner = unit_scales(self.norms)[:, None], unit_scales(self.lengths[self.others])
        scaled = multiples[:, self.others] / inner[:, None]
        product = matmul(self.vectors / outer * inner, scaled, slices) * outer
        own, reference = np.zeros((2, *multiples.shape))
        own[:, self.levels] = multiples[:, self.levels]
        reference[:, self._dummies] = -own[:, :1]
        return add([*product, *own, *reference], len(product))

    def at_rows(self, rows: Floats, slices: int) -> Floats:
        product = self.product(rows, self.vectors, slices)
        found = np.zeros((len(product), *rows.shape[1:]))
        found[:, :, self.others] = product
        found[:, :, self.levels] = add(list(rows[:, :, self.levels]), len(found))
        if self._has_reference:
            signs = np.where(self.levels, -1.0, 1.0)[None, :, None]
            found[:, :, :1] = matmul(rows[:, :, self.levels], signs, slices)
        return found

    def along(self, combinations: Floats) -> Floats:
        others, vectors = self.others[:-1], self.vectors[0, :-1, :-1]
        multiples = solve_upper(vectors[others], combinations[others], unit_diagonal=True)
        found = self.level_values(combinations - vectors @ multiples)
        found[others] = multiples
        return self.lengths[:-1, None] * found

    def level_values(self, combinations: Floats) -> Floats:
        """What the ones and the dummies in some combinations add up to, in each level's place."""
        found = np.zeros_like(combinations)
        found[self.levels] = combinations[self.levels]
        found[self._dummies] += found[0].copy()
        return found

    @property
    def _has_reference(self) -> bool:
        return not self.levels[0]

    @property
    def _dummies(self) -> Integers:
        return self.levels[self._has_reference :]
