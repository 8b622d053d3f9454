"""Least squares from the fast pass and a few remainders, where the fast pass alone falls short.

Predictors that are nearly or wholly combinations of earlier ones are replaced first. If the fit
is close, the response is then replaced by its residual.
"""

from __future__ import annotations

import math

import numpy as np

from linreg.arrays import Booleans, Floats, largest
from linreg.design.matrix import Matrix
from linreg.solve.accuracy import errors_of
from linreg.solve.basis import Basis, term_sizes
from linreg.solve.cholesky import Factor, factorise
from linreg.solve.combinations import Combinations
from linreg.solve.coordinates import sample_rows
from linreg.solve.cross_products import EXACT, may_be_exact, repeat_growth
from linreg.solve.elimination import PERFECT, Elimination, may_be_aliased
from linreg.solve.extended import EPSILON
from linreg.solve.moments import Moments
from linreg.solve.remainders import Remainders

MAX_PASSES = 3
# A column whose terms exceed its remainder by more than the first is replaced. Past the second,
# floats cannot measure the remainder, and no later column may lean on it.
CLOSE, UNRESOLVED = 10.0, 1e5
# With more remainders than this share of the columns, or than this many, a precise pass is quicker.
CLOSE_SHARE, MAX_CLOSE = 1 / 3, 64
ALWAYS_FEW = 4
# Terms this small beside their combination come from rounding.
STRAY = 2.0**-44
# Columns outside this range leave too little room for the squares of their remainders' errors.
NORM_RANGE = 2.0**60


