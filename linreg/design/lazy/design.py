"""A design whose rows stay in Dask partitions. Each is read by the code that reads memory."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from linreg.design.design import Design, MemoryDesign, Result
from linreg.design.lazy import sampling
from linreg.design.lazy.partitions import Part, Partitions, add_up, map_parts
from linreg.design.matrix import Matrix
from linreg.design.prediction import labelled, new_inputs, predicted, result_shape, sole_name
from linreg.design.recipe.recipe import Recipe, RowFunction
from linreg.design.request import Request
from linreg.design.rows.frame import Frame, Inputs
from linreg.design.rows.selection import Tally
from linreg.design.tables.table import Table
from linreg.errors import InputError


class Reader(NamedTuple):
    """Reads one partition. Its request holds no data, so it is cheap to send to a worker."""

    request: Request
    recipe: Recipe

    def inputs(self, part: Part) -> Inputs:
        inputs = self.request._replace(data=part.data, **part.beside).inputs()
        _number_rows(inputs.table, part)
        return inputs

    def frame(self, part: Part) -> Frame:
        return Frame(self.recipe, self.inputs(part))

    def design(self, part: Part) -> MemoryDesign:
        return MemoryDesign(self.recipe, self.frame(part), shared_groups=True)


class LazyDesign(Design):
    """Rows that are read again for each sum. The first sum also counts them."""

    lazy = True

    def __init__(self, reader: Reader, partitions: Partitions, parts: list[Any]) -> None:
        self.recipe = reader.recipe
        self.weighted = partitions.empty().beside["weights"] is not None
        self._reader, self._partitions, self._parts = reader, partitions, parts
        self.n_partitions = len(parts)
        self._tally: Tally | None = None

    @property
    def matrix(self) -> Matrix:
        raise InputError("This needs all the rows in memory. Fit on data.compute() instead.")

    @property
    def notes(self) -> tuple[str, ...]:
        return self._counts().notes

    def total(self, function: Callable[[Matrix], Result]) -> Result:
        return self._sum(lambda design: function(design.matrix))

    def total_with(self, other: Design, function: Callable[[Matrix, Matrix], Result]) -> Result:
        if not isinstance(other, LazyDesign) or len(other._parts) != len(self._parts):
            raise self._unmatched()
        work = partial(_paired, self._reader, other._reader, function)
        total: Result = add_up(map_parts(work, self._parts, other._parts), "Comparing")
        return total

    def per_row(self, function: RowFunction, columns: str | list[str]) -> Any:
        work = partial(_per_row, self._reader, function, columns)
        return _lazy_result(self._partitions, map_parts(work, self._parts), columns)

    def find_rows(self, function: RowFunction, limit: int) -> list[Any]:
        return self._sum(lambda design: design.find_rows(function, limit))[:limit]

    def sample(self, size: int) -> Design:
        work = partial(_drawn, self._reader, sampling.share(size, self._counts().n_used))
        draws = add_up(map_parts(work, self._parts), "Sampling")
        inputs = sampling.gathered(draws, size, self._reader.inputs(self._partitions.empty()))
        return MemoryDesign(self.recipe, Frame(self.recipe, inputs))

    def sole_input(self) -> None:
        return None

    def check_unchanged(self) -> None:
        """Dask copies arrays and frames. Files that change are noticed by the next sum."""

    def _counts(self) -> Tally:
        if self._tally is None:
            self.total(lambda matrix: 0)
        return self._tally or Tally(0)

    def _sum(self, function: Callable[[MemoryDesign], Result]) -> Result:
        sums = add_up(map_parts(partial(_counted, self._reader, function), self._parts), "Reading")
        tally = sums["tally"]
        if self._tally not in (None, tally):
            raise InputError(
                "The rows of the data have changed since it was first read. Fit again."
            )
        tally.require_rows()
        self._tally = tally
        total: Result = sums["total"]
        return total


def _counted(reader: Reader, function: Callable[[MemoryDesign], Any], part: Part) -> dict[str, Any]:
    design = reader.design(part)
    return {"tally": design.tally, "total": function(design) if design.tally.n_used else None}


def _paired(
    first: Reader, second: Reader, function: Callable[[Matrix, Matrix], Any], *parts: Part
) -> Any:
    a, b = first.design(parts[0]).matrix, second.design(parts[1]).matrix
    return function(a, b) if a.n_rows or b.n_rows else None


def _per_row(reader: Reader, function: RowFunction, columns: str | list[str], part: Part) -> Any:
    design = reader.design(part)
    if design.tally.n_used:
        return design.per_row(function, columns)
    return labelled(np.empty(result_shape(0, columns)), design.labels, columns)


def _drawn(reader: Reader, share: float, part: Part) -> list[sampling.Draw]:
    inputs = reader.inputs(part)
    return sampling.draw(inputs, Frame(reader.recipe, inputs).kept, share, seed=part.number)


def _number_rows(table: Table, part: Part) -> None:
    if table.index is None:
        from pandas import RangeIndex

        start = part.first_row or 0
        table.index = RangeIndex(start, start + table.n_rows)


def _lazy_result(partitions: Partitions, results: list[Any], columns: str | list[str]) -> Any:
    index = getattr(partitions.empty().data, "index", None)
    return partitions.series(results, labelled(np.empty(result_shape(0, columns)), index, columns))


def predict_lazily(
    recipe: Recipe, new: Any, function: RowFunction, columns: str | list[str], weights: Any
) -> Any:
    if new.ndim == 1 and hasattr(new, "divisions") and len(recipe.inputs) == 1:
        new = new.to_frame(sole_name(recipe, new))
    partitions = Partitions(new, {"weights": weights})
    empty = partitions.empty()
    new_inputs(recipe, empty.data, empty.beside["weights"])
    names: Sequence[str] | None = None if recipe.positional else recipe.inputs
    if names is not None and isinstance(weights, str):
        names = [*names, weights]
    work = partial(_predicted, recipe, function, columns)
    return _lazy_result(partitions, map_parts(work, partitions.delayed(names)), columns)


def _predicted(recipe: Recipe, function: RowFunction, columns: str | list[str], part: Part) -> Any:
    inputs = new_inputs(recipe, part.data, part.beside["weights"])
    _number_rows(inputs.table, part)
    return labelled(predicted(recipe, inputs, function, columns), inputs.table.index, columns)
