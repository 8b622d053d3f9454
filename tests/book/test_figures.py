import base64
import json
import re

import numpy as np
import pytest
from bs4 import BeautifulSoup
from matplotlib import pyplot

from linreg import book
from linreg.book import figures

TEXT = {"caption": "A <b> & $x^2$", "alt": 'A "line"'}


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(figures, "emit", lambda markup, rich, plain: outputs.append(rich))
    return outputs


def scatter(factor=1.0):
    ax = book.axes("x", "y")
    ax.scatter(*np.random.default_rng(0).normal(size=(2, 32)) * factor)
    return ax


def slide(ax, values, **options):
    def draw(slope):
        ax.plot([-1, 1], [-slope, slope], marker="s")
        return f"slope <{slope}>"

    book.slider(ax, draw=draw, values=values, label="Slope", **TEXT, **options)


def parse(markup):
    return BeautifulSoup(markup, "html.parser")


def test_a_figure_ignores_last_digits_but_not_real_changes(shown):
    for factor in (1, 1 + 1e-13, 1.05):
        book.show(scatter(factor), **TEXT)
    assert shown[0] == shown[1] != shown[2]


def test_captions_and_alt_text_stay_text(shown):
    book.show(scatter(), scatter(), **TEXT)
    page = parse(shown[0])
    assert page.figcaption.text == r"A <b> & \(x^2\)"
    assert page.img["alt"] == TEXT["alt"]
    assert len(page.select("img[alt]")) == 2


@pytest.mark.parametrize("blank", ["caption", "alt"])
def test_a_figure_needs_its_caption_and_alt_text(blank):
    with pytest.raises(ValueError, match=blank):
        book.show(scatter(), **{**TEXT, blank: " "})


def test_a_pyplot_figure_is_closed_so_that_no_png_follows(shown):
    pyplot.switch_backend("agg")
    figure, _ = pyplot.subplots(2, 2)
    book.show(figure, **TEXT)
    assert not pyplot.fignum_exists(figure.number)


def test_every_reference_in_the_svg_has_one_definition(shown):
    book.show(scatter(), **TEXT)
    slide(scatter(), range(3))
    for svg in (base64.b64decode(parse(shown[0]).img["src"].split(",")[1]).decode(), shown[1]):
        used = set(re.findall(r'(?:href="|url\()#([^")]+)', svg))
        assert used
        assert sorted(used) == sorted(re.findall(r' id="([^"]+)"', svg))


def test_a_slider_holds_each_frame_once_and_shows_one(shown):
    slide(scatter(), [0, 1, 0], start=1)
    page = parse(shown[0])
    frames = page.select("[data-frame]")
    assert [frame.has_attr("style") for frame in frames] == [True, False, True]
    first, second, third = (frame.decode_contents() for frame in frames)
    assert first == third != second
    assert json.loads(page.input["data-readouts"]) == ["slope <0>", "slope <1>", "slope <0>"]
    assert (page.input["value"], page.input["max"], page.output.text) == ("1", "2", "slope <1>")


def test_a_slider_is_reproducible_and_draws_its_background_once(shown):
    for count in (2, 2, 12):
        slide(scatter(), range(count))
    assert shown[0] == shown[1]
    assert len(shown[2]) - len(shown[0]) < 10 * 600


def test_a_slider_needs_frames_and_readouts():
    with pytest.raises(ValueError, match="two values"):
        slide(scatter(), [1])
    with pytest.raises(ValueError, match="return the text"):
        book.slider(scatter(), draw=lambda value: None, values=[1, 2], label="x", **TEXT)
