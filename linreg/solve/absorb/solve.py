"""Least squares with absorbed effects, from the rows to the slopes and the effects."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from linreg.arrays import Booleans
from linreg.design import Design
from linreg.design.groups import Groups, Levels
from linreg.design.limits import check_computed
from linreg.design.matrix import Matrix
from linreg.errors import InputError
from linreg.solve.absorb.dummies import Dummies
from linreg.solve.absorb.effects import FixedEffects
from linreg.solve.absorb.links import Links
from linreg.solve.absorb.within import absorb
from linreg.solve.lstsq.solution import Solution
from linreg.solve.lstsq.solve import least_squares
from linreg.threads import serial_blas


@dataclass(frozen=True, eq=False)
class AbsorbedSolution:
    """``design`` has the rows that were fitted, within-transformed, and ``solution`` is theirs.

    Attributes
    ----------
    explained
        Which columns of ``[X, y]`` the effects explain on their own.
    counted
        Whether the rank of the effects is exact, and not only an upper bound.
    """

    design: Design
    solution: Solution
    effects: FixedEffects
    explained: Booleans
    n_singletons: int
    counted: bool


def absorbed_least_squares(design: Design) -> AbsorbedSolution:
    given = Links.of(design)
    links = given.without_singletons()
    if not len(links):
        raise InputError(
            "Every row is a singleton: alone in a level of an absorbed factor, at once or after "
            "other singletons are dropped. The effects would fit any response. Absorb fewer or "
            "coarser factors."
        )
    if n_singletons := given.n_rows - links.n_rows:
        levels = tuple(factor.levels for factor in links.factors)
        design = design.mapped(partial(_on_levels, levels)).selected(_has_levels)
    if not design.lazy:
        check_computed(links.n_rows, design.recipe.n_columns)
        if n_singletons:
            links = Links.of(design)  # The same again, but sharing the design's arrays.
    dummies = Dummies(links)
    absorbed = absorb(design, dummies)
    solution = least_squares(absorbed.design, intercept=False, recipe=design.recipe)
    total = least_squares(design.mapped(_response_alone), intercept=True).residual_norm
    within = math.hypot(*solution.effects, solution.residual_norm)
    between = math.sqrt(max(total - within, 0.0)) * math.sqrt(total + within)
    with serial_blas:  # Its threads would spin through the next pass.
        effects = FixedEffects.of(links, dummies, absorbed, solution)
    solution = replace(solution, n_absorbed=dummies.rank, absorbed_norm=between)
    assert absorbed.within.explained is not None
    return AbsorbedSolution(
        absorbed.design, solution, effects, absorbed.within.explained, n_singletons, dummies.counted
    )


def _on_levels(levels: tuple[Levels, ...], matrix: Matrix) -> Matrix:
    codes = map(Groups.among, matrix.absorbed, levels)
    return replace(matrix, absorbed=tuple(map(Groups, codes, levels)))


def _has_levels(matrix: Matrix) -> Booleans:
    """A singleton takes its level with it, so the levels that are left tell the rows."""
    return np.asarray(np.all([groups.codes >= 0 for groups in matrix.absorbed], axis=0))


def _response_alone(matrix: Matrix) -> Matrix:
    return Matrix((), matrix.n_rows, 0, response=matrix.response, weights=matrix.weights)
