"""A figure with a slider: every frame is drawn ahead, so the page needs no server."""

import hashlib
import html
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from linreg.book.figures import descriptions, emit_figure, figures_of, panel_attributes
from linreg.book.svg import Canvas

_ON_INPUT = (
    "const figure = this.closest('figure'), text = JSON.parse(this.dataset.readouts)[this.value];"
    "for (const frame of figure.querySelectorAll('[data-frame]'))"
    " frame.style.display = frame.dataset.frame === this.value ? '' : 'none';"
    "figure.querySelector('output').textContent = text;"
    "this.setAttribute('aria-valuetext', text)"
)
# A viewer that strips SVG from a notebook it does not trust leaves this text behind.
_FALLBACK = "<desc>In a notebook, run this cell to use the slider. </desc>"


def slider(
    *panels: Axes | Figure,
    draw: Callable[[Any], str],
    values: Iterable[Any],
    label: str,
    caption: str,
    alt: str,
    start: int = 0,
) -> None:
    """Show panels with a slider that steps through frames.

    What the panels hold already is the background, and fixes their limits and legends.

    Parameters
    ----------
    panels
        Axes or figures, as for `show`.
    draw
        Called with each value. It adds that frame's artists to the panels, and returns the
        plain text to print beside the slider, with its numbers rounded.
    values
        One value a frame; 15 to 40 feel smooth.
    label
        What the slider changes, in plain text.
    caption, alt
        As for `show`.
    start
        The index of the frame that shows first.

    Examples
    --------
    >>> from linreg.book import axes
    >>> ax = axes("x", "y", xlim=(0, 1), ylim=(0, 3))
    >>> def draw(slope):
    ...     ax.plot([0, 1], [0, slope])
    ...     return f"slope {slope}"
    >>> slider(ax, draw=draw, values=[1, 2, 3], label="Slope", caption="A line.", alt="A line.")
    Figure: A line.
    """
    values = list(values)
    if len(values) < 2 or not 0 <= start < len(values):
        raise ValueError("a slider needs two values or more, and start must index one of them")
    # Inline SVG shares its ids with the whole page.
    prefix = hashlib.sha256((label + caption + alt).encode()).hexdigest()[:4]
    figures = figures_of(panels)
    canvases = [Canvas(figure, f"s{prefix}{number}") for number, figure in enumerate(figures)]
    bodies = [_FALLBACK + canvas.layer() for canvas in canvases]
    readouts = []
    for index, value in enumerate(values):
        with _only_new_artists(figures):
            readouts.append(draw(value))
            for number, canvas in enumerate(canvases):
                bodies[number] += _frame("g", index, start, canvas.layer())
    if not all(isinstance(text, str) and text for text in readouts):
        raise ValueError("draw must return the text to print beside the slider")
    pictures = [
        canvas.document(body, f'role="img" aria-label="{text}" {panel_attributes(canvas.figure)}')
        for canvas, body, text in zip(
            canvases, bodies, descriptions(alt, len(canvases)), strict=True
        )
    ]
    emit_figure("".join(pictures) + _control(label, readouts, start), caption)


def picture_slider(
    pictures: Sequence[str], readouts: Sequence[str], *, label: str, caption: str
) -> None:
    """Step through SVG pictures that are already drawn, each with its own ``aria-label``.

    >>> dots = [f'<svg aria-label="A dot."><circle r="{r}"/></svg>' for r in (5, 9)]
    >>> picture_slider(dots, ["small", "large"], label="Size", caption="A dot.")
    Figure: A dot.
    """
    if not len(pictures) == len(readouts) > 1:
        raise ValueError("a slider needs two pictures or more, and one readout for each")
    frames = "".join(_frame("div", index, 0, picture) for index, picture in enumerate(pictures))
    emit_figure(frames + _control(label, list(readouts), 0), caption)


def _frame(tag: str, index: int, start: int, content: str) -> str:
    hidden = "" if index == start else ' style="display:none"'
    return f'<{tag} data-frame="{index}"{hidden}>{content}</{tag}>'


@contextmanager
def _only_new_artists(figures: list[Figure]) -> Iterator[None]:
    """Freeze and hide the background for one frame, then remove what the frame drew."""
    for figure in figures:
        figure.set_layout_engine("none")
        for ax in figure.axes:
            ax.set_autoscale_on(False)
            ax.set_prop_cycle(None)
    background = {artist: artist.get_visible() for artist in _artists(figures)}
    for artist in background:
        artist.set_visible(False)
    yield
    for artist in _artists(figures):
        if artist in background:
            artist.set_visible(background[artist])
        else:
            artist.remove()


def _artists(figures: list[Figure]) -> list[Artist]:
    return [
        artist
        for figure in figures
        for parent in (figure, *figure.axes)
        for artist in parent.get_children()
        if not isinstance(artist, Axes)
    ]


def _control(label: str, readouts: list[str], start: int) -> str:
    first = html.escape(readouts[start])
    return (
        f'<div class="linreg-slider"><label>{html.escape(label)} '
        f'<input type="range" min="0" max="{len(readouts) - 1}" value="{start}" '
        'autocomplete="off" style="width:16em;max-width:100%;vertical-align:middle" '
        # Without this attribute JupyterLab takes the arrow keys for itself.
        'data-lm-suppress-shortcuts="true" '
        f'aria-valuetext="{first}" data-readouts="{html.escape(json.dumps(readouts))}" '
        f'oninput="{_ON_INPUT}"></label>'
        f'<output aria-live="off" style="display:block">{first}</output></div>'
    )
