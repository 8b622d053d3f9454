"""A float32 total stays aliased with its parts when the formula computes other columns from it."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import linreg


def float32_table(seed):
    random = np.random.default_rng(seed)
    centres, spreads = [3, 500, 0, 0, 40.75, -73.98], [1, 20, 1, 1, 0.02, 0.02]
    values = random.normal(centres, spreads, (400, 6)).astype(np.float32)
    data = pd.DataFrame(values, columns=["a", "b", "x", "y", "lat", "lon"])
    labels, weights = random.choice(["u", "v"], 400), random.uniform(0.2, 5, 400)
    return data.assign(total=data["a"] + data["b"], g=labels, w=weights)


@pytest.mark.parametrize("hold", [pd.DataFrame, lambda data: dd.from_pandas(data, 3)])
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    "terms", ["({}) * x", "({}) * g", "({}) * x + lat * lon", "lat + I(lat^2) + {} + I(a^2)"]
)
def test_a_total_and_its_products_are_aliased(terms, weights, hold):
    data = float32_table(len(terms))
    with pytest.warns(linreg.LinregWarning, match="total = a [+] b"):
        fit = linreg.ols("y ~ " + terms.format("a + b + total"), hold(data), weights=weights)
    expected = linreg.ols("y ~ " + terms.format("a + b"), data, weights=weights)
    assert fit.coef.dropna().index.equals(expected.coef.index)
    assert_allclose(fit.coef.dropna(), expected.coef, rtol=1e-9)
    assert_allclose(fit.predict(data), expected.predict(data), atol=1e-8)


@pytest.mark.parametrize("terms", ["({}):x", "({}):g", "x + ({}):x + lat * lon", "({}):x:g"])
def test_a_total_is_aliased_where_it_is_only_multiplied(terms):
    data = float32_table(len(terms))
    with pytest.warns(linreg.LinregWarning, match="within rounding"):
        fit = linreg.ols("y ~ " + terms.format("a + b + total"), data)
    expected = linreg.ols("y ~ " + terms.format("a + b"), data)
    assert_allclose(fit.coef.dropna(), expected.coef, rtol=1e-9)


def test_a_level_of_one_row_is_no_relation_between_its_inputs():
    data = float32_table(0)
    data.loc[0, "g"] = "w"
    with pytest.warns(linreg.LinregWarning):
        fit = linreg.ols("y ~ I(lat^2) + I(lat^3) + lat:lon + (lat + lon):g", data)
    assert fit.coef.isna().sum() == 1


def test_powers_that_nearly_make_up_their_own_base_are_no_relation():
    terms = "I(lat^2) + I(lat^3) + I(lon^2) + I(lon^3) + lat + lon"
    assert linreg.ols(f"y ~ {terms}", float32_table(0)).coef.notna().all()
