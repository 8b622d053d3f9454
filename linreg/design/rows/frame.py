"""A recipe's variables on one table, which R calls the model frame.

Fits in memory, Dask partitions and predictions all take this step.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Floats, Integers
from linreg.design.double_double import Real
from linreg.design.fingerprint import flawed_rows, scan
from linreg.design.formula.nodes import Call, Variable, columns_in, gives, label, walk
from linreg.design.limits import MAX_COPIED_VALUES, check_computed
from linreg.design.matrix import Matrix
from linreg.design.pieces import Indicators, Numbers, side_by_side
from linreg.design.recipe.factors import Census
from linreg.design.recipe.layout import Coding, Run
from linreg.design.recipe.recipe import Recipe
from linreg.design.rows import totals
from linreg.design.rows.absorbed import absorbed_groups, absorbed_roles
from linreg.design.rows.encode import Operands, encode, sum_coded
from linreg.design.rows.evaluate import Evaluator
from linreg.design.rows.raw import RawInputs
from linreg.design.rows.selection import RowFilter
from linreg.design.tables.labels import (
    Column,
    Labels,
    Level,
    as_numbers,
    code_type,
    identifiers,
    is_missing,
    listed,
    positions_among,
    sorted_levels,
)
from linreg.design.tables.sparse import SparseTable, flawed_columns
from linreg.design.tables.table import Table
from linreg.design.transforms.cut import Cut
from linreg.design.transforms.elementwise import Log
from linreg.errors import InputError

# Columns beside the predictors hold numbers in these roles, and labels in any other.
NUMERIC_ROLES = ("y", "weights")
# Unseen levels that an error lists. They must all be mended, so it gives about a screenful.
MAX_UNSEEN = 100


class Given(NamedTuple):
    """A column that comes beside the predictors, in the order of their rows."""

    name: str
    column: Column


class Inputs(NamedTuple):
    """A table and the columns beside it, by role. A formula may compute the ``response``."""

    table: Table
    beside: dict[str, Given]
    response: Call | None = None


class ModelFrame:
    """Evaluates the variables, and finds the rows to use. The levels need not be known yet.

    Attributes
    ----------
    kept, tally
        The positions of the rows to use (None for all), and the counts of those left out.
    borrowed
        The caller's own arrays, each with its fingerprint. Small inputs are copied instead.
    """

    def __init__(self, recipe: Recipe, inputs: Inputs) -> None:
        self.table = table = inputs.table
        check_computed(table.n_rows, recipe.n_computed)
        self._copy = table.n_rows * (len(recipe.inputs) + 1) <= MAX_COPIED_VALUES
        self._learns = bool(recipe.state)
        self.rows = RowFilter(table)
        self.evaluator = Evaluator(table, recipe.state, self._copy)
        # The numeric columns that are used as they are, as names with a 2-D array.
        self._plain: list[tuple[tuple[str, ...], NDArray[Any]]] = []

        beside = inputs.beside
        self._numbers = {r: self._floats(beside[r]) for r in NUMERIC_ROLES if r in beside}
        self._groups = {role: beside[role] for role in beside if role not in NUMERIC_ROLES}
        self._reals: dict[Variable, list[Real]] = {}
        if inputs.response is not None:
            self._reals[inputs.response] = self.evaluator.columns(inputs.response)
            self._numbers["y"] = self._reals[inputs.response][0].values
        self._blocks = {run: self._read(run.names) for run in recipe.runs}
        self._labels = {v: self.evaluator.labels(v) for v in recipe.computed if v in recipe.factors}
        self._reals |= {
            v: self.evaluator.columns(v) for v in recipe.computed if v not in self._labels
        }

        self.borrowed = self._find_gaps()
        if "weights" in beside:
            self.rows.note_weights(beside["weights"].name, self._numbers["weights"])
        self.kept, self.tally = self.rows.finish()
        self._refuse_undefined()
        if "y" in self._numbers:
            self._refuse_beyond_breaks()

    def censuses(self) -> dict[Variable, Census]:
        """The levels of each factor in the rows used."""
        return {variable: Census.of(labels, self.kept) for variable, labels in self._labels.items()}

    def unseen_rows(self, recipe: Recipe) -> dict[Variable, Integers]:
        """For each factor that has any, the rows in use with a level that the fit never saw."""
        found = {}
        for variable, labels in self._labels.items():
            unseen = [at < 0 for at in positions_among(labels.levels, recipe.factors[variable])]
            if any(unseen):
                found[variable] = self.rows.in_use(
                    np.flatnonzero(labels.mapped(unseen, False, bool))
                )
        return {variable: rows for variable, rows in found.items() if len(rows)}

    def operands(self, recipe: Recipe, averaged: Collection[Variable] = ()) -> Operands:
        """What the terms multiply. ``averaged`` factors stand at their mix in the fitted rows."""
        unseen = {v: rows for v, rows in self.unseen_rows(recipe).items() if v not in averaged}
        if unseen:
            raise self._never_seen(recipe, unseen)
        codes = {v: self._codes(v, recipe.factors[v]) for v in self._labels}
        shares = {v: np.array(recipe.counts[v]) / sum(recipe.counts[v]) for v in averaged}
        dense = (
            part.n_dense(averaged)
            for part in recipe.parts
            if isinstance(part, Coding) and len(part.variables) > 1
        )
        check_computed(self.table.n_rows, max(recipe.n_computed, sum(dense)))
        return Operands(self.table.n_rows, self._reals, codes, shares)

    def sum_of(self, variables: Sequence[Sequence[Real]]) -> Floats | None:
        """The sum of some variables of one column, in the rows used. None if there are none."""
        kept = slice(None) if self.kept is None else self.kept
        return np.sum([real.values[kept] for (real,) in variables], axis=0) if variables else None

    def matrix(
        self, recipe: Recipe, partition: bool = False, averaged: Collection[Variable] = ()
    ) -> Matrix:
        """The numbers. In a ``partition``, cluster and fold labels mean what they do in others."""
        operands = self.operands(recipe, averaged)
        codes = operands.codes
        groupings: list[Indicators] = []
        pieces: list[Numbers | Indicators] = []
        start, resolution = 1, np.zeros(recipe.n_columns + 2)
        for part in recipe.parts:
            if isinstance(part, Run):
                pieces += side_by_side(start, self._blocks[part])
            else:
                with np.errstate(all="ignore"):
                    encoded = list(encode(part, start, operands))
                groupings += sum_coded(part, start, operands)
                if sum(variable not in codes for variable in part.variables) > 1:
                    self._refuse_overflow(part.name, encoded)
                pieces += encoded
                numeric = (variable for variable in part.variables if variable not in codes)
                resolution[start : start + part.n_columns] = self.evaluator.resolution(numeric)
            start += part.n_columns
        absorbed = absorbed_roles(recipe.absorbed)
        others = {role: g.column for role, g in self._groups.items() if role not in absorbed}
        groups = {role: _group_labels(role, column, partition) for role, column in others.items()}
        kept = slice(None) if self.kept is None else self.kept
        by_role = {role: values[kept] for role, values in (self._numbers | groups).items()}
        offset = self.sum_of([self._reals[call] for call in recipe.offsets])
        if offset is not None and "y" in by_role:
            by_role["y"] = by_role["y"] - offset
        return Matrix(
            tuple(pieces),
            self.tally.n_used,
            recipe.n_columns,
            self.kept,
            response=by_role.get("y"),
            weights=by_role.get("weights"),
            clusters=tuple(by_role[role] for role in groups if role.startswith("cluster")),
            folds=by_role.get("folds"),
            input_resolution=resolution,
            offset=offset,
            sum_coded=tuple(groupings),
            absorbed=absorbed_groups(recipe.absorbed, self._groups, kept),
        )

    def raw_inputs(self) -> RawInputs:
        return RawInputs(self._blocks, self.evaluator)

    def column_sums(self, whole: bool) -> totals.ColumnSums | None:
        """What shows a row of totals, or None if this is the ``whole`` table and has none."""
        named = (zip(names, block.T, strict=True) for names, block in self._numeric_inputs())
        columns = dict(islice((column for block in named for column in block), totals.MAX_COLUMNS))
        y = self._numbers["y"]
        # The first and last rows that have a response. Most tables need no search for them.
        rows = [0, len(y) - 1] if len(y) else []
        if not np.isfinite(y[rows]).all():
            present = np.flatnonzero(np.isfinite(y))
            rows = [*present[:1].tolist(), *present[-1:].tolist()]
        if whole and not totals.may_hold_totals(columns, rows):
            return None
        ends = tuple(
            totals.End(
                self.table.row_label(row),
                # A float32 prints as its user wrote it; widening it first would add digits.
                np.array([float(str(column[row] + 0)) for column in columns.values()]),
                harmless=not self._learns and self.rows.first_in_use(np.array([row])) is None,
            )
            for row in rows
        )
        return totals.ColumnSums.of(columns, ends)

    def _floats(self, given: Given) -> Floats:
        values = as_numbers(*given).values.astype(np.float64, copy=self._copy)
        self._plain.append(((given.name,), values[:, None]))
        return values

    def _read(self, names: tuple[str, ...]) -> list[Real]:
        blocks, start = self.table.blocks(names), 0
        if isinstance(self.table, SparseTable):
            stored: Any = blocks[0].values  # A SciPy sparse array.
            for position, values, rows in flawed_columns(stored):
                self.rows.note_missing(self.rows.sort_flaws([names[position]], values, rows))
            first = slice(totals.MAX_COLUMNS)  # These are enough to show a row of totals.
            self._plain.append((names[first], np.nan_to_num(stored[:, first].toarray())))
            return blocks
        for block in blocks:
            if self._copy:
                block.values = block.values.copy("K")
            self._plain.append((names[start : start + block.values.shape[1]], block.values))
            start += block.values.shape[1]
        return blocks

    def _numeric_inputs(self) -> list[tuple[tuple[str, ...], NDArray[Any]]]:
        read = self.evaluator.numbers_read
        return self._plain + [((name,), real.values[:, None]) for name, real in read.items()]

    def _find_gaps(self) -> list[tuple[NDArray[Any], int]]:
        """Note the missing and infinite values. Gives the borrowed arrays' fingerprints."""
        inputs = self._numeric_inputs()
        scans = scan([block for _, block in inputs])
        gaps: dict[str, Integers] = {}
        for position, ((names, block), found) in enumerate(zip(inputs, scans, strict=True)):
            missing = self.rows.sort_flaws(names, block, found.flawed)
            if position < len(self._plain):
                self.rows.note_missing(missing)
            else:
                gaps |= missing
        for name, column in self._groups.values():
            self.rows.note_missing({name: np.flatnonzero(is_missing(column))})
        for name, labels in self.evaluator.labels_read.items():
            gaps[name] = np.flatnonzero(is_missing(labels))
        # A gap drops its row only if it leaves a variable undefined: missing or true is true.
        for variable in (*self._reals, *self._labels):
            for name in columns_in([variable]):
                if len(rows := gaps.get(name, np.empty(0, dtype=np.intp))):
                    self.rows.note_missing({name: rows[self._is_undefined(variable, rows)]})
        if self._copy:
            return []
        return [(block, found.fingerprint) for (_, block), found in zip(inputs, scans, strict=True)]

    def _is_undefined(self, variable: Variable, rows: Integers | slice) -> NDArray[np.bool_]:
        if variable in self._labels:
            return self._labels[variable].codes[rows] < 0
        return ~np.all([np.isfinite(real.values[rows]) for real in self._reals[variable]], axis=0)

    def _refuse_undefined(self) -> None:
        for call in (v for v in (*self._reals, *self._labels) if isinstance(v, Call)):
            row = self.rows.first_in_use(np.flatnonzero(self._is_undefined(call, slice(None))))
            if row is not None:
                raise self._undefined(call, row)

    def _undefined(self, call: Call, row: int) -> InputError:
        """Name the innermost call that fails in this row, with the values that it was given."""

        def value(variable: Variable) -> float:
            return float(self.evaluator.column(variable).values[row])

        inner = (n for n in walk(call.arguments) if isinstance(n, Call) and gives(n) != "factor")
        culprit = next((n for n in inner if not np.isfinite(value(n))), call)
        given = (node for node in culprit.arguments if isinstance(node, Variable))
        causes = " and ".join(f"{label(node)!r} is {value(node):g}" for node in given)
        hint = " log1p(x) is log(1 + x)." if isinstance(culprit.transform, Log) else ""
        return InputError(
            f"{culprit.text} has no finite value in row {self.table.row_label(row)!r}, where "
            f"{causes or 'it is constant'}. Drop or correct such rows, or change the term.{hint}"
        )

    def _refuse_beyond_breaks(self) -> None:
        calls = (node for node in walk([*self._reals, *self._labels]) if isinstance(node, Call))
        for call in (call for call in calls if isinstance(call.transform, Cut)):
            labels = self.evaluator.labels(call)
            row = self.rows.first_in_use(np.flatnonzero(labels.codes == len(labels.levels) - 1))
            if row is not None:
                raise InputError(
                    f"{call.text} has no interval for row {self.table.row_label(row)!r}, whose "
                    f"value is {self.evaluator.column(call.arguments[0]).values[row]:g}. Widen the "
                    "breaks, to -Inf or Inf if need be. The outermost open end counts only with "
                    "include.lowest=TRUE."
                )

    def _refuse_overflow(self, name: str, pieces: list[Numbers | Indicators]) -> None:
        for values in (piece.values for piece in pieces if piece.values is not None):
            row = self.rows.first_in_use(flawed_rows(values))
            if row is not None:
                raise InputError(
                    f"{name} is too large for a float in row {self.table.row_label(row)!r}. "
                    "Rescale its columns."
                )

    def _codes(self, variable: Variable, levels: tuple[Level, ...]) -> Integers:
        """Each row's position among the fitted levels."""
        labels = self._labels[variable]
        positions = positions_among(labels.levels, levels)
        return labels.mapped(positions, -1, code_type(len(levels)))

    def _never_seen(self, recipe: Recipe, unseen: Mapping[Variable, Integers]) -> InputError:
        causes = []
        for variable, rows in unseen.items():
            labels = self._labels[variable]
            levels = sorted_levels(labels.levels[code] for code in np.unique(labels.codes[rows]))
            first = self.table.row_label(int(rows[0]))
            causes.append(
                f"{label(variable)!r} has the level{'s' * (len(levels) > 1)} "
                f"{listed(levels, MAX_UNSEEN)} in row {first!r}{' and others' * (len(rows) > 1)}, "
                f"which the fit never saw (it saw {listed(recipe.factors[variable])})."
            )
        return InputError(
            f"{' '.join(causes)} To predict such rows, pass unseen='nan' for NaN, or "
            "unseen='average' for the mean effect of the factor's levels."
        )


def _group_labels(role: str, column: Column, partition: bool) -> NDArray[Any]:
    if not isinstance(column, Labels):
        return column.copy()
    if not partition and role.startswith("cluster"):
        return column.codes.astype(np.intp)  # Unlike folds, clusters have no order to keep.
    if not partition:
        ranks = {level: rank for rank, level in enumerate(sorted_levels(column.levels))}
        return column.mapped([ranks[level] for level in column.levels], -1, np.intp)
    names = identifiers(column.levels)
    return column.mapped(names.tolist(), 0, str if names.dtype == object else np.int64)
