"""A penalty of zero, which is least squares, and ridge's limit as its penalty vanishes.

Cox and Higham (1998), "Stability of Householder QR factorization for weighted least squares
problems", for the sorting and pivoting that keep columns in very different units apart.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from linreg.arrays import Booleans, Floats, Integers
from linreg.design.compressed import compressed, is_sparse
from linreg.design.matrix import Matrix
from linreg.design.pieces import Numbers, SparseNumbers
from linreg.errors import ConvergenceError
from linreg.linalg.extended import EPSILON
from linreg.solve.enet.duality_gap import GAP_TOLERANCE, optimality_residuals
from linreg.solve.enet.iterates import Iterates
from linreg.solve.enet.newton_cg import MAX_PRODUCTS
from linreg.solve.enet.operators import FEW_COLUMNS, FromRows, combination
from linreg.solve.enet.problem import Problem
from linreg.solve.enet.ridge import MAX_CONDITION
from linreg.solve.enet.solution import Solutions
from linreg.solve.lstsq.solution import Solution
from linreg.solve.lstsq.solve import least_squares


def wide_least_squares(matrix: Matrix, intercept: bool) -> tuple[Solution, Integers]:
    """Least squares on the earliest columns that span the rest, and which those are.

    Columns are taken a run at a time, so that the products of all pairs are never formed.
    """
    chosen, run = np.arange(0), max(matrix.n_rows - intercept, FEW_COLUMNS)
    for start in range(0, matrix.n_predictors, run):
        tried = np.append(chosen, np.arange(start, min(start + run, matrix.n_predictors)))
        solution = least_squares(narrowed(matrix, tried), intercept)
        chosen = tried[~solution.aliased[intercept:]]
        if solution.rank == matrix.n_rows:
            break
    return solution, tried


def narrowed(matrix: Matrix, predictors: Integers) -> Matrix:
    """The same rows, with those columns of ``X`` alone."""
    if is_sparse(matrix):
        pieces: Any = (SparseNumbers(1, compressed(matrix)[predictors].T.tocsr()),)
    else:
        pieces = (Numbers(1, matrix.dense()[:, predictors]),)
    return replace(
        matrix, pieces=pieces, n_predictors=len(predictors), kept=None, input_resolution=0.0
    )


def as_penalised(
    solution: Solution, chosen: Integers, problem: Problem
) -> tuple[Solutions, Booleans]:
    """A fit of the columns ``chosen``, with 0 for the aliased predictors, and which those are."""
    centre, intercept = problem.centre, solution.intercept
    slopes = np.full(len(centre) - 1, np.nan)
    slopes[chosen] = solution.coef[intercept:]
    aliased = np.isnan(slopes)
    slopes[aliased] = 0.0
    level = problem.offsets[-1] - slopes @ problem.offsets[:-1]
    total = problem.norms[-1]
    unexplained, residual = math.nan, 0.0
    if total:
        unexplained = (solution.residual_norm / total) ** 2
        coef = (slopes[problem.used] * problem.norms[:-1] / total)[None]
        residual = _optimality_residual(problem, coef, ~aliased[problem.used])
    values = (level, solution.coef[0] if intercept else 0.0, slopes, residual, unexplained)
    return Solutions(centre, *(np.array([value]) for value in values)), aliased


def shortest_by_factorisation(problem: Problem, centred: bool) -> Solutions:
    """Of all the least-squares fits to wide rows, the one with the shortest slopes."""
    if problem.trivial:
        return problem.null_solutions(np.zeros(1))
    assert problem.operator.rows is not None
    rows, response = problem.operator.rows[:-1], problem.operator.rows[-1]
    lengths = problem.norms[:-1] / problem.norms[:-1].max()
    scaled = rows * lengths[:, None]
    values, vectors = np.linalg.eigh(scaled.T @ scaled)
    # Centring takes one direction away from the rows.
    values, vectors = values[int(centred) :], vectors[:, int(centred) :]
    if values[-1] <= math.sqrt(MAX_CONDITION) * values[0]:  # Nothing is refined, so ask for more.
        coef = scaled @ (vectors @ (response @ vectors / values)) * lengths
    else:
        coef = _shortest_by_qr(problem, rows, response, lengths) * lengths
    return _at_zero(problem, coef)


def shortest_by_iteration(problem: Problem) -> Solutions:
    """The same by LSMR, which starts from zero and so stays in the span of the rows."""
    from scipy.sparse.linalg import LinearOperator, lsmr

    if problem.trivial:
        return problem.null_solutions(np.zeros(1))
    operator = problem.operator
    assert isinstance(operator, FromRows)
    lengths = problem.norms[:-1] / problem.norms[:-1].max()
    centred = LinearOperator(
        (problem.n_rows, operator.size),
        lambda w: operator.combined(combination(w * lengths, 0.0)),
        lambda e: operator.products_with(e)[:-1] * lengths,
        dtype=float,
    )
    found = lsmr(centred, operator.response, atol=0, btol=0, conlim=0, maxiter=MAX_PRODUCTS)[0]
    solved = _at_zero(problem, lengths * found)
    if not (gap := solved.gaps.item()) <= GAP_TOLERANCE:
        raise ConvergenceError(
            f"Least squares on this sparse X reached an optimality residual of only {gap:.1e}. "
            "Put its columns on one scale, or use Ridge."
        )
    return solved


def _at_zero(problem: Problem, coef: Floats) -> Solutions:
    assert isinstance(problem.operator, FromRows)
    residuals, zero = problem.operator.combined(combination(-coef, 1.0)), np.zeros(1)
    gap = _optimality_residual(problem, coef[None], np.ones(len(coef), dtype=bool))
    found, every = Iterates(coef[None], None, zero), np.arange(len(coef))
    return problem.solutions(found, every, zero, 0.0, zero + gap, zero + residuals @ residuals)


def _shortest_by_qr(problem: Problem, rows: Floats, response: Floats, lengths: Floats) -> Floats:
    """The shortest ``w`` that fits ``response`` by ``(w * lengths) @ rows``."""
    from scipy.linalg import qr, solve_triangular, svd

    # The rank is judged at unit length, so that units do not matter, against the rounding of the
    # SVD and of the data, which grows with each column's offset. Twice that is the threshold.
    axes, singular, directions = svd(rows, full_matrices=False)
    offsets = np.linalg.norm(problem.means[problem.used] / problem.deviations[:-1])
    real = singular > 2 * EPSILON * (max(rows.shape) * singular[0] + min(offsets, MAX_CONDITION))
    targets = directions[real] @ response / singular[real]
    order = np.argsort(-lengths)
    constraints = (axes[:, real] * lengths[:, None])[order]
    basis, triangle, pivots = qr(constraints, mode="economic", pivoting=True)
    shortest = np.empty(len(order))
    shortest[order] = basis @ solve_triangular(triangle, targets[pivots], trans="T")
    return shortest


def _optimality_residual(problem: Problem, coef: Floats, counted: Booleans) -> float:
    operator = problem.operator
    violations = np.abs(operator.correlations(coef)[:, :-1]) + operator.error(coef)
    return optimality_residuals(violations * counted, coef).item()
