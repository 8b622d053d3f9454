"""One regression in each form that users hold it, and what each peer must do to take that form."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

from benchmarks import data, peers
from benchmarks.data import HOLDERS
from benchmarks.harness import Judge, agreeing
from linreg.arrays import Floats

LEVELS, ROWS_PER_PARTITION = 4, 140_000


@dataclass
class Held:
    """Numbers in memory, in a form that every peer takes as it is."""

    values: Floats
    response: Floats
    hold: Callable[[Floats], Any] = np.asarray
    weights: Floats | None = None

    def __post_init__(self) -> None:
        self.X, self.y = self.hold(self.values), self.beside(self.response)

    @property
    def judge(self) -> Judge:
        """For direct methods. Given float32, the peers keep to it, and so have few digits."""
        return agreeing(2 if getattr(self.X, "dtype", None) == np.float32 else 6)

    def judge_by(self, *views: Callable[[Any], Any]) -> Judge:
        """The same, on those views of each array in the answers."""

        def seen(answer: Any) -> list[Any]:
            return [view(np.asarray(values)) for values in answer for view in views]

        return lambda found, expected: self.judge(seen(found), seen(expected))

    def beside(self, values: Any) -> Any:
        """A value for each row, held as ``y`` is."""
        return values

    def fit(self, fitter: Callable[..., Any], **options: Any) -> Any:
        return fitter(self.X, self.y, weights=self.weights, **options)

    def collect(self, values: Any) -> Any:
        """A result in memory."""
        return values

    def numbers(self) -> tuple[Any, Any]:
        """``X`` and ``y`` for scikit-learn."""
        return self.X, self.y

    def new_numbers(self) -> Any:
        return self.numbers()[0]

    def complete(self, values: Any) -> Any:
        """Of a value for each row, those of the rows that are fitted."""
        return values

    @cached_property
    def with_ones(self) -> Any:
        """As elsewhere, statsmodels is given its column of ones for free."""
        return self.hold(peers.with_ones(self.values))

    def statsmodels(self) -> Any:
        return self._model(self.y, self.with_ones)

    def new_for_statsmodels(self) -> Any:
        return self.with_ones

    def _model(self, y: Any, A: Any, **options: Any) -> Any:
        if self.weights is None:
            return sm.OLS(y, A, hasconst=True, **options)
        return sm.WLS(y, A, weights=self.weights, hasconst=True, **options)


class WithGaps(Held):
    """An array in which one row in ten lacks a value."""

    def __post_init__(self) -> None:
        self.values[::10, 0] = np.nan
        super().__post_init__()

    def numbers(self) -> tuple[Any, Any]:
        kept = ~np.isnan(self.X).any(axis=1)
        return self.X[kept], self.y[kept]

    def complete(self, values: Any) -> Any:
        return values[~np.isnan(self.values[:, 0])]

    def statsmodels(self) -> Any:
        return self._model(self.y, self.with_ones, missing="drop")


class Lazy(Held):
    """Partitions in memory. No peer reads Dask, so each collects the rows first."""

    def beside(self, values: Any) -> Any:
        return self.hold(values)

    def collect(self, values: Any) -> Any:
        return values.compute()

    def numbers(self) -> tuple[Any, Any]:
        X, y = dask.compute(self.X, self.y)
        return X, y

    def new_numbers(self) -> Any:
        return self.X.compute()

    def statsmodels(self) -> Any:
        return self._model(*dask.compute(self.y, self.with_ones))

    def new_for_statsmodels(self) -> Any:
        return self.with_ones.compute()


@dataclass
class WithFactor(Held):
    """A formula on a pandas frame, whose last column is a factor."""

    dtype: str = "str"

    def __post_init__(self) -> None:
        codes = np.arange(len(self.values)) % LEVELS
        self.y = self.response + data.slopes(LEVELS)[codes]
        levels = pd.Series(np.array([f"level{k}" for k in range(LEVELS)])[codes], dtype=self.dtype)
        self.X = HOLDERS["pandas"](self.values).assign(g=levels)
        self.formula, self.frame = "y ~ " + " + ".join(self.X.columns), self.X.assign(y=self.y)

    def fit(self, fitter: Callable[..., Any], **options: Any) -> Any:
        return fitter(self.formula, self.frame, **options)

    def numbers(self) -> tuple[Any, Any]:
        return pd.get_dummies(self.X, drop_first=True, dtype=float), self.y

    def statsmodels(self) -> Any:
        return smf.ols(self.formula, self.frame)

    def new_for_statsmodels(self) -> Any:
        return self.X


def _partitions(values: Any) -> int:
    return max(2, len(values) // ROWS_PER_PARTITION)


def _dask_array(values: Any) -> Any:
    return da.from_array(values, (-(-len(values) // _partitions(values)), *values.shape[1:]))


def _dask_frame(values: Any) -> Any:
    table = HOLDERS["pandas"](values) if values.ndim == 2 else pd.Series(values)
    return dd.from_pandas(table, npartitions=_partitions(values))


def _of(kind: type[Held], n: int, d: int, **fields: Any) -> Held:
    return kind(*data.arrays(n, d), **fields)


KINDS: dict[str, Callable[[int, int], Held]] = {
    "C order": partial(_of, Held),
    **{name: partial(_of, Held, hold=hold) for name, hold in HOLDERS.items()},
    "text": partial(_of, WithFactor),
    "category": partial(_of, WithFactor, dtype="category"),
    "weights": lambda n, d: _of(Held, n, d, weights=data.weights(n)),
    "missing": partial(_of, WithGaps),
    "Dask array": partial(_of, Lazy, hold=_dask_array),
    "Dask frame": partial(_of, Lazy, hold=_dask_frame),
}
