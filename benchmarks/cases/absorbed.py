"""Absorbed effects: workers over ten years at firms, with errors clustered by worker."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyfixest

import linreg
from benchmarks.data import Data
from benchmarks.harness import Race, case
from benchmarks.r import R

YEARS, WORKERS_PER_FIRM = 10, 23
# The effects of each design, and how its rows come by their firms.
DESIGNS = {
    "worker": ("worker", "random"),
    "worker and year": ("worker + year", "random"),
    "worker, year and random firms": ("worker + year + firm", "random"),
    "worker, year and firms in a ring": ("worker + year + firm", "ring"),
    "worker, year and firms with few movers": ("worker + year + firm", "movers"),
}


def panel(n: int, d: int, firms: str) -> pd.DataFrame:
    random, rows = np.random.default_rng(0), np.arange(n)
    worker, year = np.divmod(rows, YEARS)
    count = max(n // YEARS // WORKERS_PER_FIRM, 2)
    moves = (random.random(n) < 0.05) * random.integers(1, 4, n)
    firm = {
        "random": random.integers(0, count, n),
        "ring": rows % count,
        "movers": (worker + moves) % count,
    }[firms]
    effects = sum(random.normal(size=codes.max() + 1)[codes] for codes in (worker, year, firm))
    X = {f"x{j + 1}": random.normal(size=n) + effects / 2 for j in range(d)}
    y = sum(X.values()) + effects + random.normal(size=n)
    return pd.DataFrame(X | {"y": y, "worker": worker, "year": year, "firm": firm})


def fixest(formula: str, table: pd.DataFrame, vcov: str) -> R:
    frame = ", ".join(f"{n} = as.integer({n})" if table[n].dtype.kind == "i" else n for n in table)
    job = f"f <- feols({formula}, rows, {vcov}, notes = FALSE, nthreads = 0); list(coef(f), se(f))"
    return R("fixest", job, dict(table.items()), setup=f"rows <- data.frame({frame})")


def absorbed(effects: str, firms: str, data: Data) -> Race:
    table = panel(*data.values.shape, firms)
    formula = f"y ~ {' + '.join(data.names)} | {effects}"

    def ours() -> list[Any]:
        fit = linreg.ols(formula, table, cluster="worker", cov="HC1")
        return [fit.coef, fit.std_errors]

    def python_peer(demeaner: Any) -> list[Any]:
        fit = pyfixest.feols(formula, table, vcov={"CRV1": "worker"}, demeaner=demeaner)
        return [fit.coef(), fit.se()]

    peers = {
        "fixest": fixest(formula, table, "~worker"),
        "pyfixest, LSMR": partial(python_peer, pyfixest.LsmrDemeaner()),
    }
    # On weakly connected firms this solver is far the slowest, and Python cannot stop it.
    if firms == "random":
        peers["pyfixest, projections"] = partial(python_peer, pyfixest.MapDemeaner())
    # The peers stop early on weakly connected levels.
    return Race(ours, peers, tolerance=1e-4)


for name, design in DESIGNS.items():
    case(f"absorbing {name}", ["formula"], [(1_000_000, 5)], target=2)(partial(absorbed, *design))


@case("ols with a factor of 4,900 levels and type II anova", ["formula"], [(25_000, 3)], budget=2)
def long_factor(data: Data) -> Race:
    """The peers absorb the factor, so only the slopes are compared, and they make no ANOVA."""
    random, count = np.random.default_rng(0), data.n * 4_900 // 25_000
    g = random.permutation(data.n) % count
    y = data.response + 2 * random.normal(size=count)[g]
    table, slopes = pd.DataFrame(data.values, columns=data.names).assign(y=y, g=g), data.names
    formula = f"y ~ {' + '.join(slopes)}"

    def ours() -> list[Any]:
        fit = linreg.ols(f"{formula} + C(g)", table)
        return [fit.coef[slopes], fit.std_errors[slopes], fit.anova(type=2)]

    def python_peer() -> list[Any]:
        fit = pyfixest.feols(f"{formula} | g", table, vcov="iid")
        return [fit.coef(), fit.se()]

    peers = {
        "fixest, factor absorbed": fixest(f"{formula} | g", table, '"iid"'),
        "pyfixest, factor absorbed": python_peer,
    }
    return Race(ours, peers)
