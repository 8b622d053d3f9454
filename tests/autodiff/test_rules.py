"""Each rule, and each `spec` gradient, against SymPy at seeded random points."""

import numpy as np
import pytest
import sympy as sp

from linreg import spec
from linreg.autodiff import grad, primitive, value_and_grad
from linreg.autodiff.rules import UFUNCS
from linreg.spec import Model

seeds = pytest.mark.parametrize("seed", range(3))
IN_SYMPY = {
    np.maximum: sp.Max,
    np.minimum: sp.Min,
    **{
        getattr(np, f): getattr(sp, f) for f in ["log", "exp", "sin", "cos", "tanh", "sqrt", "sign"]
    },
}


def assert_matches_sympy(f, args, symbolic_f=None):
    symbols = [sp.symarray(f"a{k}", np.shape(arg), real=True) for k, arg in enumerate(args)]
    point = {
        symbol: sp.Rational(value)
        for array, arg in zip(symbols, args, strict=True)
        for symbol, value in zip(array.flat, np.ravel(arg), strict=True)
    }
    expression = (symbolic_f or f)(*(array[()] for array in symbols))
    value, gradients = value_and_grad(f)(*args)
    assert value == pytest.approx(float(expression.xreplace(point)), rel=1e-12)
    for array, gradient in zip(symbols, gradients, strict=True):
        slopes = [float(expression.diff(symbol).xreplace(point)) for symbol in array.flat]
        expected = np.reshape(np.array(slopes, float), array.shape)
        np.testing.assert_allclose(gradient, expected, rtol=1e-11, atol=1e-14, strict=True)


@seeds
@pytest.mark.parametrize("ufunc", [u for u in UFUNCS if u is not np.matmul], ids=str)
def test_each_elementwise_rule(ufunc, seed):
    rng = np.random.default_rng(seed)
    args = [rng.normal(size=shape) for shape in [(2, 1), (3,)][: ufunc.nin]]
    if ufunc in (np.log, np.sqrt, np.power):
        args[0] = abs(args[0])
    twin = np.frompyfunc(IN_SYMPY[ufunc], ufunc.nin, 1) if ufunc in IN_SYMPY else ufunc
    assert_matches_sympy(
        lambda *xs: ((ufunc(*xs) + 2) ** 2).sum(), args, lambda *xs: ((twin(*xs) + 2) ** 2).sum()
    )


@pytest.mark.parametrize(
    ("f", "shapes"),
    [
        *(
            (lambda a, b: a @ b, [left, right])
            for left in [(2,), (3, 2), (2, 1, 2)]
            for right in [(2,), (2, 3), (2, 2, 1)]
        ),
        (lambda a: np.arange(6).reshape(3, 2) @ a, [(2,)]),
        (lambda a, b: 2 - a / b + 3 / a - b**3 + 2**a, [(), (2,)]),
        (lambda a: -abs(+a), [(3,)]),
        (lambda a: a.sum(axis=-1), [(2, 3)]),
        (lambda a: np.sum(a, axis=(0, 2), keepdims=True), [(2, 2, 2)]),
        (lambda a: a - np.mean(a, axis=0) * a.mean(), [(3, 2)]),
        (lambda a: a[[0, 0, 2]] + a[1] * a[::-1] + a[np.array([True, False, False])], [(3,)]),
        (lambda a, b: (a + b) * a[0] + b[1], [(2,), (2,)]),
        (lambda a: a[1:, None, 0] * a.T[0, 1], [(3, 2)]),
        (lambda a: np.transpose(a, (1, -1, 0)).reshape(3, 4)[1], [(2, 3, 2)]),
        (lambda a, b: np.concatenate([a, 2 * b, [[1], [2]]], axis=-1), [(2, 2), (2, 1)]),
        (lambda a, b: np.stack([a, b * a], axis=1), [(2,), (2,)]),
        (lambda a, b: np.array([a, b, 3]) * a, [(), ()]),
        (lambda a, b: np.outer(a, b).dot(b) + np.dot(2, a), [(2,), (3,)]),
        (lambda a, b: np.where([True, False], a, b), [(2,), ()]),
        (lambda a: sum(row * row for row in a), [(2, 2)]),
    ],
)
def test_each_array_rule(f, shapes):
    def weighted(*args):
        result = np.ravel(f(*args))
        return (result**2 * np.arange(1, result.size + 1)).sum()

    rng = np.random.default_rng(0)
    assert_matches_sympy(weighted, [rng.normal(size=shape) for shape in shapes])


def problem(seed):
    rng = np.random.default_rng(seed)
    n, d = rng.integers(3, 6), rng.integers(1, 3)
    return rng.normal(size=d), rng.normal(), rng.normal(size=(n, d)), rng.normal(size=n)


@seeds
@pytest.mark.parametrize(
    "loss",
    [
        lambda m, X, y, t: spec.mse_loss(m, X, y),
        lambda m, X, y, t: spec.r_squared(m, X, y),
        spec.ridge_loss,
        spec.lasso_loss,
        lambda m, X, y, t: spec.elastic_net_loss(m, X, y, t, 3 * t),
        lambda m, X, y, t: spec.mse_loss(spec.train_step(m, X, y, t)[1], X, y),
        lambda m, X, y, t: spec.soft_threshold(y, t) @ y,
        lambda m, X, y, t: spec.polynomial_forward(m, y[:1], len(m.weights)),
        lambda m, X, y, t: spec.normal_equation(X[:3, :1], y[:3]).bias,
    ],
)
def test_the_tape_differentiates_spec_in_every_argument(loss, seed):
    assert_matches_sympy(lambda w, b, *rest: loss(Model(w, b), *rest), [*problem(seed), 0.375])


@pytest.mark.parametrize("seed", range(10))
def test_the_spec_vjps_agree_with_the_tape(seed):
    w, b, X, g = problem(seed)
    model, x = Model(w, b), X[0]
    one, dx = grad(lambda model, x: g[0] * spec.forward(model, x))(model, x)
    batch, dX = grad(lambda model, X: g @ spec.batched_forward(model, X))(model, X)
    predictions = spec.batched_forward(model, X)
    residual_gradient = spec.mse_loss_grad(predictions, g)
    pairs = [
        (spec.weights_deriv(x, g[0]), one.weights),
        (spec.bias_deriv(g[0]), one.bias),
        (spec.input_deriv(w, g[0]), dx),
        (spec.op(model).backward(x, g[0]), dx),
        *zip(spec.backward(model, x, g[0]), (one.weights, one.bias, dx), strict=True),
        *zip(spec.batched_backward(model, X, g), (batch.weights, batch.bias, dX), strict=True),
        (residual_gradient, grad(lambda p: np.mean((p - g) ** 2))(predictions)[0]),
        (
            spec.ridge_weights_deriv(model, X, residual_gradient, 0.3),
            grad(spec.ridge_loss)(model, X, g, 0.3)[0].weights,
        ),
    ]
    for by_formula, by_tape in pairs:
        np.testing.assert_allclose(by_formula, by_tape, rtol=1e-12)


@seeds
def test_an_op_is_a_primitive(seed):
    w, b, X, _ = problem(seed)
    line = primitive(spec.op(Model(w, b)).then(spec.op(Model([3], 1))))
    assert_matches_sympy(
        lambda x: np.sin(line(x * x)), [X[0]], lambda x: sp.sin(3 * (w @ (x * x) + b) + 1)
    )
