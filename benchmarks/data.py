"""Seeded data, held as each interface takes it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import sparse

IN_MEMORY = ("arrays", "pandas", "Polars", "formula")
INTERFACES = (*IN_MEMORY, "Dask")
SMALL, LARGE = (500, 5), (500_000, 20)
LEVELS, PARTITIONS, FOLDS = 20, 4, 10
FEW_CLUSTERS, CLUSTER_ROWS = 50, 25
SIGNALS, WORDS_PER_ROW = 20, 80


def correlated(n: int, d: int, correlation: float, random: np.random.Generator) -> tuple[Any, Any]:
    """Equally correlated predictors, of which the first twenty matter, and a response."""
    X = random.standard_normal((n, d))
    X *= np.sqrt(1 - correlation)
    X += np.sqrt(correlation) * random.standard_normal((n, 1))
    slopes = np.linspace(1, 2, min(d, SIGNALS)) * (-1) ** np.arange(min(d, SIGNALS))
    return X, 3 + X[:, :SIGNALS] @ slopes + 2 * random.standard_normal(n)


def word_counts(n: int, d: int, random: np.random.Generator) -> tuple[Any, Any]:
    """Words by Zipf's law, and a response. One in six of the commonest twentieth matters."""
    shares = 1 / np.arange(10, d + 10)
    words = random.choice(d, n * WORDS_PER_ROW, p=shares / shares.sum()).astype(np.int32)
    rows = np.arange(n, dtype=np.int32).repeat(WORDS_PER_ROW)
    X, slopes = sparse.csc_matrix((np.ones(len(rows)), (rows, words)), (n, d)), np.zeros(d)
    slopes[random.choice(d // 20, d // 120, replace=False)] = random.normal(size=d // 120)
    return X, X @ slopes + random.normal(size=n)


@lru_cache(maxsize=4)  # Most jobs share the small and the large table.
def drawn(is_sparse: bool, n: int, d: int, correlation: float) -> tuple[Any, Any, Any, Any]:
    """``X``, ``y``, the labels of clusters and folds, and the levels of a factor."""
    random = np.random.default_rng(0)
    X, y = word_counts(n, d, random) if is_sparse else correlated(n, d, correlation, random)
    labels = {
        "few": random.permutation(n) % FEW_CLUSTERS,
        "many": random.permutation(n) // CLUSTER_ROWS,
        "fold": np.arange(n) * FOLDS // n,
    }
    return X, y, labels, random.permutation(n) % LEVELS


class Data:
    """One job's data. A formula adds a factor to it."""

    def __init__(self, interface: str, n: int, d: int, correlation: float = 0.0) -> None:
        self.interface, self.n = interface, n
        self.by_formula = interface in ("formula", "Dask")
        self.names = [f"x{j}" for j in range(1, d + 1)]
        self.values, self.response, labels, self.levels = drawn(
            interface == "sparse", n, d, correlation
        )
        self.labels = dict(labels)
        if interface == "formula":
            self.response = self.response + np.linspace(0, 4, LEVELS)[self.levels]
        self.terms = ["g", *self.names] if interface == "formula" else self.names
        self.formula = "y ~ " + " + ".join(self.terms)

    @cached_property
    def frame(self) -> pd.DataFrame:
        g = pd.Categorical.from_codes(self.levels, [f"level{k:02}" for k in range(LEVELS)])
        frame = pd.DataFrame(self.values, columns=self.names)
        return frame.assign(y=self.response, g=g, **self.labels)

    @cached_property
    def X(self) -> Any:
        """The predictors or, for a formula, the whole table."""
        return {
            "arrays": lambda: self.values,
            "sparse": lambda: self.values,
            "pandas": lambda: pd.DataFrame(self.values, columns=self.names),
            "Polars": lambda: pl.DataFrame(self.values, schema=self.names),
            "formula": lambda: self.frame,
            "Dask": lambda: dd.from_pandas(self.frame, npartitions=PARTITIONS).persist(),
        }[self.interface]()

    def fit(self, fitter: Callable[..., Any], **options: Any) -> Any:
        """Call one of linreg's fitters."""
        if self.by_formula:
            return fitter(self.formula, self.X, **options)
        return fitter(self.X, self.response, **options)

    def column(self, name: str) -> Any:
        """One of ``labels``, as ``cluster=`` or ``folds=`` takes it."""
        return name if self.by_formula else self.labels[name]

    def numbers(self) -> tuple[Any, Any]:
        """``X`` and ``y`` for scikit-learn, whose user must collect partitions and make dummies."""
        if self.interface == "Dask":
            frame = self.X[[*self.names, "y"]].compute()
            return frame[self.names], frame["y"]
        if self.interface == "formula":
            dummies = pd.get_dummies(self.X["g"], drop_first=True, dtype=float)
            return pd.concat([dummies, self.X[self.names]], axis=1), self.response
        return self.X, self.response

    def for_statsmodels(self) -> Any:
        """The rows that its ``predict`` takes."""
        if self.interface == "formula":
            return self.X
        return sm.add_constant(np.asarray(self.numbers()[0]), has_constant="add")

    def statsmodels(self) -> Any:
        if self.interface == "formula":
            return smf.ols(self.formula, self.X)
        return sm.OLS(self.response, self.for_statsmodels())


def collected(result: Any) -> Any:
    return result.compute() if hasattr(result, "compute") else result
