import numpy as np
import pytest

import linreg
from linreg.inference.hypotheses import parse_hypothesis
from tests.support.lm import close, random_table, small_table

NAMES = {"a": (0,), "b": (1,), "ab": (2,), "both": (0, 1)}


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a", [[1, 0, 0, 0]]),
        ("ab == 2", [[0, 0, 1, 2]]),
        ("a=b", [[1, -1, 0, 0]]),
        ("-a - -b = -1e-3", [[-1, 1, 0, -0.001]]),
        ("2*a + b*3 - ab/4 + 1 = 1/2", [[2, 3, -0.25, -0.5]]),
        ("2 a + 3b = a * -1", [[3, 3, 0, 0]]),
        ("a = b = 1", [[1, -1, 0, 0], [0, 1, 0, 1]]),
        ("`a` = 1, ab = .5", [[1, 0, 0, 1], [0, 0, 1, 0.5]]),
        (["a = 1", "b"], [[1, 0, 0, 1], [0, 1, 0, 0]]),
        ("both = 0", [[1, 0, 0, 0], [0, 1, 0, 0]]),
    ],
)
def test_readings(text, rows):
    close(np.column_stack(parse_hypothesis(text, NAMES, 3)), rows)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must be text"),
        (None, "must be text"),
        (np.eye(3), "must be text"),
        ("a =", "unfinished"),
        ("a = 0,", "unfinished"),
        ("a + = 1", "unfinished"),
        ("a * b = 0", "not a linear"),
        ("a b = 0", "not a linear"),
        ("1 / a = 2", "not a linear"),
        ("a / 0 = 2", "not a linear"),
        ("a ** 2 = 2", "not a linear"),
        ("a > 0", "cannot be read from '> 0'"),
        ("a = 1e999", "too large"),
        ("AB = 0", "'AB'.*nearest is 'ab'"),
        ("abc = 0", "'abc'.*nearest is 'ab'"),
        ("1 = 1", "restricts no coefficient"),
        ("a = 0, a = 1", "repeats or contradicts"),
        ("a, b, a = b", "repeats or contradicts"),
        ("both = 1", "tested whole"),
        ("print('ran') = 0", "not a coefficient"),
    ],
)
def test_refusals(text, cause, capsys):
    with pytest.raises(linreg.InputError, match=cause):
        parse_hypothesis(text, NAMES, 3)
    assert not capsys.readouterr().out


@pytest.mark.parametrize("name", ["unit price", "p - q, r = 1", "<b>&_$x$", "2nd", "é`*", "a2"])
def test_any_name_can_be_tested(name):
    data = random_table(0)
    fit = linreg.ols(data[["a", "b"]].rename(columns={"b": name}), data["y"])
    close(fit.test(f"{name} = 0").f, fit.t_values[name] ** 2)
    close(fit.test(f"a=0,2*{name}=0").f, fit.f_statistic)


def test_names_that_are_numbers_go_in_backticks():
    data = random_table(0)
    fit = linreg.ols(data[["a", "b"]].set_axis(["0", "1"], axis=1), data["y"])
    close(fit.test("`1` = 0").f, fit.t_values["1"] ** 2)
    with pytest.raises(linreg.InputError, match="backticks"):
        fit.test("1 = 0")


def test_the_intercept_has_both_spellings():
    fit = linreg.ols("y ~ x", small_table())
    assert fit.test("(Intercept) = 1") == fit.test("Intercept = 1")


def test_an_aliased_coefficient_is_refused():
    with pytest.warns(linreg.LinregWarning):
        fit = linreg.ols("y ~ x + s", small_table(s=lambda d: 2 * d["x"]))
    with pytest.raises(linreg.InputError, match="'s' is aliased"):
        fit.test("s = x")
