"""The rows of a fit, and the few other things that its public names do not give."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.caching import cached
from linreg.design import Term
from linreg.design.matrix import Matrix
from linreg.errors import InputError
from linreg.verify.decimals import Decimals, decimals

MAX_ROWS, MAX_COEFFICIENTS = 100_000, 100
# Rows × coefficients², which the time follows.
MAX_PRODUCTS = 20_000_000
# Coefficients × the folds, or the clusters of CR2.
MAX_GROUP_CELLS = 2_500


class Factor(NamedTuple):
    """Each level's column of ``[1, X]``, or 0 if it has none, and each row's level."""

    columns: Integers
    levels: Integers


class _Part(NamedTuple):
    """One partition. ``values + low`` is ``[1, X, y]``, with powers carried beyond a float."""

    values: Floats
    low: Floats
    weights: Floats
    offset: Floats
    clusters: tuple[Any, ...]
    folds: Any
    factors: list[Factor]
    absorbed: list[Integers]


@dataclass(frozen=True, eq=False)
class Rows:
    """All the rows that were fitted, in order."""

    parts: list[_Part]
    intercept: bool
    terms: tuple[Term, ...]

    @classmethod
    def of(cls, fit: Any) -> Rows:
        design = fit._rows("verify()")
        check_size(fit.n_obs, len(fit.coef))
        parts = design.total(partial(_read, getattr(fit, "_folds", None)))
        return cls(parts, design.recipe.intercept, tuple(design.recipe.terms))

    @property
    def weights(self) -> Floats:
        return self._joined("weights")

    @property
    def offset(self) -> Decimals:
        """What the formula's offsets took from the response."""
        return decimals(self._joined("offset"))

    @property
    def clusters(self) -> list[Integers]:
        return self.ways[0]

    @cached
    def ways(self) -> list[list[Integers]]:
        """For each way of clustering, the rows of each cluster."""
        return [_positions(labels) for labels in self._cluster_labels()]

    @property
    def cells(self) -> list[Integers]:
        """The rows that share their cluster in every way."""
        return _positions(zip(*self._cluster_labels(), strict=True))

    @property
    def folds(self) -> list[Integers]:
        return _positions(self._joined("folds"))

    @property
    def factors(self) -> list[Factor]:
        """The terms that are made of factors alone."""
        return [
            Factor(pieces[0].columns, np.concatenate([piece.levels for piece in pieces]))
            for pieces in zip(*(part.factors for part in self.parts), strict=True)
        ]

    @cached
    def absorbed(self) -> list[Integers]:
        """For each absorbed factor, each row's level."""
        return list(map(np.concatenate, zip(*(part.absorbed for part in self.parts), strict=True)))

    def as_one_part(self) -> _Part:
        whole = {name: self._joined(name) for name in ("values", "low", "weights")}
        clusters = tuple(np.array(labels, dtype=object) for labels in self._cluster_labels())
        return self.parts[0]._replace(**whole, clusters=clusters, factors=self.factors)

    def design_and_response(self) -> tuple[Decimals, Decimals]:
        table = decimals(self._joined("values")) + decimals(self._joined("low"))
        return table[:, 1 - self.intercept : -1], table[:, -1]

    def _cluster_labels(self) -> list[list[Any]]:
        by_way = zip(*(part.clusters for part in self.parts), strict=True)
        return [np.concatenate(labels).tolist() for labels in by_way]

    def _joined(self, name: str) -> Any:
        return np.concatenate([getattr(part, name) for part in self.parts])


def covariance_method(fit: Any) -> str:
    """``cov_type``, with the clustered methods told apart."""
    return fit._covariance.method


def lags_of(fit: Any) -> int:
    """Those of a Newey-West fit, each of which takes a product for every row and coefficient."""
    lags: int = fit._covariance.lags or 0
    if fit.n_obs * len(fit.coef) * lags > MAX_PRODUCTS:
        raise InputError(
            f"verify() takes up to {MAX_PRODUCTS:,} for rows × coefficients × lags, and this fit "
            f"has {fit.n_obs:,} × {len(fit.coef):,} × {lags:,}. Verify a fit with fewer lags."
        )
    return lags


def check_groups(count: int, name: str, n_coefficients: int) -> None:
    if count * n_coefficients > MAX_GROUP_CELLS:
        raise InputError(
            f"verify() takes up to {MAX_GROUP_CELLS:,} for {name} × coefficients, and this fit "
            f"has {count:,} × {n_coefficients:,}. Verify a fit with fewer {name}."
        )


def check_size(n_rows: int, n_coefficients: int) -> None:
    products = n_rows * n_coefficients**2
    if n_rows > MAX_ROWS or n_coefficients > MAX_COEFFICIENTS or products > MAX_PRODUCTS:
        raise InputError(
            f"verify() takes up to {MAX_ROWS:,} rows, {MAX_COEFFICIENTS} coefficients, and "
            f"{MAX_PRODUCTS:,} for rows × coefficients². This fit has {n_rows:,} rows and "
            f"{n_coefficients:,} coefficients. Verify a fit of fewer rows or terms."
        )


def _read(folds: Any, matrix: Matrix) -> list[_Part]:
    """A list of one, so that the partitions add up in order."""
    absorbed, matrix = [groups.codes for groups in matrix.absorbed], matrix.untransformed or matrix
    block = matrix.read(slice(None))
    values, low = np.zeros((2, matrix.n_rows, matrix.width))
    values[:, block.columns] = block.values
    low[:, block.columns] = 0.0 if block.low is None else block.low
    weights = matrix.row_weights()
    offset = matrix.plus_offset(np.zeros(matrix.n_rows))
    fold_labels = np.empty(matrix.n_rows, dtype=object)
    for label, rows in (folds.split(matrix) if folds else {}).items():
        fold_labels[rows] = label
    in_use = slice(None) if matrix.kept is None else matrix.kept
    factors = [Factor(f.columns, f.codes[in_use]) for f in matrix.groupings]
    return [_Part(values, low, weights, offset, matrix.clusters, fold_labels, factors, absorbed)]


def _positions(labels: Iterable[Any]) -> list[Integers]:
    groups: dict[Any, list[int]] = {}
    for position, label in enumerate(labels):
        groups.setdefault(label, []).append(position)
    return [np.array(positions) for positions in groups.values()]
