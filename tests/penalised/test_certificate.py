"""Certificates and coefficients against exact rational arithmetic on the rows."""

import numpy as np
import pytest

import linreg
from linreg.design import build_design
from linreg.solve.enet.duality_gap import Candidates, relative_gaps
from linreg.solve.enet.iterates import Iterates
from linreg.solve.enet.regression import regression_of
from linreg.solve.enet.scaling import Scaling
from tests.support.exact_penalised import ExactProblem
from tests.support.hard_designs import TROUBLES, hard_design

RATIOS = [0.0, 0.5, 1.0]


def checked(X, y, penalty, l1_ratio, **settings):
    """The error of the coefficients, once the certificate has proved honest."""
    fit = linreg.elastic_net(X, y, penalty, l1_ratio=l1_ratio, **settings)
    exact, coef = ExactProblem(X, y, penalty, l1_ratio, **settings), fit.coef.to_numpy()
    assert exact.excess(coef[exact.intercept :]) <= fit.gap <= 1e-9
    return exact.coefficient_error(coef)


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("l1_ratio", RATIOS)
def test_tall_fits_are_certified_and_accurate(trouble, l1_ratio):
    for seed in range(12):
        rng = np.random.default_rng([seed, 1])
        X, y, weights, intercept = hard_design(seed, trouble, rng.choice([30, 300]), 4)
        penalty = 10 ** -rng.uniform(0, rng.choice([3, 12]))
        settings = {"weights": weights, "intercept": intercept, "standardize": seed % 2 == 0}
        assert checked(X, y, penalty, l1_ratio, **settings) <= 1e-11


@pytest.mark.parametrize("l1_ratio", RATIOS)
@pytest.mark.parametrize("penalty", [1, 1e-4, 1e-12])
def test_wide_fits_are_certified(l1_ratio, penalty):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(5, 8)) * 10.0 ** rng.integers(-2, 3, 8) + 1e6 * (seed == 3)
        weights = rng.uniform(0.1, 3, 5) if seed % 2 else None
        settings = {"weights": weights, "intercept": seed != 1, "standardize": seed != 2}
        checked(X, rng.normal(size=5), penalty, l1_ratio, **settings)


@pytest.mark.parametrize("l1_ratio", RATIOS)
@pytest.mark.parametrize("penalty", [1e-6, 1e-14, 1e-22])
def test_tiny_penalties_on_high_powers(l1_ratio, penalty):
    x = np.linspace(1, 2, 40)
    X, y = x[:, None] ** np.arange(1, 9), np.sin(5 * x) + np.cos(900 * x) / 10
    assert checked(X, y, penalty, l1_ratio) <= 1e-11


@pytest.mark.parametrize("l1_ratio", RATIOS)
def test_a_perfect_fit_on_timestamps(l1_ratio):
    X = np.column_stack([1.7e9 + 60 * np.arange(20), np.arange(20) % 7])
    assert checked(X, X @ [0.5, 3] + 2, 1e-13, l1_ratio) <= 1e-11


@pytest.mark.parametrize("l1_ratio", RATIOS)
@pytest.mark.parametrize("trouble", TROUBLES[:5])
def test_every_point_of_a_path_is_certified(trouble, l1_ratio):
    X, y, weights, _ = hard_design(3, trouble, 40, 4)
    penalties = np.geomspace(1, 1e-11, 12)
    path = linreg.penalty_path(X, y, weights=weights, l1_ratio=l1_ratio, penalties=penalties)
    for penalty, coef, gap in zip(penalties, path.coef.to_numpy(), path.gaps, strict=True):
        assert ExactProblem(X, y, penalty, l1_ratio, weights).excess(coef[1:]) <= gap <= 1e-9


@pytest.mark.parametrize("l1_ratio", RATIOS)
@pytest.mark.parametrize("shape", [(20, 4), (5, 7)])
def test_the_bound_holds_away_from_the_optimum(l1_ratio, shape):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=shape) + rng.normal(size=(shape[0], 1)), rng.normal(size=shape[0])
    problem = regression_of(build_design(X, y), Scaling(True, True)).problem()
    exact, units = ExactProblem(X, y, 0.1, l1_ratio), problem.norms[:-1] / problem.norms[-1]
    best = exact.optimum(np.zeros(shape[1])).astype(float)
    _, l1, l2, _ = weights = problem.weights(np.array([0.1]), l1_ratio, problem.used)
    for size in np.geomspace(1e-5, 1, 12):
        slopes = best * (1 + size * rng.normal(size=len(best)))
        slopes[rng.integers(len(best))] *= size < 0.05
        on = np.flatnonzero((slopes != 0) | (l1[0] == 0))
        least = np.linalg.eigvalsh(problem.operator.block(on, on) + np.diag(l2[0, on]))[:1]
        found = Candidates.of(
            problem.operator, Iterates((slopes * units)[None], None, 1.01 / least), weights
        )
        assert relative_gaps(found)[0] >= exact.excess(slopes) > 0


