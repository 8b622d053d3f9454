"""The table of primitives: how each computes its value, and how it carries a gradient back.

A rule has one vector-Jacobian product (VJP) for each operand. A VJP takes the gradient `g` from
above, the step's own value `out`, and then the operands.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np


class Rule(NamedTuple):
    notation: str
    forward: Callable[..., Any]
    vjps: Sequence[Callable[..., Any]]


class Scatter(NamedTuple):
    """A gradient that is zero except at `index`, so that reading one entry costs one entry."""

    where: Any
    gradient: Any


def _rule(notation: str, ufunc: np.ufunc, *vjps: Callable[..., Any]) -> tuple[np.ufunc, Rule]:
    return ufunc, Rule(notation, ufunc, vjps)


def _power_base(g: Any, out: Any, x: Any, p: Any) -> Any:
    # x⁰ is constant, even at x = 0, where x⁻¹ is infinite.
    return g * p * x ** (p - (p != 0))


def _power_exponent(g: Any, out: Any, x: Any, p: Any) -> Any:
    # 0ᵖ is constant, although ln 0 is infinite.
    return g * out * np.log(x + (x == 0))


def _larger(g: Any, out: Any, x: Any, y: Any) -> Any:
    """All of g where x is the larger, and half of it in a tie."""
    return g * ((x > y) + 0.5 * (x == y))


def _smaller(g: Any, out: Any, x: Any, y: Any) -> Any:
    return _larger(g, out, y, x)


def _as_matrices(g: Any, A: Any, B: Any) -> tuple[Any, Any, Any]:
    """A vector is a column on the right of @, and a row on its left."""
    if B.ndim == 1:
        g, B = g[..., None], B[:, None]
    if A.ndim == 1:
        g, A = g[..., None, :], A[None, :]
    return g, A, B


def _matmul_left(g: Any, out: Any, A: Any, B: Any) -> Any:
    G, _, matrix = _as_matrices(g, A, B)
    return (G @ matrix.mT)[..., 0, :] if A.ndim == 1 else G @ matrix.mT


def _matmul_right(g: Any, out: Any, A: Any, B: Any) -> Any:
    G, matrix, _ = _as_matrices(g, A, B)
    return (matrix.mT @ G)[..., 0] if B.ndim == 1 else matrix.mT @ G


UFUNCS = dict(
    [
        _rule("{} + {}", np.add, lambda g, out, x, y: g, lambda g, out, x, y: g),
        _rule("{} − {}", np.subtract, lambda g, out, x, y: g, lambda g, out, x, y: -g),
        _rule("{} · {}", np.multiply, lambda g, out, x, y: g * y, lambda g, out, x, y: g * x),
        _rule("{} / {}", np.divide, lambda g, out, x, y: g / y, lambda g, out, x, y: -g * out / y),
        _rule("{} ^ {}", np.power, _power_base, _power_exponent),
        _rule("{} @ {}", np.matmul, _matmul_left, _matmul_right),
        _rule("max({}, {})", np.maximum, _larger, _smaller),
        _rule("min({}, {})", np.minimum, _smaller, _larger),
        _rule("+{}", np.positive, lambda g, out, x: g),
        _rule("−{}", np.negative, lambda g, out, x: -g),
        _rule("{}²", np.square, lambda g, out, x: 2 * g * x),
        _rule("√{}", np.sqrt, lambda g, out, x: g / (2 * out)),
        _rule("ln {}", np.log, lambda g, out, x: g / x),
        _rule("exp {}", np.exp, lambda g, out, x: g * out),
        _rule("sin {}", np.sin, lambda g, out, x: g * np.cos(x)),
        _rule("cos {}", np.cos, lambda g, out, x: -g * np.sin(x)),
        _rule("tanh {}", np.tanh, lambda g, out, x: g * (1 - out**2)),
        _rule("|{}|", np.absolute, lambda g, out, x: g * np.sign(x)),
        _rule("sign {}", np.sign, lambda g, out, x: np.zeros_like(g)),
    ]
)


def summation(axis: Any, keepdims: bool) -> Rule:
    def spread(g: Any, out: Any, x: Any) -> Any:
        return np.broadcast_to(g if keepdims or axis is None else np.expand_dims(g, axis), x.shape)

    return Rule("Σ {}", lambda x: x.sum(axis=axis, keepdims=keepdims), [spread])


def indexing(index: Any) -> Rule:
    label = index if isinstance(index, int) else "…"
    return Rule(f"{{}}[{label}]", lambda x: x[index], [lambda g, out, x: Scatter(index, g)])


def reshaping(shape: Any) -> Rule:
    return Rule("reshape {}", lambda x: x.reshape(shape), [lambda g, out, x: g.reshape(x.shape)])


def transposition(axes: Sequence[int]) -> Rule:
    undo = np.argsort(axes)
    return Rule("{}ᵀ", lambda x: x.transpose(axes), [lambda g, out, x: g.transpose(undo)])


def selection(condition: np.ndarray) -> Rule:
    return Rule(
        "{} or {}",
        lambda x, y: np.where(condition, x, y),
        [
            lambda g, out, x, y: np.where(condition, g, 0),
            lambda g, out, x, y: np.where(condition, 0, g),
        ],
    )


def concatenation(lengths: Sequence[int], axis: int) -> Rule:
    def piece(start: int, stop: int) -> Callable[..., Any]:
        return lambda g, *_: g.swapaxes(0, axis)[start:stop].swapaxes(0, axis)

    stops = np.cumsum(lengths).tolist()
    return Rule(
        "join(" + ", ".join(["{}"] * len(lengths)) + ")",
        lambda *parts: np.concatenate(parts, axis=axis),
        [piece(stop - length, stop) for length, stop in zip(lengths, stops, strict=True)],
    )