class Refinement:
    """Replaces columns until the error estimate meets ``tolerance``."""

    def __init__(self, matrix: Matrix, moments: Moments, intercept: bool, tolerance: float) -> None:
        self.matrix, self.moments = matrix, moments
        self.intercept, self.tolerance = intercept, tolerance
        self.remainders = Remainders(moments)
        self.aliased = np.zeros(matrix.width, dtype=bool)
        # A remainder has all its bits, so no product of it is exact.
        self._repeats = repeat_growth(matrix, moments.coordinates, exact=False)
        # The response is the last working column plus this combination of the others.
        self._explained = np.zeros(matrix.width)

    def solve(self, start: Factor | None, predictors_safe: bool) -> Elimination | None:
        """The fit, or None if it takes a precise pass. ``start`` is of the original columns."""
        norms = self.moments.norms.tolist()
        if not all(1 / NORM_RANGE < norm < NORM_RANGE for norm in norms if norm):
            return None
        factor = start if predictors_safe else self._separate_predictors(start)
        if factor is not None and predictors_safe and norms[-1]:
            factor = self._replace_response(factor)
        passes, previous = 1, math.inf
        while factor is not None:
            found, known = self._elimination(factor)
            leaning = found.basis.vectors[0, self.aliased]
            if may_be_aliased(self.moments, found.basis) or np.count_nonzero(leaning) > len(
                leaning
            ):
                return None
            variance_error, fit_error = errors_of(found, self.moments.n_rows, self.intercept)
            if not (predictors_safe or variance_error <= self.tolerance):
                return None
            if known and fit_error <= self.tolerance:
                return found
            if passes == MAX_PASSES or previous / 2 < fit_error < 1:
                return None
            factor, passes, previous = self._replace_response(factor), passes + 1, fit_error
        return None

    def _factorise(self, passive: Booleans, ridge: float = 0.0) -> Factor | None:
        return factorise(self.remainders.gram, self.intercept, passive, ridge)

    def _separate_predictors(self, factor: Factor | None) -> Factor | None:
        """The factor once every predictor is well apart from earlier ones, or is aliased."""
        for passes in range(MAX_PASSES + 1):
            doubtful, cancellations = self.aliased, self._cancellations(factor)
            if not largest(cancellations) <= UNRESOLVED:
                doubtful = self._unresolved()
                cancellations = self._cancellations(factor := self._factorise(doubtful))
            if factor is None:
                return None
            close = doubtful | (factor.norms > CLOSE * factor.upper.diagonal())
            if np.count_nonzero(close) == np.count_nonzero(self.aliased):
                # Only now, since a column may owe its large terms to one that is about to go.
                close = cancellations > CLOSE
            close = close & ~self.aliased
            if not np.count_nonzero(close):
                return factor
            if passes == MAX_PASSES or not self._replace_predictors(factor, close, doubtful):
                return None
            factor = self._factorise(doubtful)
            if factor is not None and doubtful is not self.aliased:
                self.aliased = self.aliased | self._vanishing(factor, doubtful)
                if (doubtful != self.aliased).any():
                    factor = self._factorise(self.aliased)
        return None

    def _unresolved(self) -> Booleans:
        """A ridge lets Cholesky's method finish, and shows which predictors needed it."""
        found = self.aliased | (self.remainders.gram.diagonal() == 0)
        found[-1] = False
        factor = self._factorise(found, 1e-3 / UNRESOLVED**2)
        return found if factor is None else found | (self._cancellations(factor) > UNRESOLVED)

    def _cancellations(self, factor: Factor | None) -> Floats:
        """How many times each remainder its terms are, with about 0 if nothing leans on it."""
        if factor is None:
            return np.full(len(self.aliased), np.inf)
        return term_sizes(factor.norms, factor.vectors) / factor.upper.diagonal()

    def _replace_predictors(self, factor: Factor, close: Booleans, doubtful: Booleans) -> bool:
        columns, width = (close & (factor.norms > 0)).nonzero()[0].tolist(), len(close)
        if not columns:
            return True
        most = min(max(CLOSE_SHARE * width, ALWAYS_FEW), MAX_CLOSE)
        if len({*columns, *self.remainders.replaced}) > most:
            return False
        vectors = factor.vectors[:, columns]
        sizes = term_sizes(factor.norms, vectors)
        lengths = factor.lengths[columns] * ~doubtful[columns]
        # Leaving out the small terms keeps most remainders to a few columns.
        small = np.abs(vectors) * factor.norms[:, None] < np.maximum(
            lengths / math.sqrt(width), STRAY * sizes
        )
        small[columns, range(len(columns))] = False
        vectors[small] = 0.0
        allowed = np.where(lengths, self._allowed(lengths), EXACT / 16 * sizes)
        self.remainders.replace(columns, vectors, allowed)
        self.remainders.measure(self.matrix, self._repeats)
        return True

    def _replace_response(self, factor: Factor) -> Factor | None:
        last, vector, length = len(self.aliased) - 1, factor.vectors[:, -1:], factor.lengths[-1]
        size, earlier = term_sizes(factor.norms, vector), self.remainders.replaced.get(last)
        if length > size / UNRESOLVED:
            allowed = self._allowed(length)
        elif earlier is None:
            # With no noise at all, the residual is the rounding of the response.
            least = self.tolerance * EPSILON * size / 16
            allowed = self._allowed(self._sampled_length(vector) / 2) or least
        else:
            allowed = self.tolerance * 1e9 * PERFECT * term_sizes(self.moments.norms, earlier[0])
        self._explained[:-1] -= vector[:-1, 0]
        self.remainders.replace([last], vector, allowed)
        self.remainders.measure(self.matrix, self._repeats)
        return self._factorise(self.aliased)

    def _sampled_length(self, vector: Floats) -> float:
        """The products cannot see so small a residual, but a few rows can, down to rounding."""
        matrix, moments, own = self.matrix, self.moments, self.moments.coordinates
        combine = Combinations(own, moments.norms, self.remainders.original(vector), math.inf)
        block, residuals = combine.read(matrix, sample_rows(matrix))
        if block.weights is not None:
            residuals *= own.root_weights(block.weights)
        length = float(np.linalg.norm(residuals)) * math.sqrt(matrix.n_rows / len(residuals))
        return length if length > 16 * combine.errors[0] else 0.0

    def _allowed(self, lengths: Floats | float) -> Floats:
        """The error in a remainder that moves no coefficient by more than half the tolerance."""
        return np.multiply(lengths, self.tolerance / (2 * math.sqrt(self.matrix.n_rows)))

    def _reach(self, factor: Factor, columns: list[int] | Booleans) -> tuple[Floats, Floats]:
        """For those remainders, an upper bound on their length, and their terms' multiples."""
        vectors = factor.vectors[:, columns]
        sizes = np.abs(vectors)
        doubt = 2 * np.vecdot(sizes.T, sizes.T.dot(self.remainders.rounding))
        longest = np.sqrt(factor.lengths[columns] ** 2 + doubt) + self.remainders.noise.dot(sizes)
        return longest, np.abs(self.remainders.original(vectors)[0])

    def _vanishing(self, factor: Factor, doubtful: Booleans) -> Booleans:
        """Which of those remainders are surely within the rounding of the data."""
        longest, terms = self._reach(factor, doubtful)
        moments, vanishing = self.moments, doubtful.copy()
        finer = np.where(may_be_exact(self.matrix), EXACT / moments.resolution, 1.0)
        vanishing[doubtful] = longest <= (finer * moments.data_rounding).dot(terms)
        return vanishing

    def _elimination(self, factor: Factor) -> tuple[Elimination, bool]:
        """The fit so far, and whether its residual is known to be zero or not to be."""
        moments, own, remainders = self.moments, self.moments.coordinates, self.remainders
        lengths, perfect = factor.lengths * ~self.aliased, False
        if lengths[-1] <= EPSILON * moments.norms[-1] / 1024:
            longest, terms = self._reach(factor, [-1])
            perfect = longest[0] <= PERFECT * moments.norms.dot(terms[:, 0])
            lengths[-1] *= not perfect
        vectors = remainders.original(factor.vectors)
        basis = Basis(own, vectors, own.constants(vectors, 1)[0], lengths, moments.norms)
        effects = factor.upper[:-1, -1] + factor.upper[:-1].dot(self._explained)
        effects[self.aliased[:-1]] = 0.0
        errors = remainders.rounding, remainders.noise
        found = Elimination(basis, effects, factor.vectors, factor.squares, *errors)
        return found, perfect or lengths[-1] > 0
