"""What the plots read from a fit's rows. On Dask, that is a sample of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from linreg.arrays import Floats
from linreg.design.tables.labels import listed
from linreg.errors import InputError, quietly
from linreg.report.residuals import Residuals

if TYPE_CHECKING:
    import pandas as pd

    from linreg.design import Design, Recipe

SAMPLE_ROWS = 5000
GRID_POINTS = 200
# Residuals this small beside the fitted values' range are rounding, or a solver's tolerance.
NEGLIGIBLE = 1e-10


class Fitted(Protocol):
    """Any fit. One with ``influence`` and ``predict_interval`` gets fuller plots."""

    @property
    def _recipe(self) -> Recipe: ...
    @property
    def n_obs(self) -> int: ...
    @property
    def coef(self) -> pd.Series: ...
    @property
    def fitted(self) -> pd.Series: ...
    @property
    def residuals(self) -> pd.Series: ...
    def predict(self, new: Any) -> pd.Series: ...
    def _rows(self, purpose: str) -> Design: ...


def in_memory(fit: Any) -> tuple[Any, str]:
    """The same fit with its rows at hand, and a sentence if those are only a sample."""
    if not hasattr(fit, "_rows"):
        raise InputError(f"This plot takes a fit, as from linreg.ols, not a {type(fit).__name__}.")
    design = fit._rows("This plot")
    if not design.lazy:
        return fit, ""
    sample = design.sample(SAMPLE_ROWS)
    count = sample.matrix.n_rows
    note = f"A random sample of {count:,} of the {fit.n_obs:,} rows" if count < fit.n_obs else ""
    return fit._on_sample(sample), note


def residuals_of(fit: Any) -> Residuals:
    residuals = fit.residuals
    labels, fitted, raw = residuals.index, fit.fitted.to_numpy(), residuals.to_numpy()
    if not hasattr(fit, "influence"):
        if np.abs(raw).max() <= NEGLIGIBLE * np.ptp(fitted):
            raw = np.zeros_like(raw)
        return Residuals(labels, fitted, raw, _scaled(raw, fit._design.matrix.weights))
    influence = fit.influence()
    return Residuals(
        labels,
        fitted,
        raw if fit.residual_std > 0 else np.zeros_like(raw),
        standardised=influence["std_residual"].to_numpy(),
        leverage=influence["leverage"].to_numpy(),
        cooks_distance=influence["cooks_distance"].to_numpy(),
        rank=fit.n_obs - fit.df_residual,
    )


def points_of(fit: Any) -> tuple[Floats, Floats]:
    """The model's one input, as it was before any transformation, and the response."""
    if fit._recipe.absorbed:
        raise InputError(
            "With absorbed effects each level has its own line, so fitted_line has no one line to "
            "draw. Use linreg.plots.added_variable."
        )
    inputs, design = fit._recipe.inputs, fit._design
    x = design.total_of_inputs(lambda table: table.column(inputs[0])) if len(inputs) == 1 else None
    if not isinstance(x, np.ndarray):
        names = listed(inputs, 5)
        has = f"the factor {names}" if len(inputs) == 1 else f"{len(inputs):,} ({names})"
        raise InputError(
            "fitted_line needs a model with one numeric input, and this one has "
            f"{has if inputs else 'none'}. Use linreg.plots.observed_vs_fitted for any model."
        )
    return x.astype(np.float64), design.matrix.plus_offset(design.matrix.response)


@quietly()  # The grid is ours: a point on it that cannot be estimated is only a gap in the line.
def line_of(fit: Any, x: Floats, level: float | None) -> tuple[Floats, Floats, dict[str, Floats]]:
    """A grid across ``x``, the prediction there, and whichever bands the fit defines."""
    grid = np.linspace(x.min(), x.max(), GRID_POINTS)
    new = {fit._recipe.inputs[0]: grid} if fit._recipe.formula else grid
    bands = {}
    if level is not None and hasattr(fit, "predict_interval") and fit.df_residual > 0:
        # A new row's own weight sets its scatter, so a weighted fit has no one prediction band.
        for kind in ("confidence",) if fit._design.weighted else ("confidence", "prediction"):
            band = fit.predict_interval(new, kind=kind, level=level)[["lower", "upper"]]
            bands[f"{100 * level:.10g}% {kind}"] = band.to_numpy()
    return grid, fit.predict(new).to_numpy(), bands


def _scaled(raw: Floats, weights: Floats | None) -> Floats:
    """Weighted residuals over their root mean square."""
    if not raw.any():
        return np.full_like(raw, np.nan)
    scaled = raw if weights is None else raw * np.sqrt(weights)
    scaled = scaled / np.abs(scaled).max()
    return scaled / np.sqrt(np.mean(scaled**2))
