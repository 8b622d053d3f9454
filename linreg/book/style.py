"""The one look of the book's figures and printed numbers."""

import math

import matplotlib.style
import numpy as np
import pandas as pd
from cycler import cycler

from linreg import progress

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, RED, GREEN = "#0072b2", "#d55e00", "#009e73"
ORANGE, PURPLE, SKY = "#e69f00", "#cc79a7", "#56b4e9"
GREY, INK = "#8c8c8c", "#222222"

_STYLE = {
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=[BLUE, RED, GREEN, ORANGE, PURPLE, SKY]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": "medium",
    "font.size": 11,
    "legend.fontsize": 10,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "text.color": INK,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "xtick.labelsize": 10,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "ytick.labelsize": 10,
}


def setup() -> None:
    """Set the figure style, and print arrays and tables to digits that every processor shares."""
    matplotlib.style.use(["default", _STYLE])
    np.set_printoptions(precision=4, suppress=True, linewidth=72, legacy="1.25")
    pd.set_option("display.precision", 4)
    # A progress bar would make a chapter's output depend on the speed of the machine.
    progress.QUIET_SECONDS = math.inf
