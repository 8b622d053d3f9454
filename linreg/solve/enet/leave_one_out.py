"""Ridge's error on each row when that row is left out, for many penalties at once.

Leaving a row out divides its residual by one minus its leverage, so nothing is refitted. Both
come from the spectrum of ``ridge``: of the columns' products if tall, and of the kernel if wide.

Allen (1974), "The relationship between variable selection and data augmentation and a method
for prediction". Rifkin and Lippert (2007), "Notes on regularized least squares".
"""

from __future__ import annotations

import numpy as np

from linreg.arrays import Floats, Rows
from linreg.design.compressed import is_sparse
from linreg.design.limits import MAX_COLUMNS, check_computed
from linreg.design.matrix import Matrix
from linreg.errors import InputError
from linreg.solve.enet.cv import RowSplits
from linreg.solve.enet.operators import FromRows
from linreg.solve.enet.plan import PRECISIONS
from linreg.solve.enet.problem import LEAST_WEIGHT, Problem
from linreg.solve.enet.regression import Regression, by_rows
from linreg.solve.enet.ridge import (
    MAX_CONDITION,
    Spectrum,
    column_spectrum,
    jacobi_spectrum,
    well_conditioned,
)
from linreg.solve.enet.solution import row_shares
from linreg.threads import threads_for

# Within this of 1, a leverage leaves under ten digits of the error, so the row is refitted.
LEVERAGE_MARGIN = 1e-6


def leave_one_out(whole: Regression, ridges: Floats) -> Floats:
    """Σ w e² over the rows' errors when left out, under each penalty ``ridge`` · ‖w‖₂² on RSS."""
    matrix = whole.matrix
    if matrix.n_rows < 2:
        raise InputError("Leaving one row out needs two or more, but there is only 1 sample.")
    if is_sparse(matrix) and min(matrix.n_rows, matrix.n_predictors) > MAX_COLUMNS:
        raise InputError(
            f"Leaving each row out takes a dense square of the rows or of the columns, and the "
            f"limit for sparse X is {MAX_COLUMNS:,}. Pass cv=5."
        )
    # With one row to spare, every leverage is near 1.
    if matrix.n_rows <= matrix.n_predictors + 1 or matrix.n_predictors > MAX_COLUMNS:
        return _wide(by_rows(whole), ridges)
    squares, refitted = _tall(whole, ridges)
    weights = matrix.row_weights()
    for row in refitted:
        split, rest = RowSplits(whole, [np.array([row])]), np.delete(weights, row).sum()
        squares += weights[row] * split.errors(ridges / rest, 0.0)[0]
    return squares


def _tall(whole: Regression, ridges: Floats) -> tuple[Floats, list[int]]:
    """The sum over the rows whose leverage is clearly below 1, and which the others are."""
    matrix, weights = whole.matrix, whole.matrix.row_weights()
    problem, (values, axes), ridges = _resolved_spectrum(whole, ridges)
    inverses = 1 / (values[:, None] + ridges)
    correlations = problem.operator.correlations(np.zeros(len(axes)))[:-1]
    slopes = (correlations @ axes * problem.norms[-1])[:, None] * inverses
    # The same axes, as combinations of [1, X, y] less its centre.
    shift, combinations = np.append(0.0, problem.centre), np.zeros((matrix.width, len(values)))
    combinations[problem.used + 1] = axes / problem.norms[:-1, None]
    combinations[0] = -problem.offsets @ combinations[1:]
    of_intercept, refitted = whole.scaling.intercept / weights.sum(), []

    def squares(rows: Rows) -> Floats:
        block = matrix.read(rows, shift).values
        scores = block @ combinations
        residuals = block[:, -1:] - problem.offsets[-1] - scores @ slopes
        leverages = weights[rows, None] * (of_intercept + np.square(scores, out=scores) @ inverses)
        if (lost := leverages[:, ridges.argmin()] > 1 - LEVERAGE_MARGIN).any():
            refitted.extend(np.arange(matrix.n_rows)[rows][lost].tolist())
            leverages[lost] = np.inf
        residuals /= 1 - leverages
        return weights[rows] @ np.square(residuals, out=residuals)

    parts = matrix.map_tasks(lambda blocks: np.sum(list(map(squares, blocks)), axis=0))
    return np.sum(list(parts), axis=0), sorted(refitted)


def _resolved_spectrum(whole: Regression, ridges: Floats) -> tuple[Problem, Spectrum, Floats]:
    """The spectrum at the first precision that leaves it half of a float's digits."""
    for slices in PRECISIONS:
        problem = whole.problem(slices)
        scales, scaled = _in_one_unit(problem, ridges)
        with threads_for(problem.operator.cells):
            spectrum = column_spectrum(problem.operator, scales, scaled.min())
        if (
            problem.operator.product_error * spectrum.inverse_traces(scaled).max()
            < 1 / MAX_CONDITION
        ):
            break
    return problem, spectrum, scaled


def _wide(whole: Regression, ridges: Floats) -> Floats:
    matrix, problem = whole.matrix, whole.problem()
    check_computed(matrix.n_rows, matrix.n_rows)
    scales, ridges = _in_one_unit(problem, ridges)
    operator = problem.operator
    assert isinstance(operator, FromRows)
    kernel, response = operator.kernel(scales), operator.response
    # A reflection turns the intercept's direction into the first axis, which is then left out.
    normal, kept = (
        _reflector(matrix) * whole.scaling.intercept,
        slice(int(whole.scaling.intercept), None),
    )

    def reflected(vectors: Floats) -> Floats:
        return vectors - (vectors @ normal)[:, None] * normal

    with threads_for(matrix.n_rows**2):
        values, found = np.linalg.eigh(reflected(reflected(kernel).T)[kept, kept])
    if not well_conditioned(values, ridges.min()):
        if operator.rows is None:
            raise InputError(
                "The smallest alpha is too small to leave each row out accurately on this sparse "
                "X. Put its columns on one scale, use larger alphas, or pass cv=5."
            )
        columns = operator.rows[:-1] * scales[:, None]
        root = np.pad(
            reflected(columns)[:, kept], ((0, max(len(values) - len(columns), 0)), (0, 0))
        )
        values, found = jacobi_spectrum(root)
    vectors = np.zeros((len(values), matrix.n_rows))
    vectors[:, kept] = found.T
    vectors = reflected(vectors).T
    duals = Spectrum(values, vectors).solve(response, ridges)
    errors = duals / (1 / (values + ridges[:, None]) @ np.square(vectors).T)
    return np.square(errors * problem.norms[-1]).sum(axis=1)


def _reflector(matrix: Matrix) -> Floats:
    """Householder's ``v``, such that ``I - v v'`` takes the root weights to the first axis."""
    normal = np.sqrt(row_shares(matrix))
    normal[0] += 1.0
    return normal / np.sqrt(normal[0])


def _in_one_unit(problem: Problem, ridges: Floats) -> tuple[Floats, Floats]:
    """The predictors' lengths and the ridges, in units of the longest predictor."""
    unit = problem.norms[:-1].max(initial=0.0) or 1.0
    roots = (np.sqrt(ridges) / unit).clip(LEAST_WEIGHT, 1 / LEAST_WEIGHT)
    return problem.norms[:-1] / unit, roots**2
