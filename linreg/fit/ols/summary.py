"""What the summary of a least-squares fit says."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linreg.design import Recipe
from linreg.fit.base import coefficient_index
from linreg.fit.ols.notes import quoted_names, why_undefined
from linreg.inference import goodness
from linreg.inference.combinations import Estimates
from linreg.inference.covariance import Covariance
from linreg.inference.wald import FTest
from linreg.report.digits import format_number, format_p
from linreg.report.summary import Summary
from linreg.solve.lstsq.solution import Solution

# A rule of thumb: with fewer clusters than this, the summary says that CR1 is too bold.
_FEW_FOR_CR1 = 50
# CR2 is unbiased to rounding, unless a coefficient rests in part on one cluster.
_UNBIASED = 1 - 1e-6

Line = tuple[str, str | float]


@dataclass(frozen=True)
class Findings:
    """What a summary is written from."""

    recipe: Recipe
    solution: Solution
    covariance: Covariance
    estimates: Estimates
    overall_test: FTest
    weighted: bool
    log_weight_sum: float
    notes: tuple[str, ...]


def summarise(fit: Findings, level: float) -> Summary:
    found = fit.estimates
    lower, upper = found.bounds(level)
    columns = {
        "estimate": found.estimate,
        "std_error": found.std_error,
        "t": found.t,
        **({} if fit.covariance.hat_blocks is None else {"df": found.df}),
        "p": found.p,
        "lower": lower,
        "upper": upper,
    }
    return Summary(
        "Weighted least squares" if fit.weighted else "Ordinary least squares",
        list(_facts(fit)),
        pd.DataFrame(columns, index=coefficient_index(fit.recipe)),
        list(_statistics(fit)),
        [*fit.notes, *_remarks(fit)],
        level=level,
    )


def _facts(fit: Findings) -> Iterator[Line]:
    recipe = fit.recipe
    yield ("Formula", recipe.formula) if recipe.formula else ("Response", recipe.response)
    yield "Rows", fit.solution.n_rows
    if recipe.absorbed:
        factors = ", ".join(map(":".join, recipe.absorbed))
        yield "Absorbed", f"{factors} ({fit.solution.n_absorbed:,} effects)"
    yield "Standard errors", error_method(fit.covariance)


def error_method(covariance: Covariance) -> str:
    if covariance.lags is not None:
        return f"Newey-West (HAC), {covariance.lags:,} lag{'s' * (covariance.lags != 1)}"
    if not covariance.clustered:
        return "classical" if covariance.method == "classical" else f"robust ({covariance.method})"
    parts = [f"clustered ({covariance.method})"]
    if counts := covariance.n_clusters:
        parts += [" and ".join(f"{count:,}" for count in counts) + " clusters"]
    parts += [f"{covariance.df:,} df" if covariance.hat_blocks is None else "Satterthwaite df"]
    return ", ".join(parts)


def _statistics(fit: Findings) -> Iterator[Line]:
    solution, covariance, test = fit.solution, fit.covariance, fit.overall_test
    uncentred = "" if fit.recipe.intercept or fit.recipe.absorbed else " (uncentred)"
    yield f"R-squared{uncentred}", goodness.r_squared(solution)
    yield f"Adjusted R-squared{uncentred}", goodness.adj_r_squared(solution)
    if fit.recipe.absorbed:
        yield "Within R-squared", goodness.within_r_squared(solution)
    df_residual = goodness.df_residual(solution)
    yield "Residual std. error", _with(covariance.sigma, f"on {df_residual:,} df")
    if test.df:
        detail = f"on {test.df:,} and {round(test.df_residual, 2):,} df, {_p_clause(test.p)}"
        robust = "F (Wald)" if covariance.hat_blocks is None else "F (HTZ)"
        yield "F" if covariance.meat is None else robust, _with(test.f, detail)
    yield "Log-likelihood", goodness.log_likelihood(solution, fit.log_weight_sum)
    yield "AIC", goodness.aic(solution, fit.log_weight_sum)
    yield "BIC", goodness.bic(solution, fit.log_weight_sum)


def _with(value: float, detail: str) -> str | float:
    return value if math.isnan(value) else f"{format_number(value)} {detail}"


def _p_clause(p: float) -> str:
    text = format_p(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def _remarks(fit: Findings) -> Iterator[str]:
    """Cautions for a reader of the table, which do not merit a warning from the fitter."""
    covariance = fit.covariance
    if covariance.sigma == 0 and not math.isnan(goodness.r_squared(fit.solution)):
        yield (
            "The model fits every row exactly, so the standard errors are 0 and the tests say "
            "nothing about chance."
        )
    if cause := why_undefined(fit.overall_test, covariance):
        yield f"The overall F test is undefined (NaN). {cause}"
    if covariance.hat_blocks is not None:
        seen = covariance.share_seen(fit.solution.inverse_factor)
        if (biased := (seen < _UNBIASED) & ~np.isnan(fit.estimates.std_error)).any():
            yield (
                "Clustered errors leave out the variance of each cluster's own fixed effect, so "
                f"they are too small for {quoted_names(fit.recipe, biased)}."
            )
    elif covariance.n_clusters and min(covariance.n_clusters) < _FEW_FOR_CR1:
        yield (
            f"With only {min(covariance.n_clusters)} clusters, {covariance.method} tends to make "
            "p-values too small and intervals too narrow."
            + " CR2 corrects that."
            * (len(covariance.n_clusters) == 1)
        )
