"""From a formula's text to its response and its terms, in R's order.

formulaic parses the operators between variables. It is shown only placeholders, so it has
nothing to evaluate. Terms are expanded here, where their number is checked as it grows.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from linreg.caching import cached
from linreg.design.formula.expressions import Token, parse_variable, quoted, tokens_of
from linreg.design.formula.nodes import Product, Variable, columns_in, label, width
from linreg.design.limits import MAX_FORMULA_LENGTH, MAX_INTERACTIONS, MAX_NESTING
from linreg.errors import InputError

# An ordered set of terms. Each is the sorted positions of its variables.
Terms = dict[tuple[int, ...], None]

_OPERATORS = {"+", "-", "*", ":", "/", "^", "**", "%in%", "(", ")"}
_DOT = "dot"


@dataclass(frozen=True, eq=False)
class Formula:
    """A parsed formula. ``variables`` holds None where it has a ``.``."""

    text: str
    response: Variable
    variables: tuple[Variable | None, ...]
    tree: Any

    @cached
    def columns(self) -> tuple[str, ...]:
        """Every column that the formula spells out, even one that it only removes."""
        return columns_in([self.response, *(v for v in self.variables if v is not None)])

    @cached
    def has_dot(self) -> bool:
        return None in self.variables

    def expand(self, others: tuple[str, ...]) -> tuple[tuple[Product, ...], bool]:
        """The terms, with ``others`` for ``.``, and whether there is an intercept."""
        written = dict.fromkeys(self.variables)
        listed = (v for item in written for v in (others if item is None else [item]))
        ordered = list(dict.fromkeys(listed))
        expansion = _Expansion(self, ordered, others)
        terms = sorted(expansion.terms(self.tree), key=len)
        products = tuple([tuple([ordered[i] for i in term]) for term in terms])
        if (self.response,) in products:
            raise InputError(
                f"{label(self.response)!r} is on both sides of the formula. "
                "Remove it from the right."
            )
        return products, expansion.intercept


@functools.lru_cache(maxsize=128)
def parse_formula(text: str) -> Formula:
    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError(
            f"The formula has {len(text):,} characters, and the limit is {MAX_FORMULA_LENGTH:,}. "
            "Write 'y ~ .' for all the other columns, or pass (X, y)."
        )
    tokens = list(tokens_of(text))
    tildes = [i for i, token in enumerate(tokens) if token.text == "~"]
    if len(tildes) != 1 or tildes[0] in (0, len(tokens) - 1):
        raise _malformed(text, "it needs one '~', with the response on its left: 'y ~ x'")
    words, variables = _placeholders(text, tokens[tildes[0] + 1 :])
    return Formula(text, _response(text, tokens[: tildes[0]]), variables, _tree(text, words))


def _malformed(text: str, cause: str) -> InputError:
    shown = text if len(text) < 200 else text[:200] + "..."
    return InputError(f"Cannot read the formula {shown!r}: {cause}.")


def _response(text: str, tokens: list[Token]) -> Variable:
    source = text[tokens[0].start : tokens[-1].end]
    if all(token.kind == "name" for token in tokens) and len(tokens) > 1:
        raise _malformed(text, f"put a name with spaces in backticks, as in `{source}`")
    if len(tokens) == 1 and tokens[0].kind in ("name", "quoted"):
        return tokens[0].content
    response = parse_variable(source)
    if width(response) > 1:
        raise _malformed(text, "the response must be one column")
    return response


def _placeholders(text: str, tokens: list[Token]) -> tuple[list[str], tuple[Variable | None, ...]]:
    """The right-hand side with ``v0``, ``v1``, ... in place of its variables."""
    words: list[str] = []
    variables: list[Variable | None] = []
    position = 0
    while position < len(tokens):
        token, after = tokens[position], position + 1
        if position and token.kind != "symbol" and tokens[position - 1].kind != "symbol":
            pair = text[tokens[position - 1].start : token.end]
            raise _malformed(text, f"join terms with '+', or put a name in backticks: `{pair}`")
        if token.text in _OPERATORS:
            words.append(token.text)
        elif token.kind == "number":
            words.append(f"n{token.text}" if token.text.isdigit() else "n")
        elif token.text == ".":
            words.append(_DOT)
            variables.append(None)
        elif token.kind in ("name", "quoted"):
            words.append(f"v{len(variables)}")
            if after < len(tokens) and tokens[after].text == "(":
                after = _past_brackets(text, tokens, after)
                variables.append(parse_variable(text[token.start : tokens[after - 1].end]))
            else:
                variables.append(token.content)
        else:
            raise _malformed(
                text,
                f"{token.text!r} cannot stand between terms. Put arithmetic inside I(), and a "
                "name with unusual characters in backticks",
            )
        position = after
    return words, tuple(variables)


def _past_brackets(text: str, tokens: list[Token], opening: int) -> int:
    depth = 0
    for position in range(opening, len(tokens)):
        depth += {"(": 1, ")": -1}.get(tokens[position].text, 0)
        if depth == 0:
            return position + 1
    raise _malformed(text, "a bracket is not closed")


@functools.cache
def _parser() -> Any:
    from formulaic.parser import DefaultFormulaParser

    parser = DefaultFormulaParser(include_intercept=False)
    # In R, %in% binds more tightly than *, and less than :.
    operators = parser.operator_resolver.operator_table
    operators["in"][0].precedence = operators["*"][0].precedence + 1
    return parser


def _tree(text: str, words: list[str]) -> Any:
    from formulaic.errors import FormulaParsingError

    try:
        tree = _parser().get_ast(" ".join(words))
    except FormulaParsingError:
        tree = None
    if tree is None:
        raise _malformed(text, "an operator or a bracket is missing or out of place")
    return tree


class _Expansion:
    """R's algebra of terms, applied to formulaic's tree."""

    def __init__(self, formula: Formula, ordered: list[Variable], others: tuple[str, ...]) -> None:
        self.formula, self.ordered, self.others = formula, ordered, others
        self.positions = {variable: i for i, variable in enumerate(ordered)}
        self.intercept = True
        self.steps = 0

    def terms(self, node: Any, adding: bool = True, depth: int = 0) -> Terms:
        if depth > MAX_NESTING:
            raise self._refusal(f"it is nested past the limit of {MAX_NESTING} brackets")
        # A long sum is a deep tree, so its left edge is walked without recursion.
        pending = []
        while len(getattr(node, "args", ())) == 2:
            pending.append((node.operator.symbol, node.args[1]))
            node = node.args[0]
        if hasattr(node, "args"):
            pending.append((node.operator.symbol, node.args[0]))
        terms = {} if hasattr(node, "args") else self._leaf(node.token, adding)
        for symbol, operand in reversed(pending):
            if symbol in ("^", "**"):
                terms = self._power(terms, getattr(operand, "token", ""))
                continue
            right = self.terms(operand, adding != (symbol == "-"), depth + 1)
            terms = self._combine(symbol, terms, right)
        return terms

    def _refusal(self, cause: str) -> InputError:
        return _malformed(self.formula.text, cause)

    def _leaf(self, word: str, adding: bool) -> Terms:
        if word == _DOT:
            return {(self.positions[name],): None for name in self.others}
        if word in ("n0", "n1"):
            self.intercept = (word == "n1") == adding
            return {}
        variable = self.formula.variables[int(word[1:])] if word[0] == "v" else None
        if variable is None:
            raise self._refusal("only 0 and 1 can be terms. Put arithmetic inside I(): I(2 * x)")
        return {(self.positions[variable],): None}

    def _combine(self, symbol: str, left: Terms, right: Terms) -> Terms:
        self._spend(len(right))
        if symbol == "+":
            left.update(right)
            return left
        if symbol == "-":
            for term in right:
                left.pop(term, None)
            return left
        if not (left and right):
            raise self._refusal(f"{symbol!r} needs a term on each side. Put arithmetic inside I()")
        if symbol == ":":
            return self._cross(left, right)
        if symbol == "*":
            return left | right | self._cross(left, right)
        if symbol == "/":
            return left | self._cross(_all_of(left), right)
        return self._cross(left, _all_of(right))

    def _power(self, base: Terms, word: str) -> Terms:
        exponent = int(word[1:10]) if word[1:].isdigit() and word[0] == "n" else 0
        if len(base) == 1:
            variables = (self.ordered[i] for i in next(iter(base)))
            name = "*".join(quoted(v) if isinstance(v, str) else v.text for v in variables)
            raise self._refusal(
                "between terms, ^ and ** cross terms and do not raise to a power. "
                f"For a power, write I({name}^{exponent or 'p'})"
            )
        if not exponent:
            raise self._refusal("^ needs a whole number after it, as in (a + b + c)^2")
        terms = base
        for _ in range(min(exponent, len(base)) - 1):
            terms = self._cross(base, terms)
        return terms

    def _cross(self, left: Terms, right: Terms) -> Terms:
        crossed: Terms = {}
        for a in left:
            self._spend(len(right) * len(a))
            crossed.update({tuple(sorted({*a, *b})): None for b in right})
            if len(crossed) > MAX_INTERACTIONS:
                raise self._too_large()
        return crossed

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > 10 * MAX_INTERACTIONS + 2 * len(self.others):
            raise self._too_large()

    def _too_large(self) -> InputError:
        return self._refusal(
            f"it expands past the limit of {MAX_INTERACTIONS:,} interactions. "
            "Cross fewer variables, or lower the power"
        )


def _all_of(terms: Iterable[tuple[int, ...]]) -> Terms:
    return {tuple(sorted({position for term in terms for position in term})): None}
