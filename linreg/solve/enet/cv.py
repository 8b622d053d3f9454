"""The error of each penalty on rows that the fit has not seen, for fitters and estimators alike.

Each split is standardised on its training rows alone. The mean, its standard error and the
one-standard-error rule are those of Hastie, Tibshirani and Friedman (2009), "The Elements of
Statistical Learning", section 7.10.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.linalg.moments import Moments
from linreg.progress import Progress
from linreg.solve.enet.folds import MAX_FOLD_CELLS, FoldMoments, Folds, require_two
from linreg.solve.enet.grid import default_grid, extension
from linreg.solve.enet.plan import plan
from linreg.solve.enet.regression import GramRegression, Regression, regression_of
from linreg.solve.enet.results import Results
from linreg.solve.enet.solution import Solutions, row_shares
from linreg.solve.lstsq.solve import out_of_precision, precisions_from

Rule = Literal["min", "1se"]
RULES = get_args(Rule)
# The relative error allowed in a held-out error. It is far below any standard error, and is met
# by moments in plain floats until R² is within 1e-7 of 1.
ERROR_TOLERANCE = 1e-7

# The positions of the training rows and of the test rows.
RowSplit = tuple[Integers, Integers]


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """Errors for decreasing penalties, in units of ``unit`` squared, which may overflow."""

    penalties: Floats
    errors: Floats
    std_errors: Floats
    unit: float
    n_folds: int

    @classmethod
    def of(cls, penalties: Floats, errors: Floats, shares: Floats, unit: float) -> ErrorCurve:
        """From a row of errors for each split, and the splits' shares of the mean."""
        mean = shares @ errors
        variances = shares @ (errors - mean) ** 2 / max(len(shares) - 1, 1)
        return cls(penalties, mean, np.sqrt(variances), unit, len(shares))

    @np.errstate(over="ignore")
    def in_data_units(self) -> Floats:
        """The errors and their standard errors, in two rows."""
        return np.array([self.errors, self.std_errors]) * self.unit * self.unit

    def choose(self, rule: str) -> int:
        """The least error, or the largest penalty within one standard error of it."""
        best = int(self.errors.argmin())
        if rule == "min":
            return best
        return int((self.errors <= self.errors[best] + self.std_errors[best]).argmax())


def cross_validate(splits: Splits, l1_ratio: float, penalties: Floats | None = None) -> ErrorCurve:
    """The errors at decreasing ``penalties``, or on a default grid that holds their minimum."""
    problem, weights = splits.whole.problem(), splits.weights
    shares, unit = weights / weights.sum(), float(problem.deviations[-1]) or 1.0
    grid = default_grid(problem, l1_ratio) if penalties is None else penalties
    errors = splits.errors(grid, l1_ratio, unit)
    while penalties is None and len(further := extension(grid, shares @ errors)):
        grid = np.append(grid, further)
        errors = np.hstack([errors, splits.errors(further, l1_ratio, unit)])
    return ErrorCurve.of(grid, errors, shares, unit)


def splits_of_folds(whole: Regression, folds: Folds) -> Splits:
    """By moments where the regression works on them and they fit in memory, or else by rows."""
    if not whole.source.lazy:
        matrix = whole.matrix
        count = min(folds.count or len(folds.split(matrix)), matrix.n_rows)
        if not isinstance(whole, GramRegression) or count * matrix.width**2 > MAX_FOLD_CELLS:
            require_two(count)
            return RowSplits(whole, list(folds.split(matrix).values()))
    assert isinstance(whole, GramRegression)
    return MomentSplits(whole, folds)


def splits_of_rows(whole: Regression, given: Sequence[RowSplit], penalised: bool) -> Splits:
    """Any splits of rows in memory. If they are folds, one pass over the rows serves them all.

    That takes every penalty to be above zero, since least squares finds aliasing from the rows.
    """
    if penalised and (labels := _fold_labels(given, whole.matrix.n_rows)) is not None:
        return splits_of_folds(whole, Folds(None, labels=labels))
    return RowSplits(whole, [test for _, test in given], [train for train, _ in given])


