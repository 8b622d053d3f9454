"""The evaluation table, as text and as HTML."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

_HEADINGS = ("Variable", "Expression", "Value", "Adjoint")
_LONGEST_VECTOR_SHOWN = 3


class Row(NamedTuple):
    """One variable. Its adjoint is the derivative of the output with respect to it."""

    name: str
    expression: str
    value: Any
    adjoint: Any


def describe(value: Any) -> str:
    """A number to six digits, a short vector to four, and any other array by its shape."""
    if np.ndim(value) == 0:
        return _rounded(value, 6)
    if value.ndim == 1 and value.size <= _LONGEST_VECTOR_SHOWN:
        return "[" + ", ".join(_rounded(entry, 4) for entry in value) + "]"
    return f"array({'×'.join(map(str, value.shape))})"


def as_text(rows: Sequence[Row]) -> str:
    lines = [_HEADINGS, *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    template = "{{:<{}}}  {{:<{}}}  {{:>{}}}  {{:>{}}}".format(*widths)
    return "\n".join(template.format(*line) for line in lines)


def as_html(rows: Sequence[Row]) -> str:
    body = "".join(_html_row("td", _cells(row)) for row in rows)
    head = _html_row("th", _HEADINGS)
    return f'<table class="dataframe"><thead>{head}</thead><tbody>{body}</tbody></table>'


def _rounded(value: float, digits: int) -> str:
    """Dropping the last digits first makes a tie, such as 0.125, fall alike on every processor."""
    return f"{float(f'{value:.12g}') + 0.0:.{digits}g}"


def _cells(row: Row) -> tuple[str, str, str, str]:
    return row.name, row.expression, describe(row.value), describe(row.adjoint)


def _html_row(tag: str, cells: Sequence[str]) -> str:
    aligned = zip(cells, ("left", "left", "right", "right"), strict=True)
    html = (f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>' for cell, side in aligned)
    return f"<tr>{''.join(html)}</tr>"
