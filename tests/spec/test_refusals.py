import numpy as np
import pandas as pd
import pytest
import sympy as sp

from linreg import spec
from linreg.spec import Model

M, X, y = Model([1.0, 2.0], 0.0), np.ones((3, 2)), np.arange(3.0)
NO_X, NO_Y = np.empty((0, 2)), np.empty(0)
WITH_TARGETS = [
    spec.mse_loss,
    spec.r_squared,
    lambda *args: spec.train_step(*args, 0.1),
    lambda *args: spec.ridge_loss(*args, 1.0),
    lambda *args: spec.lasso_loss(*args, 1.0),
    lambda *args: spec.elastic_net_loss(*args, 0.5, 1.0),
    lambda model, X, y: spec.normal_equation(X, y),
]


@pytest.mark.parametrize("formula", WITH_TARGETS)
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (X, y[:, None], r"^y must have shape \(n,\), but has shape \(3, 1\). Pass np.ravel"),
        (X, y[:1], r"^y must have shape \(n,\) with n = 3 as in X"),
        (X, 1.0, r"^y must have shape \(n,\)"),
        (y, y, r"^X must have shape \(n, d\).*np.reshape"),
        (NO_X, NO_Y, "^X is empty"),
        ([], [], "^X is empty"),
        ([[1, 2], [3]], [1, 2], "^X is ragged"),
        (X, ["1", "2", "3"], "^y must hold real numbers.*'3'"),
        (X, [1, None, 3], "^y must hold real numbers.*None"),
        (X, y + 1j, "^y must hold real numbers.*complex"),
        (X, np.ma.array(y, mask=[0, 1, 0]), "^y has masked entries"),
        (pd.DataFrame(X), pd.Series(y)[::-1], "^y and X have the same labels in different orders"),
    ],
)
def test_a_bad_batch_is_refused_by_name(formula, X, y, message):
    with pytest.raises(ValueError, match=message):
        formula(M, X, y)


@pytest.mark.parametrize(
    ("formula", "args", "message"),
    [
        (Model, ([[1.0]], 0.0), r"^weights must have shape \(d,\)"),
        (Model, (np.ones((1, 1)), 0.0), r"^weights must have shape \(d,\)"),
        (Model, ([1.0], [0.0]), "^bias must be one number"),
        (spec.forward, (M, [1.0]), "^x must have shape .* d = 2 as in model"),
        (spec.forward, (M, X), r"^x must have shape \(d,\)"),
        (spec.batched_forward, (M, X.T), "^X must have shape .* d = 2 as in model"),
        (spec.batched_forward, (M, NO_X), "^X is empty"),
        (spec.mse_loss_grad, (y, y[:, None]), "^y must have shape"),
        (spec.mse_loss_grad, (NO_Y, NO_Y), "^predictions is empty"),
        (spec.weights_deriv, (y, y), "^grad_output must be a scalar"),
        (spec.bias_deriv, (y,), "^grad_output must be a scalar"),
        (spec.input_deriv, (y, y), "^grad_output must be a scalar"),
        (spec.batched_backward, (M, X, y[:, None]), "^grad_output must have shape"),
        (spec.batched_backward, (M, NO_X, NO_Y), "^X is empty"),
        (spec.polynomial_features, (NO_X, 2), "^x is empty"),
        (spec.polynomial_features, (np.ones((1, 1, 1)), 2), r"\(d,\) or \(n, d\)"),
        (spec.polynomial_forward, (M, [1.0], 3), "^model must have .* 1 × 3 weights"),
    ],
)
def test_a_wrong_shape_is_refused_by_name(formula, args, message):
    with pytest.raises(ValueError, match=message):
        formula(*args)


@pytest.mark.parametrize("bad", [-1, -1e-300, np.nan, np.inf, sp.Symbol("t", negative=True)])
@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("lam", lambda bad: spec.ridge_loss(M, X, y, bad)),
        ("lam", lambda bad: spec.ridge_weights_deriv(M, X, y, bad)),
        ("lam", lambda bad: spec.lasso_loss(M, X, y, bad)),
        ("alpha", lambda bad: spec.elastic_net_loss(M, X, y, 0.5, bad)),
        ("l1_ratio", lambda bad: spec.elastic_net_loss(M, X, y, bad, 1.0)),
        ("threshold", lambda bad: spec.soft_threshold(y, bad)),
        ("learning_rate", lambda bad: spec.train_step(M, X, y, bad)),
    ],
)
def test_a_setting_out_of_range_is_refused_by_name(name, call, bad):
    call(0.0)
    call(1.0)
    with pytest.raises(ValueError, match=f"^{name} must be"):
        call(bad)


def test_l1_ratio_stops_at_one():
    with pytest.raises(ValueError, match=r"^l1_ratio must be between 0 and 1"):
        spec.elastic_net_loss(M, X, y, 1.0001, 1.0)


@pytest.mark.parametrize("degree", [0, -1, 2.5, True, "2", 10**9, np.array([1, 2])])
def test_a_bad_degree_is_refused(degree):
    with pytest.raises(ValueError, match=r"^degree must be an integer"):
        spec.polynomial_features(y, degree)


def test_a_tuple_is_no_model():
    with pytest.raises(TypeError, match="must be a Model"):
        spec.forward(([1.0], 0.0), [1.0])
