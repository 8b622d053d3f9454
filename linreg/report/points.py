"""Scatter any number of rows quickly, with a smooth curve and names on the extreme ones."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from linreg.arrays import Floats, Integers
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
    rows, counts = _thin(x, y)
    colours = np.empty((len(rows), 4))
    colours[:, :3] = canvas.colour(0)
    colours[:, 3] = 0.3 + 0.7 * (np.log(counts) / np.log(max(counts.max(), 2))) ** 2
    ax.scatter(x[rows], y[rows], s=7, c=colours, linewidths=0, rasterized=True)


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
    """Name each point on the side with more room, stepping clear of the names before it."""
    ax.scatter(x, y, s=26, color=canvas.colour(0), edgecolors=canvas.ink(), linewidths=0.7)
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    width, height = canvas.size_in_points(ax)
    across, up = (x - left) / (right - left) * width, (y - bottom) / (top - bottom) * height
    line = 1.15 * canvas.font_points()
    taken = [(a - 2, a + 2, u) for a, u in zip(across, up, strict=True)]
    for row in np.argsort(-np.abs(up - height / 2).round(3), kind="stable"):
        text = canvas.short_label(labels[row])
        side = 1 if across[row] < width / 2 else -1
        start, stop = sorted(across[row] + side * np.array([5, 5 + 0.52 * line * len(text)]))
        blocked = [level for a, b, level in taken if a < stop and start < b]
        shift = _free_shift(up[row], blocked, line, height)
        taken.append((start, stop, up[row] + shift))
        leader = {"arrowstyle": "-", "shrinkA": 0, "relpos": (side < 0, 0.5), **canvas.guide("-")}
        ax.annotate(
            text,
            (x[row], y[row]),
            xytext=(side * (12 if shift else 5), shift),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            fontsize="small",
            arrowprops=leader | {"patchA": None} if shift else None,
            in_layout=False,
            **canvas.LITERAL,
        )


def _free_shift(level: float, blocked: list[float], line: float, height: float) -> float:
    shifts = sorted(np.arange(-12, 13) * line / 2, key=abs)
    inside = (shift for shift in shifts if shift == 0 or line < level + shift < height - line / 2)
    free = (s for s in inside if all(abs(level + s - other) >= 0.95 * line for other in blocked))
    return float(next(free, 0.0))


def _thin(x: Floats, y: Floats) -> tuple[Integers, Integers]:
    """One row from each occupied cell of a grid, and how many rows share that cell."""
    cells = _cell(x, CELLS[0]) * CELLS[1] + _cell(y, CELLS[1])
    counts = np.bincount(cells)
    chosen = np.zeros(len(counts), dtype=np.intp)
    chosen[cells] = np.arange(len(cells))
    edges = [x.argmin(), x.argmax(), y.argmin(), y.argmax()]
    rows = np.union1d(chosen[counts > 0], edges)
    return rows, counts[cells[rows]]


def _cell(values: Floats, count: int) -> Integers:
    low, high = values.min(), values.max()
    return ((values - low) * ((count - 1) / (high - low or 1))).astype(np.intp)
