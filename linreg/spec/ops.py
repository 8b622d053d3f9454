"""A function together with its rule for carrying a gradient back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from linreg.spec.gradients import backward
from linreg.spec.prediction import forward
from linreg.spec.support.arithmetic import as_row, shaped_like
from linreg.spec.support.checks import checked
from linreg.spec.support.model import Model


@dataclass(frozen=True)
class Op:
    """A differentiable step. `linreg.autodiff.primitive` puts one on the tape.

    Parameters
    ----------
    forward : callable
        ``forward(x)`` gives the output.
    backward : callable
        ``backward(x, grad_output)`` gives the gradient in `x`.

    Examples
    --------
    >>> square = Op(lambda x: x**2, lambda x, grad_output: 2 * x * grad_output)
    >>> square.forward(3), square.backward(3, 1)
    (9, 6)
    """

    forward: Callable[..., Any]
    backward: Callable[..., Any]

    def then(self, outer: "Op") -> "Op":
        """This step followed by `outer`. The gradient follows the chain rule.

        Examples
        --------
        >>> chain = op(Model([2], 1)).then(op(Model([10], 0)))
        >>> chain.forward(3), chain.backward(3, 1)
        (70, 20)
        """
        return Op(
            forward=lambda x: outer.forward(self.forward(x)),
            backward=lambda x, grad_output: self.backward(
                x, outer.backward(self.forward(x), grad_output)
            ),
        )


@checked
def op(model: Model) -> Op:
    """The model as a differentiable function of its input.

    A model with one weight also takes a scalar, so it can follow another model.

    Examples
    --------
    >>> line = op(Model([2.0, 3.0], 1.0))
    >>> line.backward([10.0, 100.0], 1.0)
    array([2., 3.])
    """
    return Op(
        forward=lambda x: forward(model, as_row(x)),
        backward=lambda x, grad_output: shaped_like(
            x,
            backward(model, as_row(x), grad_output).dX,
        ),
    )
