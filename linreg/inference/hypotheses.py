"""Read hypotheses such as ``"wt = 0, 2*hp - disp = 1"`` as data. Nothing is ever run."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from linreg.arrays import Floats
from linreg.errors import InputError
from linreg.inference.norms import unit_rows

# An operator, a number, or the positions of the coefficients that a name stands for.
Token = str | float | tuple[int, ...]

_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_OPERATOR = re.compile(r"==|[-+*/=,]")
_QUOTED = re.compile(r"`([^`]*)`")
_INSIDE_WORD = re.compile(r"(?<=\w)\w")
_EXAMPLE = 'Write linear equations in the coefficients, such as "a = 0, 2*b - c = 1".'


def parse_hypothesis(
    hypothesis: str | Sequence[str], names: Mapping[str, tuple[int, ...]], size: int
) -> tuple[Floats, Floats]:
    """The matrix and vector of ``left @ coef = right``.

    ``names`` gives the positions, among ``size`` coefficients, that each name stands for.
    """
    texts: Sequence[Any] = hypothesis if isinstance(hypothesis, list | tuple) else [hypothesis]
    if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
        raise InputError(f"The hypothesis must be text, but is {hypothesis!r}. {_EXAMPLE}")
    rows = [
        row
        for text in texts
        for equation in _split(list(_tokens(text, names)), ",")
        for row in _restrictions(equation, size)
    ]
    left, right = np.array(rows)[:, :-1], -np.array(rows)[:, -1]
    _check_independent(left)
    return left, right


def _tokens(text: str, names: Mapping[str, tuple[int, ...]]) -> Iterator[Token]:
    at = 0
    while at < len(text):
        if text[at].isspace():
            at += 1
            continue
        # The longest reading wins, so a name may hold operators. On a tie a number wins.
        readings: list[tuple[int, Token]] = []
        if found := _NUMBER.match(text, at):
            readings.append((found.end(), float(found[0])))
        if found := _OPERATOR.match(text, at):
            readings.append((found.end(), found[0][0]))
        if (found := _QUOTED.match(text, at)) and found[1] in names:
            readings.append((found.end(), names[found[1]]))
        readings += [
            (at + len(name), positions)
            for name, positions in names.items()
            if name and text.startswith(name, at) and not _INSIDE_WORD.match(text, at + len(name))
        ]
        if not readings:
            raise _unknown_name(text[at:], list(names))
        at, token = max(readings, key=lambda reading: reading[0])
        yield token


def _unknown_name(rest: str, names: list[str]) -> InputError:
    word = re.split(r"[=,]|\s[-+*/]", rest)[0].strip(" `")[:80]
    if word[:1] in ("<", ">", "!", "(", "^"):
        return InputError(f"The hypothesis cannot be read from {rest[:40]!r} on. {_EXAMPLE}")
    folded = {name.casefold(): name for name in names}
    [nearest] = difflib.get_close_matches(word.casefold(), folded, n=1, cutoff=0)
    return InputError(
        f"The hypothesis names {word!r}, which is not a coefficient of this fit. "
        f"The nearest is {folded[nearest]!r}; fit.coef lists them all."
    )


def _split(tokens: list[Token], separator: str) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token == separator:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _restrictions(equation: list[Token], size: int) -> list[Floats]:
    """Rows ``r`` with ``r @ [coef, 1] = 0``. An equation with no right side equals zero."""
    sides = _split(equation, "=")
    if len(sides) == 1:
        sides.append([0.0])
    match sides:
        case [[tuple(positions)], [0.0]]:
            return [_linear([(position,)], size) for position in positions]
    return [a - b for a, b in pairwise(_linear(side, size) for side in sides)]


def _linear(tokens: list[Token], size: int) -> Floats:
    """A sum of products, as its multiple of each coefficient and then its constant."""
    row = np.zeros(size + 1)
    product: list[Token] = []
    for token in tokens:
        if token in ("+", "-") and product and not isinstance(product[-1], str):
            _add_product(row, product)
            product = []
        product.append(token)
    _add_product(row, product)
    if not np.isfinite(row).all():
        raise InputError(f"The hypothesis holds a number too large to use. {_EXAMPLE}")
    return row


def _add_product(row: Floats, tokens: list[Any]) -> None:
    multiple, position, operator = 1.0, -1, "*"
    for token in tokens:
        if token in ("+", "-"):
            multiple *= -1 if token == "-" else 1
        elif token in ("*", "/") and not operator:
            operator = token
        elif isinstance(token, float) and operator and (token or operator == "*"):
            multiple, operator = multiple * token if operator == "*" else multiple / token, ""
        elif isinstance(token, tuple) and position < 0 and operator != "/":
            if len(token) != 1:
                raise InputError(
                    "A term with several coefficients can only be tested whole, as "
                    '"term = 0". Otherwise name its coefficients as fit.coef does.'
                )
            position, operator = token[0], ""
        else:
            raise InputError(f"The hypothesis is not a linear equation. {_EXAMPLE}")
    if operator:
        raise InputError(f"The hypothesis has an empty or unfinished side. {_EXAMPLE}")
    row[position] += multiple


def _check_independent(left: Floats) -> None:
    if not left.any(axis=1).all():
        raise InputError(
            "An equation in the hypothesis restricts no coefficient. If a coefficient's name "
            "looks like a number, put it in backticks."
        )
    balanced = unit_rows(unit_rows(left.T)[0].T)[0]
    if np.linalg.matrix_rank(balanced) < len(left):
        raise InputError(
            "An equation in the hypothesis repeats or contradicts the others. Leave it out."
        )