class Splits(ABC):
    """Splits into training rows and test rows, with no copy of either.

    Attributes
    ----------
    whole
        The regression of all the rows, which has any moments that the splits were made from.
    weights
        The relative weight of each split's test rows.
    """

    whole: Regression
    weights: Floats

    def errors(self, penalties: Floats, l1_ratio: float, unit: float = 1.0) -> Floats:
        """A row of mean squared errors for each split. Each may have its own row of penalties."""
        grids = np.broadcast_to(penalties, (len(self.weights), penalties.shape[-1]))
        errors = np.empty(grids.shape)
        with Progress("Cross-validating", grids.size) as bar:
            for split, grid in enumerate(grids):
                errors[split] = self._errors_of(split, grid, l1_ratio, unit, bar)
        return errors

    @abstractmethod
    def _errors_of(
        self, split: int, penalties: Floats, l1_ratio: float, unit: float, bar: Progress
    ) -> Floats: ...


class RowSplits(Splits):
    """Each training set is a regression of its own. By default it is all but its test rows."""

    def __init__(
        self, whole: Regression, tests: list[Integers], trains: list[Integers] | None = None
    ) -> None:
        self.whole, self._tests, self._trains = whole, tests, trains
        shares = row_shares(whole.matrix)
        self.weights = np.array([shares[test].sum() for test in tests])

    def _errors_of(
        self, split: int, penalties: Floats, l1_ratio: float, unit: float, bar: Progress
    ) -> Floats:
        matrix, test = self.whole.matrix, self._tests[split]
        train = self._trains[split] if self._trains else np.delete(np.arange(matrix.n_rows), test)
        solved, _ = regression_of(matrix.take(train), self.whole.scaling).path(
            penalties, l1_ratio, bar
        )
        return solved.mean_squares(matrix.take(test), unit)


class MomentSplits(Splits):
    """One pass gives every fold's moments. A fold that needs finer ones is solved again on them."""

    whole: GramRegression

    def __init__(self, whole: GramRegression, folds: Folds) -> None:
        self.whole, self._folds = whole, folds
        self._read(1)
        self.weights = self._moments.relative_weights()

    def _read(self, slices: int) -> None:
        whole = self.whole
        self._moments = FoldMoments(whole.source, self._folds, whole.moments_pass(slices))
        self.whole = GramRegression(whole.source, whole.scaling, whole.recipe, self._moments.whole)

    def _errors_of(
        self, split: int, penalties: Floats, l1_ratio: float, unit: float, bar: Progress
    ) -> Floats:
        for slices in precisions_from(self._moments.whole.slices):
            if self._moments.whole.slices < slices:
                self._read(slices)
            training, test = self._moments.training(split), self._moments.held_out[split]
            if (solved := self._path(training, penalties, l1_ratio)) is None:
                continue
            errors, bounds = solved.mean_squares_from(test, unit)
            # What matters is the sum over folds, so a small fold may be nearly exact by luck.
            typical = solved.unexplained * (self.whole.problem().deviations[-1] / unit) ** 2
            # Four slices give even a perfect fit's error to below the rounding of the data.
            if slices >= 4 or not (bounds > ERROR_TOLERANCE * np.fmax(errors, typical)).any():
                bar.advance(len(penalties))
                return errors
        raise out_of_precision()

    def _path(self, moments: Moments, penalties: Floats, l1_ratio: float) -> Solutions | None:
        """The solutions, or None if they take finer moments."""
        if (problem := self.whole.problem_from(moments, 1)) is None:
            return None
        results = Results(problem, penalties, l1_ratio)
        for step in plan(problem, l1_ratio, len(penalties)):
            if results.settled:
                break
            if step.slices > moments.slices:
                return None
            finer = problem if step.slices == 1 else self.whole.problem_from(moments, step.slices)
            results.improve(finer or problem, step)
        return results.solutions()


def _fold_labels(splits: Sequence[RowSplit], n_rows: int) -> Integers | None:
    """Each row's fold, if each is tested once and is trained on in all the other splits."""
    labels = np.empty(n_rows, dtype=np.min_scalar_type(len(splits)))
    for fold, (train, test) in enumerate(splits):
        if not _covers_once([train, test], n_rows):
            return None
        labels[test] = fold
    return labels if _covers_once([test for _, test in splits], n_rows) else None


def _covers_once(parts: list[Integers], n_rows: int) -> bool:
    return bool((np.bincount(np.concatenate(parts), minlength=n_rows) == 1).all())
