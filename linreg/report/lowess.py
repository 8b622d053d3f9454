"""Cleveland's robust local-linear smoother, with the defaults of R's ``lowess``."""

import numpy as np

from linreg.arrays import Floats

SPAN = 2 / 3
ROBUST_PASSES = 3
# Lines are fitted about this far apart, as a share of the range, and interpolated between.
SPACING = 0.01


def lowess(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The corners of the smooth curve through ``(x, y)``. ``x`` must not be constant.

    Examples
    --------
    >>> lowess(np.arange(6.0), 2 * np.arange(6.0) + 1)[1].round(9)
    array([ 1.,  3.,  5.,  7.,  9., 11.])
    """
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    corners = _corners(x)
    offsets = (x - corners[:, None]) / (x[-1] - x[0])
    nearness = _tricube(np.abs(offsets))
    at_corners = y[np.searchsorted(x, corners)]
    smooth = _local_lines(offsets, nearness, y, at_corners)
    for _ in range(ROBUST_PASSES):
        misses = np.abs(y - np.interp(x, corners, smooth))
        cutoff = 6 * np.median(misses)
        if cutoff <= 1e-7 * misses.mean():
            break
        trust = (1 - np.minimum(misses / cutoff, 1) ** 2) ** 2
        smooth = _local_lines(offsets, nearness * trust, y, at_corners)
    return corners, smooth


def _corners(x: Floats) -> Floats:
    distinct, step = np.unique(x), SPACING * (x[-1] - x[0])
    chosen = [0]
    while chosen[-1] < len(distinct) - 1:
        reach = int(np.searchsorted(distinct, distinct[chosen[-1]] + step, side="right"))
        chosen.append(max(chosen[-1] + 1, reach - 1))
    return distinct[chosen]


def _tricube(distances: Floats) -> Floats:
    last = max(2, int(SPAN * distances.shape[1] + 1e-7)) - 1
    radius = np.partition(distances, last, axis=1)[:, [last]]
    # A radius of zero means that ties fill the window, and they alone count.
    ratio = np.divide(distances, radius, out=np.sign(distances), where=radius > 0)
    inside = np.maximum(1 - ratio * ratio * ratio, 0)
    return inside * inside * inside


def _local_lines(offsets: Floats, weights: Floats, y: Floats, fallback: Floats) -> Floats:
    """The height at offset zero of each row's weighted least-squares line."""
    total = weights.sum(axis=1)
    weights = weights / np.where(total > 0, total, 1)[:, None]
    centre = np.vecdot(weights, offsets)
    centred = offsets - centre[:, None]
    tilted = weights * centred
    spread = np.vecdot(tilted, centred)
    slope = np.divide(tilted @ y, spread, out=np.zeros_like(spread), where=spread > 1e-6)
    return np.where(total > 0, weights @ y - slope * centre, fallback)
