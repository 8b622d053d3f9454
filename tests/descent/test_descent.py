import copy
import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import linreg
from linreg import ConvergenceError, InputError, LinregWarning, gradient_descent, spec
from tests.support.exact import exact_fit

CARS = linreg.datasets.mtcars()
DISP, MPG = CARS[["disp"]].to_numpy(float), CARS["mpg"].to_numpy()
D = pd.DataFrame(
    {"x": np.arange(1.0, 9), "z": [3, 1, 4, 1, 5, 9, 2, 6], "y": [12, 11, 17, 14, 20, 26, 19, 27]}
)


def unconverged(*args, **settings):
    with pytest.warns(LinregWarning, match="has not converged"):
        return gradient_descent(*args, **settings)


@pytest.mark.parametrize("batch_size", [None, 1, 5, 31, 1000])
def test_defaults_reach_the_line_that_r_finds(batch_size):
    fit = gradient_descent("mpg ~ disp", CARS, batch_size=batch_size)
    assert_allclose(fit.coef, [29.5998547562, -0.0412151199628], rtol=1e-10)
    assert_allclose([fit.loss, fit.losses[-1], fit.min_loss], 9.91120904007, rtol=1e-10)
    assert_allclose(fit.r_squared, 0.71834334049, rtol=1e-10)
    assert fit.converged
    assert fit.notes == ()


@pytest.mark.parametrize("batch_size", [None, 3])
@pytest.mark.parametrize(
    ("X", "y"),
    [
        pytest.param(CARS.drop(columns="mpg").to_numpy(float), MPG, id="correlated"),
        pytest.param(1700000000 + 60 * D[["x"]], D["y"], id="timestamps"),
        pytest.param(np.vander(2000 + D["x"], 4)[:, :3], D["y"], id="raw cubic"),
        pytest.param(D[["x", "z"]] * [1e6, 0.01], D["y"], id="units"),
        pytest.param(D[["x"]] * 1e160, D["y"] * 1e160, id="huge"),
        pytest.param(D[["x"]] * 1e-160, D["y"] * 1e-160, id="tiny"),
        pytest.param(D[["x"]], D["y"] + 1e13, id="offset response"),
    ],
)
def test_defaults_converge_on_hard_data(X, y, batch_size):
    X, y = np.asarray(X, float), np.asarray(y, float)
    assert exact_fit(X, y).error(gradient_descent(X, y, batch_size=batch_size).coef) < 1e-9


@pytest.mark.parametrize("seed", range(40))
def test_defaults_converge_on_generated_designs(seed):
    rng = np.random.default_rng(seed)
    d = rng.integers(1, 6)
    n = d + rng.integers(2, 60)
    X = rng.standard_t(1.5, (n, d)) @ rng.normal(size=(d, d)) * 10.0 ** rng.integers(-6, 6, d)
    y = rng.normal(size=n) + X[:, 0] / X[:, 0].std()
    weights = 10.0 ** rng.uniform(-3, 3, n) if seed % 2 else None
    settings = {"weights": weights, "intercept": seed % 3 > 0}
    batch_size = int(rng.integers(1, n)) if seed % 5 else None
    fit = gradient_descent(X, y, batch_size=batch_size, seed=seed, **settings)
    assert exact_fit(X, y, **settings).error(fit.coef) < 1e-8
    assert fit.epochs < 200


def test_steps_that_are_shared_among_threads_are_train_step_on_all_the_rows():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(200_003, 7)), random.normal(size=200_003)
    model, losses = spec.Model(np.zeros(7), 0.0), []
    for _ in range(3):
        loss, model = spec.train_step(model, X, y, 0.1)
        losses.append(loss)
    fit = unconverged(X, y, learning_rate=0.1, epochs=3)
    assert_allclose(fit.coef, [model.bias, *model.weights], rtol=1e-11)
    assert_allclose(fit.losses, losses, rtol=1e-13)


