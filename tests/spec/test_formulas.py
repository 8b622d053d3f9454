"""Each formula on each kind of scalar, against values worked by hand."""

import json
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy as sp

from linreg import datasets, spec
from linreg.spec import Model

W, B, ROW, X, Y, G = [2, -3], 1, [5, 7], [[1, 0], [0, 1], [2, 2]], [4, 0, -1], [1, 2, 3]
MODEL = object()
# The predictions are 3, -2, -1, so the errors are -1, -2, 0.
CASES = [
    (spec.forward, (MODEL, ROW), -10),
    (spec.ridge_forward, (MODEL, ROW), -10),
    (spec.lasso_forward, (MODEL, ROW), -10),
    (spec.batched_forward, (MODEL, X), [3, -2, -1]),
    (spec.weights_deriv, (ROW, 3), [15, 21]),
    (spec.bias_deriv, (3,), 3),
    (spec.input_deriv, (W, 3), [6, -9]),
    (spec.backward, (MODEL, ROW, 3), [15, 21, 3, 6, -9]),
    (spec.batched_backward, (MODEL, X, G), [7, 8, 6, 2, -3, 4, -6, 6, -9]),
    (spec.mse_loss, (MODEL, X, Y), F(5, 3)),
    (spec.mse_loss_grad, ([3, -2, -1], Y), [F(-2, 3), F(-4, 3), 0]),
    (spec.train_step, (MODEL, X, Y, 2), [F(5, 3), F(10, 3), F(-1, 3), 5]),
    (spec.r_squared, (MODEL, X, Y), F(9, 14)),
    (spec.ridge_loss, (MODEL, X, Y, 2), F(5, 3) + 26),
    (spec.ridge_weights_deriv, (MODEL, X, G, 5), [27, -22]),
    (spec.lasso_loss, (MODEL, X, Y, 2), F(5, 3) + 10),
    (spec.elastic_net_loss, (MODEL, X, Y, F(1, 4), 2), F(5, 3) + 22),
    (spec.soft_threshold, ([-5, -2, 0, 1, 3], 2), [-3, 0, 0, 0, 1]),
    (lambda x: spec.polynomial_features(x, 3), ([2, 3],), [2, 3, 4, 9, 8, 27]),
    (lambda x: spec.polynomial_features(x, 2), ([[2, 3], [4, 5]],), [2, 3, 4, 9, 4, 5, 16, 25]),
    (lambda model, x: spec.polynomial_forward(model, x, 2), (MODEL, [5]), -64),
    (spec.normal_equation, (X, Y), [1, -3, 3]),
]
each_case = pytest.mark.parametrize(("formula", "args", "expected"), CASES)


def entries(value):
    if isinstance(value, Model):
        return entries((value.weights, value.bias))
    if isinstance(value, tuple | list | np.ndarray):
        return [entry for part in value for entry in entries(part)]
    return [value]


def run(formula, args, convert):
    model = Model(convert(W), convert(B))
    return entries(formula(*(model if arg is MODEL else convert(arg) for arg in args)))


def as_pandas(value):
    return [float, pd.Series, pd.DataFrame][np.ndim(value)](value)


@each_case
@pytest.mark.parametrize(
    "convert",
    [lambda value: value, np.array, np.frompyfunc(F, 1, 1), np.frompyfunc(sp.Rational, 1, 1)],
    ids=["lists", "int64", "fractions", "sympy"],
)
def test_exact_input_gives_exact_output(formula, args, expected, convert):
    result = run(formula, args, convert)
    assert result == entries(expected)
    assert all(isinstance(entry, int | F | sp.Rational) for entry in result)


@each_case
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_floats_give_float64(formula, args, expected, dtype):
    result = run(formula, args, lambda value: np.array(value, dtype)[()])
    np.testing.assert_allclose(result, np.array(entries(expected), float), rtol=1e-14)
    assert all(isinstance(entry, float) for entry in result)


