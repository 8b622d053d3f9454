"""Decide which rows a fit uses, and keep count of those that it leaves out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Booleans, Floats, Integers
from linreg.design.limits import MAX_LISTED
from linreg.design.tables.table import Table
from linreg.errors import InputError


class Tally(NamedTuple):
    """Counts of rows. Tallies add up."""

    n_input: int
    n_incomplete: int = 0
    n_weightless: int = 0
    missing: tuple[tuple[str, int], ...] = ()

    def __add__(self, other: Any) -> Tally:
        missing = Counter(dict(self.missing)) + Counter(dict(other.missing))
        return Tally(
            self.n_input + other.n_input,
            self.n_incomplete + other.n_incomplete,
            self.n_weightless + other.n_weightless,
            tuple(sorted(missing.items())),
        )

    @property
    def n_used(self) -> int:
        return self.n_input - self.n_incomplete - self.n_weightless

    @property
    def notes(self) -> tuple[str, ...]:
        notes = []
        if self.n_incomplete:
            worst = sorted(self.missing, key=lambda item: (-item[1], item[0]))
            columns = ", ".join(f"{name!r} ({count:,})" for name, count in worst[:MAX_LISTED])
            if len(worst) > MAX_LISTED:
                columns += f" and {len(worst) - MAX_LISTED:,} more columns"
            notes.append(
                f"Dropped {self.n_incomplete:,} of {self.n_input:,} rows for missing values in "
                f"{columns}."
            )
        if self.n_weightless:
            rows = "row" if self.n_weightless == 1 else "rows"
            notes.append(f"Left out {self.n_weightless:,} {rows} with weight zero.")
        return tuple(notes)

    def require_rows(self) -> None:
        if not self.n_input:
            raise NoRowsError("The data has no rows. Check how it was read or filtered.", self)
        if not self.n_used:
            raise NoRowsError(
                f"No rows are left to fit. {' '.join(self.notes)} Fill in those values, or leave "
                "out the columns that lack them.",
                self,
            )


class NoRowsError(InputError):
    """No row can be used. That stops a fit, but not one chunk of a stream."""

    def __init__(self, message: str, tally: Tally = Tally(0)) -> None:  # noqa: B008
        super().__init__(message)
        self.tally = tally


class RowFilter:
    """Collects the reasons to leave rows out. Bad values are refused only in rows that stay."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._left_out: Booleans | None = None
        self._missing: dict[str, Integers] = {}
        self._infinite: list[tuple[str, Integers]] = []
        self._n_weightless = 0

    def note_missing(self, rows_by_column: Mapping[str, Integers]) -> None:
        for name, rows in rows_by_column.items():
            if len(rows):
                self._leave_out(rows)
                earlier = self._missing.get(name)
                self._missing[name] = rows if earlier is None else np.union1d(earlier, rows)

    def sort_flaws(
        self, names: Sequence[str], block: NDArray[Any], rows: Integers
    ) -> dict[str, Integers]:
        """Of rows that are not finite, note the infinite ones, and give each column's NaN."""
        missing = {}
        for name, column in zip(names if len(rows) else (), block.T, strict=False):
            values = column[rows]
            missing[name] = rows[np.isnan(values)]
            if len(infinite := rows[np.isinf(values)]):
                self._infinite.append((name, infinite))
        return missing

    def note_weights(self, name: str, weights: Floats) -> None:
        """Call this last, so that a row that is also incomplete counts as that."""
        if len(weights) and not weights.min() > 0:
            row = self.first_in_use(np.flatnonzero(weights < 0))
            if row is not None:
                raise InputError(
                    f"{name!r} holds the negative weight {weights[row]:g} in row "
                    f"{self._table.row_label(row)!r}. Weights must be zero or more."
                )
            rows = self.in_use(np.flatnonzero(weights == 0))
            self._n_weightless = len(rows)
            self._leave_out(rows)

    def first_in_use(self, rows: Integers) -> int | None:
        rows = self.in_use(rows)
        return int(rows[0]) if len(rows) else None

    def refuse_infinite(self) -> None:
        for name, rows in self._infinite:
            row = self.first_in_use(rows)
            if row is not None:
                raise InputError(
                    f"{name!r} is infinite in row {self._table.row_label(row)!r}. Correct the "
                    "value, or replace it with NaN to drop the row."
                )

    def finish(self) -> tuple[Integers | None, Tally]:
        """The positions of the rows to use (None for all), and the counts."""
        self.refuse_infinite()
        n_rows = self._table.n_rows
        if self._left_out is None:
            return None, Tally(n_rows)
        kept = np.flatnonzero(~self._left_out)
        incomplete = n_rows - len(kept) - self._n_weightless
        missing = tuple(sorted((name, len(rows)) for name, rows in self._missing.items()))
        return kept, Tally(n_rows, incomplete, self._n_weightless, missing)

    def in_use(self, rows: Integers) -> Integers:
        return rows if self._left_out is None else rows[~self._left_out[rows]]

    def _leave_out(self, rows: Integers) -> None:
        if self._left_out is None:
            self._left_out = np.zeros(self._table.n_rows, dtype=bool)
        self._left_out[rows] = True
