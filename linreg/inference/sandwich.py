"""Choose a covariance. Each is a named function of its own.

A new one needs its options in `Choice`, a line in `estimate_covariance`, and a function that
returns a `Covariance`. Tests, intervals, summaries and saved files then follow from that.
One that needs the hat matrix must also count any absorbed effects, in `absorbed`.
"""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Literal

from linreg.design.matrix import Source
from linreg.errors import InputError
from linreg.inference import cr2
from linreg.inference.cluster import cr0, cr1, two_way_cr1
from linreg.inference.cluster_sums import Clusters, sum_clusters
from linreg.inference.covariance import Covariance
from linreg.inference.goodness import df_residual, residual_std
from linreg.inference.hc import hc
from linreg.inference.long_factor_clusters import among_levels, is_nested
from linreg.inference.newey_west import newey_west
from linreg.solve.levels.slopes import without_levels
from linreg.solve.levels.solution import LevelSolution
from linreg.solve.lstsq.solution import Solution

CovarianceName = Literal["classical", "HC0", "HC1", "HC2", "HC3", "HAC", "CR2"]
# The method that each value of ``cov=`` asks for. None leaves it to the number of clusters.
_UNCLUSTERED = {name: name for name in ("classical", "HC0", "HC1", "HC2", "HC3", "HAC")}
_CLUSTERED = {"classical": None, "HC0": "CR0", "HC1": "CR1", "CR2": "CR2"}
METHODS = (*_UNCLUSTERED, "CR0", "CR1", "CR2")
# Up to this many clusters the default is CR2, whose cost grows with the square of the count.
FEW_CLUSTERS = 100


@dataclass(frozen=True)
class Choice:
    """A fitter's options for the covariance, checked before any row is read."""

    method: str | None
    ways: int
    lags: int | None

    @classmethod
    def of(cls, cov: str, ways: int, lags: int | None) -> Choice:
        """``ways`` counts the ways in which the rows are clustered."""
        names = {name.lower(): name for name in _UNCLUSTERED | _CLUSTERED}
        if not isinstance(cov, str) or cov.lower() not in names:
            raise InputError(
                f"cov must be one of {', '.join(map(repr, names.values()))}, but is {cov!r}. "
                "For clustered errors, pass cluster=, and cov='HC1' for CR1."
            )
        name = names[cov.lower()]
        if ways > 1 and name not in ("classical", "HC1"):
            raise InputError(f"Two-way clusters use CR1 only, not cov={name!r}. Leave cov out.")
        if ways and name not in _CLUSTERED:
            raise InputError(
                f"cov={name!r} cannot be combined with cluster=. Leave cov out, or pass 'CR2', "
                "'HC0' or 'HC1'."
            )
        if not ways and name not in _UNCLUSTERED:
            raise InputError(f"cov={name!r} needs cluster=. For single rows, it is cov='HC2'.")
        method = _CLUSTERED[name] if ways else name
        return cls(method, ways, None if lags is None else _checked_lags(lags, name))


def _checked_lags(lags: object, name: str) -> int:
    if name != "HAC":
        raise InputError("lags= is for Newey-West errors. Pass cov='HAC' too, or leave lags out.")
    if isinstance(lags, bool) or not isinstance(lags, Integral) or lags < 0:
        raise InputError(f"lags must be a whole number, 0 or more, but is {lags!r}.")
    return int(lags)


def needs_dense_dummies(source: Source, solution: LevelSolution, choice: Choice) -> bool:
    """Whether the covariance takes the levels as dense columns: HAC, and CR2 across them."""
    if choice.ways != 1 or choice.method not in (None, "CR2"):
        return choice.method == "HAC"
    clusters = sum_clusters(source, solution)
    return not is_nested(solution, clusters) and _one_way(solution, clusters, choice) == "CR2"


def estimate_covariance(source: Source, solution: Solution, choice: Choice) -> Covariance:
    method, sigma = choice.method, residual_std(solution)
    # With no residual variation, every method gives the same zero or NaN.
    if method == "classical" or not sigma > 0:
        return Covariance(
            method or ("CR1" if choice.ways == 2 else "CR2"), sigma, df_residual(solution)
        )
    if method == "HAC":
        return newey_west(source, solution, choice.lags)
    if method is not None and not choice.ways:
        return hc(source, solution, method)
    clusters = sum_clusters(source, solution)
    if choice.ways == 2:
        return two_way_cr1(source, solution, clusters, sum_clusters(source, solution, way=1))
    if (method := _one_way(solution, clusters, choice)) != "CR2":
        return (cr0 if method == "CR0" else cr1)(source, solution, clusters)
    found = cr2.cr2(source, without_levels(solution), clusters)
    return among_levels(solution, found) if isinstance(solution, LevelSolution) else found


def _one_way(solution: Solution, clusters: Clusters, choice: Choice) -> str:
    """The method for one way of clustering. Eliminated levels that are nested cost CR2 nothing."""
    if isinstance(solution, LevelSolution) and is_nested(solution, clusters):
        solution = solution.within
    affordable = cr2.is_within_limits(solution, clusters)
    if choice.method == "CR2" and not affordable:
        raise InputError(
            f"CR2 takes up to {cr2.MAX_CLUSTERS:,} clusters, and up to {cr2.MAX_CELLS:,} for "
            "clusters × coefficients × the lesser of the coefficients and the largest cluster's "
            f"rows. This fit has {len(clusters):,} clusters and {len(solution.coef):,} "
            "coefficients. Pass cov='HC1' for CR1."
        )
    return choice.method or ("CR2" if affordable and len(clusters) <= FEW_CLUSTERS else "CR1")
