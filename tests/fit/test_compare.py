import numpy as np
import pytest

from linreg import InputError, LinregWarning, compare, ols
from tests.support.lm import close, small_table

D = small_table()
LARGER = "y ~ x + z"


@pytest.mark.parametrize("smaller", ["y ~ x", "y ~ I(1700000000 + 60 * x)"])
def test_nesting_goes_by_columns_not_names(smaller):
    test = compare(ols(smaller, D), ols(LARGER, D))
    close([test.f, test.df, test.df_residual], [111.1553196, 1, 5])


@pytest.mark.parametrize(
    ("smaller", "hypothesis"),
    [("y ~ I(x + z)", "x = z"), ("y ~ 0 + x + z", "Intercept = 0"), ("y ~ 1", "x, z")],
)
def test_a_comparison_is_the_test_of_its_restrictions(smaller, hypothesis):
    larger = ols(LARGER, D)
    close(compare(ols(smaller, D), larger).f, larger.test(hypothesis).f)


@pytest.mark.parametrize(
    ("smaller", "cause"),
    [
        (lambda: ols("y ~ g", D), "not nested"),
        (lambda: ols("y ~ x", small_table(x=D["x"] + 1e-4 * D["x"] ** 2)), "not nested"),
        (lambda: ols("y ~ x + z + g", D), r"compare\(smaller, larger\)"),
        (lambda: ols("y ~ I(x + z) + z", D), "same columns"),
        (lambda: ols("log(y) ~ x", D), "different responses"),
        (lambda: ols("y ~ x", D[::-1]), "different order"),
        (lambda: ols("y ~ x", D, weights="z"), "different weights"),
        (lambda: "y ~ x", "two fits"),
    ],
)
def test_refusals(smaller, cause):
    with pytest.raises(InputError, match=cause):
        compare(smaller(), ols(LARGER, D))


def test_a_missing_value_makes_the_rows_differ():
    data = small_table(z=[np.nan, *D["z"][1:]])
    with pytest.warns(LinregWarning):
        larger = ols(LARGER, data)
    with pytest.raises(InputError, match="different rows: 8 and 7"):
        compare(ols("y ~ x", data), larger)
    assert compare(ols("y ~ x", data.dropna()), larger).df_residual == 4
