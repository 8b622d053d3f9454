"""How far the predictions ŷ are from the observed targets y."""

from linreg.spec.prediction import batched_forward
from linreg.spec.support.arithmetic import count, is_constant, mean, undefined
from linreg.spec.support.checks import checked
from linreg.spec.support.model import Model
from linreg.spec.support.shapes import Matrix, Scalar, Vector, d, n
from linreg.spec.support.squares import sum_of_squares


@checked
def mse_loss(model: Model, X: Matrix[n, d], y: Vector[n]) -> Scalar:
    """The mean squared error: (1/n) Σ(ŷ − y)².

    Examples
    --------
    >>> mse_loss(Model([2], 1), [[0], [1], [2]], [1, 3, 4])
    Fraction(1, 3)
    """
    return mean((batched_forward(model, X) - y) ** 2)


@checked
def mse_loss_grad(predictions: Vector[n], y: Vector[n]) -> Vector[n]:
    """The gradient of the mean squared error in the predictions: (2/n)(ŷ − y).

    Examples
    --------
    >>> mse_loss_grad([1.0, 5.0], [2.0, 3.0])
    array([-1.,  2.])
    """
    return 2 / count(y) * (predictions - y)


@checked
def r_squared(model: Model, X: Matrix[n, d], y: Vector[n]) -> Scalar:
    """The share of the variation in y that the model explains: 1 − SS_res / SS_tot.

    It is undefined for a constant y, which gives NaN and a warning.

    Examples
    --------
    >>> r_squared(Model([2], 1), [[0], [1], [2]], [1, 3, 4])
    Fraction(11, 14)
    """
    if is_constant(y):
        return undefined("R² is undefined: y is constant, so SS_tot is 0.")
    ss_res = sum_of_squares(y - batched_forward(model, X))
    ss_tot = sum_of_squares(y - mean(y))
    return 1 - ss_res / ss_tot
