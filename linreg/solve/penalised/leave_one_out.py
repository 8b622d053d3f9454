"""Ridge's error on each row when that row is left out, for many penalties at once.

Leaving a row out divides its residual by one minus its leverage, so nothing is refitted. Both
come from one spectrum: of the columns' products on tall data, and of the rows' on wide data.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np

from linreg.arrays import Floats, Rows
from linreg.design.limits import check_computed
from linreg.design.matrix import Matrix
from linreg.errors import ConvergenceError, InputError
from linreg.solve.penalised.columns import RowColumns
from linreg.solve.penalised.problem import Problem
from linreg.solve.penalised.regression import Regression
from linreg.solve.penalised.solution import row_shares
from linreg.solve.penalised.trials import trials, weights_of
from linreg.threads import threads_for

# Past this, a spectrum from the products would have too few digits, so it comes from the rows.
MAX_CONDITION = 1e8
# One minus a leverage is lost in rounding below this, and the row is left out for real.
LEAST_SPARE = 1e-6


def leave_one_out(whole: Regression, ridges: Floats) -> Floats:
    """Σ w e² over the rows' errors when left out, under each penalty ``ridge`` · ‖w‖₂² on RSS."""
    matrix = whole.matrix
    assert matrix is not None
    if matrix.n_rows < 2:
        raise InputError("Leaving one row out needs two or more, but there is only 1 sample.")
    if whole.by_rows or matrix.n_rows == matrix.n_predictors + 1:
        problems = whole.problems if whole.by_rows else whole.from_rows(matrix)
        return _wide(matrix, problems(1), whole.intercept, ridges)
    squares, pinned = _tall(matrix, whole.problems(1), whole.intercept, ridges)
    for row in pinned:
        others = np.delete(np.arange(matrix.n_rows), row)
        (trial,) = trials(whole, [(others, np.array([row]))])
        squares += weights_of(trial.test) * trial.errors(ridges / trial.training_weight, 0.0)
    return squares


def _tall(
    matrix: Matrix, problem: Problem, intercept: bool, ridges: Floats
) -> tuple[Floats, list[int]]:
    """The sum over the rows whose leverage is clearly below 1, and which the others are."""
    used, weights = np.arange(len(problem.used)), weights_of(matrix)
    unit, lengths, ridges = _in_one_unit(problem, ridges)
    products = problem.columns.block(used, np.arange(len(used) + 1))
    products *= lengths[:, None] * np.append(lengths, problem.norms[-1])
    shift, offsets = np.append(0.0, problem.centre), problem.offsets[problem.used]

    def triangle(rows: Rows) -> Floats:
        centred = matrix.read(rows, shift).values[:, problem.used + 1] - offsets
        return _triangle([centred * (np.sqrt(weights[rows, None]) / unit)])

    def root() -> Floats:
        return _triangle(matrix.map_tasks(lambda blocks: _triangle(map(triangle, blocks))))

    values, vectors = _spectrum(products[:, :-1], root, ridges.min())
    inverses = 1 / (values[:, None] + ridges)
    slopes = (products[:, -1] @ vectors)[:, None] * inverses
    axes = np.zeros((matrix.width, len(used)))
    axes[0], axes[problem.used + 1] = -offsets @ vectors / unit, vectors / unit
    share, pinned = intercept / weights.sum(), []

    def squares(rows: Rows) -> Floats:
        block, row_weights = matrix.read(rows, shift).values, weights[rows]
        scores = block @ axes
        residuals = block[:, -1:] - problem.offsets[-1] - scores @ slopes
        spare = 1 - row_weights[:, None] * (share + np.square(scores, out=scores) @ inverses)
        if (lost := spare[:, ridges.argmin()] < LEAST_SPARE).any():
            pinned.extend(np.arange(matrix.n_rows)[rows][lost].tolist())
            spare[lost] = np.inf
        residuals /= spare
        return row_weights @ np.square(residuals, out=residuals)

    parts = matrix.map_tasks(lambda blocks: np.sum(list(map(squares, blocks)), axis=0))
    return np.sum(list(parts), axis=0), sorted(pinned)


def _wide(matrix: Matrix, problem: Problem, intercept: bool, ridges: Floats) -> Floats:
    check_computed(matrix.n_rows, matrix.n_rows)
    columns = problem.columns
    assert isinstance(columns, RowColumns)
    _, lengths, ridges = _in_one_unit(problem, ridges)
    # A reflection turns the intercept's direction into the first axis, which is then left out.
    normal = np.sqrt(row_shares(matrix))
    normal[0] += 1.0
    normal /= np.sqrt(normal[0])

    def reflected(vectors: Floats) -> Floats:
        return vectors - (vectors @ normal)[:, None] * normal if intercept else vectors

    kept = slice(int(intercept), None)
    kernel = reflected(reflected(columns.kernel(lengths)).T)[kept, kept]
    values, found = _spectrum(
        kernel, lambda: reflected(columns.rows[:-1] * lengths[:, None])[:, kept], ridges.min()
    )
    vectors = np.zeros((len(values), matrix.n_rows))
    vectors[:, kept] = found.T
    vectors = reflected(vectors).T
    inverses = 1 / (values[:, None] + ridges)
    errors = vectors @ ((columns.rows[-1] @ vectors)[:, None] * inverses) / (vectors**2 @ inverses)
    return np.square(errors * problem.norms[-1]).sum(axis=0)


def _triangle(blocks: Iterable[Floats]) -> Floats:
    """A small matrix with the same products of columns as those blocks of rows."""
    return np.asarray(np.linalg.qr(np.vstack(list(blocks)), mode="r"))


def _in_one_unit(problem: Problem, ridges: Floats) -> tuple[float, Floats, Floats]:
    """The longest predictor's length, and the lengths and ridges in that unit."""
    unit = problem.norms[:-1].max(initial=0.0) or 1.0
    return unit, problem.norms[:-1] / unit, (np.sqrt(ridges) / unit).clip(1e-100, 1e100) ** 2


def _spectrum(products: Floats, root: Callable[[], Floats], ridge: float) -> tuple[Floats, Floats]:
    """The eigenvalues and eigenvectors of ``products``, which is ``root().T @ root()``."""
    with threads_for(products.size):
        values, vectors = np.linalg.eigh(products)
    if not len(values) or values[-1] <= MAX_CONDITION * (values[0] + ridge):
        return values, vectors
    return _by_jacobi(root())


def _by_jacobi(root: Floats) -> tuple[Floats, Floats]:
    """Jacobi's method keeps the small values, however the rows and the columns are scaled."""
    from scipy.linalg.lapack import dgejsv

    tall = np.pad(root, ((0, max(root.shape[1] - len(root), 0)), (0, 0)))
    # The options ask for that accuracy, for right vectors only, and for no shortcuts.
    found = dgejsv(tall, joba=2, jobu=3, jobv=0, jobr=0, jobt=0, jobp=0)
    singular, _, vectors, scales, _, failed = found
    if failed:
        raise ConvergenceError("The leave-one-out errors did not converge. Pass cv=5.")
    return (singular * (scales[0] / scales[1])) ** 2, vectors
