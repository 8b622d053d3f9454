"""Name the extreme rows of a plot, where the names hide least. Lengths are in points."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
from matplotlib.axes import Axes

from linreg.arrays import Booleans, Floats, Integers
from linreg.report import canvas

LABELLED_ROWS = 3
# The lines of text that a legend takes along the foot of the axes.
LEGEND_LINES = 1.8
# Where a name may start: points to either side of its row, and lines of text above it.
PLACES = np.array(
    [
        *product((5, -5), (0, 0.6, -0.6)),
        *product((12, -12, 30, -30), (1, -1, 1.5, -1.5, 2, -2, 3, -3)),
    ]
)
# What is worse than a name one line away from its row, and by how much.
HIDDEN_POINT, CROSSED_LINE, OVERLAP = 3.0, 1.0, 20.0


def most_extreme(values: Floats) -> Integers:
    """The positions of the largest few. Rounding breaks near-ties alike on every processor."""
    sizes = np.abs(values)
    if not sizes.any():
        return np.empty(0, dtype=int)
    sizes = np.round(sizes / sizes.max(), 9)
    count = min(LABELLED_ROWS, int(np.count_nonzero(sizes)))
    candidates = np.flatnonzero(sizes >= np.partition(sizes, -count)[-count])
    return candidates[np.argsort(-sizes[candidates], kind="stable")[:count]]


def label_points(ax: Axes, x: Floats, y: Floats, labels: Sequence[object]) -> None:
    ax.scatter(x, y, s=26, color=canvas.colour(0), edgecolors=canvas.ink(), linewidths=0.7)
    texts, points = [canvas.short_label(label) for label in labels], np.column_stack([x, y])
    for text, point, (across, up) in zip(texts, points, _offsets(ax, points, texts), strict=True):
        leader = {"arrowstyle": "-", "shrinkA": 0, "relpos": (across < 0, 0.5), "patchA": None}
        ax.annotate(
            text,
            tuple(point),
            xytext=(across, up),
            textcoords="offset points",
            ha="right" if across < 0 else "left",
            va="center",
            fontsize="small",
            arrowprops=leader | canvas.guide("-") if abs(across) > 5 else None,
            in_layout=False,
            **canvas.LITERAL,
        )


def _offsets(ax: Axes, points: Floats, texts: list[str]) -> list[list[float]]:
    """Try every combination of places, and take the cheapest."""
    line, count = canvas.line_height(), len(texts)
    offsets = PLACES * (1, line)
    halves = np.array([(0.24 * line * len(text), line / 2) for text in texts]).reshape(-1, 1, 2)
    centres = _on_page(ax, points)[:, None] + offsets + np.sign(offsets) * halves * (1, 0)
    cost = np.zeros((len(offsets),) * count)
    choice = np.indices(cost.shape, sparse=True)
    for one in range(count):
        alone = _clutter(ax, centres[one], halves[one]) + np.hypot(*offsets.T) / line
        cost = cost + alone[choice[one]]
    for one, other in combinations(range(count), 2):
        touch = _within(centres[one], halves[one] + halves[other], centres[other])
        # Names in the opposite order to their rows would have crossed leaders.
        swapped = (centres[one, :, None, 1] > centres[other, :, 1]) != (
            centres[one, 0, 1].round(3) > centres[other, 0, 1].round(3)
        )
        cost = cost + (OVERLAP * touch + CROSSED_LINE * swapped)[choice[one], choice[other]]
    return offsets[list(np.unravel_index(cost.round(3).argmin(), cost.shape))].tolist()


def _clutter(ax: Axes, centres: Floats, half: Floats) -> Floats:
    """The cost of what a name would hide at each of these centres, or of leaving the axes."""
    size = np.array(canvas.size_in_points(ax))
    points = np.concatenate([_on_page(ax, dots.get_offsets()) for dots in ax.collections])
    near = (np.abs(points - centres.mean(axis=0)) < 2 * half + 50).all(axis=1)
    cost = HIDDEN_POINT * _within(centres, half + 2.5, points[near]).sum(axis=1)
    for line in ax.lines:
        if line.get_transform() is ax.transData:
            corners = _on_page(ax, line.get_xydata())
            spots = np.linspace(corners[:-1], corners[1:], 2 + 100 // len(corners)).reshape(-1, 2)
            cost += CROSSED_LINE * _within(centres, half, spots).any(axis=1)
    if ax.get_legend():
        cost += OVERLAP * (centres[:, 1] - half[..., 1] < LEGEND_LINES * canvas.line_height())
    return cost + np.maximum(np.abs(centres - size / 2) + half - size / 2, 0).sum(axis=1)


def _within(centres: Floats, half: Floats, points: Floats) -> Booleans:
    return np.asarray((np.abs(centres[:, None] - points) < half).all(axis=2))


def _on_page(ax: Axes, data: object) -> Floats:
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    return (np.asarray(data) - low) / (high - low) * canvas.size_in_points(ax)
