"""Gaps and infinities in new rows, by each route that a prediction can take."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

import linreg

NAMES = [f"x{j}" for j in range(1, 7)]
FITTERS = {
    "ols": linreg.ols,
    "robust": partial(linreg.ols, cov="HC3"),
    "ridge": partial(linreg.ridge, penalty=0.1),
    "lasso, with zeros": partial(linreg.lasso, penalty=1.0),
    "descent": linreg.gradient_descent,
}
HOLDERS = {
    "array": np.asarray,
    "pandas": partial(pd.DataFrame, columns=NAMES),
    "pandas, reversed": lambda X: pd.DataFrame(X, columns=NAMES).iloc[:, ::-1],
    "polars": lambda X: pl.DataFrame(X, schema=NAMES).fill_nan(None),
    "polars, reversed": lambda X: pl.DataFrame(X, schema=NAMES)[NAMES[::-1]],
}


def sample(n, d=6, offset=0.0):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, d))
    return X + offset, 3 * X[:, 0] - 2 * X[:, 1] + rng.normal(size=n)


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize("fitter", FITTERS.values(), ids=FITTERS)
def test_a_gap_spoils_its_own_row_and_an_infinity_is_refused(fitter, hold, offset):
    X, y = sample(40, offset=offset)
    fit = fitter(X, y)
    methods = [fit.predict, *([fit.predict_interval] if hasattr(fit, "influence") else [])]
    gappy, infinite = X.copy(), X.copy()
    gappy[range(6), range(6)], gappy[0, 4] = np.nan, np.inf
    infinite[7, 5] = -np.inf
    for method in methods:
        found = method(hold(gappy)).to_numpy()
        assert np.isnan(found[:6]).all()
        assert_allclose(found[6:], method(X[6:]), rtol=1e-12)
        with pytest.raises(linreg.InputError, match="'x6' is infinite in row 7"):
            method(hold(infinite))


def test_gaps_among_many_rows_leave_the_input_as_it_was():
    X, y = sample(400_000)
    fit = linreg.ols(X[:100], y[:100])
    X[::1000, 2] = np.nan
    before, expected = X.copy(), sm.OLS(y[:100], sm.add_constant(sample(400_000)[0][:100])).fit()
    assert_allclose(fit.predict(X), expected.params[0] + X @ expected.params[1:], atol=1e-12)
    assert_array_equal(X, before)


@pytest.mark.parametrize(("n", "d"), [(2_500, 9), (300, 65), (900, 400)])
def test_intervals_in_runs_of_rows_and_strips_of_columns(n, d):
    X, y = sample(n, d, offset=2.0)
    A = sm.add_constant(X)
    expected = sm.OLS(y, A).fit().get_prediction(A).conf_int(obs=True)
    assert_allclose(linreg.ols(X, y).predict_interval(X).iloc[:, 1:], expected, atol=1e-10)
