"""The computation graph as SVG, with the inputs at the top and the output at the bottom."""

from collections.abc import Hashable, Sequence
from html import escape
from itertools import pairwise
from statistics import fmean

from linreg.autodiff.table import Row, describe

MAX_NODES = 200

_BOX_HEIGHT, _LEVEL_HEIGHT, _GAP, _LETTER_WIDTH = 62, 98, 10, 7.4
_BOLD = 1.18  # How much wider a title's letters are.
# Mid-tones, which stand out on light and on dark pages. Text takes the page's own colour.
_REACHED, _ACTIVE = "#3a8fd0", "#e07b1a"

Routes = dict[tuple[int, int], list[Hashable]]


class Graph(str):
    """SVG source that shows as a picture in a notebook. Write it to a file to keep it."""

    def _repr_html_(self) -> str:
        return str(self)

    def __repr__(self) -> str:
        return "<computation graph>"


def draw(
    rows: Sequence[Row], parents: Sequence[Sequence[int]], depths: Sequence[int], active: int | None
) -> Graph:
    """Draw each row as a box. A row whose adjoint is None has not been reached by the sweep."""
    if len(rows) > MAX_NODES:
        raise ValueError(
            f"A graph shows up to {MAX_NODES} variables, and this one has {len(rows):,}. "
            "Read the trace's rows instead, or trace a smaller piece of the function."
        )
    longest = max(
        max(_BOLD * len(title), len(value), len(adjoint))
        for title, value, adjoint in map(_lines, rows)
    )
    box_width = round(_LETTER_WIDTH * max(longest, 16)) + _GAP
    routes = _routes(parents, depths)
    centres, width = _place(routes, depths, box_width)
    height = max(depths) * _LEVEL_HEIGHT + _BOX_HEIGHT + _GAP
    edges = [
        _edge([centres[stop] for stop in route], _top(depths[parent]), child == active)
        for (parent, child), route in routes.items()
    ]
    boxes = [
        _box(row, centres[at], _top(depths[at]), box_width, at == active)
        for at, row in enumerate(rows)
    ]
    label = escape("Computation graph. " + "; ".join(", ".join(_lines(row)) for row in rows))
    return Graph(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
        f'aria-label="{label}" width="{round(1.1 * width)}" fill="currentColor" '
        'style="display:block;margin:auto;max-width:100%;height:auto" font-family="sans-serif" '
        f'font-size="13" text-anchor="middle">{"".join(edges + boxes)}</svg>'
    )


def _lines(row: Row) -> list[str]:
    adjoint = "…" if row.adjoint is None else describe(row.adjoint)
    return [f"{row.name} = {row.expression}", f"value {describe(row.value)}", f"adjoint {adjoint}"]


def _top(depth: int) -> int:
    return depth * _LEVEL_HEIGHT + _GAP // 2


def _routes(parents: Sequence[Sequence[int]], depths: Sequence[int]) -> Routes:
    """An edge stops in a lane on each level that it skips, so that it never crosses a box."""
    return {
        (parent, child): [
            parent,
            *((parent, depth) for depth in range(depths[parent] + 1, depths[child])),
            child,
        ]
        for child, own in enumerate(parents)
        for parent in own
    }


def _place(routes: Routes, depths: Sequence[int], box: int) -> tuple[dict[Hashable, int], int]:
    """Centre each level, with each stop in the order of the stops above it."""
    levels: list[dict[Hashable, list[Hashable]]] = [{} for _ in range(max(depths) + 1)]
    for at, depth in enumerate(depths):
        levels[depth][at] = []
    for (parent, _), route in routes.items():
        for depth, (above, stop) in enumerate(pairwise(route), start=depths[parent] + 1):
            levels[depth].setdefault(stop, []).append(above)
    room = {stop: _GAP + (box if isinstance(stop, int) else _GAP) for lv in levels for stop in lv}
    width = max(sum(room[stop] for stop in level) for level in levels)
    centres: dict[Hashable, int] = {}
    for level in levels:
        left = (width - sum(room[stop] for stop in level)) // 2
        for stop in sorted(level, key=lambda s: fmean([centres[a] for a in level[s]] or [0])):
            centres[stop] = left + room[stop] // 2
            left += room[stop]
    return centres, width


def _edge(xs: list[int], top: int, is_active: bool) -> str:
    """An arrow points down with the values, or up while it carries a gradient."""
    xs[-1] += max(-30, min(30, (xs[-2] - xs[-1]) // 5))
    start = top + _BOX_HEIGHT
    path = f"M{xs[0]} {start}"
    for above, below in pairwise(xs):
        bottom, top = top + _BOX_HEIGHT, top + _LEVEL_HEIGHT
        middle = (bottom + top) // 2
        path += f"V{bottom + 5}C{above} {middle + 5} {below} {middle - 7} {below} {top - 7}"
    head = f"M{xs[0]} {start}l5 8h-10z" if is_active else f"M{xs[-1]} {top}l4 -7h-8z"
    colour, weight = (_ACTIVE, 2.5) if is_active else ("#888", 1.2)
    return (
        f'<path d="{path}V{top}" fill="none" stroke="{colour}" stroke-width="{weight}"/>'
        f'<path d="{head}" fill="{colour}"/>'
    )


def _box(row: Row, centre: int, top: int, width: int, is_active: bool) -> str:
    colour = _ACTIVE if is_active else "#888" if row.adjoint is None else _REACHED
    title, value, adjoint = map(escape, _lines(row))
    return (
        f'<g transform="translate({centre} {top})">'
        f'<rect x="{-width // 2}" width="{width}" height="{_BOX_HEIGHT}" rx="6" fill="{colour}" '
        f'fill-opacity=".14" stroke="{colour}" stroke-width="{3 if is_active else 1.2}"/>'
        f'<text y="19" font-size="14" font-weight="bold">{title}</text>'
        f'<text y="37">{value}</text><text y="54">{adjoint}</text></g>'
    )
