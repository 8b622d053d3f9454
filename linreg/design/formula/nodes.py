"""A formula's variables as plain trees: column names, constants and calls."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeGuard

from linreg.design.transforms.base import Transform
from linreg.design.transforms.elementwise import Identity, Offset
from linreg.design.transforms.factor import Contrasts, Factor


class Constant(NamedTuple):
    value: int | float | str | bool


@dataclass(frozen=True)
class Call:
    """A function or operator. ``text`` is how the user wrote it, and names its column."""

    transform: Transform
    arguments: tuple[Node, ...]
    text: str = field(compare=False)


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


def learners_in(nodes: Iterable[Node]) -> tuple[Call, ...]:
    """The calls that learn from the rows, each after any that it contains."""
    calls = (node for node in walk(nodes) if isinstance(node, Call))
    return tuple(dict.fromkeys(call for call in calls if call.transform.state_size))


def bare(node: Node) -> Node:
    """The node inside any ``I()``."""
    while isinstance(node, Call) and node.transform == Identity():
        node = node.arguments[0]
    return node


def gives(node: Node) -> str | None:
    """What a call gives, as in `Transform`. What a column gives depends on the data."""
    inner = bare(node)
    return inner.transform.gives if isinstance(inner, Call) else None


def is_always_factor(variable: Variable) -> bool:
    return gives(variable) in ("factor", "boolean")


def is_offset(node: object) -> TypeGuard[Call]:
    return isinstance(node, Call) and isinstance(node.transform, Offset)


def is_sum_coded(variable: Variable) -> bool:
    call = bare(variable)
    factor = call.transform if isinstance(call, Call) else None
    return isinstance(factor, Factor) and factor.contrasts is Contrasts.SUM


def width(variable: Variable) -> int:
    """The number of columns in a numeric variable."""
    return variable.transform.width if isinstance(variable, Call) else 1
