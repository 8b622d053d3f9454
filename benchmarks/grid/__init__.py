"""Each feature, through each kind of input, at four sizes. Importing this registers the cells."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import product

from benchmarks.grid import fitters, methods
from benchmarks.grid.inputs import KINDS, Held
from benchmarks.harness import CASES, Case
from benchmarks.results import Result

SHAPES = (32, 3), (7_700, 13), (1_900, 170), (1_100_000, 8)
FEATURES = fitters.FEATURES | methods.FEATURES
# What linreg refuses: as in scikit-learn, the estimators take complete numbers in memory.
_LAZY = {"Dask array", "Dask frame"}
REFUSED = {"gradient_descent": _LAZY} | dict.fromkeys(
    fitters.ESTIMATORS, _LAZY | {"text", "category", "missing"}
)


def _run(feature: Callable[[Held], Result], kind: str, n: int, d: int) -> Result:
    return feature(KINDS[kind](n, d))


CASES.extend(
    Case(
        f"Grid, {n:,} x {d}",
        f"{feature} on {kind}, {n:,} x {d}",
        partial(_run, FEATURES[feature], kind, n, d),
        (feature, kind),
    )
    for (n, d), feature, kind in product(SHAPES, FEATURES, KINDS)
    if kind not in REFUSED.get(feature, ())
)
