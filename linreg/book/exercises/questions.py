"""What can be marked: an exercise of the catalogue, or a function that the book lists."""

import functools
import inspect
import textwrap
from dataclasses import dataclass
from types import CodeType
from typing import Any

from linreg import spec
from linreg.autodiff.sweep import sweep
from linreg.autodiff.transforms import evaluate, gradients
from linreg.book.exercises import catalogue
from linreg.book.exercises.arguments import Arguments, parameters_of
from linreg.book.outputs import emit
from linreg.book.prover.calls import Function
from linreg.book.witness import spec_functions
from linreg.spec.support.checks import Parameter
from linreg.spec.support.shapes import Matrix, Scalar, Vector, d, n

_STUB_COLUMNS = 40


@dataclass(frozen=True)
class Question:
    """An answer must give what `reference` gives."""

    reference: Function

    @property
    def name(self) -> str:
        return self.reference.__name__

    @property
    def parameters(self) -> list[Parameter]:
        return parameters_of(_USES.get(self.reference, self.reference))

    @property
    def forbidden(self) -> list[CodeType]:
        """A listing may build on other functions of the package. An exercise may not."""
        functions = [self.reference]
        if self.reference in exercises().values():
            functions += spec_functions().values()
        return [inspect.unwrap(function).__code__ for function in functions]

    def result(self, function: Function, arguments: Arguments) -> Any:
        """What an answer, or the reference, gives at these arguments."""
        if use := _USES.get(self.reference):
            return use(*arguments.values(), function=function)
        return function(*arguments.values())


@functools.cache
def exercises() -> dict[str, Function]:
    functions = inspect.getmembers(catalogue, inspect.isfunction)
    return {name: each for name, each in functions if each.__module__ == catalogue.__name__}


@functools.cache
def listings() -> dict[str, Function]:
    return {function.__name__: function for function in (*spec_functions().values(), *_USES)}


def question_named(name: str) -> Question:
    if reference := (exercises() | listings()).get(name):
        return Question(reference)
    raise ValueError(
        f"{name!r} is neither an exercise nor a function of linreg.spec. Keep the name that the "
        "exercise gives, or say what to mark against, as in mark(f, spec.mse_loss)."
    )


def exercise(*names: str) -> None:
    """Set exercises of the catalogue: each one's task, and a stub to complete."""
    for name in names:
        task = inspect.getdoc(exercises()[name])
        markdown = (
            f'<div class="linreg-exercise" data-name="{name}">\n\n'
            f"**Marked by proof.** {task}\n\n```python\n{stub(name)}\n```\n\n"
            '<p class="linreg-route">In this chapter\'s notebook, complete the function with '
            f"NumPy and run <code>book.mark({name})</code>.</p>\n\n</div>"
        )
        emit("markdown", markdown, f"{task}\n\n{stub(name)}")


def stub(name: str) -> str:
    """The first line of an exercise's function, and the shapes of its arrays.

    >>> print(stub("predictions"))
    def predictions(X, w, b):
        # Shapes: X (n, d), w (d,)
        return ...
    """
    parameters = parameters_of(exercises()[name])
    lines = [f"def {name}({', '.join(each.name for each in parameters)}):"]
    # A tilde holds each shape on one line.
    shapes = [f"{each.name} {each.layouts[0]}" for each in parameters if each.layouts[0]]
    text = ", ".join(shape.replace("'", "").replace(" ", "~") for shape in shapes)
    comment = textwrap.wrap(f"Shapes: {text}", _STUB_COLUMNS - len("    # ")) if shapes else []
    lines += [f"    # {line.replace('~', ' ')}" for line in comment]
    return "\n".join([*lines, "    return ..."])


def _use_op(model: spec.Model, x: Vector[d], grad_output: Scalar, *, function: Function) -> Any:
    step = function(model)
    return step.forward(x), step.backward(x, grad_output)


def _use_then(model: spec.Model, x: Vector[d], grad_output: Scalar, *, function: Function) -> Any:
    cube = spec.Op(lambda value: value**3, lambda value, above: 3 * value**2 * above)
    chain = function(spec.op(model), cube)
    return chain.forward(x), chain.backward(x, grad_output)


def _use_sweep(X: Matrix[n, d], w: Vector[d], *, function: Function) -> Any:
    inputs = X.astype(float), w.astype(float)
    steps, output = evaluate(lambda X, w: ((X @ w) ** 2).sum() * w.sum(), inputs, {})
    return gradients(inputs, function(steps, output, 0))


# These take or return more than numbers, so they are compared by a use that is made of them.
_USES: dict[Function, Function] = {spec.op: _use_op, spec.Op.then: _use_then, sweep: _use_sweep}
