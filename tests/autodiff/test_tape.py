import math

import numpy as np
import pandas as pd
import pytest

from linreg import autodiff, datasets, spec
from linreg.autodiff import grad, primitive, value_and_grad
from linreg.autodiff.transforms import evaluate


def test_a_chain_of_100_000_operations():
    def chain(x):
        for _ in range(100_000):
            x = x * 1.00001
        return x

    assert grad(chain)(1.0)[0] == pytest.approx(1.00001**100_000, rel=1e-10)


def test_integers_are_differentiated_as_floats():
    assert value_and_grad(lambda x: x**-1 + x**70)(2) == (2.0**70, (70 * 2.0**69,))


def test_what_the_output_ignores_has_zero_gradient():
    used, unused = grad(lambda x, y: x)(1.0, np.ones(2))
    assert (used, unused.tolist()) == (1.0, [0.0, 0.0])
    assert value_and_grad(lambda x: 3)(1.0) == (3.0, (0.0,))


def test_kinks_and_powers_at_zero():
    assert grad(lambda x: abs(x) + x**0 + x**1 + x**2)(0.0) == (1.0,)
    assert grad(lambda p: 0**p)(2.0) == (0.0,)
    assert grad(np.maximum)(1.0, 1.0) == (0.5, 0.5)
    assert grad(lambda x: x**2)(-3.0) == (-6.0,)


def test_comparisons_steer_control_flow():
    slope = grad(lambda x, *, scale: scale * x if x > 0 else -x)
    assert slope(1.0, scale=5) + slope(-1.0, scale=5) == (5.0, -1.0)
    assert grad(lambda x: x[x > 0].sum())([-1, 2])[0].tolist() == [0, 1]


def test_gradients_share_no_memory():
    first, second = grad(lambda x, y: (x + y).sum())(np.ones(2), np.ones(2))
    first += 1
    assert second.tolist() == [1, 1]


def test_a_reused_buffer_keeps_its_earlier_contents():
    def f(w):
        buffer, index, total = np.empty(2), np.zeros(1, int), 0
        for k in range(2):
            buffer[:], index[:] = 10**k, k
            total = total + w @ buffer + w[index].sum()
        return total

    assert grad(f)([0.0, 0.0])[0].tolist() == [12, 12]


def test_an_unchanged_constant_is_stored_once():
    X = np.ones((4, 2))
    steps, _ = evaluate(lambda w: (X @ w + X @ w).sum(), [np.ones(2)], {})
    assert steps[1].operands[0] is steps[2].operands[0]


def test_pandas_constants_and_arguments():
    assert grad(lambda w: (pd.Series([1, 2]) * w).sum())(1.0) == (3.0,)
    assert grad(lambda w: np.sum(pd.DataFrame([[1, 2], [3, 4]]) @ w))([1, 1])[0].tolist() == [4, 6]
    cars = datasets.mtcars()
    slopes, *_ = grad(spec.mse_loss)(spec.Model([0], 0), cars[["hp"]], cars["mpg"])
    assert slopes.bias == pytest.approx(-2 * cars["mpg"].mean())


@pytest.mark.parametrize(
    "call",
    [
        lambda x, y: grad(spec.mse_loss)(spec.Model([1], 0), x.to_frame(), y),
        lambda x, y: grad(lambda w: (x * w - y).sum())(1.0),
        lambda x, y: grad(lambda v: (v * y).sum())(x),
    ],
)
def test_pandas_labels_in_two_orders_are_refused(call):
    x = pd.Series([1.0, 2.0, 4.0])
    with pytest.raises(ValueError, match="different orders"):
        call(x, x[::-1])


@pytest.mark.parametrize(
    ("f", "expected"),
    [
        (lambda x: autodiff.mean([x, 2 * x, 7]), 1.0),
        (lambda x: autodiff.sum(k * x for k in range(4)), 6.0),
        (lambda x: autodiff.sum(autodiff.log([x, 3])), 0.5),
        (lambda x: autodiff.mean([[x, 1], [3 * x, x]], axis=0)[0], 2.0),
        (lambda x: (x * -np.eye(2, 3, 1)).transpose(1, 0).abs().flatten()[2], 1.0),
    ],
)
def test_lists_and_array_methods(f, expected):
    assert grad(f)(2.0) == (expected,)


def test_a_primitive_uses_its_own_backward_rule():
    assert grad(primitive(spec.Op(math.erf, lambda x, g: 7 * g)))(0.5) == (7.0,)


def add_in_place(x):
    total = np.zeros(2)
    total += x


@pytest.mark.parametrize(
    ("f", "error", "message"),
    [
        (lambda x: x, ValueError, "scalar output"),
        (lambda x: None, ValueError, "real numbers.*None"),
        (lambda x: math.log(x[0]), TypeError, "np.log, not math.log"),
        (lambda x: np.arctan(x[0]), TypeError, "no rule .*arctan"),
        (np.prod, TypeError, "no rule .*prod"),
        (add_in_place, TypeError, "cannot write"),
        (lambda x: x[0] * 1j, ValueError, "real numbers"),
        (lambda x: grad(np.sum)(x), ValueError, "first derivatives only"),
        (lambda x: grad(lambda y: y * x[0])(1.0), ValueError, "first derivatives only"),
        (lambda x: grad(lambda y: x[0])(1.0), ValueError, "first derivatives only"),
        (primitive(spec.Op(np.sum, lambda x, g: g)), ValueError, "shape of its input"),
    ],
)
def test_what_would_give_a_wrong_gradient_is_refused(f, error, message):
    with pytest.raises(error, match=message):
        grad(f)(np.ones(2))
