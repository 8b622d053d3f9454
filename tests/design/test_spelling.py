"""``keep=`` and ``penalty_factor=`` take a name in any spelling that the formula would."""

import pytest

import linreg

CARS = linreg.datasets.mtcars()
FORMULA = "mpg ~ wt + I(wt^2) + poly(hp, 2) + wt:log(disp+1) + cut(qsec, c(0, 18, 30))"


@pytest.mark.parametrize(
    ("written", "names"),
    [
        ("I(wt ** 2)", ["I(wt^2)"]),
        ("poly(hp,degree=2)", ["poly(hp, 2)[1]", "poly(hp, 2)[2]"]),
        ("poly(hp,2)[2]", ["poly(hp, 2)[2]"]),
        ("np.log(disp + 1) : wt", ["wt:log(disp+1)"]),
        ("cut(qsec,c(0,18,30))[T.(18,30]]", ["cut(qsec, c(0, 18, 30))[T.(18,30]]"]),
    ],
)
def test_another_spelling_finds_the_same_columns(written, names):
    assert list(linreg.ols(FORMULA, CARS).summary(keep=written).table.index) == names
    factors = linreg.ridge(FORMULA, CARS, penalty=1, penalty_factor={written: 0}).penalty_factor
    assert list(factors.index[factors == 0]) == names


@pytest.mark.parametrize("written", ["I(wt^3)", "poly(hp,2)[3]", "wt:log(disp)", "I(wt^", "f(wt)"])
def test_another_meaning_is_refused(written):
    with pytest.raises(linreg.InputError, match="matches no term"):
        linreg.ols(FORMULA, CARS).summary(keep=written)
    with pytest.raises(linreg.InputError, match="neither a term nor a column"):
        linreg.ridge(FORMULA, CARS, penalty=1, penalty_factor={written: 0})
