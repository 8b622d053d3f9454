"""Inputs that other tools get wrong, from end to end, for every fitter and kind of table.

At penalty 0 every fitter solves least squares, so R's lm gives the right values for all.
"""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import linreg
from tests.support.tables import CONTAINERS, D, computed

FITTERS = {
    "ols": {},
    "ridge": {"penalty": 0},
    "lasso": {"penalty": 0},
    "elastic_net": {"penalty": 0},
    "gradient_descent": {},
    "penalty_path": {"penalties": [0]},
}
LINE = [8.714285714, 2.119047619]


def fitter(name):
    return partial(getattr(linreg, name), **FITTERS[name])


def assert_coef(fit, expected):
    # Descent stops at its own tolerance, and does not promise the closed form's digits.
    rtol = 1e-6 if isinstance(fit, linreg.DescentFit) else 2e-8
    assert_allclose(np.ravel(fit.coef), expected, rtol=rtol)


def fits(*without):
    """Each fitter with each container, as a function of a formula and a dict."""

    def bound(name, hold):
        return lambda formula, data: fitter(name)(formula, hold(data))

    pairs = [
        pytest.param(bound(name, hold), hold, id=f"{name}-{kind}")
        for name in FITTERS
        for kind, hold in CONTAINERS.items()
        if name not in without and (name, kind) != ("gradient_descent", "dask")
    ]
    return pytest.mark.parametrize(("fit", "hold"), pairs)


@fits()
def test_formulas_mean_what_they_do_in_r(fit, hold):
    data = {"u": [v + 1 for v in D["x"]], "unit price": D["x"], "y": D["y"]}
    assert_coef(fit("y ~ u + I(u^2)", data), [7.190476190, 1.857142857, 0.023809524])
    assert_coef(fit("y ~ `unit price`", data), LINE)


@fits()
def test_mistakes_are_named(fit, hold, capsys):
    data = D | {
        "comma": [f"{v},5" for v in D["x"]],
        "gap": [*"1234567", "n/a"],
        "day": pd.date_range("2024-01-01", periods=8).to_pydatetime().tolist(),
        "id": list("ABCDEFGH"),
    }
    for term, message in {
        "x + x^2": r"I\(x\^2\)",
        "x + x**2": r"I\(x\^2\)",
        "X": "Did you mean 'x'",
        "coma": "Did you mean 'comma'",
        "print('ran')": "not one of the known functions",
        "__import__('os')": "not one of the known functions",
        "comma": r"'comma'.*'1,5'.*C\(comma\)",
        "gap": "'gap'.*'n/a'",
        "day": "'day'.*Convert it",
        "id": "'id'.*Leave it out",
    }.items():
        with pytest.raises(linreg.InputError, match=message):
            fit(f"y ~ {term}", data)
    assert not capsys.readouterr().out


@fits("penalty_path")
def test_prediction(fit, hold):
    plane = fit("y ~ x + z", D)
    new = hold({"z": [3, None, 3], "x": [1, 1, 1]})
    assert_allclose(computed(plane.predict(new)), [12.04768154, np.nan, 12.04768154], rtol=1e-6)
    with pytest.raises(linreg.InputError, match="'g' has the level 'q'"):
        computed(fit("y ~ x + g", D).predict(hold({"x": [1], "g": ["q"]})))


@pytest.mark.parametrize("hold", CONTAINERS.values(), ids=CONTAINERS)
def test_an_incomplete_row_has_no_interval(hold):
    intervals = linreg.ols("y ~ x", D).predict_interval(hold({"x": [2, None, 2]}))
    bounds = [4.010338931, 21.89442297]
    assert_allclose(computed(intervals)[["lower", "upper"]], [bounds, [np.nan] * 2, bounds])


@pytest.mark.parametrize("name", FITTERS)
def test_pandas_habits(name):
    fit, frame = fitter(name), pd.DataFrame(D)
    unused_first = frame.assign(g=pd.Categorical(D["g"], ["q", "a", "b"]))
    assert_coef(fit("y ~ g", unused_first), [15.5, 5.5])
    assert_coef(fit("y ~ x", frame.astype({"x": object})), LINE)
    assert_coef(fit(frame[["x"]], frame.y.sort_values(ascending=False)), LINE)
    assert_coef(fit(frame.x.to_numpy(), frame[["y"]].to_numpy()), LINE)


def test_an_unused_level_costs_no_degree_of_freedom():
    data = D | {"g": pd.Categorical(D["g"], ["q", "a", "b"])}
    assert linreg.ols("y ~ g", data).p_values["g[T.b]"] == pytest.approx(0.2172144476, rel=1e-9)


@pytest.mark.parametrize("name", FITTERS)
def test_arguments_by_keyword(name):
    assert_coef(fitter(name)(formula="y ~ x", data=D), LINE)
    assert_coef(fitter(name)(X=D["x"], y=D["y"]), LINE)
    with pytest.raises(TypeError, match="formula="):
        fitter(name)(D, formula="y ~ x")


@pytest.mark.parametrize(
    "hold",
    [
        lambda ids: D | {"id": ids},
        lambda ids: D | {"id": [*ids[:-1], np.nan]},
        lambda ids: CONTAINERS["pandas"](D | {"id": pd.array(ids, dtype="Int64")}),
        lambda ids: CONTAINERS["dask"](D | {"id": pd.array(ids, dtype="Int64")}),
        lambda ids: CONTAINERS["polars"](D | {"id": ids}),
        lambda ids: CONTAINERS["arrow"](D | {"id": ids}),
    ],
)
@pytest.mark.filterwarnings("ignore:Dropped 1 of 8")
def test_huge_ids_beside_a_gap_stay_apart(hold):
    small = [0, 1, 2, 0, 1, 2, 0]
    huge, plain = hold([*(2**60 + code for code in small), None]), D | {"id": [*small, None]}
    for formula, options in [("y ~ x", {"cluster": "id"}), ("y ~ C(id)", {})]:
        errors = [linreg.ols(formula, data, **options).std_errors for data in (huge, plain)]
        assert_allclose(*errors, rtol=1e-12)
