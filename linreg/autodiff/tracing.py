"""A record of one evaluation and its backward sweep, for people to read."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from linreg.autodiff.graph import Graph, draw
from linreg.autodiff.sweep import sweep
from linreg.autodiff.table import Row, as_html, as_text, describe
from linreg.autodiff.tape import Step
from linreg.autodiff.transforms import evaluate, gradients
from linreg.spec import Model

_SUBSCRIPTS = str.maketrans("-0123456789", "₋₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True, repr=False, eq=False)
class Trace:
    """The evaluation table of a function. It prints as text and shows as HTML.

    Attributes
    ----------
    rows : tuple
        One named tuple a variable: ``name``, ``expression``, ``value`` and ``adjoint``.
    value : float
    gradient : tuple
        One gradient per argument.

    Examples
    --------
    >>> trace(lambda x: x * x, 3).rows[-1]
    Row(name='v₁', expression='v₀ · v₀', value=9.0, adjoint=1.0)
    """

    rows: tuple[Row, ...]
    value: float
    gradient: tuple[Any, ...]
    _steps: list[Step] = field(repr=False)
    _output: int = field(repr=False)

    @property
    def n_operations(self) -> int:
        """How many steps the backward sweep takes."""
        return sum(step.rule is not None for step in self._steps)

    def graph(self, swept: int | None = None) -> Graph:
        """Draw the computation as SVG, in the text colour of the page that shows it.

        Parameters
        ----------
        swept : int, optional
            Show the adjoints after this many steps of the sweep, from 0 to `n_operations`, and
            highlight the latest step. By default the sweep is complete.

        Returns
        -------
        Graph
            It shows in a notebook.

        Examples
        --------
        >>> "<svg" in trace(lambda x: x * x, 3).graph()
        True
        """
        depths = _depths(self._steps)
        parents = [_parents(step) for step in self._steps]
        if swept is None:
            return draw(self.rows, parents, depths, active=None)
        if swept not in range(self.n_operations + 1):
            raise ValueError(f"swept must be from 0 to {self.n_operations}, but is {swept}.")
        stop = len(self._steps) - swept
        adjoints = sweep(self._steps, self._output, stop)
        rows = [
            row._replace(adjoint=adjoints[at] if at in adjoints.reached else None)
            for at, row in enumerate(self.rows)
        ]
        return draw(rows, parents, depths, active=stop if swept else None)

    def __repr__(self) -> str:
        return as_text(self.rows)

    def _repr_html_(self) -> str:
        return as_html(self.rows)


def trace(f: Callable[..., Any], *args: Any) -> Trace:
    """Evaluate `f`, sweep backward, and keep every value and adjoint.

    The inputs are numbered up to v₀. The operations follow, level by level.

    Parameters
    ----------
    f : callable
        As for `grad`.
    *args
        The point at which to evaluate it.

    Returns
    -------
    Trace

    Examples
    --------
    >>> import numpy as np
    >>> trace(lambda x1, x2: np.log(x1) + x1 * x2 - np.sin(x2), 2, 5)
    Variable  Expression      Value  Adjoint
    v₋₁       x₁                  2      5.5
    v₀        x₂                  5  1.71634
    v₁        ln v₋₁       0.693147        1
    v₂        v₋₁ · v₀           10        1
    v₃        sin v₀      -0.958924       -1
    v₄        v₁ + v₂       10.6931        1
    v₅        v₄ − v₃       11.6521        1
    """
    steps, output = _by_level(*evaluate(f, args, {}))
    adjoints = sweep(steps, output)
    inputs = _input_names(f, args)
    names = [f"v{at - len(inputs) + 1}".translate(_SUBSCRIPTS) for at in range(len(steps))]
    rows = tuple(
        Row(
            names[at],
            inputs[at] if at < len(inputs) else _expression(step, names),
            step.value if step.value.ndim else float(step.value),
            adjoints[at],
        )
        for at, step in enumerate(steps)
    )
    return Trace(rows, rows[output].value, gradients(args, adjoints), steps, output)


def _parents(step: Step) -> list[int]:
    return [parent for parent in step.parents if parent is not None]


def _depths(steps: Sequence[Step]) -> list[int]:
    depths: list[int] = []
    for step in steps:
        depths.append(max((depths[parent] + 1 for parent in _parents(step)), default=0))
    return depths


def _by_level(steps: list[Step], output: int) -> tuple[list[Step], int]:
    order = sorted(range(len(steps)), key=_depths(steps).__getitem__)
    moved: dict[int | None, int] = {old: new for new, old in enumerate(order)}
    ordered = [steps[old] for old in order]
    return [s._replace(parents=tuple(map(moved.get, s.parents))) for s in ordered], moved[output]


def _input_names(f: Callable[..., Any], args: Sequence[Any]) -> list[str]:
    code = getattr(inspect.unwrap(f), "__code__", None) if inspect.isfunction(f) else None
    declared = code.co_varnames[: code.co_argcount] if code else ()
    names = []
    for at, arg in enumerate(args):
        name = declared[at] if at < len(declared) else f"x{at + 1}"
        name = re.sub(r"\d+$", lambda digits: digits[0].translate(_SUBSCRIPTS), name)
        names += [f"{name}.weights", f"{name}.bias"] if isinstance(arg, Model) else [name]
    return names


def _expression(step: Step, names: Sequence[str]) -> str:
    if step.rule is None:
        return describe(step.value)
    terms = [
        describe(operand) if parent is None else names[parent]
        for operand, parent in zip(step.operands, step.parents, strict=True)
    ]
    return step.rule.notation.format(*[f"({t})" if t.startswith("-") else t for t in terms])
