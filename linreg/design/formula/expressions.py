"""Read one variable of a formula, such as ``log(x + 1)``, into a tree. Nothing is run.

R's spelling is rewritten as Python's, Python's parser builds the syntax tree, and only the
kinds of node listed here are accepted.
"""

from __future__ import annotations

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from linreg.design.formula.nodes import Call, Constant, Node, columns_in
from linreg.design.limits import MAX_CALL_LENGTH, MAX_NESTING, checked_degree
from linreg.errors import InputError

ELEMENTWISE = (
    *("log", "log2", "log10", "log1p", "exp", "exp2", "expm1", "sqrt", "cbrt", "abs"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh"),
    *("floor", "ceil", "round", "sign", "square"),
)
_SYNONYMS = {
    **{"factor": "C", "as.factor": "C", "relevel": "C", "absolute": "abs", "ceiling": "ceil"},
    **{"arcsin": "asin", "arccos": "acos", "arctan": "atan", "arcsinh": "asinh"},
    **{"pmin": "minimum", "pmax": "maximum", "power": "^"},
}
_INSTEAD = {
    "offset": "subtract an offset from the response: y - z ~ x",
    "Q": "put such a name in backticks",
    **dict.fromkeys(("mean", "sd", "std", "standardize"), "use center(x) or scale(x)"),
    **dict.fromkeys(("ifelse", "where"), "a comparison counts as 0 or 1: I((x > 3) * z)"),
}
# Each function's number of data arguments, then its options with their defaults.
_SIGNATURES: dict[str, tuple[int, dict[str, Any]]] = {
    **{name: (1, {}) for name in (*ELEMENTWISE, "I", "center")},
    **{name: (2, {}) for name in ("minimum", "maximum", "^")},
    "log": (1, {"base": None}),
    "C": (1, {"ref": None}),
    "poly": (1, {"degree": 1, "raw": False}),
    "scale": (1, {"center": True, "scale": True}),
}
_OPERATORS: dict[Any, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"},
    **{ast.Mod: "%", ast.FloorDiv: "//", ast.USub: "negative", ast.UAdd: "I"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.And: "and", ast.Or: "or", ast.Not: "not"},
}
_CONSTANTS = {"TRUE": True, "True": True, "FALSE": False, "False": False, "np.pi": np.pi}
_AS_PYTHON = {"^": "**", "&": "and", "|": "or", "!": "not", "%%": "%", "%/%": "//"}
_TOKEN = re.compile(
    r"""(?P<quoted>`(?:[^`\\]|\\.)*`)
      | (?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
      | (?P<number>(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?(?![\w.]))
      | (?P<name>\.{0,9}\w[\w.]*)
      | (?P<symbol>\*\*|//|%in%|%/?%|[<>=!]=|\S)""",
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int

    @property
    def content(self) -> str:
        """The text without its quotes."""
        if self.kind not in ("quoted", "string"):
            return self.text
        return re.sub(r"""\\([\\`"'])""", r"\1", self.text[1:-1])


def tokens_of(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        yield Token(str(match.lastgroup), match.group(), *match.span())


def quoted(name: str) -> str:
    """A column's name as a formula must spell it."""
    if re.fullmatch(r"[^\W\d][\w.]*", name) and name not in _CONSTANTS:
        return name
    return "`" + re.sub(r"([\\`])", r"\\\1", name) + "`"


def parse_variable(text: str) -> Call:
    """The tree of one call or arithmetic expression."""
    if len(text) > MAX_CALL_LENGTH:
        raise InputError(
            f"{text[:40]!r}... is longer than the limit of {MAX_CALL_LENGTH:,} characters for "
            "one term. Compute it as a column first."
        )
    node = _Reader(text).read()
    if not isinstance(node, Call) or not columns_in([node]):
        raise InputError(f"{text!r} is no function of a column. Remove it from the formula.")
    return node


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = list(tokens_of(text))
        # Names and constants hide behind placeholders, so Python sees none of the user's words.
        self.words = [self._as_python(i, token) for i, token in enumerate(self.tokens)]
        self.offsets = list(accumulate((len(word) + 1 for word in self.words), initial=0))

    def read(self) -> Node:
        try:
            tree = ast.parse(" ".join(self.words), mode="eval")
        except (SyntaxError, RecursionError, MemoryError):
            raise self._refusal("it is not well formed, or is nested too deeply") from None
        return self._node(tree.body, 0)

    def _as_python(self, position: int, token: Token) -> str:
        if token.kind != "symbol":
            return f"_{position}"
        if token.text[0] not in "+-*/^%<>=!&|(),":
            raise self._refusal(f"a formula cannot use {token.text!r} here")
        return _AS_PYTHON.get(token.text, token.text)

    def _refusal(self, cause: str) -> InputError:
        return InputError(
            f"Cannot use {self.text!r}: {cause}. A formula may hold column names, arithmetic and "
            "functions such as I, C, poly, scale, center, log, exp, sqrt and abs. "
            "Compute anything else as a column first."
        )

    def _token(self, placeholder: str) -> Token:
        return self.tokens[int(placeholder[1:])]

    def _source(self, tree: ast.expr) -> str:
        first = bisect_right(self.offsets, tree.col_offset) - 1
        last = bisect_left(self.offsets, tree.end_col_offset or 0) - 1
        return self.text[self.tokens[first].start : self.tokens[last].end]

    def _node(self, tree: ast.expr, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise self._refusal(f"it is nested past the limit of {MAX_NESTING} operations")
        match tree:
            case ast.Name(placeholder):
                return _leaf(self._token(placeholder))
            case ast.Call(ast.Name(placeholder)):
                return self._call(self._token(placeholder).text, tree, depth)
            case ast.BinOp(left, op, right):
                operator, operands = _OPERATORS.get(type(op)), [left, right]
            case ast.Compare(left, [comparison], [right]):
                operator, operands = _OPERATORS.get(type(comparison)), [left, right]
            case ast.UnaryOp(unary, operand):
                operator, operands = _OPERATORS.get(type(unary)), [operand]
            case ast.BoolOp(logical, operands):
                operator = _OPERATORS.get(type(logical))
            case _:
                operator = None
        if operator is None:
            raise self._refusal(f"{self._source(tree)!r} is not arithmetic")
        arguments = tuple(self._node(operand, depth + 1) for operand in operands)
        match operator, arguments:
            case "negative", [Constant(float(value))]:
                return Constant(-value)
        return Call(operator, arguments, text=self._source(tree))

    def _call(self, written: str, tree: ast.Call, depth: int) -> Call:
        name = re.sub(r"^(np|numpy)\.", "", written)
        name = _SYNONYMS.get(name, name)
        if name not in _SIGNATURES:
            hint = f" ({_INSTEAD[name]})" if name in _INSTEAD else ""
            raise self._refusal(f"{written!r} is not one of the known functions{hint}")
        if name == "poly" and depth:
            raise self._refusal("poly() gives several columns, so nothing can be applied to it")
        count, defaults = _SIGNATURES[name]
        given = dict(zip(defaults, tree.args[count:], strict=False))
        given |= {self._token(k.arg).text if k.arg else "**": k.value for k in tree.keywords}
        surplus = len(tree.args) + len(tree.keywords) - count - len(given)
        if len(tree.args) < count or surplus or given.keys() - defaults.keys():
            usage = ", ".join(["x", "z"][:count] + [f"{option}=" for option in defaults])
            raise self._refusal(f"the call is {written}({usage})")
        options = defaults | {key: self._option(key, value) for key, value in given.items()}
        if name == "center":
            name, options = "scale", {"center": True, "scale": False}
        arguments = tuple(self._node(argument, depth + 1) for argument in tree.args[:count])
        return Call(name, arguments, tuple(options.items()), self._source(tree))

    def _option(self, key: str, tree: ast.expr) -> Any:
        match tree:
            case ast.Call(ast.Name(f), [level], []) | ast.Call(
                ast.Name(f), [], [ast.keyword(value=level)]
            ) if key == "ref" and self._token(f).text == "Treatment":
                tree = level
        node = self._node(tree, 1)
        node = Constant(node == "T") if node in ("T", "F") and key != "ref" else node
        value = node.value if isinstance(node, Constant) else None
        if key == "degree" and isinstance(value, float):
            return checked_degree(int(value) if value.is_integer() else value)
        kind, wanted = {
            "ref": (float | str | bool, 'a level, as in ref="b"'),
            "base": (float, "a number"),
            "degree": (float, "a whole number"),
        }.get(key, (bool, "True or False"))
        if not isinstance(value, kind):
            raise self._refusal(f"{key} must be {wanted}")
        return value


def _leaf(token: Token) -> Node:
    if token.kind == "number":
        return Constant(float(token.text))
    if token.kind == "string":
        return Constant(token.content)
    if token.text in _CONSTANTS:
        return Constant(_CONSTANTS[token.text])
    return token.content
