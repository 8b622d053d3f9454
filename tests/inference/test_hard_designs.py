"""Robust errors, influence and F tests against exact arithmetic, on ill-conditioned designs."""

from fractions import Fraction

import numpy as np
import pytest

import linreg
from tests.support import hard_designs
from tests.support.exact import exact_fit
from tests.support.far_rows import exactly, roots, solved
from tests.support.lm import close

N = 25


def exact_sensitivities(A):
    """The matrix that turns the response into the coefficients."""
    return solved(A.T @ A, A.T)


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


def exact_wald(A, y, left, right):
    sensitivities = exact_sensitivities(A)
    coef, along = sensitivities @ y, left @ sensitivities
    variance = np.sum((y - A @ coef) ** 2) / (len(A) - A.shape[1])
    shortest = exact_sensitivities(along.T).T @ (left @ coef - right)
    return shortest @ shortest / variance / len(left)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("trouble", hard_designs.TROUBLES)
def test_joint_tests_keep_their_digits(trouble, seed):
    X, y, _, intercept = hard_designs.hard_design(seed, trouble, N, 4)
    fit = linreg.ols(X, y, intercept=intercept)
    A = exactly(np.column_stack([np.ones(N), X]))[:, 1 - intercept :]
    names, identity = fit.coef.index, exactly(np.eye(A.shape[1]))
    for chosen in ([0, 1], [1, 2, 3], list(range(len(names)))):
        # Zero, and then values so near the estimates that the test is all in their last digits.
        for right in (np.zeros(len(chosen)), (fit.coef + fit.std_errors).to_numpy()[chosen]):
            equations = [f"{names[j]} = {r!r}" for j, r in zip(chosen, right.tolist(), strict=True)]
            expected = exact_wald(A, exactly(y), identity[chosen], exactly(right))
            close(fit.test(equations).f, expected, 1e-10, atol=1e-10)


@pytest.mark.parametrize("typo", [1e3, 1e5, 1e7, 1e8])
def test_a_far_outlier_keeps_its_diagnostics(typo):
    X, y, _, _ = hard_designs.hard_design(1, hard_designs.plain, N, 2)
    X[3, 0] = typo
    A = exactly(np.column_stack([np.ones(N), X]))
    sensitivities = exact_sensitivities(A)
    residuals = exactly(y) - A @ (sensitivities @ exactly(y))
    slack = 1 - (A * sensitivities.T).sum(axis=1)
    cooks = residuals**2 * (1 - slack) / slack**2 / 3 / (residuals @ residuals / (N - 3))
    close(linreg.ols(X, y).influence()["cooks_distance"], cooks, 1e-11)
