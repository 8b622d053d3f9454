"""Scatter any number of rows quickly and smooth them."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from numpy.lib.stride_tricks import sliding_window_view

from linreg.arrays import Booleans, Floats, Integers
from linreg.report import canvas
from linreg.report.lowess import lowess

# Past this many rows, those that would hide each other are drawn as one point.
MAX_POINTS = 5000
CELLS = (170, 125)
SMOOTHED_ROWS = 3000


def draw_points(ax: Axes, x: Floats, y: Floats) -> None:
    """Every lone point is drawn. In a crowd, one point stands for a cell, darker if fuller."""
    if len(x) <= MAX_POINTS:
        crowding = np.log10(max(len(x), 50) / 50) / 2
        size, opacity = 26 - 19 * crowding, 0.8 - 0.4 * crowding
        ax.scatter(x, y, s=size, color=canvas.colour(0), alpha=opacity, linewidths=0)
        return
    rows, counts, remote = _thin(x, y)
    colours = np.empty((len(rows), 4))
    colours[:, :3] = canvas.colour(0)
    colours[:, 3] = 0.3 + 0.7 * (np.log(counts) / np.log(counts.max(initial=2))) ** 2
    colours[remote, 3] = 0.8
    sizes = np.where(remote, 14, 7)
    ax.scatter(x[rows], y[rows], s=sizes, c=colours, linewidths=0, rasterized=True)


def draw_smooth(ax: Axes, x: Floats, y: Floats) -> None:
    if len(x) > SMOOTHED_ROWS:
        rows = np.random.default_rng(0).choice(len(x), SMOOTHED_ROWS, replace=False)
        x, y = x[rows], y[rows]
    if np.ptp(x) > 1e-12 * np.abs(x).max():  # Otherwise x varies only by rounding.
        ax.plot(*lowess(x, y), color=canvas.colour(1), linewidth=1.5)


def _thin(x: Floats, y: Floats) -> tuple[Integers, Integers, Booleans]:
    """One row from each occupied cell of a grid, that cell's count, and whether it is remote."""
    cells = _cell(x, CELLS[0]) * CELLS[1] + _cell(y, CELLS[1])
    counts = np.bincount(cells, minlength=CELLS[0] * CELLS[1])
    chosen = np.zeros(len(counts), dtype=np.intp)
    chosen[cells] = np.arange(len(cells))
    edges = [x.argmin(), x.argmax(), y.argmin(), y.argmax()]
    rows = np.union1d(chosen[counts > 0], edges)
    around = sliding_window_view(np.pad(counts.reshape(CELLS), 4), (9, 9)).sum(axis=(2, 3))
    return rows, counts[cells[rows]], around.ravel()[cells[rows]] <= 2


def _cell(values: Floats, count: int) -> Integers:
    low, high = values.min(), values.max()
    return ((values - low) * ((count - 1) / (high - low or 1))).astype(np.intp)
