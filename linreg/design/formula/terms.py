"""From a formula's text to its response and its terms: Wilkinson and Rogers' notation, as in R."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

from linreg.design.formula.expressions import Token, parse_variable, quoted, tokens_of
from linreg.design.formula.nodes import Call, Product, Variable, columns_in, is_offset, label, width
from linreg.design.limits import (
    MAX_CROSSING_STEPS,
    MAX_FORMULA_LENGTH,
    MAX_INTERACTIONS,
    MAX_NESTING,
)
from linreg.errors import InputError

# An ordered set of terms. Each is the sorted positions of its variables.
Terms = dict[tuple[int, ...], None]

# The operators that cross terms, from the one that binds least tightly. Sums bind less still.
_CROSSINGS = (("*", "/"), ("%in%",), (":",))
_SYMBOLS = {"+", "-", "*", "/", "%in%", ":", "^", "**", "(", ")", "."}


@dataclass(frozen=True)
class ParsedFormula:
    """``words`` is the right-hand side: variables, and tokens for its operators and numbers.

    ``absorbed`` has the columns of each factor after a ``|``.
    """

    text: str
    response: Variable
    words: tuple[Variable | Token, ...]
    absorbed: tuple[tuple[str, ...], ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that the formula spells out, even one that it only removes."""
        return columns_in([self.response, *(w for w in self.words if not isinstance(w, Token))])

    @property
    def offsets(self) -> tuple[Call, ...]:
        return tuple(dict.fromkeys(filter(is_offset, self.words)))

    @property
    def has_dot(self) -> bool:
        return "." in map(_symbol, self.words)

    def expand(self, others: tuple[str, ...]) -> tuple[tuple[Product, ...], bool]:
        """The terms in R's order, with ``others`` for ``.``, and whether there is an intercept."""
        expansion = _Expansion(self, others)
        terms = sorted(expansion.whole(), key=len)
        variables = list(expansion.positions)
        products = tuple(tuple(variables[i] for i in term) for term in terms)
        if (self.response,) in products:
            raise InputError(
                f"{label(self.response)!r} is on both sides of the formula. "
                "Remove it from the right."
            )
        for offset in self.offsets:
            if [term for term in products if offset in term] != [(offset,)]:
                raise _malformed(
                    self.text,
                    f"{offset.text} can only be added, not crossed or removed. Put any arithmetic "
                    "inside it, as in offset(-z)",
                )
        return tuple(term for term in products if not is_offset(term[0])), expansion.intercept


def parse_formula(text: str) -> ParsedFormula:
    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError(
            f"The formula has {len(text):,} characters, and the limit is {MAX_FORMULA_LENGTH:,}. "
            "Write 'y ~ .' for all the other columns, or pass (X, y)."
        )
    tokens = list(tokens_of(text))
    tildes = [i for i, token in enumerate(tokens) if token.text == "~"]
    if len(tildes) != 1 or tildes[0] in (0, len(tokens) - 1):
        raise _malformed(text, "it needs one '~', with the response on its left: 'y ~ x'")
    right, absorbed = _split_at_bar(text, tokens[tildes[0] + 1 :])
    words, response = _words(text, right), _response(text, tokens[: tildes[0]])
    if any(response in term for term in absorbed):
        raise _malformed(text, f"{label(response)!r} is on both sides. Remove it from the right")
    return ParsedFormula(text, response, words, absorbed)


def _split_at_bar(
    text: str, tokens: list[Token]
) -> tuple[list[Token], tuple[tuple[str, ...], ...]]:
    """The tokens before any ``|`` outside brackets, and the factors after it."""
    depths = accumulate({"(": 1, ")": -1}.get(token.text, 0) for token in tokens)
    bar = next((i for i, depth in enumerate(depths) if not depth and tokens[i].text == "|"), None)
    if bar is None:
        return tokens, ()
    if bar == 0:
        raise _malformed(text, "for effects with no predictors, write y ~ 1 | firm")
    names, joins = tokens[bar + 1 :: 2], ["+", *(token.text for token in tokens[bar + 2 :: 2])]
    named = len(names) == len(joins) and all(name.kind in ("name", "quoted") for name in names)
    if not named or set(joins) - {"+", ":"}:
        raise _malformed(
            text, "after one '|', name the columns to absorb, as in | worker + firm:year"
        )
    terms: list[dict[str, None]] = []
    for join, name in zip(joins, names, strict=True):
        if join == "+":
            terms.append({})
        terms[-1][name.content] = None
    return tokens[:bar], tuple({frozenset(term): tuple(term) for term in terms}.values())


