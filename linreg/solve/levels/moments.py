"""The moments of what is left of each column once each level's mean is taken off.

They are the Schur complement ``G − S' diag(1 / W) S``, where ``S`` sums each column over each level
and ``W`` the weights. That difference cancels, so it is taken in extended precision, from the
columns as they are. The rows are not copied, and keep every digit.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from linreg.arrays import Floats, Integers, Rows
from linreg.caching import cached
from linreg.design.matrix import Matrix
from linreg.linalg.coordinates import Coordinates
from linreg.linalg.extended import (
    EPSILON,
    accumulate,
    add,
    cut,
    divide,
    matmul,
    parts_for,
    product_terms,
    relative_error,
    unit_scales,
)
from linreg.linalg.gram import REPEAT_GROWTH
from linreg.linalg.moments import Moments, moments_of
from linreg.solve.lstsq.passes import MomentsPass


class LevelSums(NamedTuple):
    """A row for each level: an expansion of the weighted sums of ``[1, X, y]``, and its error."""

    sums: Floats
    rounding: Floats

    def in_units(self, own: Coordinates, target: Coordinates) -> LevelSums:
        change = own.exponents - target.exponents
        change = change + 2 * (own.weight_exponent - target.weight_exponent)
        return LevelSums(*(np.ldexp(array, change) for array in self))

    def plus(self, other: LevelSums) -> LevelSums:
        sums = add([*self.sums, *other.sums], len(self.sums))
        return LevelSums(sums, self.rounding + other.rounding)


@dataclass(eq=False)
class WithinMoments(Moments):
    """``whole`` has the moments of the columns themselves, whose sizes say what is rounding.

    ``means`` is an expansion of each level's means.
    """

    whole: Moments
    levels: LevelSums
    means: Floats

    @classmethod
    def of(cls, whole: Moments, levels: LevelSums) -> WithinMoments:
        (sums, errors), slices = levels, whole.slices + 1
        means, scales = _means(sums), unit_scales(np.sqrt(sums[0, :, :1]))
        between = matmul((sums * scales).mT, means / scales, slices)
        products = add([*whole.products, *-between], len(whole.products))
        sizes = np.abs(means[0])
        moved = (errors + errors[:, :1] * sizes / 2).T @ sizes
        own = 4 * relative_error(slices, len(sizes)) * np.outer(whole.norms, whole.norms)
        # A level's coefficient may cancel down to its standard error, which is √n smaller.
        rounding = (whole.rounding + moved + moved.T + own) * math.sqrt(whole.n_rows)
        products[:, 0] = products[:, :, 0] = rounding[0] = rounding[:, 0] = 0.0
        products[:, 0, 0] = whole.products[:, 0, 0]
        fields = vars(replace(whole, products=products, rounding=rounding))
        return cls(**fields, whole=whole, levels=levels, means=means)

    @cached
    def norms(self) -> Floats:
        return self.whole.norms

    def __add__(self, other: Moments) -> WithinMoments:
        assert isinstance(other, WithinMoments)
        whole = self.whole + other.whole
        ours, theirs = (m.levels.in_units(m.coordinates, whole.coordinates) for m in (self, other))
        return WithinMoments.of(whole, ours.plus(theirs))

    def select(self, predictors: Sequence[int] | Integers) -> WithinMoments:
        chosen = super().select(predictors)
        assert isinstance(chosen, WithinMoments)
        kept = np.concatenate([[0], np.asarray(predictors, dtype=int) + 1, [-1]])
        sums, rounding, means = (array[..., kept] for array in (*self.levels, self.means))
        whole = self.whole.select(predictors)
        return replace(chosen, whole=whole, levels=LevelSums(sums, rounding), means=means)


@dataclass
class WithinPass(MomentsPass):
    """A request for those moments, of rows that have one absorbed factor."""

    slices: int = 2
    centre: bool = False

    def __call__(self, matrix: Matrix) -> WithinMoments:
        rows = self.rows_of(matrix)
        whole = moments_of(rows, self.slices, centre=False)
        work = partial(_level_sums, rows, whole.coordinates, self.slices)
        tasks = rows.map_tasks(work)
        total = next(tasks)
        for more in tasks:
            total = total.plus(more)
        return WithinMoments.of(whole, total)


def _level_sums(matrix: Matrix, own: Coordinates, slices: int, blocks: list[Rows]) -> LevelSums:
    """Ozaki slices add up exactly, so only the sum of what they leave is rounded."""
    from scipy.sparse import csc_array

    [groups], parts = matrix.absorbed, parts_for(slices + 1)
    sums = np.zeros((parts, groups.n_levels, matrix.width))
    rounding = np.zeros(sums.shape[1:])
    for rows in blocks:
        block, codes = matrix.read(rows), groups.codes[rows]
        values: Sequence[Floats] = own.weigh_exactly(own.exactly(block), block.weights)
        if block.weights is not None:
            values = list(add(product_terms(values, [own.root_weights(block.weights)]), parts))
        pieces, (*_, rest), _ = cut(values, slices, axis=0)
        entries = np.ones(len(codes)), codes, np.arange(len(codes) + 1)
        members = csc_array(entries, (groups.n_levels, len(codes)))
        touched = sums[:, :, block.columns]
        for piece in (*pieces, rest):
            accumulate(touched, members @ piece)
        sums[:, :, block.columns] = touched
        rounding[:, block.columns] += REPEAT_GROWTH * EPSILON * (members @ np.abs(rest))
    return LevelSums(add(list(sums), parts), rounding)


def _means(sums: Floats) -> Floats:
    weights = sums[:, :, :1].copy()
    weights[0, weights[0] == 0] = 1.0  # A partition may have no rows of a level.
    return divide(sums, weights)
