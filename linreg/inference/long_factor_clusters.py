"""What the levels of an eliminated factor add to a clustered covariance.

`Clusters` has the scores along the other columns. The residuals add up to zero in each level, so a
level that lies within one cluster adds none. Any other has a score in each cluster that it meets.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from linreg.arrays import Floats, Integers, Rows
from linreg.design.limits import MAX_TESTED_CELLS
from linreg.design.matrix import Matrix, Source
from linreg.inference.cluster_sums import Clusters
from linreg.inference.covariance import Covariance
from linreg.inference.goodness import scaled_residuals
from linreg.inference.leverage import weighted_whitened
from linreg.inference.lone_clusters import FAINT, beyond_fixed_effects, confined, lone_effects
from linreg.solve.levels.slopes import without_levels
from linreg.solve.levels.solution import LevelSolution

# An effect that rests on one cluster gives it a reach of at least 1, or somewhat less once other
# fixed effects are taken out. Most clusters have about (slopes / clusters).
_LEAST_REACH = 0.25


def is_nested(solution: LevelSolution, clusters: Clusters) -> bool:
    return tuple(solution.factor.levels.tolist()) in clusters.nested


def among_levels(solution: LevelSolution, own: Covariance) -> Covariance:
    """A covariance of the other columns as that of all the effects, if the factor is nested."""
    from scipy.sparse import csr_array

    assert own.meat is not None
    places = solution.unit_vectors(solution.within_axes)
    unseen = None if own.leverage_one is None else places @ csr_array(own.leverage_one)
    meat = solution.bordered(own.meat)
    return replace(own, meat=meat, leverage_one=unseen, hat_axes=solution.within_axes)


def level_products(source: Source, solution: LevelSolution, clusters: Clusters) -> Any:
    """`Clusters.products` along all the effects."""
    from scipy.sparse import tril

    if is_nested(solution, clusters):
        return solution.bordered(clusters.products)
    scores = source.total(partial(_level_scores, solution, clusters))
    shared = scores.T @ scores
    triangle = tril(shared) + tril(shared, -1)
    return solution.bordered(clusters.products, triangle, scores.T @ clusters.scores)


def lone_beside_levels(
    source: Source, solution: LevelSolution, clusters: Clusters
) -> tuple[Integers, Floats]:
    """The axes of the levels that rest on one cluster, and as for `lone_effects` the others."""
    slopes, places = without_levels(solution), solution.unit_vectors(solution.within_axes)
    if is_nested(solution, clusters):
        return np.arange(0), lone_effects(source, slopes, clusters) @ places.T
    shares = source.total(partial(_level_shares, solution, clusters))
    is_lone = np.bincount(shares.indices, minlength=shares.shape[1]) == 1
    basis = beyond_fixed_effects(slopes, clusters)
    reaches = source.total(partial(_reaches, solution, clusters, shares, basis))
    suspects = np.flatnonzero(reaches > _LEAST_REACH)
    axes, owners = [np.empty((0, len(solution.coef)))], []
    for batch in np.array_split(suspects, len(suspects) * basis.size // MAX_TESTED_CELLS + 1):
        blocks = source.total(partial(_hat_blocks, solution, clusters, batch))
        for cluster, block in zip(batch, blocks, strict=True):
            axes.append(_of_leverage_one(solution, block, basis))
            owners += [cluster] * len(axes[-1])
    found = confined(source, solution, clusters, np.vstack(axes), np.array(owners))
    return solution.level_axes[is_lone], found


def _level_scores(solution: LevelSolution, clusters: Clusters, matrix: Matrix) -> Any:
    scores = scaled_residuals(solution, matrix) * solution.level_entries(matrix)
    return _by_cell(solution, clusters, matrix, scores)


def _level_shares(solution: LevelSolution, clusters: Clusters, matrix: Matrix) -> Any:
    return _by_cell(solution, clusters, matrix, solution.level_entries(matrix) ** 2)


def _by_cell(solution: LevelSolution, clusters: Clusters, matrix: Matrix, values: Floats) -> Any:
    """The sum of the rows' values in each cluster and level, as a sparse array."""
    from scipy.sparse import csr_array

    places = clusters.positions(matrix), solution.factor.codes(matrix)
    return csr_array((values, places), (len(clusters), len(solution.level_axes)))


def _reaches(
    solution: LevelSolution, clusters: Clusters, shares: Any, basis: Floats, matrix: Matrix
) -> Floats:
    """Each cluster's leverage along ``basis``, over the share of each level that lies outside."""

    def leverages(rows: Rows) -> Floats:
        along = weighted_whitened(slopes, matrix, rows) @ basis.T
        return np.asarray(np.vecdot(along, along))

    slopes, positions = without_levels(solution), clusters.positions(matrix)
    outside = 1 - np.ravel(shares[positions, solution.factor.codes(matrix)])
    reaches = matrix.map_rows(leverages) / np.where(outside > FAINT, outside, 1.0)
    return np.bincount(positions, reaches, len(clusters)).astype(float)


def _hat_blocks(
    solution: LevelSolution, clusters: Clusters, chosen: Integers, matrix: Matrix
) -> Any:
    """``Q'Q`` over the rows of each chosen cluster, in an array so that partitions add up."""
    positions, blocks = clusters.positions(matrix), np.zeros(len(chosen), dtype=object)
    for place, cluster in enumerate(chosen):
        if len(rows := np.flatnonzero(positions == cluster)):
            blocks[place] = solution.whitened_products(matrix.take(rows), np.ones(len(rows)))
    return blocks


def _of_leverage_one(solution: LevelSolution, block: Any, basis: Floats) -> Floats:
    """The eigenvectors of a cluster's block for eigenvalues near 1, if they involve ``basis``."""
    levels, others = solution.level_axes, solution.within_axes
    border, outside = block[levels][:, others].toarray() / 2, 1 - block.diagonal()[levels]
    # For such an eigenvector, each level's entry follows from the other columns' entries.
    follows = border / np.where(outside > FAINT, outside, np.inf)[:, None]
    leverages, vectors = np.linalg.eigh(block[others][:, others].toarray() + border.T @ follows)
    vectors = vectors[:, leverages > 1 - FAINT].T
    rotation, cosines, _ = np.linalg.svd(vectors @ basis.T, full_matrices=False)
    vectors = rotation[:, cosines > FAINT].T @ vectors
    axes = np.zeros((len(vectors), len(solution.coef)))
    axes[:, others], axes[:, levels] = vectors, vectors @ follows.T
    return axes
