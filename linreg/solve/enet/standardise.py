"""Centre and scale a regression, from its moments or from its rows."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from linreg.arrays import Booleans, Floats, Integers, largest
from linreg.design.matrix import Matrix
from linreg.design.pieces import Numbers
from linreg.linalg.coordinates import Coordinates
from linreg.linalg.extended import EPSILON
from linreg.linalg.moments import SAFE_SQUARES, Moments, moments_of
from linreg.linalg.resolution import ROUNDED
from linreg.solve.enet.operators import GramOperator, RowOperator
from linreg.solve.enet.precise import PreciseGramOperator, PreciseOperator, PreciseRowOperator
from linreg.solve.enet.problem import Problem
from linreg.solve.enet.unpenalised import narrowed
from linreg.threads import threads_for

# A variance scales its column's penalty, so its relative error must be under 1e-11: a third of it.
VARIANCE_TOLERANCE = 2.0**-38


class Correlations:
    """Moments about their means, if ``centred``, with the rounding that this leaves.

    Attributes
    ----------
    resolved
        Whether these moments give every variance accurately.
    borderline
        The predictors that move so little that only their unweighted moments can say if they vary.
    """

    def __init__(self, moments: Moments, centred: bool) -> None:
        self._given = moments
        self._moments = moments = moments if centred else moments.about_zero()
        self._centred, own, sums = centred, moments.coordinates, moments.products[0]
        _, self._norms, self._matrix = moments.centred(centred)
        offsets, exponents = sums[0, 1:] / sums.item(0) * centred, own.exponents[1:]
        self._lengths = np.ldexp(self._norms, -own.weight_exponent - exponents)
        self._rounding = _centred_rounding(moments.rounding, np.abs(offsets))
        errors, squares = self._rounding.diagonal(), np.square(self._lengths)
        # At four slices, a variance that is still lost in rounding is zero.
        self.resolved = moments.slices >= 4 or not (errors > VARIANCE_TOLERANCE * squares).any()
        self._norms[errors > squares / 16] = 0.0  # Not even one digit is left.
        self._centre, self._offsets = np.ldexp([own.shift[1:], offsets], exponents)
        self._root_weight = math.ldexp(math.sqrt(sums.item(0)), own.weight_exponent)
        deviations, means = self._norms / self._root_weight, self._centre + self._offsets
        self._varying, self.borderline = _varying(deviations, means)

    def problem(
        self, unweighted: Moments | None, slices: int, centred: bool, left_out: Integers
    ) -> Problem:
        """The problem on the predictors that vary. ``unweighted`` decides the borderline ones."""
        if centred != self._centred:
            return Correlations(self._given, centred).problem(unweighted, slices, centred, left_out)
        moments, varying = self._moments, self._varying.copy()
        if unweighted is not None:
            varying[self.borderline] = _vary(unweighted)[self.borderline]
        varying[left_out] = False
        used = varying.nonzero()[0]
        kept = np.append(used, -1)
        square = np.ix_(kept, kept) if len(used) < len(varying) else slice(None)
        gram, norms, lengths = self._matrix[square], self._norms[kept], self._lengths[kept]
        inverse = np.reciprocal(np.where(norms, lengths, np.inf))
        # Taking a mean off in floats costs up to a digit, past which `centred` uses the expansion.
        cancelled = np.minimum(moments.norms[1:][kept], 4 * lengths) * inverse
        rounding = self._rounding[square] * (inverse[:, None] * inverse)
        # An entry is rounded up to four times as it is scaled, and as often again in a product.
        rounding += (EPSILON * cancelled)[:, None] * cancelled + 4 * EPSILON * np.abs(gram)
        rounded = GramOperator(gram, largest(rounding) + 4 * EPSILON)
        problem = Problem(
            rounded,
            used,
            self._centre,
            self._offsets,
            norms,
            self._root_weight,
            moments.n_rows,
            np.ones(len(used)),
            np.ones(len(used)),
            rounding,
        )
        if slices == 1 or problem.trivial:
            return problem
        return in_precision(
            problem, PreciseGramOperator(rounded, moments.select(used), norms, centred)
        )


def from_rows(matrix: Matrix, slices: int, centred: bool, left_out: Integers) -> Problem:
    """The problem on one standardised copy of the rows."""
    present, values, low, weights = matrix.read(slice(None))
    own = Coordinates.around(matrix, math.inf)
    roots = np.ones(matrix.n_rows) if weights is None else own.root_weights(weights)[:, 0]
    shares = roots**2 / (roots @ roots)
    centre, offsets, norms = np.zeros((3, matrix.width))
    if centred:
        centre[present] = _centre(values, shares)
    if low is not None:
        values += low
    if centred:
        offsets[present] = _centre(values, shares)
    if weights is not None:
        values *= roots[:, None]
    norms[present] = np.ldexp(_normalise(values), own.weight_exponent)
    root_weight = math.ldexp(math.sqrt(roots @ roots), own.weight_exponent)
    assert matrix.response is not None
    if centred and (matrix.response == matrix.response[0]).all():
        norms[-1] = 0.0
    varying = varying_in_rows(matrix, norms[1:] / root_weight, centre[1:])
    varying[left_out] = False
    used = varying.nonzero()[0]
    kept, rows = np.append(used + 1, matrix.width - 1), values.T[1:]
    if len(kept) < len(rows):
        rows = values.T[np.searchsorted(np.arange(matrix.width)[present], kept)]
    rounded = RowOperator(rows)
    problem = Problem(
        rounded,
        used,
        centre[1:],
        offsets[1:],
        norms[kept],
        root_weight,
        matrix.n_rows,
        np.ones(len(used)),
        np.ones(len(used)),
    )
    if slices == 1 or problem.trivial:
        return problem
    exponents = np.frexp(norms / root_weight)[1]
    exponents[0] = centre[0] = 0
    own = replace(own, shift=np.ldexp(centre, -exponents), exponents=exponents)
    raw = np.append(0, kept)
    return in_precision(
        problem, PreciseRowOperator(rounded, matrix, own, raw, norms[kept], centred, slices)
    )


def in_precision(problem: Problem, operator: PreciseOperator) -> Problem:
    """The same problem in extended precision."""
    # Each value came with up to two roundings, as after a change of units. They add in squares.
    sizes = np.hypot(1.0, problem.means[problem.used] / problem.deviations[:-1])
    operator.data_error = 2 * EPSILON * sizes / math.sqrt(problem.n_rows)
    return replace(problem, operator=operator, rounding=None)


def _varying(deviations: Floats, means: Floats) -> tuple[Booleans, Integers]:
    """The predictors that vary by more than their own rounding, and those that only just move.

    Heavy rows can hide what the others show, and whole numbers have no rounding, so the latter
    need a closer look.
    """
    varying = (deviations > ROUNDED * np.abs(means))[:-1]
    return varying, np.flatnonzero(~varying & (deviations[:-1] > 0))


def _vary(unweighted: Moments) -> Booleans:
    means, norms, _ = unweighted.centred()
    return norms > unweighted.resolution[1:] * np.abs(means) * math.sqrt(unweighted.n_rows)


def varying_in_rows(matrix: Matrix, deviations: Floats, means: Floats) -> Booleans:
    """The predictors that vary, with the rows to decide the borderline ones."""
    varying, borderline = _varying(deviations, means)
    if len(borderline):
        values = narrowed(matrix, borderline).dense()
        for i in np.flatnonzero((values != values[0]).any(axis=0)):
            alone = Matrix((Numbers(1, values[:, i, None]),), matrix.n_rows, 1)
            varying[borderline[i]] = _vary(moments_of(alone, 2))[0]
    return varying


def _centred_rounding(rounding: Floats, offsets: Floats) -> Floats:
    cross = offsets[:, None] * (rounding[0, 1:] + rounding[0, 0] / 2 * offsets)
    return rounding[1:, 1:] + cross + cross.T


def _centre(values: Floats, shares: Floats) -> Floats:
    """Take each column's mean off in place, and return the means."""
    with threads_for(values.size):
        means = shares @ values
    values -= means
    return means


def _normalise(values: Floats) -> Floats:
    """Scale each column to unit length in place, and return the lengths."""
    with np.errstate(over="ignore"):
        squares = np.einsum("ij,ij->j", values, values)
    exponents = np.zeros(len(squares), dtype=np.int32)
    if (extreme := (squares > SAFE_SQUARES) | (squares < 1 / SAFE_SQUARES)).any():
        exponents[extreme] = np.frexp(np.abs(values[:, extreme]).max(axis=0))[1]
        values[:, extreme] = scaled = np.ldexp(values[:, extreme], -exponents[extreme])
        squares[extreme] = np.einsum("ij,ij->j", scaled, scaled)
    lengths = np.sqrt(squares)
    values *= 1 / np.where(lengths > 0, lengths, 1.0)
    return np.ldexp(lengths, exponents)
