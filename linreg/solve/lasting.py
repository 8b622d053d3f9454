"""Moments for rows that cannot be read again, so the precision must be right the first time."""

from __future__ import annotations

from linreg.design.matrix import Matrix
from linreg.solve.elimination import eliminate_in_floats
from linreg.solve.extended import slices_to_gain
from linreg.solve.moments import Moments, moments_of

# Enough to tell an exact fit from any other.
FULL_SLICES = 9
# Two slices keep every combination to 1e-16 while its terms cancel by no more than this.
TWO_SLICE_CANCELLATION = 250.0
# Past this, floats cannot measure the cancellation.
MEASURABLE = 1e6


def lasting_moments(matrix: Matrix) -> Moments:
    """Moments that are precise enough for any sum that they become part of.

    More rows only lengthen a combination of columns. So if each chunk gets the length of every
    combination right to a relative error, so does their sum.
    """
    moments = moments_of(matrix, 2)
    found = eliminate_in_floats(moments, intercept=True)
    if found is None or not (found.basis.sizes < MEASURABLE * found.basis.lengths).all():
        return moments_of(matrix, FULL_SLICES)
    cancellation = (found.basis.sizes / found.basis.lengths).max()
    more = slices_to_gain((cancellation / TWO_SLICE_CANCELLATION) ** 2)
    return moments_of(matrix, 2 + more) if more else moments
