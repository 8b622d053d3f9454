"""The prediction of a linear model."""

from linreg.spec.support.checks import checked
from linreg.spec.support.model import Model
from linreg.spec.support.shapes import Matrix, Scalar, Vector, d, n


@checked
def forward(model: Model, x: Vector[d]) -> Scalar:
    """The prediction for one row: ŷ = w·x + b.

    Examples
    --------
    >>> forward(Model([2, 3], 1), [10, 100])
    321
    """
    return model.weights @ x + model.bias


@checked
def batched_forward(model: Model, X: Matrix[n, d]) -> Vector[n]:
    """The prediction for each row: ŷ = Xw + b.

    Examples
    --------
    >>> batched_forward(Model([2.0], 1.0), [[0], [1], [2]])
    array([1., 3., 5.])
    """
    return X @ model.weights + model.bias
