"""Each cluster's label, size and summed score, from one pass over the rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Booleans, Floats, Integers, Rows
from linreg.caching import cached
from linreg.design.groups import Groups
from linreg.design.matrix import Matrix, Source, even_slices
from linreg.errors import InputError
from linreg.inference.goodness import scaled_residuals
from linreg.solve.levels.slopes import without_levels
from linreg.solve.lstsq.solution import Solution


@dataclass(frozen=True, eq=False)
class Clusters:
    """What one pass over the rows tells of each cluster. Those of several partitions add up.

    Attributes
    ----------
    labels, sizes
        Each cluster's label, and its number of rows.
    scores
        For each cluster, the sum over its rows of weight × residual × whitened row, over σ.
        The axes of eliminated levels are left out.
    nested
        For each factor whose levels each lie in one cluster, under its columns of ``[1, X, y]``:
        the position of each level's cluster, or -1 for a level with no rows.
    way
        Which of the matrix's ways of clustering this is.
    """

    labels: NDArray[Any]
    sizes: Integers
    scores: Floats
    nested: dict[tuple[int, ...], Integers]
    way: int

    @cached
    def products(self) -> Floats:
        """The sum of each cluster's score times itself."""
        return self.scores.T @ self.scores

    def __len__(self) -> int:
        return len(self.labels)

    def __add__(self, other: Clusters) -> Clusters:
        codes, labels = _factorize(np.concatenate([self.labels, other.labels], dtype=object))
        places = codes[len(self) :]
        extra = (0, len(labels) - len(self))
        sizes, scores = np.pad(self.sizes, extra), np.pad(self.scores, (extra, (0, 0)))
        sizes[places] += other.sizes
        scores[places] += other.scores
        nested = {}
        for factor in self.nested.keys() & other.nested.keys():
            ours, theirs = self.nested[factor], np.append(places, -1)[other.nested[factor]]
            if np.all((ours == theirs) | (ours < 0) | (theirs < 0)):
                nested[factor] = np.maximum(ours, theirs)
        return Clusters(labels, sizes, scores, nested, self.way)

    def nested_coefficients(self, solution: Solution) -> Booleans:
        """Which coefficients belong to a nested factor."""
        nested = [column for factor in self.nested for column in factor if column]
        return np.isin(solution.columns, nested)

    def positions(self, matrix: Matrix) -> Integers:
        """Where each row's cluster stands among the clusters."""
        codes, distinct = _factorize(matrix.clusters[self.way])
        joint, _ = _factorize(np.concatenate([self.labels, distinct], dtype=object))
        return joint[len(self) :][codes]


def sum_clusters(source: Source, solution: Solution, way: int = 0) -> Clusters:
    clusters = source.total(partial(clusters_in, solution, way))
    if len(clusters) < 2:
        raise InputError(
            f"{'The second column of ' * way}cluster= gives every row the same label, and "
            "clustered errors need at least two clusters. Give the column that tells the groups "
            "apart, or leave it out."
        )
    return clusters


def clusters_in(solution: Solution, way: int, matrix: Matrix) -> Clusters:
    codes, (labels,) = Groups.of(matrix.clusters[way])
    scores = _scores(without_levels(solution), matrix, codes, len(labels))
    return Clusters(labels, np.bincount(codes), scores, _nested_factors(matrix, codes), way)


def _scores(solution: Solution, matrix: Matrix, codes: Integers, count: int) -> Floats:
    from scipy.sparse import csc_array

    residuals, width = scaled_residuals(solution, matrix), len(solution.coef)
    if matrix.weights is not None:
        residuals *= np.sqrt(matrix.weights)

    def add_up(blocks: list[Rows]) -> tuple[Integers, Floats]:
        # Numbering only the clusters at hand keeps the work small when there are very many.
        places, (in_task,) = Groups.of(np.concatenate([codes[rows] for rows in blocks]))
        task_sums = np.zeros((len(in_task), width))
        # A product fills a row for each cluster, so it takes in about that many rows or more.
        for run in even_slices(len(blocks), min(len(places) // len(in_task), len(blocks))):
            scores = np.concatenate([residuals[rows] for rows in blocks[run]])
            own, places = np.split(places, [len(scores)])
            members = csc_array((scores, own, np.arange(len(own) + 1)), (len(in_task), len(own)))
            whitened = [solution.whiten(matrix, rows) for rows in blocks[run]]
            task_sums += members @ np.concatenate(whitened, out=np.empty((len(own), width)))
        return in_task, task_sums

    sums = np.zeros((count, width))
    for in_task, task_sums in matrix.map_tasks(add_up):
        sums[in_task] = sums.take(in_task, axis=0) + task_sums
    return sums


def _nested_factors(matrix: Matrix, codes: Integers) -> dict[tuple[int, ...], Integers]:
    nested: dict[tuple[int, ...], Integers] = {}
    for factor in matrix.groupings:
        levels = factor.codes if matrix.kept is None else factor.codes[matrix.kept]
        if (homes := level_labels(levels, len(factor.columns), codes + 1)) is not None:
            nested[tuple(factor.columns.tolist())] = homes - 1
    return nested


def level_labels(levels: Integers, count: int, labels: NDArray[Any]) -> NDArray[Any] | None:
    """The one label that each level's rows have, or None if they differ. No rows gives zero."""
    homes = np.zeros(count, dtype=labels.dtype)
    # With a row more than there are levels, some level repeats, and most often that settles it.
    for rows in (slice(count + 1), slice(None)):
        homes[levels[rows]] = labels[rows]
        if not np.array_equal(homes[levels[rows]], labels[rows]):
            return None
    return homes


def _factorize(labels: NDArray[Any]) -> tuple[Integers, NDArray[Any]]:
    import pandas as pd

    return pd.factorize(labels)
