"""The definitions of linear regression, as pure functions over an immutable `Model`.

Together they mirror PyTorch's ``nn.Linear(d, 1)``, ``mse_loss`` and ``optim.SGD``, and they
follow the linear regression specification of TorchLean. One body serves floats, fractions,
SymPy symbols and the values of `linreg.autodiff`. Exact input gives exact output, and one float
among the arguments makes the result a float. Shapes are checked at each call.

>>> from linreg import spec
>>> model = spec.Model(weights=[2], bias=1)
>>> spec.mse_loss(model, [[0], [1], [2]], [1, 3, 4])
Fraction(1, 3)
"""

from linreg.spec.closed_form import normal_equation
from linreg.spec.descent import train_step
from linreg.spec.gradients import (
    Gradients,
    backward,
    batched_backward,
    bias_deriv,
    input_deriv,
    weights_deriv,
)
from linreg.spec.loss import mse_loss, mse_loss_grad, r_squared
from linreg.spec.ops import Op, op
from linreg.spec.penalties import (
    elastic_net_loss,
    lasso_forward,
    lasso_loss,
    ridge_forward,
    ridge_loss,
    ridge_weights_deriv,
    soft_threshold,
)
from linreg.spec.polynomials import polynomial_features, polynomial_forward
from linreg.spec.prediction import batched_forward, forward
from linreg.spec.support.model import Model

__all__ = [
    "Gradients",
    "Model",
    "Op",
    "backward",
    "batched_backward",
    "batched_forward",
    "bias_deriv",
    "elastic_net_loss",
    "forward",
    "input_deriv",
    "lasso_forward",
    "lasso_loss",
    "mse_loss",
    "mse_loss_grad",
    "normal_equation",
    "op",
    "polynomial_features",
    "polynomial_forward",
    "r_squared",
    "ridge_forward",
    "ridge_loss",
    "ridge_weights_deriv",
    "soft_threshold",
    "train_step",
    "weights_deriv",
]