@each_case
def test_pandas_objects_are_accepted(formula, args, expected):
    result = np.array(run(formula, args, as_pandas), float)
    np.testing.assert_allclose(result, np.array(entries(expected), float), rtol=1e-14)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64, np.uint64])
def test_integers_never_wrap(dtype):
    top = int(np.iinfo(dtype).max)
    x = np.array([top], dtype)
    assert spec.polynomial_features(x, 3).tolist() == [top, top**2, top**3]
    assert spec.forward(Model(x, x[0]), x) == top**2 + top
    assert spec.mse_loss_grad(np.zeros(1, dtype), x).tolist() == [-2 * top]
    assert spec.weights_deriv([x[0]], F(x[0])).tolist() == [top**2]


def test_a_list_of_large_integers_is_not_rounded():
    assert spec.forward(Model([1, 1], 0), [2**63 + 1, -1]) == 2**63
    assert spec.soft_threshold([10**30 + 1, -(10**30)], 10**30).tolist() == [1, 0]


def test_one_float_makes_the_result_float():
    assert spec.batched_forward(Model([2], F(1, 2)), np.ones((3, 1))).dtype == np.float64
    assert spec.soft_threshold([3, -1], 0.5).dtype == np.float64


def test_soft_threshold_runs_on_symbols():
    w, t = sp.symbols("w t", real=True)
    (result,) = spec.soft_threshold([w], t)
    assert [result.subs({w: value, t: 2}) for value in (-5, -1, 0, 2, 3)] == [-3, 0, 0, 0, 1]


def test_keywords_may_come_in_any_order():
    assert spec.mse_loss(y=Y, model=Model(W, B), X=X) == F(5, 3)
    with pytest.raises(TypeError, match="y"):
        spec.mse_loss(Model(W, B), X)


@pytest.mark.parametrize("y", [[0.1] * 3, [7] * 3, [sp.Symbol("c")] * 3])
def test_r_squared_of_a_constant_target_is_nan_with_the_reason(y):
    with pytest.warns(UserWarning, match="y is constant") as caught:
        assert np.isnan(spec.r_squared(Model(W, B), X, y))
    assert caught[0].filename == __file__


@pytest.mark.parametrize("unit", [1e160, 1e-160, 1e-300])
def test_r_squared_is_free_of_units(unit):
    y = np.array([1.1, 2.9, 4.3])
    exact = spec.r_squared(Model([2], 1), [[0], [1], [2]], list(map(F, y)))
    found = spec.r_squared(Model([2 * unit], unit), [[0], [1], [2]], y * unit)
    assert found == pytest.approx(float(exact), rel=1e-14)


def test_ops_compose_by_the_chain_rule():
    x = np.array(sp.symbols("p q"))
    cube = spec.Op(lambda u: u**3, lambda u, g: 3 * u**2 * g)
    chain = spec.op(Model(W, B)).then(cube).then(spec.op(Model([5], 4)))
    value = 5 * (2 * x[0] - 3 * x[1] + 1) ** 3 + 4
    assert sp.expand(chain.forward(x) - value) == 0
    assert [sp.expand(entry) for entry in chain.backward(x, 7)] == [
        sp.expand(7 * value.diff(entry)) for entry in x
    ]


def test_training_follows_pytorch():
    stored = json.loads((Path(__file__).parents[1] / "oracles/torch_training.json").read_text())
    cars = datasets.mtcars()
    X, y, model = cars[stored["columns"]], cars["mpg"], Model(stored["weights"], stored["bias"])
    g = spec.mse_loss_grad(spec.batched_forward(model, X), y)
    for name, gradient in spec.batched_backward(model, X, g)._asdict().items():
        np.testing.assert_allclose(gradient, stored[name], rtol=1e-12)
    for expected in stored["losses"]:
        loss, model = spec.train_step(model, X, y, stored["learning_rate"])
        assert loss == pytest.approx(expected, rel=1e-12)
    final = [*stored["final_weights"], stored["final_bias"]]
    np.testing.assert_allclose(entries(model), final, rtol=1e-12)
