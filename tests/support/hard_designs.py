"""Seeded regressions that are hard for floating point, each a random mix of troubles."""

import numpy as np


def large_offsets(rng, X):
    offsets = 10.0 ** rng.uniform(0, 11, X.shape[1]) * (rng.random(X.shape[1]) < 0.7)
    return X + offsets * X.std(axis=0)


def mixed_scales(rng, X):
    return X * 10.0 ** (rng.uniform(-1, 1, X.shape[1]) * rng.choice([3, 12, 160]))


def near_collinear(rng, X):
    X = X.copy()
    X[:, -1] = X[:, :-1] @ rng.normal(size=X.shape[1] - 1) + X[:, -1] * 10 ** -rng.uniform(1, 12)
    return X


def high_powers(rng, X):
    x = rng.uniform(0, 1, len(X)) + rng.choice([0, 1, 5])
    return x[:, None] ** np.arange(1, X.shape[1] + 1)


def repeated_values(rng, X):
    """Few distinct decimals make the rounding errors of a long sum line up."""
    return rng.choice([0.1, 0.3, 0.7, 1.1], X.shape)


def heavy_tails(rng, X):
    return rng.standard_cauchy(X.shape) ** 2


def plain(rng, X):
    return X


TROUBLES = [
    plain,
    large_offsets,
    mixed_scales,
    near_collinear,
    high_powers,
    repeated_values,
    heavy_tails,
]


def hard_design(seed, trouble, n_rows, n_predictors=None):
    """``X``, ``y``, weights or None, and whether to fit an intercept."""
    rng = np.random.default_rng(seed)
    d = n_predictors or rng.integers(2, 9)
    X = trouble(rng, rng.normal(size=(n_rows, d)))
    spreads = np.ptp(X, axis=0)
    slopes = rng.normal(size=d) * (rng.random(d) < 0.7) / spreads
    slopes[0] = 1 / spreads[0]
    noise = rng.choice([-0.1, 0.1], n_rows) if rng.random() < 0.3 else rng.normal(size=n_rows)
    closeness = rng.choice([1, 1, 0.1, 1e-2, 1e-4, 1e-8, 1e-13])
    y = (X - X[0]) @ slopes + rng.choice([0, 0, 3, 1e6 * closeness]) + noise * closeness
    decades = rng.choice([0, 0, 0, 1, 6, 15])
    weights = 10.0 ** rng.uniform(-decades, decades, n_rows) if decades else None
    if rng.random() < 0.4:
        order = np.argsort(rng.choice([X[:, 0], y]), kind="stable")
        X, y = X[order], y[order]
    return X, y, weights, bool(rng.random() < 0.85)
