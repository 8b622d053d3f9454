import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.model_selection import KFold, ShuffleSplit, TimeSeriesSplit

from linreg import estimators
from tests.support.exact import exact_fit

TIGHT = {"tol": 1e-14, "max_iter": 10**6}
SPLITTERS = [None, 3, KFold(4, shuffle=True, random_state=0), TimeSeriesSplit(2)]
SPLITTERS.append(ShuffleSplit(3, test_size=0.3, random_state=0))


@pytest.fixture(params=[(60, 5), (18, 30)], ids=["tall", "wide"])
def shape(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["unweighted", "weighted"])
def sample(request, shape):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=shape) + rng.normal(size=(shape[0], 1))) * rng.uniform(0.5, 3, shape[1])
    y = X[:, :3] @ [1, -2, 0.5] + 2 * rng.normal(size=shape[0]) + 3
    weights = rng.uniform(0.2, 4, shape[0]) * (np.arange(shape[0]) != 4)
    return X + 1, y, weights if request.param else None


def both(name, sample, exactly=(), **parameters):
    ours = getattr(estimators, name)(**parameters).fit(*sample)
    theirs = getattr(linear_model, name)(**parameters, **dict(exactly)).fit(*sample)
    assert_allclose(ours.coef_, theirs.coef_, rtol=1e-8, atol=1e-10)
    assert_allclose(ours.intercept_, theirs.intercept_, rtol=1e-8)
    return ours, theirs


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(
    ("name", "parameters", "exactly"),
    [
        ("LinearRegression", {}, {}),
        ("Ridge", {"alpha": 7}, {}),
        ("Lasso", {"alpha": 0.3}, TIGHT),
        ("ElasticNet", {"alpha": 0.3, "l1_ratio": 0.2}, TIGHT),
    ],
)
def test_given_penalties(name, parameters, exactly, sample, fit_intercept):
    both(name, sample, exactly, fit_intercept=fit_intercept, **parameters)


@pytest.mark.parametrize("cv", SPLITTERS)
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("LassoCV", {"alphas": 12, "eps": 0.02}),
        ("LassoCV", {"alphas": [0.1, 2, 0.5], "fit_intercept": False}),
        ("ElasticNetCV", {"alphas": 6, "eps": 0.02, "l1_ratio": [0.3, 0.9]}),
    ],
)
def test_cross_validated_paths(name, parameters, sample, cv):
    ours, theirs = both(name, sample, TIGHT, cv=cv, **parameters)
    for attribute in ("alpha_", "alphas_", "mse_path_"):
        assert_allclose(
            getattr(ours, attribute), getattr(theirs, attribute), rtol=1e-8, strict=True
        )
    assert getattr(ours, "l1_ratio_", None) == getattr(theirs, "l1_ratio_", None)
    assert_allclose(ours.fit_.cv_errors["mse"].min(), theirs.mse_path_.mean(axis=-1).min())


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("scoring", [None, "r2", "neg_mean_squared_error"])
@pytest.mark.parametrize("cv", [None, 3])
def test_cross_validated_ridge(sample, cv, scoring, fit_intercept):
    X, y, weights = sample
    sample = X, y, None if weights is None else weights + 0.1  # Their scorers divide by these.
    parameters = {"cv": cv, "scoring": scoring, "fit_intercept": fit_intercept}
    ours, theirs = both("RidgeCV", sample, alphas=[30, 0.1, 3, 300], **parameters)
    assert ours.alpha_ == theirs.alpha_
    assert_allclose(ours.best_score_, theirs.best_score_, rtol=1e-9)


def test_leaving_out_in_closed_form_equals_refitting_on_mixed_scales():
    rng = np.random.default_rng(1)
    noise = rng.normal(size=(25, 4))
    X, y = noise * [1e6, 1, 1e-2, 0] + [1.7e9, 0, 0, 5], noise.sum(axis=1)
    errors = [
        y[i] - estimators.Ridge(1e-3).fit(np.delete(X, i, 0), np.delete(y, i)).predict(X[[i]])
        for i in range(len(y))
    ]
    score = estimators.RidgeCV([1e-3]).fit(X, y).best_score_
    assert_allclose(score, -np.mean(np.square(errors)), rtol=1e-8)


def test_aliased_columns_share_a_coefficient_as_in_scikit_learn():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 9, (30, 3)).astype(float)
    X = np.column_stack([X, X[:, 0] - 2 * X[:, 1] + 5, np.ones(30), X[:, 2]])
    ours, _ = both("LinearRegression", (X, rng.normal(size=30)))
    assert "aliased" in ours.fit_.notes[0]


def test_a_predictor_in_small_units_is_kept():
    X = np.column_stack([np.arange(1, 9) * 1e6, np.array([3, 1, 4, 1, 5, 9, 2, 6]) / 100])
    y = [12, 11, 17, 14, 20, 26, 19, 27]
    model = estimators.LinearRegression().fit(X, y)
    assert exact_fit(X, y).error([model.intercept_, *model.coef_]) < 1e-11