def test_a_given_rate_is_train_step_on_the_data_as_given():
    model, losses = spec.Model([0.0], 0.0), []
    for _ in range(200):
        loss, model = spec.train_step(model, DISP, MPG, 1e-5)
        losses.append(loss)
    fit = unconverged("mpg ~ disp", CARS, learning_rate=1e-5, epochs=200)
    assert_allclose(fit.coef, [model.bias, *model.weights], rtol=1e-12)
    assert_allclose(fit.losses, losses, rtol=1e-12)
    assert_allclose(fit.loss, spec.mse_loss(model, DISP, MPG), rtol=1e-12)
    assert_allclose(fit.r_squared, spec.r_squared(model, DISP, MPG), rtol=1e-12)
    predicted = spec.batched_forward(model, DISP)
    assert_allclose(fit.predict(CARS), predicted, rtol=1e-11)
    assert_allclose(fit.residuals, MPG - predicted, rtol=1e-10)
    gap = predicted - np.polyval(np.polyfit(DISP[:, 0], MPG, 1), DISP[:, 0])
    assert_allclose(fit.distance, np.sqrt(np.mean(gap**2)) / MPG.std(), rtol=1e-11)
    assert not fit.converged


def test_a_given_rate_on_minibatches_is_plain_stochastic_descent():
    model, rng = spec.Model([0.0], 0.0), np.random.default_rng(7)
    for _ in range(4):
        for rows in np.split(rng.permutation(32), [10, 20, 30]):
            model = spec.train_step(model, DISP[rows], MPG[rows], 2e-6)[1]
    fit = unconverged(DISP, MPG, learning_rate=2e-6, epochs=4, batch_size=10, seed=7)
    assert_allclose(fit.coef, [model.bias, *model.weights], rtol=1e-12)


def test_whole_weights_act_like_repeated_rows():
    counts = [1, 0, 2, 3, 1, 1, 4, 2]
    settings = {"learning_rate": 0.01, "epochs": 20}
    with pytest.warns(LinregWarning):
        weighted = gradient_descent("y ~ x + z", D, weights=counts, **settings)
    repeated = unconverged("y ~ x + z", D.loc[D.index.repeat(counts)], **settings)
    assert_allclose(weighted.coef, repeated.coef, rtol=1e-12)
    assert_allclose(weighted.losses, repeated.losses, rtol=1e-12)


def test_a_given_rate_stops_once_it_arrives():
    fit = gradient_descent("y ~ 0 + x", D, learning_rate=0.01)
    assert_allclose(fit.coef, [D["x"] @ D["y"] / (D["x"] @ D["x"])], rtol=1e-10)
    assert fit.epochs < 50


def test_a_rate_too_slow_to_arrive_is_never_silent():
    fit = unconverged("mpg ~ disp", CARS, learning_rate=1e-5)
    assert "not converged" in str(fit.summary())


@pytest.mark.parametrize("rate", [1.469e-5, 0.01, 1e300])
@pytest.mark.parametrize("epochs", [None, 1])
def test_divergence_gives_the_stable_limit(rate, epochs):
    with pytest.raises(ConvergenceError, match=r"stable limit is 1\.468e-05"):
        gradient_descent("mpg ~ disp", CARS, learning_rate=rate, epochs=epochs)


def test_the_loss_falls_just_below_the_limit():
    fit = unconverged("mpg ~ disp", CARS, learning_rate=1.467e-5, epochs=500)
    assert (np.diff(fit.losses) < 0).all()


def test_minibatches_that_diverge_below_the_limit_give_a_rate_that_works():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 10)), rng.normal(size=100)
    with pytest.raises(ConvergenceError, match="minibatches need less") as error:
        gradient_descent(X, y, learning_rate=0.4, batch_size=1)
    safe = float(re.search(r"stable below ([\d.]+)\.", str(error.value))[1])
    assert unconverged(X, y, learning_rate=0.99 * safe, batch_size=1, epochs=30).loss < 10


def test_the_seed_decides_the_shuffle():
    first, again, other = (gradient_descent(DISP, MPG, batch_size=4, seed=s) for s in (1, 1, 2))
    assert_array_equal(first.losses, again.losses)
    assert first.losses[1] != other.losses[1]


