"""Seeded data for the benchmarks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

import linreg
from linreg.arrays import Floats

MILLION = 1_000_000
SMALL_ROWS = 5_000

# The command line raises this for a quick check of the cases themselves.
shrink = 1

HOLDERS: dict[str, Callable[[Floats], Any]] = {
    "Fortran order": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "pandas": lambda X: pd.DataFrame(X, columns=names(X.shape[1])),
    "Polars": lambda X: pl.DataFrame(X, schema=names(X.shape[1])),
}


def rows(n: int) -> int:
    return max(n // shrink, min(n, SMALL_ROWS))


def slopes(d: int) -> Floats:
    return np.linspace(1, 2, d) * (-1) ** np.arange(d)


def arrays(n: int, d: int, noise: float = 1.0) -> tuple[Floats, Floats]:
    """Independent columns, all of which matter."""
    random = np.random.default_rng(0)
    X = random.standard_normal((rows(n), d))
    return X, 3 + X @ slopes(d) + noise * random.standard_normal(len(X))


def sparse_signal(n: int, d: int, correlation: float = 0.0) -> tuple[Floats, Floats]:
    """Equally correlated columns, of which twenty at most matter."""
    random = np.random.default_rng(0)
    X = random.standard_normal((rows(n), rows(d)))
    X *= np.sqrt(1 - correlation)
    X += np.sqrt(correlation) * random.standard_normal((len(X), 1))
    used = min(20, d // 2)
    return X, 3 + X[:, :used] @ slopes(used) + 2 * random.standard_normal(len(X))


def weights(n: int) -> Floats:
    return np.random.default_rng(1).uniform(0.5, 2, rows(n))


def names(d: int) -> list[str]:
    return [f"x{j}" for j in range(1, d + 1)]


def table(n: int, d: int, levels: int = 0) -> tuple[str, pd.DataFrame]:
    """A formula and its frame: ``y``, ``d`` numbers and, given levels, a categorical ``g``."""
    X, y = arrays(n, d)
    frame = pd.DataFrame(X, columns=names(d))
    if levels:
        codes = np.random.default_rng(2).permutation(len(y)) % levels
        frame["g"] = pd.Categorical.from_codes(codes, [f"level{k:03}" for k in range(levels)])
        y = y + slopes(levels)[codes]
    return "y ~ " + " + ".join(frame.columns), frame.assign(y=y)


def cars() -> tuple[Floats, Floats]:
    """Weight and horsepower, and miles per gallon."""
    frame = linreg.datasets.mtcars()
    return frame[["wt", "hp"]].to_numpy(float, copy=True), frame["mpg"].to_numpy(float, copy=True)
