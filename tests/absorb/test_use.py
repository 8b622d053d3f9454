"""Absorbed effects as people use them: labels, singletons, Dask, files, and what is refused."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import linreg
from tests.support.panels import panel
from tests.support.partitioned import cut

pytestmark = pytest.mark.filterwarnings("ignore::linreg.LinregWarning")
FORMULA = "y ~ a + b | worker + firm + year"


def untidy():
    """Text labels, gaps, a zero weight, and a chain of singletons that unravels from one end."""
    data = panel()
    chain = data[:5].assign(worker=[90, 90, 91, 91, 92], firm=[0, 50, 50, 51, 51])
    data = pd.concat([data, chain.set_axis(1000 + np.arange(5))])
    data["firm"] = data.firm.map("firm {}".format)
    data.loc[data.index[20], "firm"] = None
    data.loc[data.index[30], "a"] = np.nan
    data.loc[data.index[41], "w"] = 0.0
    return data


def test_singletons_are_dropped_until_none_is_left():
    data = untidy()
    with pytest.warns(linreg.LinregWarning, match="Dropped 5 singleton rows"):
        fit = linreg.ols(FORMULA, data, weights="w")
    clean = linreg.ols(FORMULA, data[:-5].dropna().query("w > 0"), weights="w")
    assert fit.n_obs == clean.n_obs == len(data) - 8
    assert_allclose(fit.std_errors, clean.std_errors, 1e-10)
    pd.testing.assert_series_equal(fit.residuals, clean.residuals)


@pytest.mark.parametrize(
    "recode",
    [lambda v: v * 10**15, lambda v: v / 4, lambda v: v.astype("category"), lambda v: v.map(str)],
)
def test_the_kind_of_label_does_not_matter(recode):
    data = panel()
    fit, recoded = linreg.ols(FORMULA, data), data.assign(worker=recode(data.worker))
    assert_allclose(linreg.ols(FORMULA, recoded).predict(recoded), fit.fitted, atol=1e-10)
    assert_allclose(
        fit.predict(data.astype({"worker": str, "firm": float})), fit.fitted, atol=1e-10
    )


def test_polars_and_a_dot():
    data = panel()[["y", "a", "b", "worker", "firm", "year"]]
    fit = linreg.ols("y ~ . | worker + firm + year", pl.from_pandas(data))
    pd.testing.assert_series_equal(fit.coef, linreg.ols(FORMULA, data).coef)


def test_crossed_columns_are_one_factor():
    data = panel().assign(cell=lambda d: d.g + d.year.map(str))
    fit, joined = linreg.ols("y ~ a | g:year", data), linreg.ols("y ~ a | cell", data)
    assert_allclose(fit.fixed_effects["g:year"]["q", 2001], joined.fixed_effects["cell"]["q2001"])


def test_effects_alone_and_an_offset():
    data = panel()
    means = data.groupby("firm").y.mean()
    assert_allclose(linreg.ols("y ~ 1 | firm", data).fixed_effects["firm"], means)
    assert "firm" in str(linreg.ols("y ~ 1 | firm", data).summary())
    fit = linreg.ols("y ~ a + offset(b) | firm", data)
    dummies = linreg.ols("y ~ a + offset(b) + C(firm)", data)
    assert_allclose([fit.fitted, fit.predict(data)], [dummies.fitted] * 2)


def test_unseen_levels():
    data = panel()
    fit = linreg.ols("y ~ a | firm", data)
    new = {"a": [1.0, 1.0, 1.0, 1.0], "firm": [3, 77, 78, np.nan]}
    with pytest.raises(linreg.InputError, match=r"'firm' has the levels '77', '78'.*unseen='nan'"):
        fit.predict(new)
    assert fit.predict(new, unseen="nan").isna().tolist() == [False, True, True, True]
    expected = fit.predict(data.assign(a=1.0)).mean()
    assert_allclose(fit.predict(new, unseen="average")[1:], [expected, expected, np.nan])


@pytest.mark.parametrize(
    "options",
    [{}, {"cov": "HC3"}, {"cluster": "state"}, {"cluster": "firm", "cov": "HC1"}],
    ids=str,
)
def test_dask_equals_memory(options):
    data = untidy()
    lazy = cut(data, [50, 50, len(data) - 2])
    fit, expected = (linreg.ols(FORMULA, d, weights="w", **options) for d in (lazy, data))
    assert fit.notes == expected.notes
    assert_allclose([fit.coef, fit.std_errors], [expected.coef, expected.std_errors], 1e-9)
    if not options:
        pd.testing.assert_series_equal(fit.fitted.compute(), expected.fitted)
        pd.testing.assert_series_equal(fit.fixed_effects["firm"], expected.fixed_effects["firm"])
        assert_allclose(fit.predict(lazy, "nan").compute(), expected.predict(data, "nan"))
        assert len(fit.plot().axes) == 4


@pytest.mark.parametrize("options", [{}, {"cov": "HC2"}, {"cluster": "state"}], ids=str)
def test_a_saved_or_pickled_fit_reports_and_predicts_the_same(options, tmp_path):
    data = untidy()
    fit = linreg.ols("y ~ a + state | worker + firm + g:year", data, **options)
    fit.save(tmp_path / "fit.json")
    for copy in (linreg.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(fit))):
        assert str(copy.summary()) == str(fit.summary())
        pd.testing.assert_series_equal(copy.predict(data, "average"), fit.predict(data, "average"))


def test_the_stored_file_gives_the_numbers_of_lm():
    fit = linreg.load(Path(__file__).parents[1] / "saving/version_3/absorbed.json")
    assert_allclose([fit.coef["wt"], fit.std_errors["wt"]], [-3.436221990, 0.828712203], 1e-6)
    assert_allclose(fit.predict({"wt": [3.0], "cyl": [6], "gear": [4]}), 20.551861710, 1e-6)


@pytest.mark.parametrize(
    ("key", "wrong"), [("levels", [[4, 4, 8]]), ("levels", [[4, "6", 8]]), ("effects", [1.0])]
)
def test_damaged_effects_are_refused(key, wrong, tmp_path):
    document = json.loads(
        (Path(__file__).parents[1] / "saving/version_3/absorbed.json").read_text()
    )
    document["state"]["absorbed"]["factors"]["0"][key] = wrong
    (tmp_path / "fit.json").write_text(json.dumps(document))
    with pytest.raises(linreg.InputError, match="is damaged"):
        linreg.load(tmp_path / "fit.json")


def test_too_many_crossing_levels_fall_back_to_cr1_or_are_refused(monkeypatch):
    monkeypatch.setattr("linreg.solve.absorb.with_dummies.MAX_LEVELS", 10)
    fit = linreg.ols(FORMULA, panel(), cluster="state")
    assert "CR1" in str(fit.summary())
    for options in ({"cluster": "state", "cov": "CR2"}, {"cov": "HC3"}):
        with pytest.raises(linreg.InputError, match="cov='HC1'"):
            linreg.ols(FORMULA, panel(), **options)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ a |", "name the columns"),
        ("y ~ | firm", "y ~ 1 | firm"),
        ("y ~ a | firm | year", "name the columns"),
        ("y ~ a | firm^year", "firm:year"),
        ("y ~ a | C(firm)", "name the columns"),
        ("y ~ a | y", "both sides"),
        ("y ~ a | frim", "frim"),
        ("y ~ a | worker:year", "Every row is a singleton"),
        ("y ~ I(a * 1e200) | firm", "Rescale"),
    ],
)
def test_bad_formulas(formula, message):
    with pytest.raises(linreg.InputError, match=message):
        linreg.ols(formula, panel())


@pytest.mark.parametrize("name", ["ridge", "lasso", "penalty_path", "gradient_descent"])
def test_other_fitters_refuse(name):
    with pytest.raises(linreg.InputError, match="Only ols absorbs"):
        getattr(linreg, name)(FORMULA, panel())


@pytest.mark.parametrize(
    "call",
    [
        lambda fit: fit.predict_interval(panel()),
        lambda fit: fit.check_assumptions(),
        lambda fit: fit.model,
        lambda fit: fit.means("a"),
        lambda fit: linreg.plots.fitted_line(fit, level=None),
        lambda fit: linreg.compare(linreg.ols("y ~ a", panel()), fit),
    ],
)
def test_what_needs_the_dummies_says_so(call):
    with pytest.raises(linreg.InputError, match="absorbed effects"):
        call(linreg.ols(FORMULA, panel()))


def test_an_absorbed_factor_is_not_called_unknown():
    with pytest.raises(linreg.InputError, match="'firm' is absorbed"):
        linreg.ols(FORMULA, panel()).slopes("a", by="firm")


@pytest.mark.parametrize("options", [{"cov": "HAC"}, {"cluster": ["firm", "year"]}], ids=str)
def test_splines_offsets_slopes_and_pairs_equal_those_with_dummies(options):
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.normal(size=(300, 4)), columns=["y", "x", "u", "z"]).assign(
        firm=random.integers(20, size=300),
        year=random.integers(12, size=300),
        g=random.choice(["a", "b", "c"], 300),
    )
    terms = "y ~ x * g + ns(u, 3) + offset(z)"
    absorbed = linreg.ols(f"{terms} | firm + year", data, **options)
    dummies = linreg.ols(f"{terms} + C(firm) + C(year)", data, **options)
    assert_allclose(absorbed.predict(data), dummies.predict(data), atol=1e-9)
    assert_allclose(absorbed.slopes("u", by="g"), dummies.slopes("u", by="g"), rtol=1e-9)
    assert_allclose(absorbed.pairs("g"), dummies.pairs("g"), rtol=1e-9)
