"""Robust errors, influence and F tests against exact arithmetic, on ill-conditioned designs."""

from fractions import Fraction

import numpy as np
import pytest

import linreg
from tests.support import hard_designs
from tests.support.exact import exact_fit, square_root
from tests.support.lm import close

N = 25
exactly = np.vectorize(Fraction, otypes=[object])
roots = np.vectorize(square_root)


def exact_sensitivities(A):
    """The matrix that turns the response into the coefficients."""
    table = np.hstack([A.T @ A, A.T])
    for k in range(len(table)):
        pivot_row = table[k] / table[k, k]
        table -= np.outer(table[:, k], pivot_row)
        table[k] = pivot_row
    return table[:, len(table) :]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "trouble", ["large_offsets", "mixed_scales", "near_collinear", "high_powers"]
)
def test_inference_keeps_its_digits(trouble, seed):
    X, y, _, _ = hard_designs.hard_design(seed, getattr(hard_designs, trouble), N, 3)
    A = exactly(np.column_stack([np.ones(N), X]))
    sensitivities = exact_sensitivities(A)
    residuals = exactly(y) - A @ (sensitivities @ exactly(y))
    rest = 1 - (A * sensitivities.T).sum(axis=1)

    fit = linreg.ols(X, y)
    variance = residuals @ residuals / (N - 4)
    close(fit.influence()["std_residual"].abs(), roots(residuals**2 / rest / variance), 1e-10)
    changes = exactly((sensitivities * residuals / rest).astype(float))
    close(linreg.ols(X, y, cov="HC3").std_errors, roots((changes**2).sum(axis=1)), 1e-10)

    groups = np.arange(N) // 5
    scores = (sensitivities * residuals).reshape(4, 5, 5).sum(axis=2)
    clustered = linreg.ols(X, y, cov="HC0", cluster=groups)
    close(clustered.std_errors, roots((scores**2).sum(axis=1) * 5 / 4), 1e-10)

    extra = Fraction(exact_fit(X[:, 1:], y).residual_norm) ** 2 / variance - (N - 4)
    tests = [linreg.compare(linreg.ols(X[:, 1:], y), fit).f, fit.anova(2).loc["x1", "f"]]
    close(tests, [extra] * 2, 1e-10, atol=1e-12)
