"""In floats, the normal equation is right to the last digit or it refuses."""

import pickle

import numpy as np
import pytest
import sympy as sp

from linreg import datasets, spec

x = np.arange(1.0, 9)
z = np.array([3.0, 1, 4, 1, 5, 9, 2, 6])
y = np.array([12.0, 11, 17, 14, 20, 26, 19, 27])


def exact_solution(X, y):
    rational = np.frompyfunc(sp.Rational, 1, 1)
    A = sp.Matrix(rational(np.column_stack([np.ones(len(X)), X])))
    return [float(entry) for entry in (A.T * A).solve(A.T * sp.Matrix(rational(y)))]


def coefficients(X, y):
    model = spec.normal_equation(X, y)
    return [model.bias, *model.weights]


def test_mtcars_gives_the_line_of_r():
    cars = datasets.mtcars()
    result = coefficients(cars[["disp"]], cars["mpg"])
    np.testing.assert_allclose(result, [29.5998547562, -0.0412151199628], rtol=1e-11)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (np.c_[x * 1e6, z / 100], y),
        (np.c_[x * 1e160], y * 1e160),
        (np.c_[x * 1e-160], y * 1e-160),
        (np.c_[x * 5e-324], y * 1e-300),
        (np.c_[1e6 + x], y),
        (np.c_[x, z], 0 * y),
        (np.c_[x, z], 3 * x),
        (np.c_[x, x == 1], np.r_[1e40, y[1:]]),
        (np.empty((8, 0)), y),
    ],
)
def test_hard_inputs_keep_every_digit(X, y):
    np.testing.assert_allclose(coefficients(X, y), exact_solution(X, y), rtol=3e-16)


@pytest.mark.parametrize("seed", range(40))
def test_a_generated_design_is_solved_or_is_nearly_dependent(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(12, 3))
    X[:, 2] = X[:, 1] + X[:, 2] * 10.0 ** -rng.integers(0, 9)
    X = (X + 10.0 ** rng.integers(0, 4)) * 10.0 ** rng.integers(-30, 30, size=3)
    y = rng.normal(size=12)
    A = np.column_stack([np.ones(12), X])
    try:
        result = coefficients(X, y)
    except ValueError:
        assert np.linalg.cond(A / np.linalg.norm(A, axis=0)) > 1e6
    else:
        np.testing.assert_allclose(result, exact_solution(X, y), rtol=3e-16)


def test_rows_beyond_one_block_all_count():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40_000, 1)), rng.normal(size=40_000)
    np.testing.assert_allclose(coefficients(X, y), np.polyfit(X[:, 0], y, 1)[::-1], rtol=1e-11)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (np.c_[x, z, x + z], y),
        (np.c_[x / 10, z / 10, x / 10 + z / 10], y),
        (np.c_[x, z, x + z].astype(int), y.astype(int)),
        (np.c_[0 * x], y),
        (np.c_[x, z][:2], y[:2]),
        (spec.polynomial_features(np.c_[2000 + x], 3), y),
        (np.c_[x], np.r_[np.nan, y[1:]]),
        (np.c_[np.r_[np.inf, x[1:]]], y),
    ],
)
def test_what_cannot_be_solved_points_to_ols(X, y):
    with pytest.raises(ValueError, match=r"linreg\.ols"):
        spec.normal_equation(X, y)


def test_a_coefficient_that_overflows_is_refused():
    with pytest.raises(ValueError, match="too large"):
        spec.normal_equation(np.c_[x * 1e-200], y * 1e200)


def test_symbols_give_the_textbook_slope():
    xs, ys = np.array(sp.symbols("x:3")), np.array(sp.symbols("y:3"))
    dx, dy = xs - xs.sum() / 3, ys - ys.sum() / 3
    assert sp.cancel(spec.normal_equation(xs[:, None], ys).weights[0] - dx @ dy / (dx @ dx)) == 0


def test_float_rows_take_symbolic_targets():
    p, q = sp.symbols("p q")
    assert coefficients([[0.0], [2.0]], [p, q]) == [1.0 * p, 0.5 * q - 0.5 * p]


def test_unpickled_arrays_are_floats_like_any_others():
    X = np.c_[1e5 + x / 7]
    np.testing.assert_allclose(
        coefficients(*pickle.loads(pickle.dumps((X, y)))), exact_solution(X, y), rtol=3e-16
    )


@pytest.mark.parametrize("kind", [float, sp.Float])
def test_floats_beside_symbols_lose_no_digits(kind):
    X, t = np.c_[1.7e9 + x / 7], sp.Symbol("t")
    found = coefficients([[kind(entry)] for entry in X[:, 0]], [t, *y[1:]])
    at_first = [float(entry.subs(t, int(y[0]))) for entry in found]
    np.testing.assert_allclose(at_first, exact_solution(X, y), rtol=1e-15)
