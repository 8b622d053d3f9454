"""Arrays of symbolic size, against the same computation at fixed sizes."""

import numpy as np
import pytest
import sympy as sp

from linreg import spec
from linreg.book.anysize import array, d, derivative, gradient, i, j, k, n, total
from linreg.book.sums import normal_form, vanishes

X, w, y, b = array("x", n, d), array("w", d), array("y", n), sp.Symbol("b", real=True)
SIZES = {n: 3, d: 2}
LOSS = spec.mse_loss(spec.Model(w, b), X, y)


def written_out(expression):
    return expression.xreplace(SIZES).doit()


def fixed(values):
    entries = np.empty([SIZES[size] for size in values.shape], object)
    for at in np.ndindex(entries.shape):
        entries[at] = written_out(values[tuple(position + 1 for position in at)])
    return entries


@pytest.mark.parametrize(
    "f",
    [
        spec.mse_loss,
        lambda m, X, y: spec.elastic_net_loss(m, X, y, sp.Rational(1, 3), 2),
        lambda m, X, y: spec.mse_loss(spec.train_step(m, X, y, 1)[1], X * 0 + 1, y * 0),
        lambda m, X, y: spec.batched_backward(m, X, y).dX.sum(),
        lambda m, X, y: spec.soft_threshold(X.T @ y, 1).sum(),
        lambda m, X, y: ((X.T @ X) ** 2).sum() - (X @ X.T).sum(),
        spec.r_squared,
    ],
)
def test_a_formula_and_its_normal_form_hold_at_a_fixed_size(f):
    symbols = [*fixed(X).flat, *fixed(w), *fixed(y), b]
    numbers = np.random.default_rng(0).integers(-9, 10, len(symbols)).tolist()
    point = dict(zip(symbols, map(sp.Integer, numbers), strict=True))
    expected = f(spec.Model(fixed(w), b), fixed(X), fixed(y)).xreplace(point)
    general = f(spec.Model(w, b), X, y)
    assert written_out(general).xreplace(point) == expected
    assert written_out(normal_form(general)).xreplace(point) == expected


@pytest.mark.parametrize("variables", [w, X, y])
def test_a_gradient_holds_at_a_fixed_size(variables):
    for slope, variable in zip(
        fixed(gradient(LOSS, variables)).flat, fixed(variables).flat, strict=True
    ):
        assert sp.expand(slope - written_out(LOSS).diff(variable)) == 0


def test_a_sum_never_captures_a_free_index():
    assert (X.T @ y)[i].has(i)
    assert written_out((X @ w)[j]) == written_out(X[j, 1] * w[1] + X[j, 2] * w[2])
    assert derivative(w @ w, w[j]) == 2 * w[j]


def test_equal_sums_are_recognised():
    assert vanishes(y @ (X @ w) - (X.T @ y) @ w)
    assert vanishes((y - y.sum() / n).sum())
    assert vanishes(derivative(derivative(LOSS, w[j]), w[k]) - 2 / n * (X.T @ X)[j, k])


@pytest.mark.parametrize(
    "difference",
    [
        y.sum() ** 2 - y @ y,
        (y + 1).sum() - y.sum() - d,
        (X.T @ X)[j, k] - (X.T @ X)[j, j],
        total(lambda m: y[m] * y[i], n) - y @ y,
        abs(y).sum() - abs(y.sum()),
        abs(X @ w).sum() - (abs(X) @ abs(w)).sum(),
        sp.Sum(y[i], (i, 2, n)) - y.sum(),
        sp.Sum(y[j], (j, 1, i), (i, 1, n)) - n * sp.Sum(y[j], (j, 1, i)),
    ],
)
def test_unequal_sums_are_not(difference):
    assert not vanishes(difference)


def test_sizes_must_match():
    with pytest.raises(ValueError, match="cannot multiply"):
        X @ y
    with pytest.raises(ValueError, match="do not broadcast"):
        X + w
