"""An absorbed fit equals the same model with dummies, and fixest's."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits

import linreg
from linreg.solve.absorb import schur
from tests.support.panels import SHAPES, panel, with_dummies

pytestmark = pytest.mark.filterwarnings("ignore::linreg.LinregWarning")
FIXEST = json.loads((Path(__file__).parents[1] / "oracles/absorbed_reference.json").read_text())
COVARIANCES = [
    {},
    *({"cov": name} for name in ("HC0", "HC1", "HC2", "HC3")),
    {"cov": "HAC", "lags": 2},
    {"cluster": "state"},
    {"cluster": "g"},
    {"cluster": "worker", "cov": "HC0"},
    {"cluster": "worker", "cov": "HC1"},
    {"cluster": ["worker", "year"]},
]


def both(formula, data, **options):
    return linreg.ols(formula, data, **options), linreg.ols(with_dummies(formula), data, **options)


def assert_same(fit, dummies):
    for name in ("coef", "std_errors", "df_tests", "p_values"):
        assert_allclose(getattr(fit, name), getattr(dummies, name)[fit.coef.index], 1e-9, 1e-14)
    for name in ("df_residual", "r_squared", "adj_r_squared", "residual_std", "aic", "bic"):
        assert_allclose(getattr(fit, name), getattr(dummies, name), 1e-9)
    for name in ("fitted", "residuals"):
        pd.testing.assert_series_equal(
            getattr(fit, name), getattr(dummies, name), atol=1e-9, rtol=0
        )


@pytest.mark.parametrize("options", COVARIANCES, ids=str)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_covariance(shape, options):
    data = panel(shape)
    for effects, weights in [("worker", None), ("worker + firm + year", "w")]:
        fit, dummies = both(f"y ~ a + b | {effects}", data, weights=weights, **options)
        assert_same(fit, dummies)
        assert_allclose(fit.f_statistic, dummies.test("a = 0, b = 0").f, 1e-8)


@pytest.mark.parametrize("case", FIXEST["cases"], ids=lambda case: case["formula"])
def test_fixest(case):
    options = {key: case[key] for key in ("cov", "cluster", "weights")}
    fit = linreg.ols(case["formula"], FIXEST["panel"], **options)
    assert fit.n_obs == case["n_obs"]
    assert_allclose(np.column_stack([fit.coef, fit.std_errors, fit.p_values]), case["table"], 1e-7)
    assert_allclose(
        [fit.r_squared, fit.adj_r_squared, fit.within_r_squared], case["r_squared"], 1e-9
    )
    assert_allclose(fit.fitted[:5], case["fitted"], atol=1e-8)
    if len(fit.fixed_effects) == 1:
        (effects,) = fit.fixed_effects.values()
        assert_allclose(np.sort(effects), np.sort(case["first_factor"]), atol=1e-8)


@pytest.mark.parametrize("shape", SHAPES)
def test_predictions_are_nan_just_where_the_dummies_give_nan(shape):
    data = panel(shape)
    fit, dummies = both("y ~ a * g + b | worker + firm + year", data)
    new = data.assign(firm=np.roll(data.firm, 9), a=1.5)
    assert_allclose(fit.predict(new), dummies.predict(new), atol=1e-9)
    assert fit.predict(new).isna().any() == (shape == "disconnected")


def test_fixed_effects_are_the_dummies_coefficients():
    data = panel()
    effects = linreg.ols("y ~ a | year + worker", data).fixed_effects
    coef = linreg.ols("y ~ 0 + C(worker) + C(year) + a", data).coef
    assert list(effects) == ["year", "worker"]
    assert effects["year"].index.tolist() == [2000, 2001, 2002, 2003, 2004]
    assert_allclose([*effects["worker"], *effects["year"]], [*coef[:40], 0, *coef[40:-1]], 1e-9)


def test_a_long_chain_of_firms():
    data = panel("chain", n_workers=300, n_firms=150)
    assert_same(*both("y ~ a + b | worker + firm", data, weights="w"))


def test_a_chain_of_firms_with_years():
    assert_same(*both("y ~ a + b | worker + firm + year", panel("chain", 120, 60)))


def test_a_large_panel_with_a_chain_that_hangs_from_well_connected_firms():
    """Each worker has two rows at each of two firms, where errors of ±1 leave every sum at zero."""
    random, n_workers, n_firms, chain = np.random.default_rng(0), 200_000, 6_000, 60
    firms = random.integers(0, n_firms, (n_workers, 2))
    firms[:chain] = n_firms - 1 + np.arange(chain)[:, None] + [0, 1]
    data = pd.DataFrame({"worker": np.arange(n_workers).repeat(4), "firm": firms.repeat(2)})
    data["a"] = random.normal(size=2 * n_workers).repeat(2) + data.firm / 1000
    errors = np.tile([1.0, -1.0], 2 * n_workers)
    data["y"] = 3 * data.a + np.sin(data.worker) + np.sqrt(data.firm) + errors
    fit = linreg.ols("y ~ a | worker + firm", data)
    assert_allclose(fit.coef, 3, 1e-11)
    assert_allclose(fit.residuals, errors, 1e-9)
    assert fit.df_residual == len(data) - n_workers - n_firms - chain


def test_the_thread_count_changes_no_digit():
    random, n = np.random.default_rng(0), 400_000
    sizes = {"worker": 40_000, "firm": 2_000, "year": 10}
    data = pd.DataFrame({name: random.integers(0, size, n) for name, size in sizes.items()})
    data[["a", "b", "y"]] = random.normal(size=(n, 3))
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            fit = linreg.ols("y ~ a + b | worker + firm + year", data, cluster="firm")
            results.append([*fit.coef, *fit.std_errors, *fit.fixed_effects["firm"]])
    assert results[0] == results[1]


def test_an_iteration_that_falls_short_is_an_error(monkeypatch):
    monkeypatch.setattr(schur, "MAX_STEPS", 1)
    with pytest.raises(linreg.ConvergenceError, match="did not converge"):
        linreg.ols("y ~ a | worker + firm", panel("chain"))


def test_redundancy_beyond_connected_components_is_counted():
    data = panel(n_workers=80).assign(age=lambda d: d.year - 1970 + d.worker % 4)
    fit, dummies = both("y ~ a | worker + age + year", data)
    assert_same(fit, dummies)
    older = data.assign(age=np.minimum(data.age + 1, data.age.max()))
    assert_allclose(fit.predict(older), dummies.predict(older), atol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
def test_explained_and_aliased_predictors(shape):
    data = panel(shape).assign(
        born=lambda d: 1970.1 + d.worker % 7 + np.sqrt(d.firm),
        total=lambda d: d.a + 3 * d.b + d.firm / 7,
        constant=0.1,
    )
    fit, dummies = both("y ~ a + born + b + total + constant | worker + firm", data)
    assert fit.coef.isna().tolist() == [False, True, False, True, True]
    assert "explain 'born', 'constant'" in fit.notes[0]
    assert "total = a + 3*b" in fit.notes[1]
    assert_same(fit, dummies)
    new = data.assign(born=data.born + (np.arange(len(data)) % 2))
    assert_allclose(fit.predict(new), dummies.predict(new), atol=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_random_overlapping_factors_with_uneven_weights(seed):
    random, n = np.random.default_rng(seed), 100
    data = pd.DataFrame({name: random.integers(0, random.integers(2, 20), n) for name in "fgh"})
    data["k"] = [data.f + data.g, data.f // 2, data.f // 3 * 3 + data.g % 2][seed % 3]
    data = data.assign(a=random.normal(size=n), y=random.normal(size=n) + 100 * data.f)
    data["w"] = 10 ** random.uniform(-4, 4, n)
    fit = linreg.ols("y ~ a | f + g + h + k", data, weights="w")
    used = data.loc[fit.fitted.index]
    dummies = linreg.ols(with_dummies("y ~ a | f + g + h + k"), used, weights="w")
    assert fit.df_residual == dummies.df_residual
    assert_allclose([*fit.coef, *fit.std_errors], [dummies.coef.a, dummies.std_errors.a], 1e-9)
    assert_allclose(fit.predict(used), dummies.fitted, atol=1e-7)


def test_large_offsets_cost_no_digits():
    data = panel().round(2)
    data = data.assign(a=(100 * data.a).round(), y=(100 * data.y).round())
    shifted = data.assign(a=data.a + 1e12, y=data.y + 1e9 * data.worker)
    fit, plain = (linreg.ols("y ~ a + b | worker + year", each) for each in (shifted, data))
    assert_allclose([fit.coef, fit.std_errors], [plain.coef, plain.std_errors], 1e-11)


def test_influence_and_anova():
    fit, dummies = both("y ~ a + g + b | worker + firm", panel("chain"), weights="w")
    pd.testing.assert_frame_equal(fit.influence(), dummies.influence(), rtol=1e-8, atol=1e-10)
    for kind in (1, 2):
        table = fit.anova(type=kind)
        assert_allclose(table, dummies.anova(type=kind).loc[table.index], 1e-8)


@pytest.mark.parametrize("options", [{}, {"cluster": "state"}], ids=str)
def test_combinations_slopes_pairs_and_type_three(options):
    fit, dummies = both("y ~ a * g + I(a^2) | worker + year", panel(), **options)
    for ask in (
        lambda each: each.estimate("a + 2*I(a^2)"),
        lambda each: each.slopes("a", by="g"),
        lambda each: each.pairs("g"),
        lambda each: each.anova(type=3).loc[["a", "g", "a:g"]],
    ):
        assert_allclose(ask(fit), ask(dummies), 1e-8)


@pytest.mark.parametrize("cov", ["classical", "HC1"])
def test_one_treated_cluster_has_no_standard_error(cov):
    data = panel().assign(treated=lambda d: 1.0 * ((d.worker == 3) & (d.year > 2001)))
    fit, dummies = both("y ~ a + treated | worker + year", data, cluster="worker", cov=cov)
    assert fit.std_errors.isna().tolist() == [False, True]
    assert_same(fit, dummies)


def test_a_nested_factor_among_the_predictors_does_not_count_in_cr1():
    fit = linreg.ols("y ~ a + C(state) | year", panel(), cluster="state", cov="HC1")
    dummies = linreg.ols("y ~ a + C(state) + C(year)", panel(), cluster="state", cov="HC1")
    assert_allclose(fit.std_errors["a"], dummies.std_errors["a"], 1e-9)


@pytest.mark.parametrize("options", COVARIANCES, ids=str)
def test_verify(options):
    data = panel("disconnected", n_workers=12, n_firms=4)
    table = linreg.ols("y ~ a + b | firm + worker", data, weights="w", **options).verify()
    assert table.loc["within_r_squared", "definition"] == "within"
    assert table["digits"].min() > 10


def test_verify_with_a_factor_and_an_explained_predictor():
    data = panel(n_workers=14, n_firms=3)
    table = linreg.ols("y ~ a * g + state | worker + year", data).verify()
    assert {"aliased", "slopes.estimate", "pairs.estimate", "anova(type=3).f"} <= set(table.index)
    assert table["digits"].min() > 10
