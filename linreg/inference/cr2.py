"""CR2, the bias-reduced cluster-robust covariance of Bell and McCaffrey (2002).

It multiplies each cluster's residuals by (I − H_gg)^(-1/2), where H_gg = Q_g Q_g' is the
cluster's block of the hat matrix of the rows times √weight. Where that is singular, as with
cluster dummies, it takes the pseudo-inverse (Pustejovsky and Tipton, 2018).

No n_g × n_g matrix is formed, since Q_g' f(Q_g Q_g') = f(Q_g' Q_g) Q_g': the adjustment applies
to the cluster's summed score, through the eigenvalues of its p × p Gram matrix.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from linreg.arrays import Floats, Integers, Rows
from linreg.design.matrix import Matrix, Source
from linreg.inference.cluster_sums import Clusters
from linreg.inference.covariance import Covariance
from linreg.inference.goodness import residual_std
from linreg.inference.leverage import HIGH_LEVERAGE, weighted_whitened
from linreg.inference.lone_clusters import beyond_fixed_effects, products_outside
from linreg.inference.norms import unit_rows
from linreg.inference.satterthwaite import HatBlocks
from linreg.linalg.extended import EPSILON
from linreg.solve.lstsq.solution import Solution

# Degrees of freedom take a G × G matrix for each combination: 32 MB at this limit.
MAX_CLUSTERS = 2_000
# The numbers kept for the degrees of freedom: 240 MB at this limit.
MAX_CELLS = 30_000_000
# An axis is off by the whitened columns' departure from orthonormal, over the root of the gap of
# 0.02 below it. That is 7 times the departure, and this leaves a margin.
_AXIS_ERROR = 100
# The error of an eigenvalue beside the largest of its matrix: 50 roundings.
_EIGENVALUE_ERROR = 1e-14


def is_within_limits(solution: Solution, clusters: Clusters) -> bool:
    size = len(solution.coef)
    cells = len(clusters) * size * min(size, int(clusters.sizes.max()))
    return len(clusters) <= MAX_CLUSTERS and cells <= MAX_CELLS


def cr2(source: Source, solution: Solution, clusters: Clusters) -> Covariance:
    factors = source.total(partial(_gram_factors, solution, clusters)).factors
    vectors = [_orthogonal_rows(factor) for factor in factors]
    high = [np.vecdot(rows, rows) > HIGH_LEVERAGE for rows in vectors]
    axes = [unit_rows(rows[mask])[0] for rows, mask in zip(vectors, high, strict=True)]
    outside = _outside_clusters(source, solution, clusters, axes)
    singular = (_AXIS_ERROR * _departure(solution, factors)) ** 2
    scores, kept, complements, singular_axes = [], [], [], []
    for g, score in enumerate(clusters.scores):
        low = vectors[g][~high[g]]
        low_complements = 1 - np.vecdot(low, low)
        high_axes, high_complements, along, own = _measured(axes[g], outside[g], singular)
        singular_axes.append(own)
        rest = adjusted_score(score - score @ axes[g].T @ axes[g], low, low_complements)
        scores.append(rest + along / np.sqrt(high_complements) @ high_axes)
        kept.append(np.vstack([low, high_axes * np.sqrt(1 - high_complements)[:, None]]))
        complements += [low_complements, high_complements]
    blocks = HatBlocks(np.array(list(map(len, kept))), np.vstack(kept), np.hstack(complements))
    adjusted, count = np.array(scores), len(clusters)
    meat, sigma = adjusted.T @ adjusted, residual_std(solution)
    unseen = _lone_projection(solution, clusters, np.vstack(singular_axes))
    return Covariance("CR2", sigma, count - 1, meat, unseen, n_clusters=(count,), hat_blocks=blocks)


def adjusted_score(score: Floats, vectors: Floats, complements: Floats) -> Floats:
    """(I − V'V)^(-1/2) @ score, for orthogonal rows V of squared lengths 1 − ``complements``."""
    roots = complements**0.5
    return score + (vectors @ score / (roots * (1 + roots))) @ vectors


@dataclass(frozen=True)
class _GramFactors:
    """For each cluster, at most p rows F with F'F = Q_g'Q_g. Those of partitions add up."""

    factors: list[Floats]

    def __add__(self, other: _GramFactors) -> _GramFactors:
        stacks = map(np.vstack, zip(self.factors, other.factors, strict=True))
        return _GramFactors([F if len(F) <= F.shape[1] else _factor(F.T @ F) for F in stacks])


def _gram_factors(solution: Solution, clusters: Clusters, matrix: Matrix) -> _GramFactors:
    size = len(solution.coef)

    def factor(members: Integers) -> Floats:
        if not len(members):
            return np.empty((0, size))
        if len(members) <= size:
            return weighted_whitened(solution, matrix, members)
        cluster = matrix.take(members)

        def gram(rows: Rows) -> Floats:
            whitened = weighted_whitened(solution, cluster, rows)
            return whitened.T @ whitened

        return _factor(cluster.sum_blocks(gram))

    # NumPy sorts short integers in linear time.
    codes = clusters.positions(matrix).astype(np.int16)
    ends = np.bincount(codes, minlength=len(clusters)).cumsum()
    return _GramFactors(list(map(factor, np.split(codes.argsort(kind="stable"), ends[:-1]))))


def _factor(gram: Floats) -> Floats:
    """Cholesky's factor with pivoting, which has as many rows as ``gram`` has rank."""
    from scipy.linalg.lapack import dpstrf

    triangle, pivots, rank, _ = dpstrf(gram)
    return np.triu(triangle[:rank])[:, np.argsort(pivots)]


def _orthogonal_rows(factor: Floats) -> Floats:
    """The eigenvectors of F'F, each times the root of its eigenvalue, unless that is rounding."""
    eigenvalues, rotation = np.linalg.eigh(factor @ factor.T)
    real = eigenvalues > _EIGENVALUE_ERROR * eigenvalues.max(initial=0.0)
    return np.asarray(rotation[:, real].T @ factor)


def _departure(solution: Solution, factors: list[Floats]) -> float:
    """How far the clusters' Gram matrices are from adding up to the identity."""
    rows = np.vstack(factors)
    departures = np.abs(rows.T @ rows - np.diag(~solution.aliased)).sum(axis=1)
    return float(departures.max(initial=0.0) + EPSILON)


def _outside_clusters(
    source: Source, solution: Solution, clusters: Clusters, axes: list[Floats]
) -> list[Floats]:
    """For each cluster, ``Z'[Z, e]``, where Z holds all other clusters' rows along its ``axes``.

    The Gram matrices add up to I and the scores to 0. So these give 1 − eigenvalue and the
    cluster's own score, which would both cancel along an axis of leverage near 1.
    """
    owners = np.repeat(np.arange(len(axes)), list(map(len, axes)))
    sums = np.empty((0, 1))
    if len(owners):
        sums = source.total(partial(products_outside, solution, clusters, np.vstack(axes), owners))
    mine = (np.flatnonzero(owners == g) for g in range(len(axes)))
    return [sums[own][:, [*own, -1]] for own in mine]


def _measured(axes: Floats, outside: Floats, singular: float) -> tuple[Floats, ...]:
    """The regular eigenvectors within ``axes``, 1 − eigenvalue, their scores, and the singular."""
    complements, rotation = np.linalg.eigh(outside[:, :-1])
    free = complements > max(singular, _EIGENVALUE_ERROR * complements.max(initial=0.0))
    axes, scores = rotation.T @ axes, -rotation.T @ outside[:, -1]
    return axes[free], complements[free], scores[free], axes[~free]


def _lone_projection(solution: Solution, clusters: Clusters, axes: Floats) -> Floats | None:
    """The projection on the effects that rest on one cluster, whose variance no residual shows.

    It leaves out the dummies of factors nested in the clusters, on which every prediction rests.
    """
    if clusters.nested and len(axes):
        basis = beyond_fixed_effects(solution, clusters).T
        rotation, cosines, _ = np.linalg.svd(axes @ basis, full_matrices=False)
        axes = rotation[:, cosines > 0.5].T @ axes
    return axes.T @ axes if len(axes) else None
