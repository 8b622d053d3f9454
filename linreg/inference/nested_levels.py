"""Clustered covariances beside a long factor whose levels each lie within one cluster.

The residuals add up to zero in each level, so no cluster's score has a part along the levels. The
covariance is that of the slopes alone, as when the factor is absorbed.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

from linreg.arrays import Floats, Integers, Rows
from linreg.design.matrix import Matrix
from linreg.inference.cluster import cr1_correction
from linreg.inference.cluster_sums import Clusters
from linreg.inference.covariance import Covariance
from linreg.solve.levels.solution import LevelSolution
from linreg.solve.lstsq.solution import Solution


@dataclass(eq=False, kw_only=True)
class Slopes(Solution):
    """The fit within the levels, made to read the rows of the ``whole`` model."""

    whole: LevelSolution

    @classmethod
    def of_whole(cls, whole: LevelSolution) -> Slopes:
        return cls(whole=whole, **{f.name: getattr(whole.within, f.name) for f in fields(Solution)})

    @property
    def columns(self) -> Integers:
        return self.whole.basis.others[:-1]

    def whiten(self, matrix: Matrix, rows: Rows) -> Floats:
        return self.whole.whiten_within(matrix, rows)

    def residuals(self, matrix: Matrix) -> Floats:
        return self.whole.residuals(matrix)

    def among_levels(self, own: Covariance, clusters: Clusters) -> Covariance:
        """Their covariance, as that of all the whole model's effects."""
        from scipy.sparse import csr_array, eye_array

        whole = self.whole
        places: Any = eye_array(len(whole.coef), format="csc")[:, whole.within_axes]
        meat = (places @ csr_array(own.meat) @ places.T).tocsr().sorted_indices()
        if own.method == "CR1":
            meat *= cr1_correction(whole, clusters) / cr1_correction(self, clusters)
        unseen = None if own.leverage_one is None else places @ csr_array(own.leverage_one)
        return replace(own, meat=meat, leverage_one=unseen, hat_axes=whole.within_axes)
