"""A recipe's variables on one table: the step that memory, partitions and prediction share."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Floats, Integers
from linreg.design.formula.nodes import Call, Variable, label, walk
from linreg.design.limits import check_computed
from linreg.design.matrix import Matrix
from linreg.design.pieces import Indicators, Numbers, side_by_side
from linreg.design.recipe.factors import Census, listed, positions_among
from linreg.design.recipe.layout import Run
from linreg.design.recipe.recipe import Recipe
from linreg.design.rows.encode import encode
from linreg.design.rows.evaluate import Evaluator
from linreg.design.rows.powers import Real
from linreg.design.rows.scan import flawed_rows, scan
from linreg.design.rows.selection import RowFilter
from linreg.design.tables.labels import (
    Column,
    Labels,
    as_numbers,
    is_missing,
    level_text,
    sorted_levels,
)
from linreg.design.tables.table import SMALL, Table
from linreg.errors import InputError


class Given(NamedTuple):
    """A column that comes beside the predictors, in the order of their rows."""

    name: str
    column: Column


class Inputs(NamedTuple):
    """A table, with whichever of the other columns this job needs."""

    table: Table
    response: Given | Call | None = None
    weights: Given | None = None
    groups: Given | None = None


class Frame:
    """Evaluates the variables, and finds the rows to use. The levels need not be known yet."""

    def __init__(self, recipe: Recipe, inputs: Inputs) -> None:
        self.table = table = inputs.table
        self.borrows = table.n_rows * (len(recipe.inputs) + 1) > SMALL
        # Borrowed arrays, with their fingerprints.
        self.watched: list[tuple[NDArray[Any], int]] = []
        self._rows = RowFilter(table)
        self._raw: list[tuple[tuple[str, ...], NDArray[Any]]] = []
        self._blocks = {run: self._read(run.names) for run in recipe.runs}
        self._reals: dict[Variable, list[Real]] = {}
        self._labels: dict[Variable, Labels] = {}
        self._evaluator = Evaluator(table, recipe.state)
        self._response = self._weights = None
        if isinstance(inputs.response, Given):
            self._response = self._floats(inputs.response)
        if inputs.weights is not None:
            self._weights = self._floats(inputs.weights)
        self._groups = inputs.groups
        if computes := recipe.computed or isinstance(inputs.response, Call):
            self._evaluate(recipe, inputs.response)
        self._note_gaps()
        if inputs.weights is not None and self._weights is not None:
            self._rows.note_weights(inputs.weights.name, self._weights)
        self.kept, self.tally = self._rows.finish()
        if computes:
            self._refuse_undefined(inputs.response)

    def sole_input(self, recipe: Recipe) -> NDArray[Any] | None:
        """Every row of the model's input, if it has just one and that is numeric."""
        if len(recipe.inputs) != 1 or self._evaluator.labels_read:
            return None
        if recipe.runs:
            return self._blocks[recipe.runs[0]][0][:, 0]
        values = self._evaluator.numbers(recipe.inputs[0])
        return values if self.borrows else values.copy()

    def censuses(self) -> dict[Variable, Census]:
        """The levels of each factor in the rows used."""
        return {variable: Census.of(labels, self.kept) for variable, labels in self._labels.items()}

    def matrix(self, recipe: Recipe, shared_groups: bool = False) -> Matrix:
        """The numbers. With ``shared_groups``, group labels mean the same in every partition."""
        codes = {v: self._codes(v, list(recipe.factors[v])) for v in self._labels}
        pieces: list[Numbers | Indicators] = []
        start = 1
        for part in recipe.parts:
            if isinstance(part, Run):
                pieces += side_by_side(start, self._blocks[part])
            else:
                with np.errstate(all="ignore"):
                    encoded = list(encode(part, start, self._reals, codes))
                if sum(variable in self._reals for variable in part.variables) > 1:
                    self._refuse_overflow(part.name, encoded)
                pieces += encoded
            start += part.n_columns
        if len(pieces) > 1 and not self.borrows:
            pieces = _merged(pieces)
        groups = None if self._groups is None else _group_labels(self._groups.column, shared_groups)
        per_row: list[Any] = [self._response, self._weights, groups]
        if self.kept is not None:
            per_row = [None if values is None else values[self.kept] for values in per_row]
        return Matrix(tuple(pieces), self.tally.n_used, start - 1, self.kept, *per_row)

    def _read(self, names: tuple[str, ...]) -> list[NDArray[Any]]:
        blocks, start = self.table.blocks(names), 0
        for position, block in enumerate(blocks):
            if not self.borrows:
                blocks[position] = block = block.copy("K")
            self._raw.append((names[start : start + block.shape[1]], block))
            start += block.shape[1]
        return blocks

    def _floats(self, given: Given) -> Floats:
        values = as_numbers(*given).astype(np.float64, copy=not self.borrows)
        self._raw.append(((given.name,), values[:, None]))
        return values

    def _evaluate(self, recipe: Recipe, response: Given | Call | None) -> None:
        check_computed(self.table.n_rows, recipe.n_computed)
        evaluator = self._evaluator
        with np.errstate(all="ignore"):
            for variable in recipe.computed:
                if variable in recipe.factors:
                    self._labels[variable] = evaluator.labels(variable)
                else:
                    self._reals[variable] = [self._own(r) for r in evaluator.columns(variable)]
            if isinstance(response, Call):
                self._response = self._own(evaluator.real(response)).values
        self._raw += [((name,), values[:, None]) for name, values in evaluator.numbers_read.items()]

    def _own(self, real: Real) -> Real:
        """A copy, if these are a small input's own values."""
        return real if self.borrows else Real(real.values.copy(), real.low)

    def _note_gaps(self) -> None:
        if self.borrows:
            arrays = [block for _, block in self._raw]
            scans = scan(arrays)
            self.watched = [(a, s.fingerprint) for a, s in zip(arrays, scans, strict=True)]
        for position, (names, block) in enumerate(self._raw):
            rows = scans[position].flawed if self.borrows else flawed_rows(block)
            if len(rows):
                self._rows.note_flawed(names, block, rows)
        labelled: list[tuple[str, Column]] = [*self._evaluator.labels_read.items()]
        if self._groups is not None:
            labelled.append(self._groups)
        for name, column in labelled:
            self._rows.note_missing(name, np.flatnonzero(is_missing(column)))

    def _refuse_undefined(self, response: Given | Call | None) -> None:
        results = [(v, real.values) for v, reals in self._reals.items() for real in reals]
        if isinstance(response, Call) and self._response is not None:
            results.append((response, self._response))
        flawed = [(v, flawed_rows(values)) for v, values in results if isinstance(v, Call)]
        flawed += [
            (v, np.flatnonzero(labels.codes < 0))
            for v, labels in self._labels.items()
            if isinstance(v, Call)
        ]
        for call, rows in flawed:
            row = self._rows.first_in_use(rows)
            if row is not None:
                raise self._undefined(call, row)

    def _undefined(self, call: Call, row: int) -> InputError:
        """Name the innermost call that fails in this row, with the values that it was given."""
        evaluator = self._evaluator
        with np.errstate(all="ignore"):
            inner = (n for n in walk(call.arguments) if isinstance(n, Call) and n.function != "C")
            culprit = next((n for n in inner if not np.isfinite(evaluator.floats(n)[row])), call)
            causes = [
                f"{label(node)!r} is {evaluator.floats(node)[row]:g}"
                for node in culprit.arguments
                if isinstance(node, Variable)
            ]
        hint = " log1p(x) is log(1 + x)." if culprit.function == "log" else ""
        return InputError(
            f"{culprit.text} has no finite value in row {self.table.row_label(row)!r}, where "
            f"{' and '.join(causes) or 'it is constant'}. Drop or correct such rows, or change "
            f"the term.{hint}"
        )

    def _refuse_overflow(self, name: str, pieces: list[Numbers | Indicators]) -> None:
        for values in (piece.values for piece in pieces if piece.values is not None):
            row = self._rows.first_in_use(flawed_rows(values))
            if row is not None:
                raise InputError(
                    f"{name} is too large for a float in row {self.table.row_label(row)!r}. "
                    "Rescale its columns."
                )

    def _codes(self, variable: Variable, levels: list[Any]) -> Integers:
        """Each row's position among the fitted levels."""
        labels = self._labels[variable]
        positions = positions_among(labels.levels, levels)
        codes = labels.mapped(positions, -1, np.int8 if len(levels) < 128 else np.int16)
        if -1 in positions:
            row = self._rows.first_in_use(np.flatnonzero(codes < 0))
            if row is not None:
                raise InputError(
                    f"{label(variable)!r} has the level {labels.levels[labels.codes[row]]!r} in "
                    f"row {self.table.row_label(row)!r}, which the fit never saw. Use one of "
                    f"{listed(levels)}, or fit again on data that has it."
                )
        return codes


