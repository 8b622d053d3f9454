"""Each plot, drawn to a PNG from a fit that is already made. Pictures have no peer."""

from __future__ import annotations

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib.pyplot as plt

import linreg
from benchmarks.data import LARGE, SMALL, Data
from benchmarks.harness import Race, case
from linreg import plots

# Each plot, its fitter and its shapes. Only those that read the rows are timed on many.
PLOTS = {
    "diagnostics": (plots.diagnostics, linreg.ols, [SMALL, LARGE]),
    "observed_vs_fitted": (plots.observed_vs_fitted, linreg.ols, [SMALL, LARGE]),
    "added_variable": (partial(plots.added_variable, name="x1"), linreg.ols, [SMALL, LARGE]),
    "effect": (partial(plots.effect, variable="x1"), linreg.ols, [SMALL, LARGE]),
    "fitted_line": (plots.fitted_line, linreg.ols, [(SMALL[0], 1), (LARGE[0], 1)]),
    "coefficients": (plots.coefficients, linreg.ols, [SMALL]),
    "path": (plots.path, linreg.penalty_path, [SMALL]),
    "error_curve": (plots.error_curve, linreg.lasso, [SMALL]),
    "loss_curve": (plots.loss_curve, linreg.gradient_descent, [SMALL]),
}


def to_png(plot: Callable[[Any], Any], fitter: Callable[..., Any], data: Data) -> Race:
    fit = data.fit(fitter)

    def draw() -> list[Any]:
        figure = plot(fit).figure
        figure.savefig(io.BytesIO(), format="png")
        plt.close(figure)
        return []

    return Race(draw, {})


for name, (plot, fitter, shapes) in PLOTS.items():
    case(f"plots.{name}", ["pandas"], shapes)(partial(to_png, plot, fitter))
case("plots.diagnostics", ["Dask"])(partial(to_png, plots.diagnostics, linreg.ols))
