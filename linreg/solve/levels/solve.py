"""Least squares with a long factor eliminated, from the rows to the whole solution."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from linreg.arrays import Floats
from linreg.design.mapped import Mapped
from linreg.design.matrix import Source
from linreg.linalg.extended import add, matmul, parts_for, unit_scales
from linreg.solve.levels.factor import LongFactor
from linreg.solve.levels.moments import WithinMoments, WithinPass
from linreg.solve.levels.solution import Levels, LevelSolution
from linreg.solve.lstsq.passes import MomentsPass
from linreg.solve.lstsq.solution import Solution, require_finite
from linreg.solve.lstsq.solve import out_of_precision, solve_from


def eliminated_least_squares(source: Source, factor: LongFactor) -> LevelSolution:
    """As `least_squares`, except that a level of this factor is never the column left out."""
    rows, intercept = Mapped(source, factor.absorbed), factor.recipe.intercept
    within = replace(solve_from(rows, WithinPass(), factor.rest), n_absorbed=len(factor.levels))
    moments = within.moments
    assert isinstance(moments, WithinMoments)
    if moments.levels.sums[0, :, 0].min() < np.finfo(float).tiny:
        raise out_of_precision()
    without = solve_from(rows, MomentsPass(moments.slices, intercept), None, moments.whole)
    levels = _levels(moments, within, intercept)
    submodel = _submodel(factor, moments, within, without)
    with np.errstate(over="ignore", invalid="ignore"):
        solution = LevelSolution.joined(factor, levels, within, without, submodel)
        require_finite(solution.coef[~solution.aliased])
    return solution


def _levels(moments: WithinMoments, within: Solution, intercept: bool) -> Levels:
    """Back-substitution: a level's coefficient takes off its mean of each combination."""
    means, vectors = moments.means, within.basis.vectors[:, :, 1:]
    if intercept:  # The intercept is the reference's, and the others are measured from it.
        reference = np.zeros_like(means)
        reference[:, 1:] = means[:, :1]
        means = add([*means, *-reference], len(means))
    parts = max(len(vectors), parts_for(moments.slices + 1))
    multiples = add(list(_product(moments, -means, vectors)), parts)
    return Levels(np.sqrt(moments.levels.sums[0, :, 0]), multiples)


def _submodel(
    factor: LongFactor, moments: WithinMoments, within: Solution, without: Solution
) -> Floats:
    """The inner products of the two fits' orthogonal columns, from the moments."""
    own, theirs = moments.coordinates, without.basis.coordinates
    unshifted = add(list(without.basis.vectors), parts_for(moments.slices + 1))
    unshifted[:, 0] = theirs.constants(without.basis.vectors, len(unshifted))
    vectors = np.ldexp(unshifted, (own.exponents - theirs.exponents)[:, None])

    sums, scales = moments.levels.sums, unit_scales(moments.norms)[:, None]
    of_levels = _product(moments, sums, vectors)[0] / np.sqrt(sums[0, :, :1])
    cross = _product(moments, moments.products, vectors) * scales
    of_others = matmul((within.basis.vectors / scales).mT, cross, moments.slices + 1)[0]
    of_others *= np.append(within.basis.inverse_lengths, 0.0)[:, None]

    products = factor.spread(of_others, of_levels)[without.terms].T
    products[:-1] *= without.basis.inverse_lengths[:, None]
    products[-1] = np.ldexp(products[-1], theirs.exponents[-1] + theirs.weight_exponent)
    products[-1] *= without.residual_norm > 0
    return np.ascontiguousarray(products[without.terms.start :])


def _product(moments: WithinMoments, rows: Floats, vectors: Floats) -> Floats:
    """Two expansions multiplied over ``[1, X, y]``, a slice finer than the moments."""
    scales = unit_scales(moments.norms)
    return matmul(rows * scales, vectors / scales[:, None], moments.slices + 1)