def _group_labels(column: Column, shared: bool) -> NDArray[Any]:
    if not isinstance(column, Labels):
        return column.copy()
    if shared and all(type(level) is int and abs(level) < 2**63 for level in column.levels):
        # Another partition may hold the same IDs as plain numbers.
        return column.mapped(column.levels, 0, np.int64)
    if shared:
        return column.mapped([level_text(level) for level in column.levels], "", str)
    ranks = {level: rank for rank, level in enumerate(sorted_levels(column.levels))}
    return column.mapped([ranks[level] for level in column.levels], -1, np.intp)


def _merged(pieces: list[Numbers | Indicators]) -> list[Numbers | Indicators]:
    """Join small neighbouring columns, because each piece costs time whenever rows are read."""
    runs: list[list[Any]] = []
    for piece in pieces:
        if runs and _joinable(runs[-1][-1], piece):
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return [run[0] if len(run) == 1 else _stacked(run) for run in runs]


def _joinable(first: Numbers | Indicators, second: Numbers | Indicators) -> bool:
    if not (isinstance(first, Numbers) and isinstance(second, Numbers)):
        return False
    return first.columns.stop == second.start and first.values.dtype == second.values.dtype


def _stacked(run: list[Numbers]) -> Numbers:
    low = None
    if any(piece.low is not None for piece in run):
        low = np.vstack([np.zeros(p.values.T.shape) if p.low is None else p.low.T for p in run]).T
    return replace(run[0], values=np.vstack([piece.values.T for piece in run]).T, low=low)
