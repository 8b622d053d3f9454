"""Designs with rows far out in X, and their robust errors and influence in exact arithmetic."""

from fractions import Fraction

import numpy as np

from tests.support.exact import square_root

exactly = np.vectorize(Fraction, otypes=[object])
roots = np.vectorize(square_root)

LAYOUTS = ["typo", "on the line", "oblique", "several", "in a row", "offset", "close fit", "heavy"]


def far_design(layout, distance, weighted, n=30):
    """``X``, ``y`` and weights, in which row 3 and perhaps others lie that far out."""
    random = np.random.default_rng(0)
    X, slopes = random.normal(size=(n, 3)), np.array([1.0, -2.0, 0.5])
    y = 1 + X @ slopes + random.normal(size=n) * (1e-5 if layout == "close fit" else 1)
    weights = random.lognormal(size=n) if weighted else np.ones(n)
    if layout == "heavy":
        weights[3] = distance**2
        return X, y, weights
    if layout == "on the line":
        y[3] += (distance - X[3, 1]) * slopes[1]
    X[3, 1] = distance
    if layout == "oblique":
        X[3] = distance * np.array([0.7, 1.0, -1.3])
    if layout == "several":
        X[17, 0], X[28, 1:] = -distance / 3, distance**0.75
    if layout == "in a row":
        X[17, 1] = distance**0.5
    return X + (1.7e9 if layout == "offset" else 0), y, weights if weighted else None


def solved(left, right):
    table = np.hstack([left, right])
    for k in range(len(table)):
        pivot_row = table[k] / table[k, k]
        table -= np.outer(table[:, k], pivot_row)
        table[k] = pivot_row
    return table[:, len(table) :]


class ExactRows:
    """The textbook formulas, in fractions."""

    def __init__(self, X, y, weights=None, intercept=True):
        self.A = A = exactly(np.column_stack([np.ones(len(y)), X]))[:, 1 - intercept :]
        self.weights = exactly(np.ones(len(y)) if weights is None else weights)
        self.sensitivities = solved(A.T * self.weights @ A, A.T * self.weights)
        self.coef = self.sensitivities @ exactly(y)
        self.residuals = exactly(y) - A @ self.coef
        self.slack = 1 - (A * self.sensitivities.T).sum(axis=1)

    def cov(self, kind):
        power = {"HC0": 0, "HC2": 1, "HC3": 2}[kind]
        # Rounding a row's variance to a float is harmless, and keeps the fractions short.
        variances = exactly((self.residuals**2 / self.slack**power).astype(float))
        return self.sensitivities * variances @ self.sensitivities.T

    def influence(self):
        (n, rank), leverage = self.A.shape, 1 - self.slack
        squares = self.weights * self.residuals**2
        standard = squares / self.slack / (squares.sum() / (n - rank))
        student = squares / self.slack / ((squares.sum() - squares / self.slack) / (n - rank - 1))
        signs, odds = np.sign(self.residuals.astype(float)), leverage / self.slack
        columns = [leverage, signs * roots(standard), signs * roots(student)]
        columns += [standard * odds / rank, signs * roots(student * odds)]
        return np.array(columns, dtype=float).T
