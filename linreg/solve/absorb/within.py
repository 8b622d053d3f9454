"""The within transformation: each column less its weighted fit on the absorbed factors.

By the Frisch-Waugh-Lovell theorem, least squares on those columns gives the slopes and residuals
of the model with dummies. The effects are solved for, subtracted, and then solved for again in
what is left, as in iterative refinement, until the rows themselves show that none remain.

Frisch and Waugh (1933), "Partial time regressions as compared with individual trends", and
Lovell (1963).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from linreg.arrays import Booleans, Floats, Integers, Rows
from linreg.design import Design
from linreg.design.groups import Groups, Levels
from linreg.design.matrix import Matrix
from linreg.design.pieces import Numbers
from linreg.errors import ConvergenceError, InputError
from linreg.linalg.resolution import ROUNDED, storage_resolution
from linreg.solve.absorb.dummies import Dummies
from linreg.solve.lstsq.accuracy import TOLERANCE
from linreg.threads import in_threads

# Only a stop for a stalled iteration: a round that meets the `AIM` of `schur` gains 13 digits.
MAX_ROUNDS = 5


@dataclass(frozen=True, eq=False)
class Within:
    """Maps rows of ``[X, y]`` to what the effects leave of them. It holds no rows.

    Attributes
    ----------
    levels, spans, order
        As in `Dummies`.
    layers
        The effects of each round, with a column for each of ``[X, y]``. They are subtracted one
        at a time, so that each keeps the digits that the one before it lost.
    explained
        The columns of which only rounding is left. They become zero.
    resolution
        The error of each transformed column, relative to its length.
    """

    levels: tuple[Levels, ...]
    spans: list[slice]
    order: list[int]
    layers: tuple[Floats, ...] = ()
    explained: Booleans | None = None
    resolution: Floats | None = None

    def __call__(self, matrix: Matrix) -> Matrix:
        codes = self.codes(matrix)
        return self.as_matrix(matrix, codes, self.subtracted(matrix, codes)[0])

    def codes(self, matrix: Matrix) -> list[Integers]:
        return list(map(Groups.among, matrix.absorbed, self.levels))

    def subtracted(self, matrix: Matrix, codes: list[Integers]) -> tuple[Floats, Floats]:
        """What is left of ``[X, y]``, and each column's weighted sum of squares."""
        left = np.empty((matrix.n_rows, matrix.width - 1))

        def fill(rows: Rows) -> Floats:
            block = matrix.read(rows)
            values, weights = block.widened(matrix.width)[:, 1:], block.weights
            for layer in self.layers:
                for k in self.order:
                    effects = layer[self.spans[k]].take(codes[k][rows], axis=0)
                    values = np.subtract(values, effects, out=effects)
            if block.low is not None:
                values += block._replace(values=block.low).widened(matrix.width)[:, 1:]
            left[rows] = values
            weighted = values if weights is None else values * weights[:, None]
            return np.einsum("ij,ij->j", weighted, values)

        return left, matrix.sum_blocks(fill)

    def as_matrix(self, matrix: Matrix, codes: list[Integers], values: Floats) -> Matrix:
        assert self.explained is not None
        assert self.resolution is not None
        values[:, self.explained] = 0.0
        return replace(
            matrix,
            pieces=(Numbers(1, values[:, :-1]),) if matrix.n_predictors else (),
            kept=None,
            response=values[:, -1],
            untransformed=matrix,
            absorbed=tuple(map(Groups, codes, self.levels)),
            input_resolution=0.0,
            coarse=False,
            inherited_resolution=np.append(0.0, self.resolution),
        )


class Absorbed(NamedTuple):
    """The transformed rows, the transformation, and each original column's length and epsilon."""

    design: Design
    within: Within
    norms: Floats
    storage: Floats


def absorb(design: Design, dummies: Dummies) -> Absorbed:
    """Take the effects out of every column, or raise an error if the iteration falls short."""
    within = Within(dummies.levels, dummies.spans, dummies.order)
    found = design.total(partial(_level_sums, within, False))
    norms = _checked_norms(found)
    rounding = (found.resolution + ROUNDED) * norms
    for _ in range(MAX_ROUNDS):
        layer = dummies.solve(found.sums, np.sqrt(found.squares))
        del found  # It may hold a copy of every column.
        within = replace(within, layers=(*within.layers, layer))
        found = design.total(partial(_level_sums, within, not design.lazy))
        left = np.sqrt(found.squares)
        errors = np.sqrt(np.einsum("i,ij->j", 1 / dummies.weights, np.square(found.sums)))
        explained = left <= rounding
        if (explained | (errors <= TOLERANCE * left)).all():
            break
    else:
        raise ConvergenceError(
            "The absorbed effects did not converge, so no accurate fit can be given. Their "
            "levels are too weakly connected, or the weights too unequal. Absorb fewer factors, "
            "or fit the largest connected set of levels."
        )
    # Where levels are weakly connected, their sums understate what is left by about two digits.
    resolution = (rounding + 100 * errors) / np.where(explained, np.inf, left)
    within = replace(within, explained=explained, resolution=resolution)
    if (values := found.values) is None:
        return Absorbed(design.mapped(within), within, norms, found.resolution)
    ready = design.mapped(lambda matrix: within.as_matrix(matrix, within.codes(matrix), values))
    return Absorbed(ready, within, norms, found.resolution)


@dataclass(frozen=True, eq=False)
class _LevelSums:
    """Of each column: its weighted sum in each level, its sum of squares, and how it is stored.

    Those of several partitions add up. Rows in memory also keep their ``values``.
    """

    sums: Floats
    squares: Floats
    resolution: Floats
    values: Floats | None = None

    def __add__(self, other: _LevelSums) -> _LevelSums:
        resolution = np.maximum(self.resolution, other.resolution)
        return _LevelSums(self.sums + other.sums, self.squares + other.squares, resolution)


def _level_sums(within: Within, keep: bool, matrix: Matrix) -> _LevelSums:
    codes = within.codes(matrix)
    values, squares = within.subtracted(matrix, codes)
    weights = matrix.row_weights()
    one_each = np.arange(matrix.n_rows + 1)

    def sums_in(k: int) -> Floats:
        shape = len(within.levels[k][0]), matrix.n_rows
        return np.asarray(sparse.csc_array((weights, codes[k], one_each), shape) @ values)

    sums = np.vstack(list(in_threads(sums_in, within.order)))
    resolution = np.maximum(storage_resolution(matrix), matrix.input_resolution)[1:]
    return _LevelSums(sums, squares, resolution, values if keep else None)


def _checked_norms(found: _LevelSums) -> Floats:
    # The least float is 1e-308, so this leaves room for the squares of what the effects leave.
    underflows = (found.squares < 1e-250) & found.sums.any(axis=0)
    if underflows.any() or not np.isfinite(found.squares).all():
        raise InputError(
            "With absorbed effects, each weighted column needs a length between 1e-125 and 1e154. "
            "Rescale the response, the predictors or the weights."
        )
    return np.sqrt(found.squares)