def test_what_cannot_be_certified_is_an_error():
    rng = np.random.default_rng(0)
    x = rng.normal(size=30)
    # The optimum fits y with the rounding error of x / 3, by coefficients that no float can hold.
    with pytest.raises(linreg.ConvergenceError, match=r"could not be certified.*larger one"):
        linreg.lasso(np.column_stack([x, x / 3]), x + rng.normal(size=30), penalty=1e-25)


@pytest.mark.parametrize("trouble", TROUBLES)
def test_enough_rows_to_cross_blocks_and_threads(trouble):
    """Sixteen copies of the rows have the same minimum, and a quarter of the standard errors."""
    X, y, weights, intercept = hard_design(5, trouble, 20_000, 3)
    rows = np.tile(np.arange(20_000), 16)
    settings = {"weights": None if weights is None else weights[rows], "intercept": intercept}
    fit = linreg.elastic_net(X[rows], y[rows], 1e-4, l1_ratio=0.9, **settings)
    exact, coef = ExactProblem(X, y, 1e-4, 0.9, weights, intercept), fit.coef.to_numpy()
    assert exact.excess(coef[intercept:]) <= fit.gap <= 1e-9
    assert exact.coefficient_error(coef) <= 1e-11 / 4


@pytest.mark.parametrize("l1_ratio", [0.5, 1.0])
@pytest.mark.parametrize("size", [0, 1e-6, 1e-2])
def test_leaving_idle_columns_out_never_lowers_the_bound(l1_ratio, size):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20, 200)) * rng.uniform(0.5, 2, 200), rng.normal(size=20)
    problem = regression_of(build_design(X, y), Scaling(True, False)).problem()
    penalties = np.array([0.6, 0.3])
    path = linreg.penalty_path(X, y, penalties=penalties, l1_ratio=l1_ratio, standardize=False)
    coef = path.coef.to_numpy()[:, 1:] * problem.norms[:-1] / problem.norms[-1]
    found = Iterates(coef * (1 + size * rng.normal(size=200)), None, np.full(2, 1e3))
    weights = problem.weights(penalties, l1_ratio, problem.used)
    every = Candidates.of(problem.operator, found, weights)
    on = coef.any(axis=0)
    fewer = every._replace(
        coef=every.coef[:, on],
        correlations=every.correlations[:, np.append(on, True)],
        l1=every.l1[:, on],
        l2=every.l2[:, on],
    )
    ratios = (np.abs(every.correlations[:, :-1]) / every.l1)[:, ~on].max(axis=1)
    fewer = fewer.with_screened(ratios, every.l1[:, ~on].min(axis=1))
    assert fewer.coef.shape[1] < 50
    assert (relative_gaps(fewer) >= relative_gaps(every) * (1 - 1e-12)).all()


def with_a_sum_of_times(n, d):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n, d))
    X[:, 0], X[:, 1] = 1.7e9 + rng.integers(0, 3e7, n), rng.integers(0, 5000, n)
    X[:, 2] = X[:, 0] + X[:, 1]
    return X, X[:, 3] + X[:, 1] / 2000 + 0.3 * rng.normal(size=n)


@pytest.mark.parametrize("shape", [(300, 5), (6, 8)])
def test_a_ridge_grid_on_a_start_a_duration_and_their_sum(shape):
    X, y = with_a_sum_of_times(*shape)
    path = linreg.penalty_path(X, y, l1_ratio=0, standardize=False)
    for row in range(9, 100, 10):
        exact = ExactProblem(X, y, path.penalties[row], 0.0, standardize=False)
        assert exact.excess(path.coef.to_numpy()[row, 1:]) <= path.gaps[row] <= 1e-9


def test_cross_validated_ridge_on_a_start_a_duration_and_their_sum():
    X, y = with_a_sum_of_times(300, 40)
    fit = linreg.ridge(X, y, standardize=False)
    assert fit.coef["x1"] + fit.coef["x2"] == pytest.approx(fit.coef["x3"], rel=1e-9)
    assert fit.r_squared > 0.9


@pytest.mark.parametrize("seed", [366, 646, 786, 926])
def test_wide_ridge_on_units_that_span_the_range_of_floats(seed):
    X, y, weights, intercept = hard_design(seed, TROUBLES[2], 4, 6)
    checked(X, y, 1e-3, 0.0, weights=weights, intercept=intercept, standardize=False)


def test_an_elastic_net_that_exchanges_many_nearly_dependent_columns():
    X, y, weights, _ = hard_design(65, TROUBLES[6], 20, 340)
    fit = linreg.elastic_net(X, y, 1e-9, weights=weights, standardize=False)
    lasso = linreg.lasso(X, y, 5e-10, weights=weights, standardize=False)
    squares = 5e-10 * np.sum(lasso.coef.to_numpy()[1:] ** 2)
    assert lasso.objective <= fit.objective <= lasso.objective + squares
