"""The elastic net in exact rational arithmetic: the oracle for certificates and coefficients."""

import math
from fractions import Fraction

import numpy as np

from tests.support.exact import exact_products, square_root

ROOT_BITS = 150
# A ridge this far below the data makes every support solvable, and moves no digit that is checked.
TIE_BREAK = Fraction(1, 2**400)


def fine_root(value):
    """A standard deviation is irrational, so it alone is rounded, to 150 bits."""
    shift = ROOT_BITS - (value.numerator.bit_length() - value.denominator.bit_length()) // 2
    return math.isqrt(math.floor(value * Fraction(4) ** shift)) / Fraction(2) ** shift


def inverse(matrix):
    table = matrix.copy()
    for k in range(len(table)):
        pivot, table[k, k] = table[k, k], Fraction(1)
        table[k] /= pivot
        for i in set(range(len(table))) - {k}:
            factor, table[i, k] = table[i, k], Fraction(0)
            table[i] -= factor * table[k]
    return table


class ExactProblem:
    """Minimise the weighted MSE plus the penalty, with the best intercept for any slopes."""

    def __init__(self, X, y, penalty, l1_ratio, weights=None, intercept=True, standardize=True):
        products = np.array(exact_products([np.ones(len(y)), *X.T, y], weights))
        products /= products[0, 0]
        centred = products[1:, 1:] - np.outer(products[0, 1:], products[0, 1:])
        self.moments = centred if intercept else products[1:, 1:]
        self.means, self.intercept, self.n_rows = products[0, 1:], intercept, len(y)
        variances = centred.diagonal()[:-1]
        scales = np.array([fine_root(v) if standardize else Fraction(1) for v in variances])
        self.l1 = Fraction(penalty) * Fraction(l1_ratio) * scales
        self.l2 = Fraction(penalty) * (1 - Fraction(l1_ratio)) * scales**2

    def mse(self, slopes):
        vector = np.array([*(-Fraction(slope) for slope in slopes), 1])
        return vector @ self.moments @ vector

    def objective(self, slopes):
        slopes = np.array([Fraction(slope) for slope in slopes])
        return self.mse(slopes) + self.l1 @ abs(slopes) + self.l2 @ slopes**2

    def optimum(self, start):
        """The minimiser, by one change of support at a time. It ends on the exact conditions."""
        slopes = np.array([Fraction(slope) for slope in start])
        signs, target = np.array([(s > 0) - (s < 0) for s in slopes], object), self.moments[:-1, -1]
        hessian = self.moments[:-1, :-1] + np.diag(self.l2)
        if not self.l2.any() and self._singular():
            hessian += np.diag(hessian.diagonal() * TIE_BREAK)
        while True:
            on = np.flatnonzero(signs)
            self.support, self.inverse = on, inverse(hessian[np.ix_(on, on)])
            goal = self.inverse @ (target - self.l1 * signs / 2)[on]
            flipped = np.flatnonzero((goal * signs[on] < 0) & (self.l1[on] > 0))
            if len(flipped):
                length = min(slopes[on[i]] / (slopes[on[i]] - goal[i]) for i in flipped)
                slopes[on] += length * (goal - slopes[on])
                signs[on[flipped][slopes[on[flipped]] == 0]] = 0
                continue
            slopes[on] = goal
            pull = target - hessian @ slopes
            excess = (abs(pull) - self.l1 / 2) * (signs == 0)
            if max(excess) <= 0:
                return slopes
            signs[np.argmax(excess)] = 1 if pull[np.argmax(excess)] > 0 else -1

    def excess(self, slopes):
        """How far the objective is above its minimum, as the certificate measures it."""
        value = self.objective(slopes)
        least = self.objective(self.optimum(slopes))
        return float((value - least) / max(value, self.moments[-1, -1] / 2**52))

    def coefficient_error(self, coef):
        """The worst error, relative to the larger of the coefficient and its standard error."""
        slopes = self.optimum(coef[self.intercept :])
        variance, on = self.mse(slopes) / self.n_rows, self.support
        spreads = 1 / (self.moments.diagonal()[:-1] + self.l2)
        spreads[on] = self.inverse.diagonal()
        exact = list(slopes)
        if self.intercept:
            exact.insert(0, self.means[-1] - self.means[:-1] @ slopes)
            spreads = [1 + self.means[on] @ self.inverse @ self.means[on], *spreads]
        return max(
            square_root((Fraction(found) - true) ** 2 / max(true**2, variance * spread))
            for found, true, spread in zip(coef, exact, spreads, strict=True)
        )

    def _singular(self):
        try:
            inverse(self.moments[:-1, :-1])
        except ZeroDivisionError:
            return True
        return False
