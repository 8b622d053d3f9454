"""Decide which columns are factors, and what their levels are."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import numpy as np

from linreg.arrays import Integers
from linreg.design.formula.expressions import quoted
from linreg.design.formula.nodes import Call, Variable, bare, label
from linreg.design.limits import MAX_LEVELS
from linreg.design.tables.labels import (
    BOOLEAN_LEVELS,
    UNTIDY_NUMBERS,
    Kind,
    Labels,
    Level,
    date_error,
    is_number,
    level_text,
    sorted_levels,
)
from linreg.errors import InputError

# A number as people type it: 1,5 or $1,200 or (3.5) or 12 %. Bounds such as <30 name bands.
_TYPED = re.compile(r"""[-+−–(~='"$€£¥\s]*[.,]?\d[\d.,'’\s]{0,40}([eE][+-]?\d+)?[-%)*'"$€£¥\s]*""")
_DATE_LIKE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/. ])\w{1,9}\3\d{2,4}|\w{3,9} \d\d?, \d{4})([ T].*)?"
)
_WITH_UNIT = re.compile(r"[-+]?\d+(?P<fraction>[.,][\d.,]*)? ?(?P<unit>[^\d\s.,][^\d]{0,7})")
_WHOLE = re.compile(r"[+-]?\d+")


@dataclass(frozen=True)
class Census:
    """How often each level occurs. Censuses add up, and keep one level past the limit."""

    counts: Counter[Level]
    kind: Kind
    order: tuple[Level, ...] | None

    @classmethod
    def of(cls, labels: Labels, kept: Integers | None = None) -> Census:
        codes = labels.codes if kept is None else labels.codes[kept]
        size = len(labels.levels)
        counts = np.bincount(np.add(codes, 1, dtype=np.intp), minlength=size + 1)[1:]
        seen = np.flatnonzero(counts)[: MAX_LEVELS + 1].tolist()
        order = labels.levels if labels.kind == "category" else None
        return cls(Counter({labels.levels[i]: int(counts[i]) for i in seen}), labels.kind, order)

    def __add__(self, other: Census) -> Census:
        if not (self.counts and other.counts):
            return self if self.counts else other
        counts = Counter(dict(islice((self.counts + other.counts).items(), MAX_LEVELS + 1)))
        kind = self.kind if self.kind == other.kind else "text"
        return Census(counts, kind, self.order if self.order == other.order else None)


BOOLEANS = Census(Counter(), "boolean", None)


def is_factor(name: str, census: Census, booleans: bool) -> bool:
    """Whether a column of labels is a factor or numbers. If that is unclear, it is refused."""
    if census.kind == "date":
        raise date_error(name)
    if census.kind != "text":
        return booleans or census.kind == "category"
    levels = list(census.counts)
    words = [str(level) for level in levels if not is_number(level)]
    as_factor = f"For a factor, write C({quoted(name)}) or make the column categorical."
    if not words:
        if _look_like_codes(census):
            raise InputError(
                f"{name!r} holds whole numbers as text, such as {levels[0]!r}, which could be "
                f"amounts or labels. For amounts, convert it with pandas.to_numeric. {as_factor}"
            )
        return False
    if 2 * sum(_DATE_LIKE.fullmatch(word) is not None for word in words) > len(levels):
        raise InputError(
            f"{name!r} holds dates as text, such as {words[0]!r}. Convert it with "
            f"pandas.to_datetime, then to a number such as days since a start. {as_factor}"
        )
    if _look_like_amounts(census):
        raise InputError(
            f"{name!r} looks numeric but holds the text {words[0]!r}. {UNTIDY_NUMBERS} {as_factor}"
        )
    return True


def _look_like_amounts(census: Census) -> bool:
    """Whether half the levels or rows are typed numbers, or all are measurements with units."""
    counts = census.counts
    amounts = [n for level, n in counts.items() if is_number(level) or _TYPED.fullmatch(str(level))]
    if 2 * len(amounts) >= len(counts) or 2 * sum(amounts) >= counts.total():
        return True
    measured = [match for match in map(_WITH_UNIT.fullmatch, map(str, counts)) if match]
    if len(measured) < len(counts):
        return False
    # Whole numbers with several endings are labels, such as 1st and 2nd, or 4A and 4B.
    return len({m["unit"] for m in measured}) == 1 or any(m["fraction"] for m in measured)


def _look_like_codes(census: Census) -> bool:
    levels = census.counts
    if not levels or len(levels) > MAX_LEVELS or 2 * len(levels) > levels.total():
        return False
    return all(isinstance(level, str) and _WHOLE.fullmatch(level) for level in levels)


def levels_of(variable: Variable, census: Census) -> tuple[Level, ...]:
    """The levels that occur, with the reference level first."""
    name, counts = label(variable), census.counts
    if len(counts) > MAX_LEVELS:
        raise InputError(
            f"{name!r} has more than {MAX_LEVELS:,} levels, which is the limit for a factor. "
            "Leave it out if it identifies rows, or merge rare levels."
        )
    if census.kind == "boolean":
        levels: list[Level] = list(BOOLEAN_LEVELS)
    elif census.order is not None:
        levels = [level for level in census.order if level in counts]
    else:
        levels = sorted_levels(counts)
    if len(levels) < 2:
        raise InputError(
            f"{name!r} has the one level {levels[0]!r} in the rows used, so it has no effect to "
            "estimate. Leave it out of the model."
        )
    if isinstance(variable, str) and census.kind == "text":
        _check_text_levels(variable, levels, counts.total())
    return _reference_first(variable, levels)


def _check_text_levels(name: str, levels: list[Level], n_rows: int) -> None:
    """Text that nobody declared a factor may be identifiers, or one level typed in two ways."""
    if len(levels) == n_rows > 2:
        raise InputError(
            f"{name!r} is text with a different value in every row, such as {levels[0]!r}, so it "
            f"would fit any response. Leave it out (y ~ . - {quoted(name)}) or make it the index."
        )
    spellings: dict[str, Level] = {}
    for level in levels:
        folded = unicodedata.normalize("NFKC", level_text(level)).casefold()
        other = spellings.setdefault(" ".join(folded.rstrip(".\0").split()), level)
        if other != level:
            raise InputError(
                f"{name!r} has both {other!r} and {level!r}, which may be one level typed in two "
                f"ways. Make them alike, or write C({quoted(name)}) to keep them apart."
            )


def _reference_first(variable: Variable, levels: list[Level]) -> tuple[Level, ...]:
    call = bare(variable)
    reference = dict(call.options).get("ref") if isinstance(call, Call) else None
    if reference is not None:
        position = positions_among([reference], levels)[0]
        if position < 0:
            raise InputError(
                f"The reference level of {label(variable)} is not in the rows used. "
                f"Choose one of {listed(levels)}."
            )
        levels.insert(0, levels.pop(position))
    return tuple(levels)


def positions_among(values: tuple[Level, ...] | list[Level], levels: list[Level]) -> list[int]:
    """Where each value is among the levels, or -1. The text "4" finds 4, and 1 finds True."""
    known: dict[Level, int] = {level_text(level): i for i, level in enumerate(levels)}
    known |= {level: i for i, level in enumerate(levels)}
    return [known.get(value, known.get(level_text(value), -1)) for value in values]


def listed(levels: list[Level]) -> str:
    return ", ".join(map(repr, levels[:10])) + (", ..." if len(levels) > 10 else "")
