"""What the chapters share: checked claims, symbols, source listings, figures and sliders."""

# ruff: noqa: E402
from linreg.errors import import_extra

import_extra("sympy", "book")
import_extra("IPython", "book")

from linreg.book.claims import ClaimError, agree, prove
from linreg.book.figures import axes, show
from linreg.book.outputs import equation, latex, raises, source, warns
from linreg.book.sliders import picture_slider, slider
from linreg.book.style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY, setup
from linreg.book.symbols import gradient, matrix, vector

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "INK",
    "ORANGE",
    "PURPLE",
    "RED",
    "SKY",
    "ClaimError",
    "agree",
    "axes",
    "equation",
    "gradient",
    "latex",
    "matrix",
    "picture_slider",
    "prove",
    "raises",
    "setup",
    "show",
    "slider",
    "source",
    "vector",
    "warns",
]
