"""1 − leverage, called the complement here, and the residual of rows of leverage near 1.

Both are tiny differences, so they are found another way. Regress the row's indicator, which is 1
there and 0 elsewhere, on the model's columns. The residuals of that regression have the
complement as their sum of squares, and the row's own residual as their product with the response.
Neither sum cancels, so only those residuals need extended precision. The regression is solved by
iterative refinement, with one pass over the rows for each step.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from linreg.arrays import Floats, Integers, Rows
from linreg.design.matrix import Matrix, Source
from linreg.inference.goodness import df_residual, scaled_residuals
from linreg.inference.leverage import weighted_whitened
from linreg.inference.norms import as_dense
from linreg.linalg.combinations import Combinations
from linreg.linalg.extended import EPSILON, add, parts_for, slices_to_gain
from linreg.solve.lstsq.factorisation import ROW_TOLERANCE
from linreg.solve.lstsq.solution import Solution

# A complement below this is taken as zero: its root, 1e-15, is a few roundings of the indicator.
_NO_COMPLEMENT = 1e-30
# The least complement that a first pass is precise enough for: a row 1e12 deviations out.
_EXPECTED_COMPLEMENT = 1e-24
# How far the whitened columns may be from orthonormal: 100 times the solver's promise of 1e-11.
_SKEW = 1e-9
# Each step gains a factor of _SKEW, so two reach the root of _NO_COMPLEMENT. Two more are spare.
_MAX_PASSES = 4
# The part of the residuals that still lies in the model is subtracted. Once it is this share of
# their sum of squares, its own error, _SKEW times that, is below ROW_TOLERANCE.
_SETTLED = 1e-4


@dataclass(frozen=True)
class ExtremeRows:
    """Some rows, with weights applied. Those of several partitions add up.

    Attributes
    ----------
    points
        Each row of Q, and then its residual as a share of the residuals' norm.
    cells
        Each row of ``[1, X, y]``, in the solution's coordinates.
    """

    points: Floats
    cells: Floats

    @classmethod
    def of(cls, solution: Solution, matrix: Matrix, scaled: Floats, rows: Integers) -> ExtremeRows:
        """Those rows, bar singletons. ``scaled`` holds the scaled residual of every row."""
        rows = rows[~solution.is_singleton(matrix)[rows]]
        cells = np.zeros((len(rows), matrix.width))
        if not len(rows):
            return cls(np.empty((0, len(solution.coef) + 1)), cells)
        block = solution.basis.coordinates.read(matrix, rows)
        cells[:, block.columns] = block.values * _root_weights(solution, matrix, rows)
        whitened = as_dense(weighted_whitened(solution, matrix, rows))
        return cls(np.column_stack([whitened, _shares(solution, scaled[rows])]), cells)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Integers) -> ExtremeRows:
        return ExtremeRows(self.points[rows], self.cells[rows])

    def __add__(self, other: ExtremeRows) -> ExtremeRows:
        points, cells = [self.points, other.points], [self.cells, other.cells]
        return ExtremeRows(np.vstack(points), np.vstack(cells))


class Measured(NamedTuple):
    """For each row, its complement and its scaled residual, which are 0 if its leverage is 1.

    Attributes
    ----------
    whitened, vectors
        In each column, how the fit moves with one row's response: along the whitened
        columns, and as an expansion of a combination of ``[1, X, y]``.
    """

    complement: Floats
    residuals: Floats
    whitened: Floats
    vectors: Floats


def measure_complements(source: Source, solution: Solution, extreme: ExtremeRows) -> Measured:
    """Read the rows again, most often once, for some whose leverage is nearly 1."""
    start = extreme.points.T.copy()
    start[-1] = 0.0
    floor = np.maximum(_rounding_of_the_rest(solution, extreme, start) ** 2, _NO_COMPLEMENT)
    return _regress(source, solution, start, floor, with_response=False)


def deleted_share(
    source: Source, solution: Solution, extreme: ExtremeRows, complement: Floats
) -> Floats:
    """The share of the residual sum of squares that stays when each row is left out.

    Times the complement, that is the row's complement with the response as one more column.
    """
    start, floor = extreme.points.T, _NO_COMPLEMENT * complement
    return _regress(source, solution, start, floor, with_response=True).complement / complement


def _regress(
    source: Source, solution: Solution, start: Floats, floor: Floats, with_response: bool
) -> Measured:
    """Refine ``start``, a column for each row, and zero any complement below ``floor``."""
    basis, terms = solution.basis, [start]
    least = np.maximum(1 - np.vecdot(start.T, start.T) - _SKEW, _EXPECTED_COMPLEMENT)
    for _ in range(_MAX_PASSES):
        allowed = ROW_TOLERANCE * np.sqrt(least)
        vectors = _vectors(solution, terms, allowed)
        combine = Combinations(basis.coordinates, basis.norms, vectors, allowed)
        sums = source.total(partial(_indicator_residuals, solution, combine))
        squares, along = sums[0], sums[1:]
        residuals = along[-1] * np.sqrt(df_residual(solution))
        along[-1] *= with_response
        excess = np.vecdot(along.T, along.T)
        complement, error_bound = squares - excess, combine.errors
        terms.append(along)
        settled = (excess <= _SETTLED * complement) & (
            error_bound**2 <= ROW_TOLERANCE**2 * complement
        )
        if (settled | (complement + _SKEW * squares + error_bound**2 <= floor)).all():
            break
        least = np.maximum(complement / 2, floor)
    free, vectors = complement > floor, _vectors(solution, terms, allowed)
    return Measured(
        np.where(free, complement, 0.0), residuals * free, add(terms, 2)[0, :-1], vectors
    )


def _indicator_residuals(solution: Solution, combine: Combinations, matrix: Matrix) -> Floats:
    """What each combination leaves: its sum of squares, then its products with the basis."""
    shares = _shares(solution, scaled_residuals(solution, matrix))

    def sums(rows: Rows) -> Floats:
        values, roots = combine(matrix, rows), _root_weights(solution, matrix, rows)
        # A combination is nearly 1 in its own row, and nearly 0 in all others.
        left = (np.where(values * roots > 0.5, 1 / roots, 0.0) - values) * roots
        along = weighted_whitened(solution, matrix, rows).T @ left
        return np.vstack([np.einsum("ij,ij->j", left, left), along, shares[rows] @ left])

    return matrix.sum_blocks(sums)


def _vectors(solution: Solution, terms: list[Floats], allowed: Floats) -> Floats:
    """The sum of ``terms``, which are whitened, as combinations of ``[1, X, y]``."""
    multiples = [_multiples(solution, term) for term in terms]
    sizes = solution.basis.sizes @ np.abs(multiples[0])
    slices = 2 + slices_to_gain((EPSILON * sizes / allowed).max())
    return solution.basis.combined(add(multiples, parts_for(slices)), slices)


def _rounding_of_the_rest(solution: Solution, extreme: ExtremeRows, start: Floats) -> Floats:
    """How much the other rows' own rounding leaves over.

    With no more than that, a column would be aliased without the row, so its leverage is 1.
    """
    basis = solution.basis
    shift, norms = np.abs(basis.coordinates.shift), basis.norms
    rest = np.sqrt(np.maximum(norms**2 - extreme.cells**2, 0.0))
    sizes, whole = rest + shift * rest[:, :1], norms + shift * norms[0]
    rounding = solution.column_rounding * sizes / np.where(whole > 0, whole, 1.0)
    vectors = basis.combined(_multiples(solution, start)[None], 1)[0]
    return np.asarray(np.vecdot(rounding, np.abs(vectors.T)))


def _multiples(solution: Solution, whitened: Floats) -> Floats:
    """From the coefficients' and the response's unit directions, to those of the basis."""
    basis = solution.basis
    last = 1 / basis.lengths[-1] if basis.lengths[-1] else 0.0
    padded = np.pad(whitened, ((1 - solution.intercept, 0), (0, 0)))
    return padded * np.append(basis.inverse_lengths, last)[:, None]


def _shares(solution: Solution, scaled: Floats) -> Floats:
    return np.nan_to_num(scaled) / np.sqrt(df_residual(solution) or 1)


def _root_weights(solution: Solution, matrix: Matrix, rows: Rows) -> Floats:
    weights = np.ones(1) if matrix.weights is None else matrix.weights[rows]
    return solution.basis.coordinates.root_weights(weights)
