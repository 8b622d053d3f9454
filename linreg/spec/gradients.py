"""Carry g = dL/dŷ, the gradient from above, back to the weights, the bias and the input."""

from typing import NamedTuple

import numpy as np

from linreg.spec.support.checks import checked
from linreg.spec.support.model import Model
from linreg.spec.support.shapes import Matrix, Scalar, Vector, d, n


class Gradients(NamedTuple):
    """The gradients of a loss in the weights, the bias and the input, in that order.

    Examples
    --------
    >>> backward(Model([2.0], 1.0), [5.0], 3.0).db
    3.0
    """

    dW: np.ndarray
    db: Scalar
    dX: np.ndarray  # Shaped like the input.


@checked
def weights_deriv(x: Vector[d], grad_output: Scalar) -> Vector[d]:
    """The gradient in the weights, for one row: g x.

    Examples
    --------
    >>> weights_deriv([1.0, 2.0], 3.0)
    array([3., 6.])
    """
    return grad_output * x


@checked
def bias_deriv(grad_output: Scalar) -> Scalar:
    """The gradient in the bias, for one row: g.

    Examples
    --------
    >>> bias_deriv(3.0)
    3.0
    """
    return grad_output


@checked
def input_deriv(weights: Vector[d], grad_output: Scalar) -> Vector[d]:
    """The gradient in the input, for one row: g w.

    Examples
    --------
    >>> input_deriv([4.0, 5.0], 3.0)
    array([12., 15.])
    """
    return grad_output * weights


@checked
def backward(model: Model, x: Vector[d], grad_output: Scalar) -> Gradients:
    """All three gradients, for one row: (g x, g, g w).

    Examples
    --------
    >>> backward(Model([4.0, 5.0], 0.0), [1.0, 2.0], 3.0)
    Gradients(dW=array([3., 6.]), db=3.0, dX=array([12., 15.]))
    """
    return Gradients(
        dW=weights_deriv(x, grad_output),
        db=bias_deriv(grad_output),
        dX=input_deriv(model.weights, grad_output),
    )


@checked
def batched_backward(
    model: Model,
    X: Matrix[n, d],
    grad_output: Vector[n],
) -> Gradients:
    """All three gradients, for a batch: (Xᵀg, Σg, g wᵀ).

    The gradients in the parameters are summed over the rows, not averaged.

    Examples
    --------
    >>> dW, db, dX = batched_backward(Model([2], 0), [[1], [3]], [10, 100])
    >>> dW.tolist(), db, dX.tolist()
    ([310], 110, [[20], [200]])
    """
    return Gradients(
        dW=X.T @ grad_output,
        db=grad_output.sum(),
        dX=np.outer(grad_output, model.weights),
    )
