"""One step of gradient descent."""

from linreg.spec.loss import mse_loss_grad
from linreg.spec.prediction import batched_forward
from linreg.spec.support.arithmetic import mean
from linreg.spec.support.checks import checked
from linreg.spec.support.model import Model
from linreg.spec.support.shapes import Matrix, NonNegative, Scalar, Vector, d, n


@checked
def train_step(
    model: Model,
    X: Matrix[n, d],
    y: Vector[n],
    learning_rate: NonNegative,
) -> tuple[Scalar, Model]:
    """The loss before the step, and the model after it: w − η Xᵀg and b − η Σg.

    Examples
    --------
    >>> loss, model = train_step(Model([0.0], 0.0), [[1.0], [2.0]], [2.0, 4.0], 0.125)
    >>> float(loss), model
    (10.0, Model(weights=[1.25], bias=0.75))
    """
    predictions = batched_forward(model, X)
    loss = mean((predictions - y) ** 2)
    g = mse_loss_grad(predictions, y)
    # As batched_backward, without the n x d gradient in X.
    dW, db = X.T @ g, g.sum()
    return loss, Model(
        weights=model.weights - learning_rate * dW,
        bias=model.bias - learning_rate * db,
    )
