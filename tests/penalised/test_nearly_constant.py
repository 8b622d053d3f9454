"""Only a column that moves by no more than its own rounding counts as constant."""

import numpy as np
import pytest

import linreg


@pytest.fixture(params=[3, 40], ids=["tall", "wide"])
def data(request):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (20, request.param)).astype(float)
    return X, 5 * X[:, 0] + rng.normal(size=20)


def moved(X, offset):
    return X + offset * (np.arange(X.shape[1]) == 0)


def test_whole_numbers_keep_their_slope_at_any_offset(data):
    X, y = data
    near, far = (linreg.lasso(moved(X, offset), y, penalty=0.1).coef for offset in (0, 1e15))
    assert near["x1"] > 4
    np.testing.assert_allclose(far[1:], near[1:], rtol=1e-9)


def test_a_heavy_row_does_not_make_a_column_constant(data):
    X, y = data
    weights = np.r_[1e14, np.ones(19)]
    options = {"penalty": 1e-14, "weights": weights, "standardize": False}
    near, far = (linreg.ridge(moved(X, offset), y, **options).coef for offset in (0, 2.0**33 + 0.5))
    assert near["x1"] > 1
    np.testing.assert_allclose(far[1:], near[1:], rtol=1e-7)


def test_last_digits_are_not_a_predictor(data):
    X, y = data
    X[:, 0] = np.where(X[:, 0] > 1, 0.1 + 0.2, 0.3)
    assert linreg.lasso(X, y, penalty=0.1).coef["x1"] == 0
