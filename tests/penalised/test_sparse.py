"""Sparse X and long factors give the fit of the same numbers held dense, and stay sparse."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import linear_model

import linreg
from linreg import estimators
from tests.support.exact_penalised import ExactProblem

pytestmark = pytest.mark.filterwarnings("ignore:The best penalty", "ignore:Left out 1 row with")


def problem(seed, n, d, density=0.2):
    """Counts or reals, with an empty column, a constant one, and one far from zero."""
    rng = np.random.default_rng(seed)
    values = rng.integers(1, 5, (n, d)) if seed % 2 else rng.normal(size=(n, d))
    X = values * (rng.random((n, d)) < density) * rng.choice([0.5, 1, 8], d)
    y = X[:, 3:9] @ rng.normal(size=6) + rng.normal(size=n) + 5
    X[:, 0], X[:, 1], X[:, 2] = 0, 0.1, 1e3 + rng.normal(size=n)
    return X, y, rng.uniform(0.2, 5, n)


def standardised(coef, X):
    return np.asarray(coef)[..., -X.shape[1] :] * X.std(axis=0)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("shape", [(60, 12), (25, 60), (300, 100), (700, 320), (100, 400)])
@pytest.mark.parametrize("seed", range(4))
def test_fits_equal_the_dense_fits(seed, shape, l1_ratio):
    X, y, weights = problem(seed, *shape, density=0.3 if shape[1] < 100 else 0.05)
    options = {
        "penalty": 0.02,
        "l1_ratio": l1_ratio,
        "weights": weights if seed < 3 else None,
        "standardize": seed != 1,
        "intercept": seed != 2,
        "penalty_factor": {"x5": 0, "x6": 2} if seed == 0 else None,
    }
    found = linreg.elastic_net(sparse.csr_array(X), y, **options)
    expected = linreg.elastic_net(X, y, **options)
    assert found.gap <= 1e-9
    assert_allclose(found.objective, expected.objective, rtol=1e-10)
    assert_allclose(found.coef, expected.coef, rtol=1e-7, atol=1e-9)
    assert_allclose(found.residuals, expected.residuals, atol=1e-8)
    for fit in (found, expected):
        assert_allclose(fit.predict(sparse.coo_array(X)), expected.fitted, atol=1e-8)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("shape", [(60, 12), (400, 100), (1200, 320)])
def test_paths_and_cross_validation_equal_the_dense_ones(shape, l1_ratio):
    X, y, weights = problem(4, *shape, density=0.3 if shape[1] < 100 else 0.03)
    options = {"weights": weights, "l1_ratio": l1_ratio, "penalties": np.geomspace(3, 1e-3, 8)}
    found, expected = (linreg.penalty_path(Z, y, **options) for Z in (sparse.csc_array(X), X))
    assert_allclose(standardised(found.coef, X), standardised(expected.coef, X), atol=1e-8)
    assert_allclose(found.predict(sparse.csr_array(X)), expected.predict(X), atol=1e-8)
    found, expected = (
        linreg.elastic_net(Z, y, folds=3, **options) for Z in (sparse.csc_array(X), X)
    )
    assert_allclose(found.cv_errors, expected.cv_errors, rtol=1e-7)


def test_ridge_on_many_columns_and_few_rows():
    X, y, weights = problem(0, 40, 3500, density=0.05)
    options = {"weights": weights, "l1_ratio": 0, "penalties": [100, 1, 0.01]}
    found, expected = (linreg.penalty_path(Z, y, **options) for Z in (sparse.csc_array(X), X))
    assert_allclose(standardised(found.coef, X), standardised(expected.coef, X), atol=1e-9)


@pytest.mark.parametrize("index", [np.int32, np.int64])
@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_duplicates_stored_zeros_and_any_layout(layout, kind, index):
    X, y, _ = problem(1, 30, 10)
    # Every cell is stored twice, as two halves, and not in order.
    lines = X.T if layout == "csc" else X
    count, length = lines.shape
    data = np.hstack([lines / 2, lines / 2]).ravel()
    inner = np.tile(np.arange(length, dtype=index), 2 * count)
    starts = np.arange(count + 1, dtype=index) * 2 * length
    outer = np.arange(count, dtype=index).repeat(2 * length)
    parts = (data, (outer, inner)) if layout == "coo" else (data, inner, starts)
    given = getattr(sparse, f"{layout}_{kind}")(parts, X.shape)
    assert_allclose(linreg.lasso(given, y, 0.1).coef, linreg.lasso(X, y, 0.1).coef, rtol=1e-10)
    assert given.nnz == 2 * X.size


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
def test_any_real_type(dtype):
    X, y, _ = problem(1, 30, 10)
    X = X[:, 3:].astype(dtype)
    assert_allclose(linreg.ridge(sparse.csr_array(X), y, 1).coef, linreg.ridge(X, y, 1).coef, 1e-10)


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("n_empty", [0, 28])
def test_hard_columns_keep_their_digits(n_empty, l1_ratio):
    X, y, weights = problem(0, 40, 10, density=0.4)
    X[:, 2] += 1e9
    X[:, 4], X[:, 5], X[:, 6] = X[:, 3] + 1e-5 * X[:, 4], X[:, 5] * 1e200, X[:, 6] * 1e-200
    X = np.pad(X, [(0, 0), (0, n_empty)])
    fit = linreg.elastic_net(sparse.csr_array(X), y, 1e-9, l1_ratio=l1_ratio, weights=weights**6)
    assert fit.verify().loc[["coef", "gap"], "digits"].min() >= 11


@pytest.mark.parametrize("l1_ratio", [0.5, 1])
@pytest.mark.parametrize("noise", [1, 1e-6])
@pytest.mark.parametrize("twin", [None, 1e-3, 1e-7])
def test_few_selected_of_many_tall_columns_keep_their_digits(twin, noise, l1_ratio):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(900, 330)) * (rng.random((900, 330)) < 0.03)
    if twin:
        X[:, 1] = X[:, 0] + twin * X[:, 1]
    y = X[:, :8] @ rng.uniform(3, 6, 8) + noise * rng.normal(size=900)
    fit = linreg.elastic_net(sparse.csr_array(X), y, 0.3, l1_ratio=l1_ratio)
    # Columns that are not selected have no part in the solution, and would slow the oracle.
    kept = np.union1d(np.flatnonzero(fit.coef.to_numpy()[1:]), range(8))
    assert_allclose(fit.coef, linreg.elastic_net(X, y, 0.3, l1_ratio=l1_ratio).coef, atol=1e-9)
    exact = ExactProblem(X[:, kept], y, 0.3, l1_ratio)
    assert exact.coefficient_error(fit.coef.to_numpy()[np.append(0, kept + 1)]) <= 1e-11


def test_gaps_drop_rows_and_infinities_are_refused():
    X, y, weights = problem(0, 30, 10)
    X[4, 7], y[5], weights[6] = np.nan, np.nan, 0
    with pytest.warns(match="x8"):
        found, expected = (
            linreg.lasso(Z, y, 0.1, weights=weights) for Z in (sparse.csr_array(X), X)
        )
    assert found.n_obs == 27
    assert_allclose(found.predict(sparse.csr_array(X)), expected.predict(X))
    X[9, 9] = np.inf
    with pytest.raises(linreg.InputError, match="'x10' is infinite in row 9"):
        linreg.lasso(sparse.csr_array(X), y, 0.1)
    with pytest.raises(linreg.InputError, match="10 input columns, but the new data has 3"):
        found.predict(sparse.csr_array(X[:, :3]))
    with pytest.raises(linreg.InputError, match="real numbers"):
        linreg.lasso(sparse.eye_array(30, dtype=complex), y, 0.1)


def test_ols_takes_it_within_its_limit():
    X, y, weights = problem(0, 200, 20)
    X = X[:, 2:]
    found, expected = (
        linreg.ols(Z, y, weights=weights, cov="HC3") for Z in (sparse.csc_array(X), X)
    )
    assert_allclose(found.std_errors, expected.std_errors, rtol=1e-10)
    assert_allclose(found.predict(sparse.csr_array(X)), expected.fitted, rtol=1e-10)
    assert_allclose(linreg.lasso(sparse.csr_array(X), y, 0, weights=weights).coef, expected.coef)
    assert_allclose(pickle.loads(pickle.dumps(found)).residuals, expected.residuals, atol=1e-10)
    with pytest.raises(linreg.InputError, match="limit for this fit is 5,000"):
        linreg.ols(sparse.eye_array(6000), np.arange(6000.0))


def panel(n, levels):
    rng = np.random.default_rng(0)
    g, x = rng.integers(levels, size=n), rng.normal(size=n)
    y = rng.normal(size=levels)[g] + x + rng.normal(size=n)
    return pd.DataFrame({"y": y, "x": x, "year": 2000 + rng.integers(20, size=n), "g": g})


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("terms", ["x + C(g)", "C(g) + year + I(year^2) + x:C(year)"])
def test_a_long_factor_equals_its_dummies(terms, l1_ratio):
    data = panel(2000, 340)
    X = linreg.design.build_design(f"y ~ {terms}", data).matrix.dense()
    options = {"l1_ratio": l1_ratio, "penalties": [0.1, 0.03, 0.01, 1e-3, 1e-5], "folds": 3}
    found = linreg.elastic_net(f"y ~ {terms}", data, **options)
    expected = linreg.elastic_net(X, data["y"], **options)
    assert_allclose(found.cv_errors, expected.cv_errors, rtol=1e-7)
    assert_allclose(found.coef, expected.coef, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_a_long_factor_beside_columns_that_it_explains(l1_ratio):
    data = panel(3000, 400).assign(size=lambda table: np.sin(table["g"]))
    formula = "y ~ 0 + C(g) + size + C(g % 3) + x"
    X = linreg.design.build_design(formula, data).matrix.dense()
    options = {"l1_ratio": l1_ratio, "penalties": np.geomspace(1, 1e-6, 7)}
    found = linreg.penalty_path(formula, data, **options)
    expected = linreg.penalty_path(X, data["y"], intercept=False, **options)
    assert_allclose(found.predict(data), expected.predict(X), atol=1e-8)


def test_the_callers_matrix_is_left_as_it_was():
    X, y, _ = problem(0, 30, 10)
    X[4, 7] = np.nan
    for given in (sparse.csc_array(X), sparse.csr_array(X)):
        with pytest.warns(match="x8"):
            linreg.lasso(given, y, 0.1)
        np.testing.assert_array_equal(given.toarray(), X)


def peak_megabytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def test_a_long_factor_makes_no_square_of_its_levels():
    data = panel(20_000, 4_000)  # The square would take 128 MB.
    assert peak_megabytes(lambda: linreg.lasso("y ~ x + C(g)", data, 1e-4).residuals) < 40


@pytest.mark.parametrize(
    "model",
    [estimators.Lasso(1e-4), estimators.Ridge(), estimators.LinearRegression()],
    ids=repr,
)
def test_wide_rows_are_never_made_dense(model):
    rng = np.random.default_rng(0)
    places = (np.arange(3000).repeat(20), rng.integers(12_000, size=60_000))
    X, y = sparse.csr_array((rng.random(60_000), places)), rng.normal(size=3000)  # 288 MB if dense.
    assert peak_megabytes(lambda: model.fit(X, y).fit_.residuals) < 40
    gradient = (y - model.predict(X)) @ X
    if isinstance(model, estimators.Lasso):
        assert_allclose(np.abs(gradient).max() / 3000, 1e-4, rtol=1e-8)
    else:
        assert_allclose(gradient, getattr(model, "alpha", 0) * model.coef_, atol=1e-9)


@pytest.mark.parametrize("name", ["LinearRegression", "RidgeCV"])
@pytest.mark.parametrize("shape", [(80, 12), (20, 50), (300, 1760)])
def test_estimators_equal_scikit_learn_on_the_dense_rows(name, shape):
    X, y, weights = problem(0, *shape)
    found = getattr(estimators, name)().fit(sparse.csr_matrix(X[:, 2:]), y, weights)
    expected = getattr(linear_model, name)().fit(X[:, 2:], y, weights)
    assert_allclose(found.coef_, expected.coef_, atol=1e-8)
    assert_allclose(getattr(found, "best_score_", 0), getattr(expected, "best_score_", 0), 1e-6)
