"""A factor of hundreds of levels is eliminated, and must give all that its dummies give."""

import json
import tracemalloc
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import linreg
from tests.support.exact import exact_fit
from tests.support.hard_designs import TROUBLES, hard_design
from tests.support.lm import close
from tests.support.partitioned import cut

R = json.loads((Path(__file__).parents[1] / "oracles" / "long_factor_reference.json").read_text())
ROWS = pd.DataFrame(R["rows"])
FORMULA, PLAIN = "y ~ x + factor(g) + z * factor(h)", "y ~ x + factor(g) + z"


@pytest.fixture(params=["pandas", "Dask"])
def rows(request):
    return ROWS if request.param == "pandas" else cut(ROWS, [200, 700])


def in_memory(result):
    return result.compute() if hasattr(result, "compute") else result


def test_the_fit_is_that_of_r(rows):
    fit = linreg.ols(FORMULA, rows, weights="w")
    close(fit.coef, R["coef"], atol=1e-10)
    close(fit.std_errors, R["std_errors"])
    close(np.sqrt(np.diag(fit.cov)), R["std_errors"])
    close([fit.r_squared, fit.adj_r_squared, fit.f_statistic], R["statistics"])
    close(fit.predict_interval(ROWS[:50], "confidence"), R["intervals"])
    influence = in_memory(fit.influence())[["leverage", "student_residual", "cooks_distance"]]
    close(influence[:50], R["influence"])


def test_tests_of_terms_are_those_of_car(rows):
    fit = linreg.ols(FORMULA, rows, weights="w")
    for kind in (1, 2, 3):
        close(fit.anova(type=kind)[["df", "sum_sq", "f"]], R[f"type_{kind}"], 1e-8)
    close(fit.vif(), R["vif"], 1e-8)
    close(fit.test("factor(g)").f, R["type_2"][1][2])
    close(fit.test("factor(g) = 0, x = 1").f, R["joint"][0])


def test_robust_errors_and_tests_are_those_of_sandwich(rows):
    def fit_of(formula):
        return linreg.ols(formula, rows, weights="w", cov="HC3")

    fit = fit_of(FORMULA)
    close(fit.std_errors, R["hc3"])
    close(fit.anova(type=2)[["df", "f"]], R["hc3_type_2"], 1e-8)
    close([fit.f_statistic, fit.test("factor(g), x = 1").f], [R["hc3_overall"], R["joint"][1]])
    close(linreg.compare(fit_of("y ~ x + z * factor(h)"), fit).f, R["hc3_without_g"])
    close(linreg.compare(fit_of("y ~ factor(g) + z * factor(h)"), fit).f, R["hc3_without_x"])


def test_clusters_that_hold_the_levels_or_cross_them(rows):
    def errors(**options):
        return linreg.ols(FORMULA, rows, weights="w", **options).std_errors

    close(errors(cluster="state", cov="HC0"), R["by_state"], 1e-8)
    close(errors(cluster="wave"), R["by_wave"], 1e-8)
    fit, names = linreg.ols(PLAIN, rows, cluster="state"), ["x", "z"]
    close(np.column_stack([fit.std_errors[names], fit.df_tests[names]]), R["cr2"], 1e-8)
    assert np.isnan(fit.f_statistic)


def test_two_way_clusters(rows):
    with pytest.warns(linreg.LinregWarning, match="not positive semidefinite"):
        fit = linreg.ols(FORMULA, rows, weights="w", cluster=["g", "wave"])
    # The levels are nested in one way, so CR1 counts the seven other coefficients alone.
    variances = np.multiply(R["two_way"], 150 / 149 * (len(ROWS) - 1) / (len(ROWS) - 7))
    close(fit.std_errors**2, np.where(variances > 1e-12, variances, np.nan), 1e-7)


def test_newey_west_errors_and_the_tests_of_assumptions(rows):
    close(linreg.ols(PLAIN, rows, cov="HAC", lags=3).std_errors, R["newey_west"])
    table = linreg.ols(PLAIN, rows).check_assumptions()
    close(table.loc["Breusch-Pagan", "statistic"], R["breusch_pagan"])
    close(table.loc["Durbin-Watson", ["statistic", "p"]], R["durbin_watson"])


def test_with_no_intercept_each_level_has_its_own():
    fit = linreg.ols("y ~ 0 + C(g) + x", ROWS, cov="HC1")
    oracle = smf.ols("y ~ 0 + C(g) + x", ROWS, hasconst=False).fit(cov_type="HC1")
    close(fit.coef, oracle.params)
    close(fit.std_errors, oracle.bse)
    close([fit.r_squared, fit.f_statistic], [oracle.rsquared, oracle.fvalue])


