"""Make figures and show them with a caption and alt text."""

import base64
import html
import re
from collections.abc import Iterable
from typing import Any

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from linreg.book.outputs import emit
from linreg.book.svg import Canvas

# Both sizes keep their text legible when they fill a phone's width.
_FULL_INCHES, _HALF_INCHES = (5.4, 3.5), (3.3, 2.9)
_PIXELS_PER_INCH = 98


def axes(xlabel: str, ylabel: str, *, half: bool = False, **settings: Any) -> Axes:
    """Make labelled axes on a new figure.

    Two `half` axes sit side by side on a desktop, and one above the other on a phone. Other
    keywords, such as `xlim`, `yscale` and `title`, go to Matplotlib.

    >>> axes("Weight (1000 lb)", "Miles per gallon", xlim=(1, 6)).get_xlabel()
    'Weight (1000 lb)'
    """
    figure = Figure(figsize=_HALF_INCHES if half else _FULL_INCHES, layout="constrained")
    return figure.add_subplot(xlabel=xlabel, ylabel=ylabel, **settings)


def show(*panels: Axes | Figure, caption: str, alt: str) -> None:
    """Show one or more Matplotlib axes or figures under one caption.

    The picture is SVG inside HTML, so nbval compares it, as it would not a PNG.

    Parameters
    ----------
    panels
        Axes or figures, from `axes`, `linreg.plots` or anywhere else.
    caption
        What to notice. It may hold ``$maths$`` and code in backticks.
    alt
        What the picture looks like, for a reader who cannot see it.

    Examples
    --------
    >>> show(axes("x", "y"), caption="Nothing yet.", alt="Empty axes.")
    Figure: Nothing yet.
    """
    figures = figures_of(panels)
    pictures = []
    for figure, description in zip(figures, descriptions(alt, len(figures)), strict=True):
        canvas = Canvas(figure)
        data = base64.b64encode(canvas.document(canvas.layer()).encode()).decode()
        pictures.append(
            f'<img {panel_attributes(figure)} alt="{description}" '
            f'src="data:image/svg+xml;base64,{data}">'
        )
    emit_figure("".join(pictures), caption)


def figures_of(panels: Iterable[Any]) -> list[Figure]:
    """Find each panel's figure, once, and keep pyplot from showing it a second time."""
    figures = list(dict.fromkeys(panel.figure for panel in panels))
    if not figures:
        raise ValueError("give at least one axes or figure")
    for figure in figures:
        pyplot.close(figure)
    return figures


def descriptions(alt: str, count: int) -> list[str]:
    """Give the first panel the alt text, and point the others to it."""
    if not alt.strip():
        raise ValueError("alt must describe the picture")
    others = [f"Panel {number} of the figure just described." for number in range(2, count + 1)]
    return [html.escape(alt), *others]


def panel_attributes(figure: Figure) -> str:
    """Size a panel. Styles are inline, since a notebook has no style sheet."""
    width = round(figure.get_figwidth() * _PIXELS_PER_INCH)
    style = f"width:{width}px;max-width:100%;height:auto;background-color:#fff;vertical-align:top"
    return f'class="linreg-panel" style="{style}"'


def emit_figure(body: str, caption: str) -> None:
    """Show markup above its caption."""
    if not caption.strip():
        raise ValueError("caption must say what the picture shows")
    text = re.sub(r"\$(.+?)\$", r'<span class="math">\\(\1\\)</span>', html.escape(caption))
    text = re.sub(r"`(.+?)`", r"<code>\1</code>", text)
    markup = (
        f'<figure class="linreg-figure" style="margin:0;text-align:center">{body}'
        f"<figcaption>{text}</figcaption></figure>"
    )
    emit("html", markup, f"Figure: {caption}")
