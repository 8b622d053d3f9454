"""Moments added over a stream of chunks give the fit of all the rows."""

import pickle

import numpy as np
import pytest

import linreg
from tests.support.exact import exact_fit
from tests.support.hard_designs import TROUBLES, hard_design


def streamed(X, y, weights=None, edges=(1, 3, 40, 41)):
    rows = np.split(np.arange(len(y)), edges)
    return sum(
        linreg.Moments.of(X[r], y[r], weights=None if weights is None else weights[r]) for r in rows
    )


@pytest.fixture
def cars():
    cars = linreg.datasets.mtcars()
    return cars[["wt", "hp", "disp"]].to_numpy(), cars["mpg"].to_numpy()


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("seed", range(8))
def test_a_stream_keeps_the_accuracy_promise(seed, trouble):
    X, y, weights, intercept = hard_design(seed, trouble, n_rows=300)
    fit = linreg.ols(streamed(X, y, weights), intercept=intercept)
    exact = exact_fit(X, y, weights, intercept)
    assert exact.error(fit.coef) <= 1e-11
    np.testing.assert_allclose(fit.std_errors, exact.std_errors, rtol=1e-11)


def test_chunks_of_very_different_sizes_of_number():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 2)), rng.normal(size=80)
    X[:40, 0] = 0.0
    X[40:, 0] *= 1e-160
    X[:, 1] *= np.logspace(0, 160, 80)
    assert exact_fit(X, y).error(linreg.ols(streamed(X, y)).coef) <= 1e-11


@pytest.mark.parametrize("weighted", [False, True])
def test_an_aliased_column_is_found(cars, weighted):
    X, y = cars
    weights = X[:, 0] if weighted else None
    with pytest.warns(linreg.LinregWarning, match=r"x4 = x1 \+ x3"):
        fit = linreg.ols(streamed(np.column_stack([X, X[:, 0] + X[:, 2]]), y, weights, [9, 20]))
    assert exact_fit(X, y, weights).error(fit.coef.dropna()) <= 1e-11


def test_empty_and_incomplete_chunks_are_counted(cars):
    X, y = cars
    y = np.where(np.arange(32) < 3, np.nan, y)
    with pytest.warns(linreg.LinregWarning, match="Dropped 3 of 32 rows"):
        fit = linreg.ols(streamed(X, y))
    assert exact_fit(X[3:], y[3:]).error(fit.coef) <= 1e-11


@pytest.mark.parametrize("fitter", [linreg.ridge, linreg.lasso, linreg.elastic_net])
@pytest.mark.parametrize("penalty", [0, 0.5])
def test_penalised_fits(cars, fitter, penalty):
    fit = fitter(streamed(*cars), penalty=penalty)
    np.testing.assert_allclose(fit.coef, fitter(*cars, penalty=penalty).coef, rtol=1e-11)


def test_a_path(cars):
    found, expected = linreg.penalty_path(streamed(*cars)), linreg.penalty_path(*cars)
    np.testing.assert_allclose(found.coef, expected.coef, rtol=1e-9, atol=1e-12)


def test_what_needs_no_rows_works(cars, tmp_path):
    fit, whole = linreg.ols(pickle.loads(pickle.dumps(streamed(*cars)))), linreg.ols(*cars)
    assert str(fit.summary()) == str(whole.summary())
    np.testing.assert_allclose(fit.anova(type=2), whole.anova(type=2), rtol=1e-10)
    np.testing.assert_allclose(fit.vif(), whole.vif(), rtol=1e-10)
    fit.save(tmp_path / "fit.json")
    intervals = linreg.load(tmp_path / "fit.json").predict_interval(cars[0])
    np.testing.assert_allclose(intervals, whole.predict_interval(cars[0]), rtol=1e-11)


@pytest.mark.parametrize(
    "use",
    [
        lambda total: linreg.ols(total).residuals,
        lambda total: linreg.ols(total).influence(),
        lambda total: linreg.ols(total).plot(),
        lambda total: linreg.ols(total, cov="HC3"),
        lambda total: linreg.ols(total, weights=np.ones(32)),
        lambda total: linreg.lasso(total),
    ],
)
def test_what_needs_rows_says_so(cars, use):
    with pytest.raises(linreg.InputError, match="rows"):
        use(streamed(*cars))


def test_chunks_must_have_the_same_numeric_columns():
    cars = linreg.datasets.mtcars()
    one, other = (linreg.Moments.of(cars[c], cars["mpg"]) for c in (["wt", "hp"], ["hp", "wt"]))
    with pytest.raises(linreg.InputError, match="same columns"):
        one + other
    with pytest.raises(linreg.InputError, match="'cyl' is not numeric"):
        linreg.Moments.of(cars[["cyl"]].astype("category"), cars["mpg"])
