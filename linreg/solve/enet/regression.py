"""The penalised fits of one set of rows. The operator is chosen here, and the algorithm in `plan`.

A `Regression` hands each step of the plan a `Problem` in the precision that the step asks for,
until every penalty has its certificate.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import partial

import numpy as np

from linreg.arrays import Booleans, Floats, Integers
from linreg.caching import cached
from linreg.design import Recipe
from linreg.design.compressed import entries_per_row, is_sparse
from linreg.design.limits import MAX_COLUMNS, MAX_COPIED_VALUES, check_computed
from linreg.design.matrix import Matrix, Source
from linreg.errors import InputError
from linreg.linalg.moments import Moments, moments_of
from linreg.progress import Progress
from linreg.solve.enet.operators import FEW_COLUMNS
from linreg.solve.enet.plan import plan
from linreg.solve.enet.problem import Problem
from linreg.solve.enet.results import Results
from linreg.solve.enet.scaling import NO_COLUMNS, Scaling, may_be_aliased
from linreg.solve.enet.solution import Solutions
from linreg.solve.enet.standardise import Correlations, from_rows
from linreg.solve.enet.standardise_sparse import from_sparse
from linreg.solve.enet.unpenalised import (
    as_penalised,
    narrowed,
    shortest_by_factorisation,
    shortest_by_iteration,
    wide_least_squares,
)
from linreg.solve.lstsq.passes import MomentsPass
from linreg.solve.lstsq.solution import Solution
from linreg.solve.lstsq.solve import least_squares, out_of_precision, precisions_from

# One fit with an ℓ₁ term needs few of the products. Timed at 400 and 1,200 columns, making those
# on demand is quicker than making them all up to at least this many rows a column.
ROWS_PER_COLUMN = 8
# Timed at 240 to 3,000 columns, SciPy multiplies one pair of stored entries in the time that a
# dense block takes to write one value, or to multiply this many pairs.
DENSE_PAIRS = 400


def regression_of(
    source: Source,
    scaling: Scaling,
    recipe: Recipe | None = None,
    single_fit: bool = False,
    has_l1: bool = False,
) -> Regression:
    """Choose the operator: the Gram matrix, unless the rows are sparse, smaller or cheaper.

    ``single_fit`` says that only one penalty is wanted, and ``has_l1`` that it has an ℓ₁ term.
    """
    if source.lazy:
        assert recipe is not None
        if (n_predictors := len(recipe.names)) > MAX_COLUMNS:
            raise InputError(
                f"The model has {n_predictors:,} columns, and the limit for a fit on Dask is "
                f"{MAX_COLUMNS:,}. Use fewer terms, or call compute() on the data first."
            )
        return GramRegression(source, scaling, recipe)
    matrix = source.total(lambda rows: rows)
    n_rows, n_predictors = matrix.n_rows, matrix.n_predictors
    needs_few_products = single_fit and n_predictors > FEW_COLUMNS
    if is_sparse(matrix) and (needs_few_products or not _is_well_filled(matrix)):
        return SparseRegression(matrix, scaling, recipe, single_fit)
    nearly_square = needs_few_products and has_l1 and n_predictors > n_rows / ROWS_PER_COLUMN
    if n_predictors >= n_rows or n_predictors > MAX_COLUMNS or nearly_square:
        check_computed(n_rows, n_predictors)
        return RowRegression(matrix, scaling)
    return GramRegression(matrix, scaling, recipe)


def _is_well_filled(matrix: Matrix) -> bool:
    """Whether dense blocks of sparse rows make a Gram matrix sooner, and no larger than them."""
    width, filled = matrix.n_predictors, entries_per_row(matrix)
    is_small = width <= MAX_COLUMNS and width**2 < filled * matrix.n_rows
    return is_small and filled**2 > width + width**2 / DENSE_PAIRS


def by_rows(whole: Regression) -> RowRegression:
    """The same regression, for work on the rows themselves.

    Sparse rows that are few enough are read as one block, whose factorisations keep more digits.
    """
    matrix = whole.matrix
    stays_sparse = is_sparse(matrix) and matrix.n_rows * matrix.width > MAX_COPIED_VALUES
    kind = SparseRegression if stays_sparse else RowRegression
    return whole if type(whole) is kind else kind(matrix, whole.scaling)


class Regression(ABC):
    """Some rows and their scaling. At penalty 0, ``recipe`` decides which columns are aliased."""

    def __init__(self, source: Source, scaling: Scaling, recipe: Recipe | None = None) -> None:
        self.source, self.scaling, self.recipe = source, scaling, recipe
        self._problems: dict[int, Problem] = {}

    @abstractmethod
    def _problem(self, slices: int) -> Problem: ...

    @abstractmethod
    def _unpenalised(self) -> tuple[Solutions, Booleans]:
        """Least squares, and which predictors are aliased."""

    @property
    def matrix(self) -> Matrix:
        """The rows, which must be in memory."""
        assert isinstance(self.source, Matrix)
        return self.source

    def problem(self, slices: int = 1) -> Problem:
        """The problem with its products at that precision. Each is made once."""
        if slices not in self._problems:
            self._problems[slices] = self._problem(slices)
        return self._problems[slices]

    def fit(self, penalty: float, l1_ratio: float) -> tuple[Solutions, Booleans]:
        """The solution at one penalty, and which of its unpenalised predictors are aliased.

        On tall data its coefficients are as accurate as those of least squares.
        """
        if penalty == 0:
            return self._unpenalised()
        return self._certified(np.array([penalty]), l1_ratio, None, not self.problem().wide)

    def path(
        self, penalties: Floats, l1_ratio: float, bar: Progress | None = None
    ) -> tuple[Solutions, Booleans]:
        """As :meth:`fit`, for each penalty in the order given, with the certificate alone."""
        if (positive := penalties > 0).all():
            return self._certified(penalties, l1_ratio, bar)
        at_zero, aliased = self._unpenalised()
        parts = [self._certified(penalties[positive], l1_ratio, bar)[0]] if positive.any() else []
        places = np.where(positive, positive.cumsum() - 1, -1)
        return Solutions.joined([*parts, at_zero]).take(places), aliased

    def _certified(
        self, penalties: Floats, l1_ratio: float, bar: Progress | None, accurate_coef: bool = False
    ) -> tuple[Solutions, Booleans]:
        problem = self.problem()
        results = Results(problem, penalties, l1_ratio, accurate_coef)
        for step in plan(problem, l1_ratio, len(penalties), accurate_coef):
            if results.settled:
                break
            results.improve(self.problem(step.slices), step, bar)
        aliased = np.zeros(len(problem.centre) - 1, dtype=bool)
        aliased[problem.aliased] = True
        return results.solutions(), aliased


class RowRegression(Regression):
    """Works on one standardised copy of the rows."""

    def minimum_norm(self) -> Solutions:
        """Of all the least-squares fits to wide rows, the one with the shortest slopes."""
        return shortest_by_factorisation(self.problem(), self.scaling.intercept)

    def _standardise(self, slices: int, centred: bool, left_out: Integers) -> Problem:
        return from_rows(self.matrix, slices, centred, left_out)

    def _problem(self, slices: int) -> Problem:
        standardise = partial(self._standardise, slices)
        if not may_be_aliased(problem := self.scaling.problem(standardise)):
            return problem
        free = narrowed(self.matrix, problem.free_columns)
        for more in precisions_from(1):
            if (aliased := self.scaling.aliased(problem, moments_of(free, more))) is not None:
                return self.scaling.problem(standardise, aliased)
        raise out_of_precision()

    def _unpenalised(self) -> tuple[Solutions, Booleans]:
        intercept = self.scaling.intercept
        problem = self._standardise(1, intercept, NO_COLUMNS)
        return as_penalised(*self._least_squares(), problem)

    def _least_squares(self) -> tuple[Solution, Integers]:
        return wide_least_squares(self.matrix, self.scaling.intercept)


class SparseRegression(RowRegression):
    """Works on one scaled copy of the stored entries."""

    def __init__(
        self,
        source: Source,
        scaling: Scaling,
        recipe: Recipe | None = None,
        single_fit: bool = False,
    ) -> None:
        super().__init__(source, scaling, recipe)
        self._single_fit = single_fit

    def minimum_norm(self) -> Solutions:
        return shortest_by_iteration(self.problem())

    def _standardise(self, slices: int, centred: bool, left_out: Integers) -> Problem:
        return from_sparse(self.matrix, slices, centred, left_out, self._single_fit)

    def _least_squares(self) -> tuple[Solution, Integers]:
        matrix = self.matrix
        if matrix.n_predictors < matrix.n_rows and matrix.n_predictors <= MAX_COLUMNS:
            solution = least_squares(matrix, self.scaling.intercept, self.recipe)
            return solution, np.arange(matrix.n_predictors)
        if matrix.n_rows > MAX_COLUMNS:
            raise InputError(
                f"A penalty of 0 is least squares, whose limit is {MAX_COLUMNS:,} columns or rows. "
                "Use a positive penalty."
            )
        return super()._least_squares()


class GramRegression(Regression):
    """Works on the moments. The rows are read once for each precision that ``moments`` lack."""

    def __init__(
        self,
        source: Source,
        scaling: Scaling,
        recipe: Recipe | None = None,
        moments: Moments | None = None,
    ) -> None:
        super().__init__(source, scaling, recipe)
        self._moments = moments

    def moments_pass(self, slices: int) -> MomentsPass:
        return MomentsPass(slices, self.scaling.needs_means, n_partitions=self.source.n_partitions)

    def problem_from(self, moments: Moments, slices: int) -> Problem | None:
        """The problem of these rows or of a part of them, or None if it takes finer moments."""
        if not (found := Correlations(moments, self.scaling.needs_means)).resolved:
            return None
        unweighted = self._unweighted if len(found.borderline) else None
        standardise = partial(found.problem, unweighted, slices)
        if not may_be_aliased(problem := self.scaling.problem(standardise)):
            return problem
        aliased = self.scaling.aliased(problem, moments.select(problem.free_columns))
        return None if aliased is None else self.scaling.problem(standardise, aliased)

    @cached
    def _unweighted(self) -> Moments:
        return self.source.total(MomentsPass(2, True, weighted=False))

    def _problem(self, slices: int) -> Problem:
        for more in precisions_from(slices):
            if self._moments is None or self._moments.slices < more:
                self._moments = self.source.total(self.moments_pass(more))
            if problem := self.problem_from(self._moments, slices):
                return problem
        raise out_of_precision()

    def _unpenalised(self) -> tuple[Solutions, Booleans]:
        intercept = self.scaling.intercept
        solution = least_squares(self.source, intercept, self.recipe)
        self._moments = moments = solution.moments
        assert moments is not None
        plain = GramRegression(self.source, Scaling(intercept, False), moments=moments)
        return as_penalised(solution, np.arange(moments.n_predictors), plain.problem())
