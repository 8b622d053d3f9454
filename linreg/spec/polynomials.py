"""Curves from a linear model, through powers of the features."""

import numpy as np

from linreg.spec.prediction import forward
from linreg.spec.support.checks import checked
from linreg.spec.support.model import Model
from linreg.spec.support.shapes import Degree, Matrix, Scalar, Vector, d, k, n


@checked
def polynomial_features(
    x: Vector[d] | Matrix[n, d],
    degree: Degree,
) -> np.ndarray:
    """All first powers, then all squares, and so on, for one row or for a batch.

    There is no constant and there are no cross terms, so d features become d × degree.

    Examples
    --------
    >>> polynomial_features([2, 3], 3).tolist()
    [2, 3, 4, 9, 8, 27]
    """
    powers = [x**power for power in range(1, degree + 1)]
    return np.concatenate(powers, axis=-1)


@checked
def polynomial_forward(
    model: Model,
    x: Vector[k],
    degree: Degree,
) -> Scalar:
    """`forward` on the polynomial features of one row. The model has k × degree weights.

    Examples
    --------
    >>> polynomial_forward(Model([1, 10], 100), [3], degree=2)
    193
    """
    return forward(model, polynomial_features(x, degree))
