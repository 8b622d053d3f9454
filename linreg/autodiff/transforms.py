"""Turn a function into its gradient, and an `Op` into a step of the tape."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from linreg.autodiff.rules import Rule
from linreg.autodiff.sweep import Adjoints, sweep
from linreg.autodiff.tape import Step, Tape, as_floats
from linreg.autodiff.values import TWO_TAPES, Value, lift, record
from linreg.spec import Model, Op


def grad(f: Callable[..., Any]) -> Callable[..., tuple[Any, ...]]:
    """The function that gives the gradient of `f` in each of its arguments.

    Parameters
    ----------
    f : callable
        Takes scalars, arrays or `spec.Model` values, and returns a scalar. Keyword arguments
        are passed on as constants.

    Returns
    -------
    callable
        Gives a tuple with one gradient per positional argument, each shaped like it.

    Examples
    --------
    >>> from linreg import spec
    >>> model, X, y = spec.Model([1.0], 0.0), [[1.0], [2.0]], [2.0, 4.0]
    >>> grad(spec.mse_loss)(model, X, y)[0]
    Model(weights=[-5.0], bias=-3.0)
    """
    both = value_and_grad(f)
    return lambda *args, **constants: both(*args, **constants)[1]


def value_and_grad(f: Callable[..., Any]) -> Callable[..., tuple[float, tuple[Any, ...]]]:
    """Like `grad`, but the function gives ``(value, gradients)`` from one evaluation.

    Parameters
    ----------
    f : callable
        As for `grad`.

    Returns
    -------
    callable

    Examples
    --------
    >>> value_and_grad(lambda x, y: x * y)(2, 5)
    (10.0, (5.0, 2.0))
    """

    def both(*args: Any, **constants: Any) -> tuple[float, tuple[Any, ...]]:
        steps, output = evaluate(f, args, constants)
        return float(steps[output].value), gradients(args, sweep(steps, output))

    return both


def primitive(op: Op, name: str = "op") -> Callable[[Any], Any]:
    """A function that applies `op` as one step, whose gradient is ``op.backward``.

    Parameters
    ----------
    op : spec.Op
    name : str
        What `trace` calls the step.

    Returns
    -------
    callable

    Examples
    --------
    >>> from linreg import spec
    >>> line = primitive(spec.op(spec.Model([2.0, 3.0], 1.0)))
    >>> grad(lambda x: line(x) ** 2)([1.0, 1.0])
    (array([24., 36.]),)
    """

    def vjp(g: Any, out: Any, x: Any) -> Any:
        gradient = as_floats(op.backward(x, g))
        if gradient.shape != x.shape:
            raise ValueError(
                f"{name}.backward must return the shape of its input, {x.shape}, "
                f"but returned {gradient.shape}."
            )
        return gradient

    notation = name.replace("{", "{{").replace("}", "}}") + "({})"
    rule = Rule(notation, lambda x: as_floats(op.forward(x)), [vjp])
    return lambda x: record(rule, x)


def evaluate(
    f: Callable[..., Any], args: Sequence[Any], constants: dict[str, Any]
) -> tuple[list[Step], int]:
    """Run `f` on a new tape. Gives the steps, inputs first, and the position of the output."""
    tape = Tape()
    output = lift(f(*[_watch(tape, arg) for arg in args], **constants))
    if output.shape:
        raise ValueError(
            f"A gradient needs a scalar output, but the function returned shape {output.shape}. "
            "Take its sum or mean."
        )
    if type(output) is not Value:
        return tape.steps, tape.append(Step(output))
    if output.tape is not tape:
        raise ValueError(TWO_TAPES)
    return tape.steps, output.position


def gradients(args: Sequence[Any], adjoints: Adjoints) -> tuple[Any, ...]:
    """The adjoints of the inputs, grouped as the arguments were."""
    inputs = (adjoints[position] for position in range(2 * len(args)))
    return tuple(
        Model(next(inputs), next(inputs)) if isinstance(arg, Model) else next(inputs)
        for arg in args
    )


def _watch(tape: Tape, arg: Any) -> Any:
    if isinstance(arg, Model):
        return Model(_watch(tape, arg.weights), _watch(tape, arg.bias))
    tape.check_labels(arg)
    data = lift(arg)
    if type(data) is Value:
        raise ValueError(TWO_TAPES)
    return Value(tape, Step(np.copy(data) if data.ndim else data))
