"""The rows of a regression, ready to be read."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from linreg.arrays import Integers
from linreg.design.fingerprint import scan
from linreg.design.matrix import Matrix, Result
from linreg.design.prediction import labelled
from linreg.design.recipe.recipe import Recipe, RowFunction
from linreg.design.rows.frame import ModelFrame
from linreg.design.tables.table import Table
from linreg.errors import InputError


class Design(ABC):
    """A recipe with its rows, which are in memory or in Dask partitions."""

    recipe: Recipe
    lazy: bool
    weighted: bool
    n_partitions = 1
    # Whether every read gives the rows in the same order.
    ordered = True

    @property
    @abstractmethod
    def matrix(self) -> Matrix:
        """All the rows in use. Only a design in memory has this."""

    @property
    @abstractmethod
    def notes(self) -> tuple[str, ...]:
        """What was left out, in plain sentences."""

    @abstractmethod
    def total(self, function: Callable[[Matrix], Result]) -> Result:
        """Apply ``function`` to each partition that has rows, and add the results with ``+``."""

    @abstractmethod
    def total_with(self, other: Design, function: Callable[[Matrix, Matrix], Result]) -> Result:
        """As `total`, on the same partition of two designs."""

    @abstractmethod
    def total_of_inputs(self, function: Callable[[Table], Result]) -> Result:
        """As `total`, on the model's raw input columns in the rows used."""

    @abstractmethod
    def per_row(self, function: RowFunction, columns: str | list[str]) -> Any:
        """The result for each row in use, under the input's row labels."""

    @abstractmethod
    def find_rows(self, function: RowFunction, limit: int) -> list[Any]:
        """The labels of the first ``limit`` rows for which ``function`` is true."""

    @abstractmethod
    def selected(self, function: RowFunction) -> Design:
        """Only the rows for which ``function`` is true."""

    @abstractmethod
    def mapped(self, function: Callable[[Matrix], Matrix]) -> Design:
        """The same rows, with other numbers. On Dask, ``function`` runs again at each read."""

    @abstractmethod
    def sample(self, size: int) -> Design:
        """A design in memory: this one, or a seeded sample of its rows."""

    @abstractmethod
    def check_unchanged(self) -> None:
        """Raise `InputError` if the caller has changed arrays that were not copied."""

    @staticmethod
    def _unmatched() -> InputError:
        return InputError(
            "The two fits do not hold their rows in the same partitions. Fit both on the same data."
        )


class MemoryDesign(Design):
    """Rows in memory. ``index`` labels every row of the input, or is None for positions."""

    lazy = False

    def __init__(self, recipe: Recipe, frame: ModelFrame, partition: bool = False) -> None:
        self.recipe, self.index, self.tally = recipe, frame.table.index, frame.tally
        self._matrix = frame.matrix(recipe, partition)
        self.kept = frame.kept
        self.weighted = self._matrix.weights is not None
        self._raw = frame.raw_inputs()
        self._borrowed = frame.borrowed
        self._owners = frame.table.owners if frame.borrowed else []
        self._changed = False

    @property
    def matrix(self) -> Matrix:
        return self._matrix

    @property
    def notes(self) -> tuple[str, ...]:
        return self.tally.notes

    @property
    def labels(self) -> Any:
        """The labels of the rows in use, or None if they are all the positions."""
        kept = self.kept
        if kept is None:
            return self.index
        return kept if self.index is None else self.index[kept]

    def total(self, function: Callable[[Matrix], Result]) -> Result:
        return function(self._matrix)

    def total_with(self, other: Design, function: Callable[[Matrix, Matrix], Result]) -> Result:
        if other.lazy:
            raise self._unmatched()
        return function(self._matrix, other.matrix)

    def total_of_inputs(self, function: Callable[[Table], Result]) -> Result:
        columns = self._raw.columns(self.kept)
        return function(Table.of(columns, self._matrix.n_rows))

    def per_row(self, function: RowFunction, columns: str | list[str]) -> Any:
        values = function(self._matrix)
        if values is self._matrix.response or values is self._matrix.weights:
            values = values.copy()
        return labelled(values, self.labels, columns)

    def find_rows(self, function: RowFunction, limit: int) -> list[Any]:
        found, labels = np.flatnonzero(function(self._matrix))[:limit], self.labels
        return list((found if labels is None else labels[found]).tolist())

    def selected(self, function: RowFunction) -> MemoryDesign:
        if not self._matrix.n_rows:
            return self
        rows = np.flatnonzero(function(self._matrix))
        return self._with(self._matrix.take(rows), rows if self.kept is None else self.kept[rows])

    def mapped(self, function: Callable[[Matrix], Matrix]) -> MemoryDesign:
        return self._with(function(self._matrix), self.kept) if self._matrix.n_rows else self

    def _with(self, matrix: Matrix, kept: Integers | None) -> MemoryDesign:
        other = object.__new__(MemoryDesign)
        other.__dict__ = self.__dict__ | {"_matrix": matrix, "kept": kept}
        return other

    def sample(self, size: int) -> Design:
        return self

    def check_unchanged(self) -> None:
        if self._has_changed():
            raise InputError(
                "The data has been changed since this fit was made. Large arrays are not copied, "
                "so results for each row are no longer available. Fit again, or fit on a copy."
            )

    def _has_changed(self) -> bool:
        if self._changed or not self._borrowed:
            return self._changed
        arrays, fingerprints = zip(*self._borrowed, strict=True)
        return fingerprints != tuple(result.fingerprint for result in scan(arrays))

    def __getstate__(self) -> dict[str, Any]:
        # A pickle or a deep copy owns its arrays, so there is nothing left to watch.
        return self.__dict__ | {"_borrowed": [], "_owners": [], "_changed": self._has_changed()}

    def __copy__(self) -> MemoryDesign:
        return self