def test_an_aliased_column_is_nan_and_its_relation_is_stated():
    with pytest.warns(LinregWarning, match=r"s = x \+ z"):
        fit = gradient_descent("y ~ x + z + s", D.assign(s=D["x"] + D["z"]))
    assert_allclose(fit.coef, [6.936132983, 1.468503937, 1.214348206, np.nan], rtol=1e-9)
    with pytest.warns(LinregWarning, match="not estimable"):
        predicted = fit.predict({"x": [1, 1], "z": [3, 1], "s": [4, 10]})
    assert_allclose(predicted, [12.04768154, np.nan], rtol=1e-9)


def test_a_constant_response_has_slope_zero():
    with pytest.warns(LinregWarning, match="R-squared is undefined"):
        fit = gradient_descent("y ~ x", D.assign(y=0.1))
    assert fit.coef.tolist() == [0.1, 0.0]


def test_factors_and_incomplete_rows():
    table = D.assign(g=list("aabbabab"))
    table.loc[8] = [9.0, 1, np.nan, "a"]
    with pytest.warns(LinregWarning, match="'y'"):
        fit = gradient_descent("y ~ g", table)
    assert_allclose(fit.coef, [15.5, 5.5], rtol=1e-10)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("learning_rate", value) for value in (0, -1, np.nan, np.inf, "0.1", True)),
        *(("epochs", value) for value in (0, 2.5, 10**12)),
        *(("batch_size", value) for value in (0, 0.5)),
        *(("seed", value) for value in (-1, None)),
    ],
)
def test_bad_settings_are_named(name, value):
    with pytest.raises(InputError, match=name):
        gradient_descent(DISP, MPG, **{name: value})


def test_too_many_values_are_refused(monkeypatch):
    monkeypatch.setattr("linreg.fit.descent.fitter.MAX_CELLS", 63)
    with pytest.raises(InputError, match="32 rows of 2 columns"):
        gradient_descent(DISP, MPG)


def test_dask_input_is_refused():
    frame = pytest.importorskip("dask.dataframe").from_pandas(D, npartitions=2)
    with pytest.raises(InputError, match=r"\.compute\(\)"):
        gradient_descent("y ~ x", frame)


def test_saving_pickling_and_copying_keep_the_fit(tmp_path):
    fit = unconverged("mpg ~ log(disp) + C(cyl)", CARS, batch_size=8, epochs=3, weights="wt")
    fit.save(tmp_path / "fit.json")
    fit.losses[:] = 0
    for twin in (
        linreg.load(tmp_path / "fit.json"),
        pickle.loads(pickle.dumps(fit)),
        copy.copy(fit),
    ):
        assert str(twin.summary()) == str(fit.summary())
        assert_array_equal(twin.predict(CARS), fit.predict(CARS))
        assert_array_equal(twin.losses, fit.losses)
        assert twin.losses.all()


@pytest.mark.parametrize(("key", "value"), [("gap", [1.0]), ("total_weight", 0), ("losses", "a")])
def test_a_damaged_file_names_the_entry(tmp_path, key, value):
    path = tmp_path / "fit.json"
    gradient_descent(DISP, MPG).save(path)
    document = json.loads(path.read_text())
    document["state"][key] = value
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match=key):
        linreg.load(path)


@pytest.mark.parametrize("scale", [1e-160, 1e-200])
def test_steps_that_underflow_are_not_taken_for_convergence(scale):
    fit = unconverged("y ~ 0 + x", D * scale, learning_rate=0.1, epochs=5)
    assert_allclose(fit.distance**2, 0.9355348449, rtol=1e-9)


def test_a_whole_float_is_a_count():
    assert gradient_descent("y ~ x", D, epochs=1e2).epochs == 100


def test_weights_whose_sum_overflows_are_refused():
    with pytest.raises(InputError, match="weights add up"):
        gradient_descent("y ~ x", D, weights=[1e308] * len(D))
