"""Columns of labels: text, categories, booleans and dates."""

from __future__ import annotations

import math
import numbers
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Booleans, Floats, Integers, Rows
from linreg.design.double_double import Real, has_huge
from linreg.design.limits import MAX_LISTED
from linreg.errors import InputError

Level = str | int | float | bool
Kind = Literal["text", "category", "boolean", "date"]

BOOLEAN_LEVELS = (False, True)
NUMBER = re.compile(r"[+\-−]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?|inf(inity)?)", re.I)
WHOLE_NUMBER = re.compile(r"[+-]?[0-9]+")
UNTIDY_NUMBERS = (
    "Correct such values, or read the file with read_csv's na_values=, decimal= or thousands=."
)
# read_csv takes these as missing, but not when they have spaces around them.
_PADDED_MISSING = frozenset({"NA", "N/A", "NaN", "nan", "NULL", "null"})


class Labels(NamedTuple):
    """Row ``i`` holds ``levels[codes[i]]``, or is missing if its code is -1.

    Only the levels of a category are in an order that the user chose.
    """

    codes: Integers
    levels: tuple[Level, ...]
    kind: Kind

    def mapped(self, values: Sequence[Any], missing: Any, dtype: Any) -> NDArray[Any]:
        """Each row's entry of ``values``, which has one for each level."""
        return np.array([*values, missing], dtype=dtype).take(self.codes)

    def take(self, rows: Rows) -> Labels:
        return self._replace(codes=self.codes[rows])


# Numbers are a 1-D array of any real dtype, with NaN where they are missing.
Column = NDArray[Any] | Labels


def tidy_labels(codes: Integers, values: Iterable[Any], kind: Kind) -> Labels:
    """Labels without spaces around them. Blanks are missing, and look-alikes are merged."""
    tidied = [_tidy(value) for value in values]
    levels = {level_text(level): level for level in tidied if level is not None}
    labels = Labels(codes, tuple(levels.values()), kind)
    if len(levels) == len(tidied):
        return labels
    positions = {text: i for i, text in enumerate(levels)}
    moved = [-1 if level is None else positions[level_text(level)] for level in tidied]
    return labels._replace(codes=labels.mapped(moved, -1, np.intp))


def _tidy(value: Any) -> Level | None:
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, str):
        text = unicodedata.normalize("NFC", str.strip(value))
        return None if not text or (text != value and text in _PADDED_MISSING) else text
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real | Decimal):
        # A float32 prints as its user wrote it; widening it first would add digits.
        number = float(str(value)) if isinstance(value, np.floating) else float(value)
        if not math.isfinite(number):
            return None if math.isnan(number) else str(number)
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return None if value is None else str(value).removesuffix(" 00:00:00")


def level_text(level: Level) -> str:
    """A level as it shows in a column's name. Levels that show alike are the same level."""
    if type(level) is str:
        return level
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)


def sorted_levels(levels: Iterable[Level]) -> list[Level]:
    """Numbers by value, then text by code point, so that the order is the same everywhere."""

    def key(level: Level) -> tuple[int, Any, str]:
        if not isinstance(level, str):
            return 0, level, ""
        return (0, parsed(level), level) if is_number(level) else (1, 0, level)

    return sorted(levels, key=key)


def code_type(n_levels: int) -> np.dtype[Any]:
    """The smallest integers that can number those levels, and hold -1 for a gap."""
    return np.min_scalar_type(-n_levels - 1)


def identifiers(levels: Sequence[Level]) -> NDArray[Any]:
    """Levels as int64 if they all can be, and otherwise as text.

    Another partition may hold the same ones as plain numbers.
    """
    if all(type(level) is int and abs(level) < 2**63 for level in levels):
        return np.array(levels, dtype=np.int64)
    return np.array(list(map(level_text, levels)), dtype=object)


def positions_among(values: Sequence[Level], levels: Sequence[Level]) -> list[int]:
    """Where each value is among the levels, or -1. The text "4" finds 4, and 1 finds True."""
    known: dict[Level, int] = {level_text(level): i for i, level in enumerate(levels)}
    known |= {level: i for i, level in enumerate(levels)}
    return [known.get(value, known.get(level_text(value), -1)) for value in values]


def listed(levels: Sequence[Level], limit: int = MAX_LISTED) -> str:
    return ", ".join(map(repr, levels[:limit])) + (", ..." if len(levels) > limit else "")


def is_number(level: Level) -> bool:
    return not isinstance(level, str) or NUMBER.fullmatch(level) is not None


def parsed(level: Level) -> float:
    return float(level.replace("−", "-") if isinstance(level, str) else level)


def boolean_labels(truth: NDArray[Any]) -> Labels:
    """From booleans, or from 0, 1 and NaN."""
    if truth.dtype.kind == "f":
        truth = np.where(np.isnan(truth), -1, truth)
    return Labels(truth.astype(np.int8), BOOLEAN_LEVELS, "boolean")


def as_labels(column: Column) -> Labels:
    if isinstance(column, Labels):
        return column
    if column.dtype.kind == "b":
        return boolean_labels(column)
    from pandas import factorize

    return tidy_labels(*factorize(column.astype(column.dtype.newbyteorder("="))), "text")


def as_numbers(name: str, column: Column) -> Real:
    if not isinstance(column, Labels):
        return Real.of(column)
    if column.kind == "date":
        raise date_error(name)
    by_level = [parsed(level) if is_number(level) else np.nan for level in column.levels]
    values: Floats = column.mapped(by_level, np.nan, np.float64)
    unread = column.codes[np.isnan(values) & (column.codes >= 0)]
    if len(unread):
        raise InputError(
            f"{name!r} must hold numbers, but holds the text {column.levels[unread[0]]!r}. "
            + UNTIDY_NUMBERS
        )
    if not has_huge(values):
        return Real(values)
    return Real(values, column.mapped(list(map(low_part, column.levels)), 0.0, np.float64))


def low_part(level: Level) -> float:
    """What rounding to a float takes from an integer."""
    whole = WHOLE_NUMBER.fullmatch(str(level)) and math.isfinite(parsed(level))
    return float(int(level) - int(parsed(level))) if whole else 0.0


def rows_of(column: Column, rows: Rows) -> Column:
    return column.take(rows) if isinstance(column, Labels) else column[rows]


def is_missing(column: Column) -> Booleans:
    missing: Booleans = column.codes < 0 if isinstance(column, Labels) else np.isnan(column)
    return missing


def date_error(name: str) -> InputError:
    return InputError(
        f"{name!r} holds dates or times, which have no one unit. Convert it to a number, such as "
        "days since a start: (dates - dates.min()) / pandas.Timedelta(days=1). "
        "For one level per date, use C()."
    )