def _malformed(text: str, cause: str) -> InputError:
    shown = text if len(text) < 200 else text[:200] + "..."
    return InputError(f"Cannot read the formula {shown!r}: {cause}.")


def _symbol(word: Variable | Token) -> str | None:
    return word.text if isinstance(word, Token) else None


def _response(text: str, tokens: list[Token]) -> Variable:
    source = text[tokens[0].start : tokens[-1].end]
    if all(token.kind == "name" for token in tokens) and len(tokens) > 1:
        raise _malformed(text, f"put a name with spaces in backticks, as in `{source}`")
    if len(tokens) == 1 and tokens[0].kind in ("name", "quoted"):
        return tokens[0].content
    response = parse_variable(source)
    if is_offset(response):
        raise _malformed(text, "offset() belongs on the right of '~'")
    if width(response) > 1:
        raise _malformed(text, "the response must be one column")
    return response


def _words(text: str, tokens: list[Token]) -> tuple[Variable | Token, ...]:
    """The tokens, with each name or call made a variable."""
    words: list[Variable | Token] = []
    position = 0
    while position < len(tokens):
        token, after = tokens[position], position + 1
        if position and token.kind != "symbol" and tokens[position - 1].kind != "symbol":
            pair = text[tokens[position - 1].start : token.end]
            raise _malformed(text, f"join terms with '+', or put a name in backticks: `{pair}`")
        if token.text in _SYMBOLS or token.kind == "number":
            words.append(token)
        elif token.kind not in ("name", "quoted"):
            raise _malformed(
                text,
                f"{token.text!r} cannot stand between terms. Put arithmetic inside I(), and a "
                "name with unusual characters in backticks",
            )
        elif after < len(tokens) and tokens[after].text == "(":
            after = _past_brackets(text, tokens, after)
            words.append(parse_variable(text[token.start : tokens[after - 1].end]))
        else:
            words.append(token.content)
        position = after
    return tuple(words)


def _past_brackets(text: str, tokens: list[Token], opening: int) -> int:
    depth = 0
    for position in range(opening, len(tokens)):
        depth += {"(": 1, ")": -1}.get(tokens[position].text, 0)
        if depth == 0:
            return position + 1
    raise _malformed(text, "a bracket is not closed")


