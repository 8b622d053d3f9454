"""Read hypotheses such as ``"wt = 0, 2*hp - disp = 1"`` as data. Nothing is ever run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from linreg.arrays import Floats
from linreg.design.limits import MAX_NESTING, check_tested
from linreg.errors import InputError
from linreg.inference.names import Names
from linreg.inference.norms import unit_rows

# An operator, a number, or the positions of the coefficients that a name stands for.
Token = str | float | tuple[int, ...]

_NUMBER = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_OPERATOR = re.compile(r"==|[-+*/=,()]")
_QUOTED = re.compile(r"`([^`]*)`")
_INSIDE_WORD = re.compile(r"(?<=\w)\w")
_EXAMPLE = (
    'Write sums of multiples of the coefficients, such as "2*b - c" to estimate, or '
    '"a = 0, 2*b - c = 1" to test.'
)


def parse_hypothesis(
    hypothesis: str | Sequence[str], names: Names, apart: tuple[int, ...] = ()
) -> tuple[Floats, Floats, bool]:
    """The matrix and vector of ``left @ coef = right``, and whether it sets ``apart`` to zero.

    Those are the positions of a long term, which then gets no equations and no part in the others.
    """
    texts = _texts(hypothesis)
    equations = [_sides(each) for text in texts for each in _split(_tokens(text, names), ",")]
    if is_set := [[apart], [0.0]] in equations:
        equations.remove([[apart], [0.0]])
    with np.errstate(over="ignore", invalid="ignore"):
        rows = np.array([row for sides in equations for row in _restrictions(sides, names.size)])
    rows = rows.reshape(-1, names.size + 1)
    _check_finite(rows)
    _check_restricts(rows[:, :-1])
    if is_set:
        rows[:, apart] = 0.0
    _check_independent(rows[:, :-1])
    return rows[:, :-1], -rows[:, -1], is_set


def parse_combinations(combinations: str | Sequence[str], names: Names) -> tuple[list[str], Floats]:
    """Each expression's text, and its `linear_form`."""
    texts, forms = _texts(combinations), []
    for text in texts:
        tokens = _tokens(text, names)
        if "=" in tokens or "," in tokens:
            raise InputError(
                f"{text!r} is not one combination. Pass several as a list, and equations to test()."
            )
        with np.errstate(over="ignore", invalid="ignore"):
            forms.append(linear_form(tokens, names.size))
        _check_finite(forms[-1])
        if not any(isinstance(token, tuple) for token in tokens):
            raise InputError(
                f"{text!r} names no coefficient. If a coefficient's name looks like a number, "
                "put it in backticks."
            )
    return [text.strip() for text in texts], np.array(forms)


def _texts(given: str | Sequence[str]) -> Sequence[str]:
    texts: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
        raise InputError(f"The expression must be text, but is {given!r}. {_EXAMPLE}")
    return texts


def _check_finite(forms: Floats) -> None:
    if not np.isfinite(forms).all():
        raise InputError(f"The expression holds a number too large to use. {_EXAMPLE}")


def _tokens(text: str, names: Names) -> list[Token]:
    tokens: list[Token] = []
    rest = names.respelt(text).strip()
    while rest:
        # The longest reading wins, so a name may hold operators. On a tie a number wins.
        length, token = max(_readings(rest, names), key=lambda each: each[0], default=(0, ""))
        if isinstance(token, InputError):
            raise token
        if not length:
            raise _unreadable(rest, names)
        tokens.append(token)
        rest = rest[length:].lstrip()
    depths = _depths(tokens)
    if min(depths) < 0 or depths[-1] or max(depths) > MAX_NESTING:
        raise InputError(f"The expression has brackets that do not match, or too many. {_EXAMPLE}")
    return tokens


def _readings(text: str, names: Names) -> Iterator[tuple[int, Token | InputError]]:
    """Each token that the text may start with, and its length."""
    if found := _NUMBER.match(text):
        yield found.end(), float(found[0])
    if found := _OPERATOR.match(text):
        yield found.end(), found[0][0]
    if (found := _QUOTED.match(text)) and found[1] in names.meanings:
        yield found.end(), names.meanings[found[1]]
    for name, meaning in names.meanings.items():
        if name and text.startswith(name) and not _is_cut_short(text, len(name)):
            yield len(name), meaning


