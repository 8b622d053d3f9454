"""Cluster-robust covariances from each cluster's summed scores: CR0 and CR1.

The sandwich is that of Liang and Zeger (1986). CR1's correction and its G − 1 degrees of
freedom are Stata's and fixest's: see Cameron and Miller (2015), "A practitioner's guide to
cluster-robust inference". Two-way clusters are those of Cameron, Gelbach and Miller (2011).
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.design.mapped import Mapped
from linreg.design.matrix import Matrix, Source
from linreg.inference.cluster_sums import Clusters, sum_clusters
from linreg.inference.covariance import Covariance, unseen_factor
from linreg.inference.goodness import residual_std
from linreg.inference.lone_clusters import lone_effects
from linreg.inference.long_factor_clusters import level_products, lone_beside_levels
from linreg.solve.levels.solution import LevelSolution
from linreg.solve.lstsq.solution import Solution

# Both ways may find one effect, and then differ on it by less than this angle.
_SAME_EFFECT = 1e-6


def cr0(source: Source, solution: Solution, clusters: Clusters) -> Covariance:
    return _covariance("CR0", source, solution, _products(source, solution, clusters), [clusters])


def cr1(source: Source, solution: Solution, clusters: Clusters) -> Covariance:
    products = _products(source, solution, clusters) * _cr1_correction(solution, clusters)
    return _covariance("CR1", source, solution, products, [clusters])


def two_way_cr1(
    source: Source, solution: Solution, first: Clusters, second: Clusters
) -> Covariance:
    """Pairs of rows that share both clusters are counted twice, so they are taken off once.

    The difference may have negative eigenvalues, which stay. Raising them to zero would make a
    slope's error depend on whether the model's fixed effects are dummies or absorbed.
    """
    by_cell = Mapped(source, partial(_clustered_by_cell, first, second))
    products = _products(source, solution, first) + _products(source, solution, second)
    products -= _products(by_cell, solution, sum_clusters(by_cell, solution))
    products *= _cr1_correction(solution, replace(first, nested=first.nested | second.nested))
    return _covariance("CR1", source, solution, products, [first, second])


def _covariance(
    method: str, source: Source, solution: Solution, products: Floats, ways: list[Clusters]
) -> Covariance:
    from scipy.linalg import orth

    counts = tuple(map(len, ways))
    levels, others = zip(*(_lone(source, solution, clusters) for clusters in ways), strict=True)
    whole, lone = np.unique(np.concatenate(levels)), np.vstack(others).T
    lone[whole] = 0.0
    unseen = unseen_factor(solution, orth(lone, rcond=_SAME_EFFECT) if lone.size else lone, whole)
    df = min(counts) - 1
    meat = products * (df + 1) / df
    return Covariance(method, residual_std(solution), df, meat, unseen, n_clusters=counts)


def _products(source: Source, solution: Solution, clusters: Clusters) -> Floats:
    if isinstance(solution, LevelSolution):
        return level_products(source, solution, clusters)
    return clusters.products


def _lone(source: Source, solution: Solution, clusters: Clusters) -> tuple[Integers, Floats]:
    if isinstance(solution, LevelSolution):
        return lone_beside_levels(source, solution, clusters)
    return np.arange(0), lone_effects(source, solution, clusters)


def _cr1_correction(solution: Solution, clusters: Clusters) -> float:
    parameters = solution.rank - _nested_parameters(solution, clusters)
    return (solution.n_rows - 1) / (solution.n_rows - parameters)


def _nested_parameters(solution: Solution, clusters: Clusters) -> int:
    """The coefficients of factors nested in the clusters, apart from one for the constant."""
    free = clusters.nested_coefficients(solution) & ~solution.aliased
    spans_constant = not solution.intercept and any(all(factor) for factor in clusters.nested)
    return max(int(free.sum()) - spans_constant, 0)


def _clustered_by_cell(first: Clusters, second: Clusters, matrix: Matrix) -> Matrix:
    cells = first.positions(matrix) * len(second) + second.positions(matrix)
    return replace(matrix, clusters=(cells,))