class _Expansion:
    """The algebra of terms, by recursive descent. Their number is checked as it grows.

    ``adding`` is false in what is being removed, where ``1`` takes the intercept away.
    """

    def __init__(self, formula: ParsedFormula, others: tuple[str, ...]) -> None:
        self.text, self.others = formula.text, others
        self.unread = list(reversed(formula.words))
        # Each variable's number, in order of first appearance.
        self.positions: dict[Variable, int] = {}
        self.intercept = True
        self.depth = self.steps = 0

    def whole(self) -> Terms:
        terms = self._sum(adding=True)
        if self.unread:
            raise self._misplaced()
        return terms

    def _take(self, *symbols: str) -> str | None:
        """Read the next word, if it is one of these."""
        found = self.unread and _symbol(self.unread[-1]) in symbols
        return _symbol(self.unread.pop()) if found else None

    def _signs(self) -> list[str]:
        return list(iter(lambda: self._take("+", "-"), None))

    def _sum(self, adding: bool) -> Terms:
        terms: Terms = {}
        signs = self._signs()
        while True:
            removes = signs.count("-") % 2 == 1
            operand = self._crossing(adding != removes)
            self._spend(len(operand))
            if removes:
                for term in operand:
                    terms.pop(term, None)
            else:
                terms.update(operand)
            if not (signs := self._signs()):
                return terms

    def _crossing(self, adding: bool, level: int = 0) -> Terms:
        if level == len(_CROSSINGS):
            return self._power(adding)
        left = self._crossing(adding, level + 1)
        while symbol := self._take(*_CROSSINGS[level]):
            right = self._crossing(adding, level + 1)
            if not (left and right):
                raise self._refusal(
                    f"{symbol!r} needs a term on each side. Put arithmetic inside I()"
                )
            match symbol:
                case ":":
                    left = self._cross(left, right)
                case "*":
                    left = left | right | self._cross(left, right)
                case "/":
                    left = left | self._cross(_all_of(left), right)
                case "%in%":
                    left = self._cross(left, _all_of(right))
        return left

    def _power(self, adding: bool) -> Terms:
        terms = base = self._operand(adding)
        if not self._take("^", "**"):
            return terms
        exponent = self._exponent()
        if len(base) == 1:
            variables = (list(self.positions)[i] for i in next(iter(base)))
            name = "*".join(quoted(v) if isinstance(v, str) else v.text for v in variables)
            raise self._refusal(
                "between terms, ^ and ** cross terms and do not raise to a power. "
                f"For a power, write I({name}^{exponent or 'p'})"
            )
        if not exponent:
            raise self._refusal("^ needs a whole number after it, as in (a + b + c)^2")
        for _ in range(min(exponent, len(base)) - 1):
            terms = self._cross(base, terms)
        return terms

    def _exponent(self) -> int:
        """The whole number that comes next, in brackets or not, or else 0."""
        bracketed = self._take("(")
        digits = (_symbol(self.unread.pop()) if self.unread else None) or ""
        closed = not bracketed or self._take(")")
        return int(digits[:9]) if digits.isdigit() and closed else 0

    def _operand(self, adding: bool) -> Terms:
        if self._take("("):
            return self._bracketed(adding)
        if self._take("."):
            return self._single(self.others)
        if constant := self._take("0", "1"):
            self.intercept = (constant == "1") == adding
            return {}
        word = self.unread.pop() if self.unread else None
        if isinstance(word, Token) and word.kind == "number":
            raise self._refusal("only 0 and 1 can be terms. Put arithmetic inside I(): I(2 * x)")
        if word is None or isinstance(word, Token):
            raise self._misplaced()
        return self._single([word])

    def _bracketed(self, adding: bool) -> Terms:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self._refusal(f"it is nested past the limit of {MAX_NESTING} brackets")
        terms = self._sum(adding)
        if not self._take(")"):
            raise self._misplaced()
        self.depth -= 1
        return terms

    def _single(self, variables: Iterable[Variable]) -> Terms:
        return {(self.positions.setdefault(v, len(self.positions)),): None for v in variables}

    def _cross(self, left: Terms, right: Terms) -> Terms:
        crossed: Terms = {}
        for a in left:
            self._spend(len(right) * len(a))
            crossed.update({tuple(sorted({*a, *b})): None for b in right})
            if len(crossed) > MAX_INTERACTIONS:
                raise self._too_large()
        return crossed

    def _spend(self, steps: int) -> None:
        """Bound the work too, since crossing the same terms again and again adds none."""
        self.steps += steps
        if self.steps > MAX_CROSSING_STEPS + 2 * len(self.others):
            raise self._too_large()

    def _refusal(self, cause: str) -> InputError:
        return _malformed(self.text, cause)

    def _misplaced(self) -> InputError:
        return self._refusal("an operator or a bracket is missing or out of place")

    def _too_large(self) -> InputError:
        return self._refusal(
            f"it expands past the limit of {MAX_INTERACTIONS:,} interactions. "
            "Cross fewer variables, or lower the power"
        )


def _all_of(terms: Iterable[tuple[int, ...]]) -> Terms:
    return {tuple(sorted({position for term in terms for position in term})): None}
