"""What the summary of a least-squares fit says."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from linreg.fit.base import coefficient_index
from linreg.report.digits import format_number, format_p
from linreg.report.summary import Summary

if TYPE_CHECKING:
    from linreg.fit.ols.result import OLSFit

FEW_CLUSTERS = 30


def summarise(fit: OLSFit, level: float) -> Summary:
    lower, upper = fit.conf_int(level).to_numpy().T
    columns = {
        "estimate": fit.solution.coef,
        "std_error": fit._std_errors,
        "t": fit._t_values,
        "p": fit.p_values.to_numpy(),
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


def _facts(fit: OLSFit) -> Iterator[tuple[str, Any]]:
    recipe, covariance = fit.recipe, fit.covariance
    yield ("Formula", recipe.formula) if recipe.formula else ("Response", recipe.response)
    yield "Rows", fit.n_obs
    errors = covariance.kind if covariance.kind == "classical" else f"robust ({covariance.kind})"
    if covariance.n_clusters:
        errors = f"clustered ({covariance.kind}), {covariance.n_clusters:,} clusters"
    yield "Standard errors", errors


def _statistics(fit: OLSFit) -> Iterator[tuple[str, Any]]:
    uncentred = "" if fit.recipe.intercept else " (uncentred)"
    yield f"R-squared{uncentred}", fit.r_squared
    yield f"Adjusted R-squared{uncentred}", fit.adj_r_squared
    yield "Residual std. error", _with(fit.residual_std, f"on {fit.df_residual:,} df")
    test = fit._overall_test
    if test.df:
        detail = f"on {test.df:,} and {test.df_residual:,} df, {_p_clause(test.p)}"
        yield "F" if fit.covariance.meat is None else "F (Wald)", _with(test.f, detail)
    yield "Log-likelihood", fit.log_likelihood
    yield "AIC", fit.aic
    yield "BIC", fit.bic


def _with(value: float, detail: str) -> str | float:
    return value if math.isnan(value) else f"{format_number(value)} {detail}"


def _p_clause(p: float) -> str:
    text = format_p(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def _remarks(fit: OLSFit) -> Iterator[str]:
    """Cautions for a reader of the table, which do not merit a warning from the fitter."""
    if fit.residual_std == 0 and not math.isnan(fit.r_squared):
        yield (
            "The model fits every row exactly, so the standard errors are 0 and the tests say "
            "nothing about chance."
        )
    if 0 < fit.covariance.n_clusters < FEW_CLUSTERS:
        yield (
            f"With only {fit.covariance.n_clusters} clusters, the p-values tend to be too small "
            "and the intervals too narrow."
        )
