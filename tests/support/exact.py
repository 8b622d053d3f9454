"""Least squares in exact rational arithmetic: the oracle for the accuracy promise."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np


class ExactFit(NamedTuple):
    coef: list[Fraction]
    std_errors: np.ndarray
    residual_norm: float

    def error(self, coef):
        """The worst coefficient error, relative to the larger of itself and its standard error."""
        worst = 0.0
        for found, exact, spread in zip(coef, self.coef, self.std_errors, strict=True):
            gap = abs(Fraction(float(found)) - exact)
            if gap:
                scale = max(abs(exact), Fraction(spread))
                worst = max(worst, float(gap / scale) if scale else math.inf)
        return worst


def square_root(value):
    """The float nearest the root of a fraction that may itself be out of the range of floats."""
    half = (value.numerator.bit_length() - value.denominator.bit_length()) // 2
    return math.ldexp(math.sqrt(value / Fraction(4) ** half), half)


def _as_integers(column):
    ratios = [value.as_integer_ratio() for value in np.asarray(column).tolist()]
    denominator = math.lcm(*{bottom for _, bottom in ratios})
    return np.array([top * (denominator // bottom) for top, bottom in ratios], object), denominator


def exact_products(columns, weights=None):
    """The weighted cross-products of columns of floats or fractions."""
    scaled = [_as_integers(column) for column in columns]
    w, w_unit = (1, 1) if weights is None else _as_integers(weights)
    products = [[None] * len(scaled) for _ in scaled]
    for i, (a, a_unit) in enumerate(scaled):
        weighted = a * w
        for j, (b, b_unit) in enumerate(scaled[: i + 1]):
            products[i][j] = products[j][i] = Fraction(weighted @ b, a_unit * b_unit * w_unit)
    return products


def exact_fit(X, y, weights=None, intercept=True):
    """Solve the normal equation by sweeping, with no rounding until the standard errors."""
    columns = [np.ones(len(y))] * intercept + list(np.asarray(X).reshape(len(y), -1).T)
    p = len(columns)
    table = exact_products([*columns, y], weights)
    for k in range(p):
        pivot, pivot_row = table[k][k], table[k]
        pivot_row[k] = Fraction(1)
        table[k] = pivot_row = [value / pivot for value in pivot_row]
        for i, row in enumerate(table):
            if i != k:
                factor, row[k] = row[k], 0
                table[i] = [a - factor * b for a, b in zip(row, pivot_row, strict=True)]
    variance = table[p][p] / max(len(y) - p, 1)
    std_errors = np.array([square_root(variance * table[k][k]) for k in range(p)])
    return ExactFit([row[p] for row in table[:p]], std_errors, square_root(table[p][p]))
