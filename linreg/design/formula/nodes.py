"""A formula's variables as plain trees: column names, constants and known functions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
LOGICAL = (*COMPARISONS, "and", "or", "not")


class Constant(NamedTuple):
    value: float | str | bool


@dataclass(frozen=True)
class Call:
    """A function or operator. ``text`` is how the user wrote it, and names its column."""

    function: str
    arguments: tuple[Node, ...]
    options: tuple[tuple[str, Any], ...] = ()
    text: str = field(default="", compare=False)

    def option(self, name: str) -> Any:
        return dict(self.options)[name]


# A plain string is the name of a column.
Variable = str | Call
Node = Variable | Constant
# The variables that one term multiplies together.
Product = tuple[Variable, ...]


def label(variable: Variable) -> str:
    return variable if isinstance(variable, str) else variable.text


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """Every node, with each call after its arguments."""
    for node in nodes:
        if isinstance(node, Call):
            yield from walk(node.arguments)
        yield node


def columns_in(nodes: Iterable[Node]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(node for node in walk(nodes) if isinstance(node, str)))


def bare(node: Node) -> Node:
    """The node inside any ``I()``."""
    while isinstance(node, Call) and node.function == "I":
        node = node.arguments[0]
    return node


def calls(node: Node, *functions: str) -> bool:
    inner = bare(node)
    return isinstance(inner, Call) and inner.function in functions


def width(variable: Variable) -> int:
    """The number of columns in a numeric variable."""
    if isinstance(variable, Call) and variable.function == "poly":
        return int(variable.option("degree"))
    return 1


def learns(node: Node) -> bool:
    """Whether this call's result depends on the other rows."""
    if not isinstance(node, Call):
        return False
    return node.function == "scale" or (node.function == "poly" and not node.option("raw"))