def test_combinations_of_levels():
    fit, oracle = linreg.ols("y ~ C(g) + x", ROWS), smf.ols("y ~ C(g) + x", ROWS).fit()
    text = "C(g)[T.5] - 2 * C(g)[T.9] + x"
    expected = oracle.t_test(text)
    close(fit.estimate(text).iloc[0, :2], [expected.effect.item(), expected.sd.item()])
    grid = oracle.get_prediction(pd.DataFrame({"g": [1, 2], "x": ROWS["x"].mean()}))
    means = fit.means("g", at={"g": [1, 2]})
    close(means[["estimate", "std_error"]], np.column_stack([grid.predicted_mean, grid.se_mean]))
    average = fit.predict_interval({"g": [999], "x": [ROWS["x"].mean()]}, unseen="average")
    close(average["fit"], [ROWS["y"].mean()])


def test_a_term_that_the_factor_explains_is_the_one_left_out():
    data = ROWS.assign(area=np.sin(ROWS["g"]))
    with pytest.warns(linreg.LinregWarning, match="16 columns are aliased"):
        fit = linreg.ols("y ~ area + C(state) + C(g) + x", data)
    assert fit.coef.filter(regex="area|state").isna().all()
    close(fit.coef.dropna(), smf.ols("y ~ C(g) + x", data).fit().params)
    assert fit.anova()["df"].tolist() == [1, 15, 303, 1, 779]
    assert fit.anova(type=2)["df"].tolist() == [0, 0, 303, 1, 779]
    with pytest.warns(linreg.LinregWarning, match="not estimable"):
        assert fit.predict(data[:1].assign(area=5.0)).isna().all()


def test_what_rests_on_one_row_or_one_cluster_has_no_error():
    data = ROWS.assign(treated=(ROWS["wave"] == 3) * ROWS["x"])
    data.loc[0, "g"] = 999
    with pytest.warns(linreg.LinregWarning, match="One row has leverage 1.*See row 0"):
        fit = linreg.ols("y ~ x + C(g)", data, cov="HC3")
    assert fit.std_errors.index[fit.std_errors.isna()].tolist() == ["C(g)[T.999]"]
    assert fit.influence().iloc[0].fillna(0).tolist() == [1, 0, 0, 0, 0]
    with pytest.warns(linreg.LinregWarning, match="rests on one cluster"):
        fit = linreg.ols("y ~ x + treated + C(g)", data, cluster="wave")
    assert fit.std_errors.index[fit.std_errors.isna()].tolist() == ["treated", "C(g)[T.999]"]


def test_a_perfect_fit_is_exact():
    fit = linreg.ols("y ~ h + C(g) + x", ROWS.assign(y=3 * ROWS["h"] + ROWS["g"]), weights="w")
    assert fit.residual_std == 0
    assert fit.coef.tolist() == [1, 3, *range(1, 320), 0]


def exactly_within(values, g, weights):
    values = np.vectorize(Fraction, otypes=[object])(values)
    weights = np.vectorize(Fraction, otypes=[object])(weights)
    members = [g == level for level in range(g.max() + 1)]
    means = np.array([weights[rows] @ values[rows] / weights[rows].sum() for rows in members])
    return values - means[g], means


@pytest.mark.parametrize("trouble", TROUBLES)
def test_hard_designs_keep_the_promise(trouble):
    X, y, weights, _ = hard_design(5, trouble, 960, 3)
    # Levels of one size, and weights that add up to 4, keep the exact fractions short.
    g, weights = np.arange(960) // 3, np.resize([1.0, 2.0, 1.0], 960)
    within, means = exactly_within(np.column_stack([X, y]), g, weights)
    exact = exact_fit(within[:, :-1], within[:, -1], weights, intercept=False)
    fit = linreg.ols(
        "y ~ a + C(g) + b + c", dict(zip("abc", X.T, strict=True), y=y, g=g), weights=weights
    )

    errors = exact.std_errors * np.sqrt(957 / 637)
    assert exact._replace(std_errors=errors).error(fit.coef[["a", "b", "c"]]) < 1e-11
    close(fit.std_errors[["a", "b", "c"]], errors, 1e-11)
    effects = means[:, -1] - means[:, :-1] @ exact.coef
    names = fit.coef.index.difference(["a", "b", "c"], sort=False)
    levels = exact._replace(
        coef=[effects[0], *effects[1:] - effects[0]], std_errors=fit.std_errors[names]
    )
    assert levels.error(fit.coef[names]) < 1e-11


@pytest.mark.parametrize("options", [{}, {"cov": "HC3"}, {"cluster": "g"}])
@pytest.mark.filterwarnings("ignore::linreg.LinregWarning")
def test_nothing_takes_a_square_of_the_levels(options, tmp_path):
    rng, count = np.random.default_rng(0), 4_900
    g = np.append(np.arange(count), rng.integers(count, size=count))
    data = {"g": g, "x": rng.normal(size=len(g)), "y": rng.normal(size=len(g))}
    tracemalloc.start()
    try:
        fit = linreg.ols("y ~ x + C(g)", data, **options)
        tables = [fit.anova(type=kind) for kind in (1, 2, 3)]
        fit.summary(), fit.vif(), fit.test("C(g)"), fit.influence(), fit.check_assumptions()
        fit.save(tmp_path / "fit.json")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [table.loc["C(g)", "df"] for table in tables] == [count - 1] * 3
    assert peak < 8 * count**2 / 4
