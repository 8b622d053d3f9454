"""A design whose rows stay in Dask partitions. Each is read by the code that reads memory."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from functools import partial, reduce
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np

from linreg.design.dask import sampling
from linreg.design.dask.partitions import Part, Partitions, add_up, map_parts, once_checked
from linreg.design.dask.watch import Seen, Watch
from linreg.design.design import Design, MemoryDesign
from linreg.design.learning import with_counts
from linreg.design.matrix import Matrix, Result
from linreg.design.prediction import (
    Output,
    labelled,
    new_inputs,
    predicted,
    result_shape,
    sole_name,
)
from linreg.design.recipe.recipe import Recipe, RowFunction
from linreg.design.request import Request
from linreg.design.rows.absorbed import absorbed_roles
from linreg.design.rows.frame import Inputs, ModelFrame
from linreg.design.rows.selection import Tally
from linreg.design.tables.containers import as_predictors
from linreg.design.tables.table import Table
from linreg.errors import InputError

# Reads a partition, and notes what it held in a list of one, so that the notes add up.
Reading = Callable[[Part], tuple[Inputs, MemoryDesign, list[Seen]]]
Change = Callable[[MemoryDesign], MemoryDesign]


class Reader(NamedTuple):
    """Reads one partition. Its request holds no data, so it is cheap to send to a worker."""

    request: Request
    recipe: Recipe
    changes: tuple[Change, ...] = ()

    def inputs(self, part: Part) -> Inputs:
        inputs = self.request._replace(beside=part.beside).inputs_from(as_predictors(part.data))
        _number_rows(inputs.table, part)
        return inputs

    def frame(self, part: Part) -> ModelFrame:
        return ModelFrame(self.recipe, self.inputs(part))

    def changed(self, design: MemoryDesign) -> MemoryDesign:
        return reduce(lambda rows, change: change(rows), self.changes, design)


class LazyDesign(Design):
    """Rows that are read again for each sum. Each read must give the rows that the first did."""

    lazy = True

    def __init__(
        self, reader: Reader, partitions: Partitions, parts: list[Any], watch: Watch
    ) -> None:
        self.recipe = reader.recipe
        self.weighted = "weights" in reader.request.beside
        self._reader, self._partitions, self._parts = reader, partitions, parts
        self.n_partitions = len(parts)
        self._watch = watch
        self.ordered = not watch.shuffled

    @property
    def matrix(self) -> Matrix:
        raise InputError("This needs all the rows in memory. Fit on data.compute() instead.")

    @property
    def notes(self) -> tuple[str, ...]:
        return self._tally().notes

    def total(self, function: Callable[[Matrix], Result]) -> Result:
        return self._sum(lambda design: function(design.matrix))

    def total_with(self, other: Design, function: Callable[[Matrix, Matrix], Result]) -> Result:
        if not isinstance(other, LazyDesign) or len(other._parts) != len(self._parts):
            raise self._unmatched()
        work = partial(_paired, [self._reading(), other._reading()], function)
        sums = add_up(map_parts(work, self._parts, other._parts), "Comparing")
        self._watch.accept(sums["first"])
        other._watch.accept(sums["second"])
        total: Result = sums["total"]
        return total

    def total_of_inputs(self, function: Callable[[Table], Result]) -> Result:
        return self._sum(lambda design: design.total_of_inputs(function))

    def per_row(self, function: RowFunction, columns: str | list[str]) -> Any:
        self._tally()
        work = partial(_per_row, self._reading(), function, columns)
        if self._watch.rows_move:
            results = once_checked(map_parts(work, self._parts), self._watch.check_all)
        else:
            results = map_parts(partial(_checked, self._watch, work), self._parts)
        return _lazy_result(self._partitions, results, columns)

    def find_rows(self, function: RowFunction, limit: int) -> list[Any]:
        return self._sum(lambda design: design.find_rows(function, limit))[:limit]

    def selected(self, function: RowFunction) -> Design:
        return self._with(methodcaller("selected", function))

    def mapped(self, function: Callable[[Matrix], Matrix]) -> Design:
        return self._with(methodcaller("mapped", function))

    def _with(self, change: Change) -> LazyDesign:
        other = copy(self)
        other._reader = self._reader._replace(changes=(*self._reader.changes, change))
        return other

    def sample(self, size: int) -> Design:
        share = sampling.share(size, self._tally().n_used)
        draws = self._read(partial(_drawn, self._reading(), share), "Sampling")
        inputs = sampling.gathered(draws, size, self._reader.inputs(self._partitions.empty()))
        return self._reader.changed(MemoryDesign(self.recipe, ModelFrame(self.recipe, inputs)))

    def check_unchanged(self) -> None:
        """Dask copies arrays and frames. Files that change are noticed when they are read."""

    def _tally(self) -> Tally:
        if not self._watch.first:
            self.total(lambda matrix: 0)
        return self._watch.tally

    def _reading(self) -> Reading:
        return partial(_read_part, self._reader, self._watch.observer())

    def _sum(self, function: Callable[[MemoryDesign], Result]) -> Result:
        total: Result = self._read(partial(_summed, self._reading(), function), "Reading")
        return total

    def _read(self, work: Callable[[Part], dict[str, Any]], description: str) -> Any:
        sums = add_up(map_parts(work, self._parts), description)
        self._watch.accept(sums["seen"])
        if not self.recipe.counts:
            # Counting the levels in the first read spares a pass of its own.
            self.recipe = with_counts(self.recipe, self._watch.censuses)
        return sums["total"]


def _read_part(
    reader: Reader, observe: Callable[[ModelFrame, Matrix], Seen], part: Part
) -> tuple[Inputs, MemoryDesign, list[Seen]]:
    inputs = reader.inputs(part)
    frame = ModelFrame(reader.recipe, inputs)
    design = MemoryDesign(reader.recipe, frame, partition=True)
    return inputs, reader.changed(design), [observe(frame, design.matrix)]


def _summed(read: Reading, function: Callable[[MemoryDesign], Any], part: Part) -> dict[str, Any]:
    _, design, seen = read(part)
    return {"seen": seen, "total": function(design) if design.matrix.n_rows else None}


def _paired(
    reads: list[Reading], function: Callable[[Matrix, Matrix], Any], *parts: Part
) -> dict[str, Any]:
    (_, a, first), (_, b, second) = reads[0](parts[0]), reads[1](parts[1])
    total = function(a.matrix, b.matrix) if a.tally.n_used or b.tally.n_used else None
    return {"first": first, "second": second, "total": total}


def _per_row(
    read: Reading, function: RowFunction, columns: str | list[str], part: Part
) -> tuple[Any, list[Seen]]:
    _, design, seen = read(part)
    if design.matrix.n_rows:
        return design.per_row(function, columns), seen
    return labelled(np.empty(result_shape(0, columns)), design.labels, columns), seen


def _checked(watch: Watch, work: Callable[[Part], tuple[Any, list[Seen]]], part: Part) -> Any:
    result, [seen] = work(part)
    watch.check_one(part.number, seen)
    return result


def _drawn(read: Reading, share: float, part: Part) -> dict[str, Any]:
    inputs, design, seen = read(part)
    return {"seen": seen, "total": sampling.draw(inputs, design.kept, share, part.number)}


def _number_rows(table: Table, part: Part) -> None:
    if table.index is None:
        from pandas import RangeIndex

        start = part.first_row or 0
        table.index = RangeIndex(start, start + table.n_rows)


def _lazy_result(partitions: Partitions, results: list[Any], columns: str | list[str]) -> Any:
    index = getattr(partitions.empty().data, "index", None)
    return partitions.series(results, labelled(np.empty(result_shape(0, columns)), index, columns))


def predict_lazily(recipe: Recipe, new: Any, output: Output, weights: Any) -> Any:
    if new.ndim == 1 and hasattr(new, "divisions") and len(recipe.inputs) == 1:
        new = new.to_frame(sole_name(recipe, new))
    partitions = Partitions(new, {"weights": weights})
    empty = partitions.empty()
    new_inputs(recipe, empty.data, empty.beside["weights"])
    names = None if recipe.positional else list(recipe.inputs)
    if names is not None:
        names = [*names, *absorbed_roles(recipe.absorbed).values()]
        names += [weights] if isinstance(weights, str) else []
    work = partial(_predicted, recipe, output)
    return _lazy_result(partitions, map_parts(work, partitions.delayed(names)), output.columns)


def _predicted(recipe: Recipe, output: Output, part: Part) -> Any:
    inputs = new_inputs(recipe, part.data, part.beside["weights"])
    _number_rows(inputs.table, part)
    return predicted(recipe, inputs, output)
