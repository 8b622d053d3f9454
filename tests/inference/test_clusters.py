"""Clustered errors against stored results of clubSandwich and fixest, and by simulation."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import linreg
from tests.support.far_rows import LAYOUTS, ExactRows, far_design, roots
from tests.support.lm import close, random_table, small_table
from tests.support.partitioned import cut

ORACLES = Path(__file__).parents[1] / "oracles"
CLUB, FIXEST = (
    json.loads((ORACLES / f"{name}_reference.json").read_text()) for name in ("cluster", "fixest")
)
PANEL, CARS = pd.DataFrame(CLUB["panel"]), linreg.datasets.mtcars()
HOLDERS = {"memory": lambda data: data, "dask": lambda data: cut(data, [0, 1, 30, 90])}

each_case = pytest.mark.parametrize("name", CLUB["cases"])
each_holder = pytest.mark.parametrize("hold", HOLDERS.values(), ids=list(HOLDERS))
with_aliasing = pytest.mark.filterwarnings("ignore:.*aliased")


def fit_of(name, data=PANEL, without="", **options):
    case = CLUB["cases"][name]
    formula = case["formula"] + without
    return linreg.ols(formula, data, weights=case.get("weights"), cluster="firm", **options)


def numbers(test):
    return [test.f, test.df, test.df_residual, test.p]


@each_case
@each_holder
@with_aliasing
def test_the_default_is_cr2_as_in_club_sandwich(name, hold):
    fit, expected = fit_of(name, hold(PANEL)), CLUB["cases"][name]
    free = fit.coef.notna()
    table = pd.concat([fit.coef, fit.std_errors, fit.df_tests, fit.p_values], axis=1)
    close(table[free], expected["table"])
    assert table[~free].isna().all(axis=None)
    close(fit.cov.loc[free, free], expected["cov"], atol=1e-13)
    close(fit.conf_int(0.9)[free], expected["conf_int"])
    close(fit.predict_interval(PANEL[:4], "confidence", 0.9), expected["means"])
    close(numbers(fit.test("a = 0, b = 0")), expected["both"])
    close(numbers(fit.test("a = 2 b")), expected["difference"])


@pytest.mark.parametrize("name", ["crossed", "weighted", "two_way"])
def test_anova_and_compare_use_the_htz_test(name):
    fit, expected = fit_of(name), CLUB["cases"][name]
    close(numbers(fit.test("factor(year) = 0")), expected["year"])
    close(numbers(linreg.compare(fit_of(name, without="- factor(year)"), fit)), expected["year"])
    close(fit.anova(2).loc["factor(year)", ["f", "p"]], expected["year"][::3])
    if name != "two_way":
        close(fit.anova(1).loc["b", ["f", "p"]], expected["b_in_sequence"][::3])


@each_case
@with_aliasing
def test_many_new_rows_get_the_intervals_that_a_few_do(name):
    many = fit_of(name).predict_interval(pd.concat([PANEL[:4]] * 200), "confidence", 0.9)
    close(many[-4:], CLUB["cases"][name]["means"])


def test_the_overall_test_is_the_htz_test():
    fit = fit_of("plain")
    close([fit.f_statistic, fit.f_p_value], CLUB["cases"]["plain"]["both"][::3])


def test_weights_are_inverse_variances_on_any_scale():
    close(fit_of("firm_weights").cov, CLUB["cases"]["firm_weights"]["inverse_var"])
    scaled = fit_of("weighted", PANEL.assign(w=PANEL["w"] * 1e9))
    close(scaled.conf_int(0.9), CLUB["cases"]["weighted"]["conf_int"])


@each_case
@each_holder
@with_aliasing
def test_hc1_is_cr1_as_in_fixest(name, hold):
    fit, expected, slopes = fit_of(name, hold(PANEL), cov="HC1"), FIXEST["cases"][name], ["a", "b"]
    table = pd.concat([fit.coef, fit.std_errors, fit.p_values], axis=1)
    close(table.loc[slopes], expected["table"], 1e-8)
    close(fit.conf_int(0.9).loc[slopes], expected["conf_int"], 1e-8)
    close(numbers(fit.test("a, b"))[:3], [expected["f"], 2, expected["df"]], 1e-8)


def test_a_factor_that_is_nested_only_within_each_partition_counts():
    data = small_table(u=[1, 1, 2, 2, 3, 3, 4, 4], k=list("ppqqppqq"))
    lazy, eager = (
        linreg.ols("y ~ z + k", d, cluster="u", cov="HC1") for d in (cut(data, [4]), data)
    )
    plain = linreg.ols("y ~ z + k", data, cluster="u", cov="HC0")
    close([lazy.std_errors, eager.std_errors], [plain.std_errors * np.sqrt(7 / 5)] * 2)


def test_six_clusters_of_cars():
    fit = linreg.ols("mpg ~ wt + hp", CARS, cluster="carb")
    found = [fit.std_errors["wt"], fit.df_tests["wt"], fit.p_values["wt"]]
    close(found, [1.02522936, 2.2475878, 0.05260596], 1e-7)
    assert "clustered (CR2), 6 clusters, Satterthwaite df" in str(fit.summary())
    fit = linreg.ols("mpg ~ wt + hp", CARS, cluster="carb", cov="HC1")
    close([fit.std_errors["wt"], fit.p_values["wt"]], [0.83190619, 0.0055252], 1e-5)
    assert "clustered (CR1), 6 clusters, 5 df" in str(fit.summary())


def test_a_nested_factor_does_not_count_and_nothing_warns():
    data = small_table(u=[1, 1, 2, 2, 3, 3, 4, 4])
    fit = linreg.ols("y ~ z + C(u)", data, cluster="u", cov="HC1")
    close([fit.std_errors["z"], fit.p_values["z"]], [0.279799756, 0.0129656], 1e-5)
    assert fit.notes == ()


@pytest.mark.parametrize("cov", ["CR2", "HC1"])
def test_undefined_errors_are_not_blamed_on_the_f_test(cov):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"unit": np.arange(162) // 6, "time": np.arange(162) % 6})
    data["y"] = random.normal(size=162)
    with pytest.warns(linreg.LinregWarning, match="each cluster .* coefficient of its own") as seen:
        fit = linreg.ols("y ~ C(time) + C(unit)", data, cluster="unit", cov=cov)
    assert "F test" not in str(seen[0].message)
    assert fit.std_errors.isna().tolist() == [False] * 6 + [True] * 26


@each_holder
@pytest.mark.parametrize("effects", ["", "+ factor(firm)", "+ factor(year) + plant"])
@pytest.mark.parametrize("cov", ["CR2", "HC1"])
def test_an_effect_in_one_cluster_alone_has_no_standard_error(effects, cov, hold):
    data = PANEL.assign(one=lambda d: 1.0 * (d["firm"] == 2) * (d["year"] > 2))
    data = data.assign(two=lambda d: 1.0 * d["firm"].isin([1, 3]) * (d["year"] > 2))
    with pytest.warns(linreg.LinregWarning, match="one cluster alone.* for 'one'"):
        fit = linreg.ols(f"y ~ a + one + two {effects}", hold(data), cluster="firm", cov=cov)
    # The treated firm's own dummies rest on that effect too.
    undefined = fit.p_values.index[fit.p_values.isna()]
    assert set(undefined) - {"factor(firm)[T.2]", "plant[T.p2-1]", "plant[T.p2-2]"} == {"one"}
    with pytest.warns(linreg.LinregWarning, match="one cluster alone.*F test"):
        assert np.isnan(fit.test("a, one").p)


@each_holder
@pytest.mark.parametrize("effects", ["", "+ factor(firm)"])
def test_the_default_finds_lone_effects_among_many_clusters(effects, hold):
    data = random_table(0, 600).assign(firm=np.arange(600) % 150, after=np.arange(600) >= 300)
    for name, firms in {"one": [7], "other": [8], "two": [1, 3]}.items():
        data[name] = 1.0 * data["firm"].isin(firms) * data["after"]
    with pytest.warns(linreg.LinregWarning, match="one cluster alone.* for 'one'.* 'other'"):
        fit = linreg.ols(
            f"y ~ a + one + other + two {effects}", hold(data), cluster="firm", weights="w"
        )
    undefined = set(fit.p_values.index[fit.p_values.isna()])
    assert undefined - {"factor(firm)[T.7]", "factor(firm)[T.8]"} == {"one", "other"}


@pytest.mark.parametrize("seed", range(3))
def test_fewer_clusters_than_coefficients_hide_no_lone_effect_and_invent_none(seed):
    random = np.random.default_rng(seed)
    X, firm = random.normal(size=(90, 9)), np.arange(90) % 4
    X[:, :3] *= firm[:, None] < 2
    assert linreg.ols(X, random.normal(size=90), cluster=firm, cov="HC1").notes == ()
    X[:, -1] *= firm == 3
    with pytest.warns(linreg.LinregWarning, match="one cluster alone"):
        fit = linreg.ols(X, random.normal(size=90), cluster=firm, cov="HC1")
    assert fit.std_errors.isna().tolist() == [False] * 9 + [True]
    assert fit.verify()["digits"].min() > 10


def test_the_summary_names_errors_that_lack_their_own_cluster():
    assert "too small for 'Intercept', 'factor(firm)[T.2]'" in fit_of("dummies").summary().notes[-1]
    assert not fit_of("crossed").summary().notes


@pytest.mark.parametrize(("count", "default"), [(100, "CR2"), (101, "HC1")])
@each_holder
def test_the_default_turns_to_cr1_past_100_clusters(count, default, hold):
    data = random_table(0, 400).assign(firm=np.arange(400) % count)
    expected = linreg.ols("y ~ a", data, cluster="firm", cov=default)
    close(linreg.ols("y ~ a", hold(data), cluster="firm").conf_int(), expected.conf_int())
    assert (expected.df_tests == count - 1).all() == (default == "HC1")


def test_cr2_is_refused_past_its_limit_and_without_clusters():
    data = random_table(0, 2001)
    with pytest.raises(linreg.InputError, match=r"up to 2,000 clusters.*cov='HC1'"):
        linreg.ols("y ~ a", data, cluster=data.index, cov="CR2")
    with pytest.raises(linreg.InputError, match="needs cluster="):
        linreg.ols("y ~ a", data, cov="CR2")


def test_equal_clusters_give_the_t_test_of_their_means():
    data = random_table(0, 60_000).assign(firm=np.arange(60_000) % 5)
    fit = linreg.ols("y ~ 1", data, cluster="firm")
    close([*fit.std_errors, *fit.df_tests], [data.groupby("firm")["y"].mean().sem(), 4])


@pytest.mark.parametrize(("distance", "digits"), [(1e2, 1e-11), (1e8, 1e-9), (1e12, 1e-5)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_clusters_of_one_row_are_exact_hc2_beside_far_rows(layout, distance, digits):
    X, y, weights = far_design(layout, distance, weighted=True)
    fit = linreg.ols(X, y, weights=weights, cluster=np.arange(len(y)))
    close(fit.std_errors, roots(ExactRows(X, y, weights).cov("HC2").diagonal()), digits)


def rejection_rate(sizes, trials, **options):
    """How often a 5% test rejects a zero slope, with a cluster effect in both x and y."""
    random, firm = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    draws = random.normal(size=(trials, 2, len(sizes)))[..., firm]
    draws += random.normal(size=draws.shape)
    fits = (linreg.ols(x, y, cluster=firm, **options) for x, y in draws)
    return np.mean([fit.p_values.iloc[1] < 0.05 for fit in fits])


@pytest.mark.parametrize("sizes", [[20] * 6, [20] * 10, [100, 40] + [10] * 8], ids=str)
def test_the_default_keeps_its_level_with_few_clusters(sizes):
    assert 0.03 < rejection_rate(sizes, 1000) < 0.08


@pytest.mark.parametrize("n_clusters", [300, 20_000, 400_000])
@pytest.mark.parametrize("in_order", [False, True])
def test_scores_add_up_over_many_blocks_of_rows(n_clusters, in_order):
    random, n = np.random.default_rng(0), 400_000
    X, y = random.normal(size=(n, 3)), random.normal(size=n)
    labels = random.integers(0, n_clusters, n)
    labels = np.sort(labels) if in_order else 1000 * labels
    fit = linreg.ols(X, y, cluster=labels, cov="HC1")
    peer = sm.OLS(y, sm.add_constant(X)).fit(cov_type="cluster", cov_kwds={"groups": labels})
    assert_allclose(fit.std_errors, peer.bse, 1e-11)
