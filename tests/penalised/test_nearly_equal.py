"""Which of two nearly equal columns the lasso takes."""

import numpy as np
import pytest

import linreg
from tests.support.exact_penalised import ExactProblem


@pytest.mark.parametrize("difference", [1e-5, 1e-9, 1e-12, 1e-13])
@pytest.mark.parametrize("standardize", [True, False])
def test_the_better_column_wins_however_slightly(difference, standardize):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(20, 4))
        X[:, 3] = X[:, 0] + difference * X[:, 3]
        y, penalty = X[:, :3] @ [2, 1, -1] + rng.normal(size=20), 10 ** -rng.uniform(1, 4)
        fit = linreg.lasso(X, y, penalty, standardize=standardize)
        exact = ExactProblem(X, y, penalty, 1.0, standardize=standardize)
        assert exact.coefficient_error(fit.coef.to_numpy()) <= 1e-11


@pytest.mark.parametrize("convert", [lambda x: x, lambda x: 1 - x, lambda x: 2.54 * x])
def test_the_same_measure_in_other_units_goes_to_the_first(convert):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = rng.integers(0, 50, (30, 4)).astype(float)
        X[:, 3] = convert(X[:, 0])
        y = X[:, :3] @ [0.3, 0.1, -0.1] + rng.normal(size=30)
        coef = linreg.lasso(X, y, 10 ** -rng.uniform(0, 5)).coef
        assert coef["x1"] > 0 == coef["x4"]
