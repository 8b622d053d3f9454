"""Covariances and influence when effects are absorbed.

The slopes' scores are those of the within-transformed rows, so most covariances need no change.
CR1 must not count the effects that are nested in the clusters. HC2, HC3 and CR2 need the hat
matrix of the effects too. A factor nested in the clusters drops out of CR2 (Pustejovsky and
Tipton, 2018), one factor's leverage is a row's share of its level, and the rest are expanded.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from linreg.arrays import Floats
from linreg.design import Design
from linreg.design.matrix import Matrix
from linreg.errors import InputError
from linreg.inference.covariance import Covariance
from linreg.inference.goodness import df_residual, residual_std, scaled_residuals
from linreg.inference.hc import LEVERAGE_POWER, row_variances
from linreg.inference.influence import closed_forms, influence_table
from linreg.inference.leverage import leverages, weighted_whitened
from linreg.inference.nested import Nested
from linreg.inference.sandwich import FEW_CLUSTERS, Choice, estimate_covariance
from linreg.solve.absorb.dummies import Dummies
from linreg.solve.absorb.links import Links
from linreg.solve.absorb.with_dummies import LIMITS, WithDummies, is_within_limits, with_factors
from linreg.solve.lstsq.solution import Solution

# A leverage this near 1 counts as 1. It is a hundred times the tolerance of the iteration.
LEVERAGE_ROUNDING = 1e-9
# Effects that cross the clusters hide that a slope rests on one cluster, until they are expanded.
# Its clustered variance is then about 1 / G of the classical one, so a share below this is checked.
_SUSPECT = 0.25


def absorbed_covariance(
    design: Design, solution: Solution, sizes: Sequence[int], choice: Choice
) -> Covariance:
    """``design`` is within-transformed, and ``sizes`` counts the levels of each factor."""
    if solution.aliased.all():
        return Covariance("classical", residual_std(solution), df_residual(solution))
    if not residual_std(solution) > 0:
        return estimate_covariance(design, solution, choice)
    if choice.method in ("HC2", "HC3"):
        leverage = Leverage.of(design, solution, sizes, choice.method, "Pass cov='HC1'.")
        return _hc(design, solution, leverage, choice.method)
    if not choice.ways:
        return estimate_covariance(design, solution, choice)
    return _clustered(design, solution, sizes, choice)


def _clustered(
    design: Design, solution: Solution, sizes: Sequence[int], choice: Choice
) -> Covariance:
    nested = Nested.of(design)
    n_crossing = sum(sizes) - sum(sizes[k] for k in nested.absorbed)
    affordable = is_within_limits(n_crossing, solution.n_rows)
    if choice.method == "CR2":
        if not affordable:
            raise InputError(
                f"CR2 needs a column for each absorbed level that crosses the clusters, up to "
                f"{LIMITS}. This fit has {n_crossing:,} such levels and {solution.n_rows:,} rows. "
                "Pass cov='HC1' for CR1."
            )
        return _expanded(design, solution, nested, choice)
    found = estimate_covariance(design, solution, replace(choice, method=choice.method or "CR1"))
    assert found.meat is not None
    wants_cr2 = choice.method is None and choice.ways == 1 and found.n_clusters[0] <= FEW_CLUSTERS
    least = np.linalg.eigvalsh(found.meat + np.diag(solution.aliased))[0]
    if affordable and (wants_cr2 or (n_crossing and least < _SUSPECT)):
        found = _expanded(design, solution, nested, choice)
    if found.method != "CR1":
        return found
    assert found.meat is not None
    df, uncounted = df_residual(solution), _nested_parameters(design, solution, sizes, nested)
    return replace(found, meat=found.meat * df / (df + uncounted))


def _nested_parameters(
    design: Design, solution: Solution, sizes: Sequence[int], nested: Nested
) -> int:
    """The coefficients of factors nested in the clusters, apart from one for the constant."""
    if len(nested.absorbed) < 2:
        rank = sum(sizes[k] for k in nested.absorbed)
    elif len(nested.absorbed) == len(sizes):
        rank = solution.n_absorbed
    else:
        rank = Dummies(Links.of(design.mapped(partial(with_factors, nested.absorbed)))).rank
    return max(rank - 1, 0) + sum(not solution.aliased[column - 1] for column in nested.columns)


def _expanded(design: Design, solution: Solution, nested: Nested, choice: Choice) -> Covariance:
    with_dummies = WithDummies.of(design, solution, nested.absorbed)
    whole = estimate_covariance(with_dummies.rows(design), with_dummies.solution, choice)
    return _of_slopes(whole, len(solution.coef))


def _of_slopes(whole: Covariance, count: int) -> Covariance:
    """The part of an expanded model's covariance that belongs to its last ``count`` columns."""
    assert whole.meat is not None
    own = (slice(len(whole.meat) - count, None),) * 2
    blocks, leverage_one = whole.hat_blocks, None
    if whole.leverage_one is not None and np.trace(whole.leverage_one[own]) > LEVERAGE_ROUNDING:
        leverage_one = whole.leverage_one[own].copy()
    return replace(
        whole,
        meat=whole.meat[own].copy(),
        leverage_one=leverage_one,
        hat_blocks=blocks and replace(blocks, vectors=np.roll(blocks.vectors, count, axis=1)),
    )