def _is_cut_short(text: str, end: int) -> bool:
    return bool(_INSIDE_WORD.match(text, end)) or text.startswith(("[", ":"), end)


def _unreadable(rest: str, names: Names) -> InputError:
    word = re.split(r"[=,]|\s[-+*/]", rest)[0].strip(" `")[:80]
    if word[:1] in ("<", ">", "!", "^"):
        return InputError(f"The expression cannot be read from {rest[:40]!r} on. {_EXAMPLE}")
    return names.unknown(word)


def _depths(tokens: list[Token]) -> list[int]:
    """How many brackets are open after each token."""
    return list(accumulate((token == "(") - (token == ")") for token in tokens))


def _split(tokens: list[Token], separator: str) -> list[list[Token]]:
    """The parts between the separators that no bracket encloses, less any brackets around each."""
    parts: list[list[Token]] = [[]]
    for token, depth in zip(tokens, _depths(tokens), strict=True):
        if token == separator and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    return [
        inner
        for part in parts
        for inner in (_split(part[1:-1], separator) if _is_enclosed(part) else [part])
    ]


def _is_enclosed(tokens: list[Token]) -> bool:
    return len(tokens) > 1 and all(_depths(tokens)[:-1])


def _sides(equation: list[Token]) -> list[list[Token]]:
    """An equation with no right side equals zero."""
    sides = _split(equation, "=")
    return sides if len(sides) > 1 else [*sides, [0.0]]


def _restrictions(sides: list[list[Token]], size: int) -> list[Floats]:
    """Rows ``r`` with ``r @ [coef, 1] = 0``."""
    match sides:
        case [[tuple(positions)], [0.0]]:
            check_tested("This test", len(positions), size)
            return [linear_form([(position,)], size) for position in positions]
    return [a - b for a, b in pairwise(linear_form(side, size) for side in sides)]


def linear_form(tokens: list[Token], size: int) -> Floats:
    """An expression as its multiple of each coefficient, and then its constant."""
    unread = tokens[::-1]
    form = _sum(unread, size)
    if unread:
        raise _not_linear()
    return form


# Each of the next three takes what it reads off the end of ``unread``.
def _sum(unread: list[Token], size: int) -> Floats:
    form = _product(unread, size)
    while unread and unread[-1] in ("+", "-"):
        form = form + _product(unread, size)
    return form


def _product(unread: list[Token], size: int) -> Floats:
    form = _factor(unread, size)
    while unread and unread[-1] not in ("+", "-", ")"):
        # Only a name or a bracket may follow with no operator, as in "2 a".
        if isinstance(unread[-1], float):
            raise _not_linear()
        operator = unread.pop() if unread[-1] in ("*", "/") else "*"
        other = _factor(unread, size)
        if operator == "*" and not form[:-1].any():
            form, other = other, form
        if other[:-1].any() or (operator == "/" and not other[-1]):
            raise _not_linear()
        form = form * other[-1] if operator == "*" else form / other[-1]
    return form


def _factor(unread: list[Token], size: int) -> Floats:
    sign, form = 1.0, np.zeros(size + 1)
    while unread and unread[-1] in ("+", "-"):
        sign *= -1 if unread.pop() == "-" else 1
    match unread.pop() if unread else ")":
        case float(number):
            form[-1] = number
        case (int(position),):
            form[position] = 1.0
        case tuple():
            raise InputError(
                "A term with several coefficients can only be tested whole, as "
                '"term = 0". Otherwise name its coefficients as fit.coef does.'
            )
        case "(":
            form = _sum(unread, size)
            unread.pop()
        case ")":
            raise InputError(f"The expression has an empty or unfinished side. {_EXAMPLE}")
        case _:
            raise _not_linear()
    return sign * form


def _not_linear() -> InputError:
    return InputError(f"The expression is not a linear one. {_EXAMPLE}")


def _check_restricts(left: Floats) -> None:
    if not left.any(axis=1).all():
        raise InputError(
            "An equation in the hypothesis restricts no coefficient. If a coefficient's name "
            "looks like a number, put it in backticks."
        )


def _check_independent(left: Floats) -> None:
    balanced = unit_rows(unit_rows(left.T)[0].T)[0]
    if len(left) and np.linalg.matrix_rank(balanced) < len(left):
        raise InputError(
            "An equation in the hypothesis repeats or contradicts the others. Leave it out."
        )
