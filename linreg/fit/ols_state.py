"""What a saved least-squares fit holds, besides what every saved fit does."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from linreg.fit.base import coefficient_names
from linreg.fit.record import Record
from linreg.inference.covariance import Covariance
from linreg.inference.goodness import residual_std
from linreg.inference.robust import KINDS
from linreg.solve.solution import Solution

if TYPE_CHECKING:
    from linreg.design import Recipe
    from linreg.fit.ols_fit import OLSFit


def state_of(fit: OLSFit) -> dict[str, Any]:
    return {
        "weighted": fit.weighted,
        "log_weight_sum": fit.log_weight_sum,
        "cov": fit.covariance.kind,
        "n_clusters": fit.covariance.n_clusters,
        "meat": fit.covariance.meat,
        "blind": fit.covariance.blind,
        "solution": fit.solution.to_dict(),
    }


def fields_from(state: Record, recipe: Recipe) -> dict[str, Any]:
    size = len(coefficient_names(recipe))
    solution = state.build("solution", Solution.from_dict)
    if len(solution.coef) != size or solution.intercept != recipe.intercept:
        raise state.fault("solution", "does not match the columns of the recipe")
    kind, sigma = state.text("cov", KINDS), residual_std(solution)
    meat = state.array("meat", size, size) if kind != "classical" and sigma > 0 else None
    blind = state.array("blind", size, size) if state.has("blind") else None
    return {
        "solution": solution,
        "covariance": Covariance(kind, sigma, meat, blind, state.count("n_clusters")),
        "weighted": state.flag("weighted"),
        "log_weight_sum": state.number("log_weight_sum"),
    }
