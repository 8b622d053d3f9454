"""Ask the rows for their moments, with more digits if they are costly to read again."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from linreg.design.matrix import Matrix
from linreg.linalg.cholesky import MAX_CANCELLATION
from linreg.linalg.extended import EPSILON, relative_error, slices_to_gain
from linreg.linalg.gram import REPEAT_GROWTH, SUM_GROWTH
from linreg.linalg.moments import Moments, moments_of
from linreg.solve.lstsq.accuracy import TOLERANCE
from linreg.solve.lstsq.basis import PERFECT
from linreg.solve.lstsq.iterate import Iterate, Task
from linreg.solve.lstsq.operators import GramOperator


@dataclass
class MomentsPass:
    """A request for moments of at least ``slices``, to give to ``Source.total``.

    One of several partitions goes on to extended precision while it is still in memory, if it
    looks as though floats will not do for them all.
    """

    slices: int
    centre: bool
    weighted: bool = True
    n_partitions: int = 1

    def __call__(self, matrix: Matrix) -> Moments:
        rows = self.rows_of(matrix)
        moments = moments_of(rows, self.slices, self.centre)
        if self.slices > 1 or self.n_partitions == 1 or self.floats_suffice(moments):
            return moments
        return moments_of(rows, 2, self.centre)

    def rows_of(self, matrix: Matrix) -> Matrix:
        return matrix if self.weighted else replace(matrix, weights=None)

    def floats_suffice(self, moments: Moments) -> bool:
        """Whether floats would be enough if every partition were like this one."""
        iterate = _in_floats(moments, self.centre)
        if iterate.factor.skipped[:-1].any():
            return False
        of_fit = iterate.errors.of_fit(moments.n_rows * self.n_partitions, perfect=False)
        # The other partitions will differ, so half the tolerance is kept for them.
        return of_fit <= TOLERANCE / 2 and iterate.errors.of_variances() <= TOLERANCE / 2


def lasting_moments(matrix: Matrix) -> Moments:
    """Moments that are precise enough for any sum that they become part of.

    More rows only lengthen a combination of columns. So if each chunk gets the length of every
    combination right to the digits of a float sum, so does their sum.
    """
    moments = moments_of(matrix, 2)
    iterate = _in_floats(moments, intercept=True)
    if not (iterate.factor.cancellation <= MAX_CANCELLATION).all():
        # Floats cannot measure the cancellation, so allow for a perfect fit.
        return moments_of(matrix, 2 + slices_to_gain(EPSILON / PERFECT**2))
    # The offsets count, since a fit with no intercept puts them back.
    norms = moments.norms + np.abs(moments.coordinates.shift) * moments.norms[0]
    cancellation = (norms @ np.abs(iterate.factor.vectors) / iterate.factor.lengths).max()
    error = REPEAT_GROWTH * relative_error(2) * cancellation**2
    more = slices_to_gain(error / (SUM_GROWTH * EPSILON))
    return moments_of(matrix, 2 + more) if more else moments


def _in_floats(moments: Moments, intercept: bool) -> Iterate:
    every = np.ones(len(moments.norms), dtype=bool)
    response = np.append(~every[1:], True)
    task = Task(GramOperator(moments), intercept, every, response, TOLERANCE, polish=False)
    return Iterate.first(task, aliased=~every)
