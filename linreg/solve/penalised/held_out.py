"""Errors on held-out rows, for any splits, with unstandardised penalties."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from linreg.arrays import Floats, Integers, Rows
from linreg.design.limits import check_computed
from linreg.design.matrix import Matrix
from linreg.errors import InputError
from linreg.solve.penalised.folds import MAX_FOLD_CELLS, Folds, Splits
from linreg.solve.penalised.regression import Regression

Split = tuple[Integers, Integers]


@dataclass(frozen=True)
class Trial:
    """One split: the regression on its training rows, and its test rows."""

    training: Regression
    test: Matrix

    @property
    def training_weight(self) -> float:
        assert self.training.matrix is not None
        return float(weights_of(self.training.matrix).sum())

    def errors(self, penalties: Floats, l1_ratio: float) -> Floats:
        """The weighted mean squared error on the test rows, for each penalty."""
        residuals = self.training.path(penalties, l1_ratio)[0].residuals(self.test)
        weights = weights_of(self.test)
        return weights @ np.square(residuals, out=residuals) / weights.sum()


def weights_of(matrix: Matrix) -> Floats:
    return np.ones(matrix.n_rows) if matrix.weights is None else matrix.weights


def variance_of(matrix: Matrix) -> float:
    """The weighted variance of the response."""
    assert matrix.response is not None
    moved = matrix.response - matrix.response[0]
    deviations = moved - np.average(moved, weights=matrix.weights)
    return float(np.average(deviations**2, weights=matrix.weights))


def trials(whole: Regression, splits: Sequence[Split]) -> Iterator[Trial]:
    """``splits`` index the rows in use. If they are folds, one pass serves them all."""
    matrix = whole.matrix
    assert matrix is not None
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise InputError("Every split of cv needs training and test rows of positive weight.")
    small = not whole.by_rows and len(splits) * matrix.width**2 <= MAX_FOLD_CELLS
    shared = None
    if small and (labels := _fold_labels(splits, matrix.n_rows)) is not None:
        shared = Splits(replace(matrix, groups=labels), Folds(None, 0, False), 1, whole.centred)
        whole.remember(shared.whole)
    for fold, (train, test) in enumerate(splits):
        training = Regression(matrix.take(train), matrix.n_predictors, whole.intercept, False)
        if shared is not None:
            training.remember(shared.training(fold))
        yield Trial(training, matrix.take(test))


def leave_one_out(whole: Regression, ridges: Floats) -> Floats:
    """Σ w e² over the rows' errors when left out, under each penalty ``ridge`` · ‖w‖₂² on RSS.

    Leaving a row out divides its residual by one minus its leverage, so nothing is refitted.
    """
    assert whole.matrix is not None
    if whole.matrix.n_rows < 2:
        raise InputError("Leaving one row out needs two or more, but there is only 1 sample.")
    if whole.matrix.n_rows <= whole.n_predictors + 1 or whole.by_rows:
        return _by_kernel(whole.matrix, whole.intercept, ridges)
    return _by_moments(whole, ridges)


def _fold_labels(splits: Sequence[Split], n_rows: int) -> Integers | None:
    """Each row's fold, if each is tested once and is trained on in all the other splits."""
    labels = np.empty(n_rows, dtype=np.min_scalar_type(len(splits)))
    for fold, (train, test) in enumerate(splits):
        if not _covers_once([train, test], n_rows):
            return None
        labels[test] = fold
    return labels if _covers_once([test for _, test in splits], n_rows) else None


def _covers_once(parts: list[Integers], n_rows: int) -> bool:
    return bool((np.bincount(np.concatenate(parts), minlength=n_rows) == 1).all())


def _by_moments(whole: Regression, ridges: Floats) -> Floats:
    matrix, problem = whole.matrix, whole.problems(1)
    assert matrix is not None
    used, weights = np.arange(len(problem.used)), weights_of(matrix)
    products = problem.columns.block(used, np.arange(len(used) + 1))
    # A root of the correlations, put back in units, loses half the digits that products would.
    values, vectors = np.linalg.eigh(products[:, :-1])
    root = np.sqrt(values.clip(0))[:, None] * vectors.T * problem.norms[:-1]
    _, singular, directions = np.linalg.svd(root)
    inverses = 1 / (singular[:, None] ** 2 + ridges)
    axes = np.zeros((matrix.width, len(used)))
    axes[problem.used + 1] = directions.T
    axes[0] = -problem.offsets[problem.used] @ directions.T
    pulls = directions @ (products[:, -1] * problem.norms[:-1]) * problem.norms[-1]
    shift, share = np.append(0.0, problem.centre), whole.intercept / weights.sum()

    def squares(rows: Rows) -> Floats:
        block, row_weights = matrix.read(rows, shift).values, weights[rows]
        scores = block @ axes
        residuals = block[:, -1:] - problem.offsets[-1] - scores @ (pulls[:, None] * inverses)
        residuals /= 1 - row_weights[:, None] * (share + np.square(scores, out=scores) @ inverses)
        return row_weights @ np.square(residuals, out=residuals)

    parts = matrix.map_tasks(lambda blocks: np.sum(list(map(squares, blocks)), axis=0))
    return np.sum(list(parts), axis=0)


def _by_kernel(matrix: Matrix, intercept: bool, ridges: Floats) -> Floats:
    check_computed(matrix.n_rows, max(matrix.n_rows, matrix.n_predictors))
    weights, values = weights_of(matrix), matrix.read(slice(None)).values[:, 1:]
    roots = np.sqrt(weights)
    if intercept:
        values -= weights @ values / weights.sum()
    values *= roots[:, None]
    kernel = values[:, :-1] @ values[:, :-1].T
    if intercept:
        # The unpenalised direction is made the last eigenvector, so that it can be left out.
        kernel += np.outer(roots, roots) * ((2 * np.trace(kernel) or 1.0) / weights.sum())
    spread, vectors = (part[..., : len(roots) - intercept] for part in np.linalg.eigh(kernel))
    inverses = 1 / (spread.clip(0)[:, None] + ridges)
    errors = (vectors * (values[:, -1] @ vectors)) @ inverses / (vectors**2 @ inverses)
    return np.square(errors).sum(axis=0)
