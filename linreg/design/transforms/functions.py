"""The one table of what a formula may call. Nothing outside it can be run.

An entry gives a function's arguments and makes its `Transform`, which says what it learns, how
it evaluates, and its derivative. A fit saves each call as its text and its state, and no more.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from linreg.design import double_double
from linreg.design.transforms.base import Transform
from linreg.design.transforms.cut import Cut
from linreg.design.transforms.elementwise import (
    Comparison,
    Connective,
    Identity,
    Log,
    Not,
    Offset,
    Power,
    Precise,
    Rounded,
)
from linreg.design.transforms.factor import Contrasts, Factor, Relevel
from linreg.design.transforms.orthogonal import Poly, Scale
from linreg.design.transforms.splines import BSplines, NaturalSplines


class Option(NamedTuple):
    """The types of constant that an option takes, and how an error describes them.

    With ``many`` it takes a list of them, written ``c(1, 2)`` or ``[1, 2]``.
    """

    types: tuple[type, ...]
    description: str
    many: bool = False


class Function(NamedTuple):
    """``make`` takes the options, which may follow the ``arity`` data arguments in this order."""

    make: Callable[..., Transform]
    options: Mapping[str, Option] = {}
    arity: int = 1


FLAG = Option((bool,), "True or False")
NUMBER = Option((int, float), "a number")
WHOLE = Option((int,), "a whole number")
LEVEL = Option((int, float, str, bool), 'a level, as in ref="b"')
CODING = Option(LEVEL.types, 'contr.sum, contr.treatment or a reference level, as in "b"')
NUMBERS = Option(NUMBER.types, "numbers, as in c(1, 2)", many=True)
LEVELS = Option(LEVEL.types, 'levels, as in c("lo", "hi")', many=True)
CONTRASTS = {
    **dict.fromkeys(("contr.sum", "Sum"), Contrasts.SUM),
    **dict.fromkeys(("contr.treatment", "Treatment"), Contrasts.TREATMENT),
}
_KNOTS = {"df": WHOLE, "knots": NUMBERS}
_ENDS = {"intercept": FLAG, "Boundary.knots": NUMBERS}


def _rounded(function: Callable[..., Any], arity: int = 1) -> Function:
    return Function(partial(Rounded, function), arity=arity)


FUNCTIONS: dict[str, Function] = {
    "I": Function(Identity),
    "offset": Function(Offset),
    "C": Function(Factor.coded, {"contr": CODING, "ref": LEVEL, "levels": LEVELS}),
    "factor": Function(Factor, {"levels": LEVELS, "ref": LEVEL}),
    "relevel": Function(Relevel, {"ref": LEVEL}),
    "poly": Function(Poly, {"degree": WHOLE, "raw": FLAG}),
    "bs": Function(BSplines, {**_KNOTS, "degree": WHOLE, **_ENDS}),
    "ns": Function(NaturalSplines, {**_KNOTS, **_ENDS}),
    "cut": Function(
        Cut,
        {
            "breaks": NUMBERS,
            "labels": LEVELS,
            "include.lowest": FLAG,
            "right": FLAG,
            "dig.lab": WHOLE,
        },
    ),
    "scale": Function(Scale, {"center": FLAG, "scale": FLAG}),
    "center": Function(partial(Scale, scale=False)),
    "log": Function(Log, {"base": NUMBER}),
    "square": Function(partial(Precise, double_double.square)),
    "power": Function(Power, arity=2),
    "pmin": _rounded(np.minimum, arity=2),
    "pmax": _rounded(np.maximum, arity=2),
    **{
        name: _rounded(getattr(np, name))
        for name in (
            *("log2", "log10", "log1p", "exp", "exp2", "expm1", "sqrt", "cbrt"),
            *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh"),
            *("abs", "sign", "floor", "ceil", "round"),
        )
    },
}
SYNONYMS = {
    **{"as.factor": "factor", "absolute": "abs", "ceiling": "ceil"},
    **{"arcsin": "asin", "arccos": "acos", "arctan": "atan", "arcsinh": "asinh"},
    **{"minimum": "pmin", "maximum": "pmax"},
}
# What to write in place of a familiar function that is not here.
INSTEAD = {
    "cr": "ns(x, df) is a natural cubic spline",
    "c": "it can only list the values of an option, as in knots=c(1, 2)",
    "Q": "put such a name in backticks",
    **dict.fromkeys(("mean", "sd", "std", "standardize"), "use center(x) or scale(x)"),
    **dict.fromkeys(("ifelse", "where"), "a comparison counts as 0 or 1: I((x > 3) * z)"),
}
# By the names that Python's syntax tree gives them.
OPERATORS: dict[str, Transform] = {
    "UAdd": Identity(),
    "USub": Precise(double_double.negative),
    "Add": Precise(double_double.add),
    "Sub": Precise(double_double.subtract),
    "Mult": Precise(double_double.multiply),
    "Div": Rounded(np.divide),
    "Mod": Precise(double_double.remainder),
    "FloorDiv": Precise(double_double.floor_divide),
    "Pow": Power(),
    "Lt": Comparison(np.less),
    "LtE": Comparison(np.less_equal),
    "Gt": Comparison(np.greater),
    "GtE": Comparison(np.greater_equal),
    "Eq": Comparison(np.equal),
    "NotEq": Comparison(np.not_equal),
    "And": Connective(decisive=False),
    "Or": Connective(decisive=True),
    "Not": Not(),
}
