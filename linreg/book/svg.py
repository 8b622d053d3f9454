"""Turn a Matplotlib figure into small SVG that is the same, byte for byte, on every run."""

import io
import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import matplotlib as mpl
from matplotlib.figure import Figure

_DECIMAL = re.compile(r"-?\d+\.\d+")
_LINK = re.compile(r"(?<=^#).+|(?<=url\(#)[^)]+")
_COORDINATES = ("d", "x", "y", "width", "height")


class Canvas:
    """Renders layers of one figure, which share their glyphs, markers and clip paths."""

    def __init__(self, figure: Figure, prefix: str = "") -> None:
        self.figure = figure
        self._prefix = prefix
        self._definitions: dict[str, str] = {}

    def layer(self) -> str:
        """Render what is now visible."""
        buffer = io.StringIO()
        with mpl.rc_context({"svg.fonttype": "path", "svg.hashsalt": "", "savefig.bbox": None}):
            self.figure.savefig(buffer, format="svg", facecolor="none")
        root = ElementTree.fromstring(buffer.getvalue())
        for element in root.iter():
            _tidy(element)
        # Matplotlib's ids are hashes of unrounded floats, so number the definitions afresh.
        names = {
            element.attrib.pop("id"): self._define(element)
            for group in root.iter("defs")
            for element in group
            if "id" in element.attrib
        }
        return "".join(_markup(root, names, unwrap=True))

    def document(self, body: str, attributes: str = "") -> str:
        """Wrap layers, with the definitions that they use, in an `svg` element."""
        width, height = self.figure.get_size_inches() * 72
        definitions = "".join(
            re.sub(r"^<\w+", rf'\g<0> id="{name}"', markup)
            for markup, name in self._definitions.items()
        )
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.1f} {height:.1f}" '
            f'stroke-linejoin="round" {attributes}><defs>{definitions}</defs>{body}</svg>'
        )

    def _define(self, element: Element) -> str:
        markup = "".join(_markup(element, {}))
        return self._definitions.setdefault(markup, f"{self._prefix}d{len(self._definitions)}")


def _tidy(element: Element) -> None:
    element.tag = element.tag.rpartition("}")[2]
    element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
    for key, value in element.items():
        if key in _COORDINATES:
            value = re.sub(r"\s*([A-Za-z])\s*", r"\1", _rounded(value))
        elif key == "transform":
            value = re.sub(r"translate\([^)]*\)", lambda shift: _rounded(shift[0]), value)
        elif key == "style":
            value = value.replace(": ", ":").replace("; ", ";")
        element.set(key, value)


def _rounded(text: str) -> str:
    """Keep a tenth of a point, which hides the last digits that differ between processors."""
    return _DECIMAL.sub(lambda number: f"{round(float(number[0]), 1) + 0.0:.10g}", text)


def _markup(element: Element, names: dict[str, str], unwrap: bool = False) -> Iterator[str]:
    if element.tag in ("defs", "metadata"):
        return
    attributes = "".join(
        f' {key}="{_LINK.sub(lambda link: names.get(link[0], link[0]), value)}"'
        for key, value in element.items()
        if key != "id"
    )
    inner = "".join(part for child in element for part in _markup(child, names))
    if unwrap or (element.tag == "g" and not (attributes and inner)):
        yield inner
    else:
        yield f"<{element.tag}{attributes}" + (f">{inner}</{element.tag}>" if inner else "/>")
