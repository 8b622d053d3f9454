"""A least-squares solution and its covariance, as the entries of a saved file."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from linreg.fit.base import coefficient_names
from linreg.fit.record import Record
from linreg.inference.covariance import Covariance
from linreg.inference.cr2 import MAX_CELLS, MAX_CLUSTERS
from linreg.inference.dfbeta import Dfbetas
from linreg.inference.goodness import df_residual, residual_std
from linreg.inference.sandwich import METHODS
from linreg.inference.satterthwaite import HatBlocks
from linreg.solve.levels.solution import LevelSolution
from linreg.solve.lstsq.solution import Solution

if TYPE_CHECKING:
    from linreg.design import Recipe

# No float has a larger power of two than this.
_MAX_EXPONENT = 1074


def covariance_entries(covariance: Covariance) -> dict[str, Any]:
    return {
        "method": covariance.method,
        "df": covariance.df,
        "n_clusters": covariance.n_clusters,
        "lags": covariance.lags,
        "meat": _matrix_entries(covariance.meat),
        "leverage_one": _matrix_entries(covariance.leverage_one),
        "dfbetas": covariance.dfbetas and covariance.dfbetas._asdict(),
        "hat_blocks": _hat_block_entries(covariance),
    }


def _matrix_entries(matrix: Any) -> Any:
    if matrix is None or isinstance(matrix, np.ndarray):
        return matrix
    stored = matrix.tocoo()
    return {"rows": stored.row, "columns": stored.col, "values": stored.data}


def _read_matrix(saved: Record, key: str, solution: Solution) -> Any:
    size = len(solution.coef)
    if not isinstance(solution, LevelSolution):
        return saved.finite(key, size, size)
    from scipy.sparse import csr_array

    stored = saved.record(key)
    places = stored.counts("rows"), stored.counts("columns")
    values = stored.finite("values", len(places[0]))
    return saved.build(key, lambda _: csr_array((values, places), (size, size)))


def _hat_block_entries(covariance: Covariance) -> dict[str, Any] | None:
    blocks, meat = covariance.hat_blocks, covariance.meat
    if blocks is None or meat is None:
        return None
    n_crossing = blocks.vectors.shape[1] - meat.shape[0]
    return asdict(blocks) | ({"n_crossing": n_crossing} if n_crossing > 0 else {})


def read_covariance(saved: Record, solution: Solution, recipe: Recipe) -> Covariance:
    method, sigma = saved.text("method", METHODS), residual_std(solution)
    df = saved.count("df") if saved.has("df") else df_residual(solution)
    if method == "classical" or not sigma > 0:
        return Covariance(method, sigma, df)
    axes = solution.within_axes if isinstance(solution, LevelSolution) else slice(None)
    size, has_hidden = len(solution.coef[axes]), saved.has("leverage_one")
    return Covariance(
        method,
        sigma,
        df,
        meat=_read_matrix(saved, "meat", solution),
        leverage_one=_read_matrix(saved, "leverage_one", solution) if has_hidden else None,
        dfbetas=_read_dfbetas(saved.record("dfbetas"), recipe) if saved.has("dfbetas") else None,
        n_clusters=saved.counts("n_clusters"),
        lags=saved.count("lags") if saved.has("lags") else None,
        hat_blocks=_read_hat_blocks(saved.record("hat_blocks"), size) if method == "CR2" else None,
        hat_axes=axes,
    )


def _read_hat_blocks(saved: Record, size: int) -> HatBlocks:
    ranks = saved.counts("ranks")
    size += saved.count("n_crossing") if saved.has("n_crossing") else 0
    if not 2 <= len(ranks) <= MAX_CLUSTERS or len(ranks) * max(ranks) * size > MAX_CELLS:
        raise saved.fault("ranks", "is out of range")
    complements = saved.finite("complements", sum(ranks))
    if (complements <= 0).any():
        raise saved.fault("complements", "must be positive")
    return HatBlocks(np.array(ranks), saved.finite("vectors", sum(ranks), size), complements)


def _read_dfbetas(saved: Record, recipe: Recipe) -> Dfbetas:
    whitened = saved.finite("whitened", len(coefficient_names(recipe)), None)
    return Dfbetas(
        whitened, saved.finite("vectors", None, len(recipe.names) + 2, whitened.shape[1])
    )


def read_solution(state: Record, key: str, n_columns: int, intercept: bool) -> Solution:
    _check_solution(state.record(key), n_columns + 2, intercept)
    solution = state.build(key, Solution.from_dict)
    if solution.n_rows < (solution.rank if solution.n_absorbed else len(solution.coef)):
        raise state.fault(key, "has fewer rows than coefficients")
    return solution


def _check_solution(saved: Record, width: int, intercept: bool) -> None:
    if saved.flag("intercept") != intercept:
        raise saved.fault("intercept", "contradicts the recipe")
    for key in ("n_rows", "slices"):
        saved.count(key)
    for key in ("shift", "constants"):
        saved.finite(key, width)
    for key in ("lengths", "norms", "column_rounding"):
        if (saved.finite(key, width) < 0).any():
            raise saved.fault(key, "must not be negative")
    for key, shape in (("exponents", [width]), ("weight_exponent", [])):
        if (np.abs(saved.finite(key, *shape)) > _MAX_EXPONENT).any():
            raise saved.fault(key, "is out of range")
    saved.finite("vectors", None, width * (width - 1) // 2)
    saved.finite("effects", width - 2 + intercept)
