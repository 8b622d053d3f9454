"""Scatter any number of rows quickly, with a smooth curve and names on the extreme ones."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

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
LABELLED_ROWS = 3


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
    colours[:, 3] = 0.3 + 0.7 * (np.log(counts) / np.log(max(counts.max(), 2))) ** 2
    colours[remote, 3] = 0.8
    sizes = np.where(remote, 14, 7)
    ax.scatter(x[rows], y[rows], s=sizes, c=colours, linewidths=0, rasterized=True)


def draw_smooth(ax: Axes, x: Floats, y: Floats) -> None:
    if len(x) > SMOOTHED_ROWS:
        rows = np.random.default_rng(0).choice(len(x), SMOOTHED_ROWS, replace=False)
        x, y = x[rows], y[rows]
    if np.ptp(x) > 1e-12 * np.abs(x).max():  # Otherwise x varies only by rounding.
        ax.plot(*lowess(x, y), color=canvas.colour(1), linewidth=1.5)


def most_extreme(values: Floats) -> Integers:
    """The positions of the largest few. Rounding breaks near-ties alike on every processor."""
    sizes = np.abs(values)
    if not sizes.any():
        return np.empty(0, dtype=int)
    sizes = np.round(sizes / sizes.max(), 9)
    count = min(LABELLED_ROWS, np.count_nonzero(sizes))
    candidates = np.flatnonzero(sizes >= np.partition(sizes, -count)[-count])
    return candidates[np.argsort(-sizes[candidates], kind="stable")[:count]]


def label_points(ax: Axes, x: Floats, y: Floats, labels: Sequence[object]) -> None:
    """Ring each point, and write its name wherever that hides least."""
    ax.scatter(x, y, s=26, color=canvas.colour(0), edgecolors=canvas.ink(), linewidths=0.7)
    size = np.array(canvas.size_in_points(ax))
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    drawn = np.concatenate([np.asarray(points.get_offsets()) for points in ax.collections])
    obstacles = (drawn - low) / (high - low) * size
    line = 1.15 * canvas.font_points()
    for point, label in zip(np.column_stack([x, y]), labels, strict=True):
        text = canvas.short_label(label)
        anchor = (point - low) / (high - low) * size
        offset, covered = _best_place(anchor, 0.5 * line * len(text), line, obstacles, size)
        obstacles = np.concatenate([obstacles, covered, covered])
        leftward = bool(offset[0] < 0)
        leader = {"arrowstyle": "-", "shrinkA": 0, "relpos": (leftward, 0.5), "patchA": None}
        ax.annotate(
            text,
            tuple(point),
            xytext=tuple(offset),
            textcoords="offset points",
            ha="right" if leftward else "left",
            va="center",
            fontsize="small",
            arrowprops=leader | canvas.guide("-") if abs(offset[1]) > 0.8 * line else None,
            in_layout=False,
            **canvas.LITERAL,
        )


def _best_place(
    anchor: Floats, length: float, line: float, obstacles: Floats, size: Floats
) -> tuple[Floats, Floats]:
    """A label's offset from its point, and a row of spots along its text. Units are points."""
    places = []
    for side, lines in product((1, -1), (0, 0.5, -0.5, 1, -1, 1.5, -1.5, 2, -2, 3, -3)):
        offset = np.array([side * (5 if abs(lines) < 1 else 10), lines * line])
        centre = anchor + offset + (side * length / 2, 0)
        half = np.array([length / 2 + 2, line / 2 + 2])
        hidden = np.count_nonzero((np.abs(obstacles - centre) < half).all(axis=1))
        outside = np.maximum(np.abs(centre - size / 2) + half - size / 2, 0).sum()
        cost = round(3 * hidden + 3 * outside + abs(lines), 3)
        places.append((cost, offset, centre))
    _, offset, centre = min(places, key=lambda place: place[0])
    along = np.linspace(-length / 2, length / 2, 8)
    return offset, centre + np.array(list(product(along, (-line / 3, line / 3))))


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
