"""Effects that rest on one cluster alone, such as a treatment that only one was given.

The fit absorbs that cluster's error along such an effect, so no residual shows its variance. Every
cluster's score is zero along it, which rules such effects out in most fits without reading a row.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from linreg.arrays import Floats, Integers, Rows
from linreg.design.matrix import Matrix, Source
from linreg.inference.cluster_sums import Clusters
from linreg.inference.goodness import scaled_residuals
from linreg.inference.leverage import weighted_whitened
from linreg.inference.norms import unit_rows
from linreg.solve.lstsq.solution import Solution

# An axis with less than this share of the scores' largest variance is looked at in the rows.
FAINT = 1e-6
# A share of an effect's sum of squares that is too small to show in a variance.
_NOTHING = 1e-16


def lone_effects(source: Source, solution: Solution, clusters: Clusters) -> Floats:
    """Orthonormal rows that span those effects, apart from fixed effects nested in the clusters."""
    basis = beyond_fixed_effects(solution, clusters)
    variances, rotation = np.linalg.eigh(basis @ clusters.products @ basis.T)
    axes = rotation[:, variances < FAINT * variances.max(initial=1.0)].T @ basis
    if not len(axes):
        return axes
    # With each cluster's rows weighted by a mark of its own, an effect within one cluster is an
    # eigenvector, and that mark is its eigenvalue. No mean of other such marks can equal it.
    marks = np.sqrt(np.arange(len(clusters)) + np.pi)
    marked = source.total(partial(_marked_products, solution, clusters, axes, marks))
    found, rotation = np.linalg.eigh(marked)
    axes, owners = rotation.T @ axes, np.rint(found**2 - np.pi).astype(np.intp)
    return confined(source, solution, clusters, axes, owners)


def confined(
    source: Source, solution: Solution, clusters: Clusters, axes: Floats, owners: Integers
) -> Floats:
    """Those of the axes that are zero in every row outside their own cluster."""
    if not len(axes):
        return axes
    outside = source.total(partial(products_outside, solution, clusters, axes, owners))
    return np.asarray(axes[outside.diagonal() < _NOTHING])


def beyond_fixed_effects(solution: Solution, clusters: Clusters) -> Floats:
    """Orthonormal rows that span all but the dummies of the factors nested in the clusters.

    Every prediction rests on those dummies, so they do not count as lone effects.
    """
    if not clusters.nested:
        return np.eye(len(solution.coef))[~solution.aliased]
    # The dummies and the constant span whatever is orthogonal to the other coefficients.
    others = ~solution.aliased & ~clusters.nested_coefficients(solution)
    others[: solution.intercept] = False
    return np.linalg.qr(unit_rows(solution.inverse_factor[others])[0].T)[0].T


def products_outside(
    solution: Solution, clusters: Clusters, axes: Floats, owners: Integers, matrix: Matrix
) -> Floats:
    """``Z'[Z, e]``, where each column of Z is the rows along an axis, but 0 in its own cluster."""
    codes, residuals = clusters.positions(matrix), scaled_residuals(solution, matrix)

    def products(rows: Rows) -> Floats:
        along = weighted_whitened(solution, matrix, rows) @ axes.T
        along *= codes[rows, None] != owners
        return np.column_stack([along.T @ along, residuals[rows] @ along])

    return matrix.sum_blocks(products)


def _marked_products(
    solution: Solution, clusters: Clusters, axes: Floats, marks: Floats, matrix: Matrix
) -> Floats:
    row_marks = marks[clusters.positions(matrix)]

    def products(rows: Rows) -> Floats:
        along = weighted_whitened(solution, matrix, rows) @ axes.T
        return np.asarray(along.T * row_marks[rows] @ along)

    return matrix.sum_blocks(products)