@dataclass(frozen=True, eq=False)
class Leverage:
    """Gives leverages in the model with dummies. ``totals`` weighs the largest factor's levels."""

    with_dummies: WithDummies
    totals: Floats

    @classmethod
    def of(
        cls, design: Design, solution: Solution, sizes: Sequence[int], purpose: str, remedy: str
    ) -> Leverage:
        largest = int(np.argmax(sizes))
        if not is_within_limits(others := sum(sizes) - sizes[largest], solution.n_rows):
            raise InputError(
                f"{purpose} needs leverages, and so a column for each level of the absorbed "
                f"factors but the largest, up to {LIMITS}. This fit has {others:,} such levels "
                f"and {solution.n_rows:,} rows. {remedy}"
            )

        def totals(matrix: Matrix) -> Floats:
            codes = matrix.absorbed[largest].codes
            return np.bincount(codes, matrix.weights, sizes[largest]).astype(float)

        return cls(WithDummies.of(design, solution, [largest]), design.total(totals))

    def of_rows(self, matrix: Matrix) -> Floats:
        """For rows with dummies, in which only the largest factor is absorbed."""
        weights = 1.0 if matrix.weights is None else matrix.weights
        shares = weights / self.totals[matrix.absorbed[0].codes]
        leverage = shares + leverages(self.with_dummies.solution, matrix)
        return np.where(leverage > 1 - LEVERAGE_ROUNDING, 1.0, leverage)

    def influence(self, matrix: Matrix) -> Floats:
        solution, leverage = self.with_dummies.solution, self.of_rows(matrix)
        scaled = np.where(leverage < 1, scaled_residuals(solution, matrix), np.nan)
        standard, ratio = closed_forms(solution, 1 - leverage, scaled)
        return influence_table(solution, leverage, 1 - leverage, standard, ratio)


def _hc(design: Design, solution: Solution, leverage: Leverage, method: str) -> Covariance:
    expanded = leverage.with_dummies.solution

    def sums(matrix: Matrix) -> Floats:
        complement, residuals = 1 - leverage.of_rows(matrix), scaled_residuals(expanded, matrix)
        at_one = np.flatnonzero(complement == 0)
        residuals[at_one], complement[at_one] = 0.0, 1.0
        variances = row_variances(residuals, complement, LEVERAGE_POWER[method])
        meat = expanded.whitened_products(matrix, variances)
        whitened = weighted_whitened(expanded, matrix, at_one) if len(at_one) else meat[:0]
        return np.stack([meat, whitened.T @ whitened])

    meat, leverage_one = leverage.with_dummies.rows(design).total(sums)
    whole = Covariance(method, residual_std(solution), df_residual(solution), meat, leverage_one)
    return _of_slopes(whole, len(solution.coef))
