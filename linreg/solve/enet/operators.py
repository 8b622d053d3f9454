"""Products of the standardised columns, from a Gram matrix or from the rows.

The solvers see predictors ``Z`` and a response ``t``, centred, weighted and scaled to unit
length, and only through an :class:`Operator`. The response is always the last column.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from linreg.arrays import Booleans, Floats, Integers
from linreg.linalg.extended import EPSILON
from linreg.linalg.gram import SUM_GROWTH

# The error of a BLAS product of two unit vectors: that of the sum, and as much for their scaling.
PRODUCT_ERROR = 2 * SUM_GROWTH * EPSILON
# Such a bound is cautious. Refinement typically ends this many times below it.
CAUTION = 8
# A Gram matrix of this many columns fits a 1 MB cache, so there is no gain in avoiding it.
FEW_COLUMNS = 300


class Operator(ABC):
    """The matrix ``[Z, t]'[Z, t]``, which need not be held.

    Attributes
    ----------
    size
        The number of predictors.
    product_error
        Bounds the error of an entry of ``times(v)``, per unit of ``‖v‖₁``.
    rows
        ``[Z, t]'``, where it is held.
    data_error
        How far the rounding that a predictor came with can move its product with a unit vector.
        Only extended precision can see it.
    """

    size: int
    product_error: float
    rows: Floats | None = None
    data_error: Floats | float = 0.0
    precise = False

    @abstractmethod
    def times(self, vectors: Floats) -> Floats:
        """Multiply a vector of ``size + 1`` entries, or each of a stack, by the matrix."""

    @abstractmethod
    def block(self, first: Integers, second: Integers) -> Floats:
        """Those rows and columns of the matrix, in a new array of plain floats."""

    @property
    def rounded(self) -> Operator:
        """The same matrix in plain floats."""
        return self

    @property
    def cells(self) -> int:
        """How many numbers a product with the whole matrix reads."""
        return self.size**2 if self.rows is None else self.rows.size

    def select(self, predictors: Integers) -> Operator:
        """As :meth:`restrict`, for an algorithm that only multiplies."""
        return self.restrict(predictors)

    def restrict(self, predictors: Integers) -> Operator:
        """The operator of those predictors and the response, in plain floats."""
        kept = np.append(predictors, self.size)
        # A product reads the rows twice, and their Gram matrix once.
        if self.rows is not None and len(kept) > max(2 * self.rows.shape[1], FEW_COLUMNS):
            return RowOperator(self.rows[kept])
        return GramOperator(self.block(kept, kept), self.rounded.product_error)

    def correlations(self, coef: Floats, low: Floats | None = None) -> Floats:
        """``[Z, t]'(t - Z coef)``: the negative gradient. ``low`` has further digits of coef."""
        return self.times(combination(-coef, 1.0))

    def times_on(self, columns: Integers, vectors: Floats) -> Floats:
        """As :meth:`times`, for vectors that are given on those columns and zero elsewhere."""
        return vectors @ self.block(columns, np.arange(self.size + 1))

    def error(self, coef: Floats) -> Floats:
        """A bound on the error in each entry of ``correlations(coef)``."""
        return self.product_error * (1 + np.abs(coef).sum(axis=-1, keepdims=True))

    def inverse_bound(self, traces: Floats, sizes: Integers | int) -> Floats:
        """Bound ``‖inv(H)‖₂`` by its computed trace, unless rounding could hide an eigenvalue.

        ``H`` is off by at most ``product_error * sizes``, and its factor by as much. If the two are
        under half of the least eigenvalue, the inverse is at most twice the computed one.
        """
        return np.where(4 * self.product_error * sizes * traces <= 1, 2 * traces, np.inf)


class GramOperator(Operator):
    """For tall data, whose rows are then not needed again at this precision."""

    def __init__(self, gram: Floats, product_error: float) -> None:
        self.gram, self.product_error = gram, product_error
        self.size = len(gram) - 1

    def times(self, vectors: Floats) -> Floats:
        return vectors.dot(self.gram)

    def block(self, first: Integers, second: Integers) -> Floats:
        return self.gram.take(first, axis=0).take(second, axis=1)


class FromRows(Operator):
    """An operator that holds ``[Z, t]`` itself, and not only its products."""

    @abstractmethod
    def combined(self, vector: Floats) -> Floats:
        """``[Z, t] @ vector``."""

    @abstractmethod
    def products_with(self, vectors: Floats) -> Floats:
        """``[Z, t]'`` times a vector with an entry for each row, or times each of a stack."""

    @abstractmethod
    def kernel(self, scales: Floats) -> Floats:
        """The products of the rows of ``Z diag(scales)``."""

    @property
    def response(self) -> Floats:
        return self.combined(combination(np.zeros(self.size), 1.0))


class RowOperator(FromRows):
    """For wide data, whose Gram matrix would be larger than the data."""

    product_error = PRODUCT_ERROR
    rows: Floats

    def __init__(self, rows: Floats) -> None:
        self.rows = rows
        self.size = len(rows) - 1

    def times(self, vectors: Floats) -> Floats:
        return vectors @ self.rows @ self.rows.T

    def times_on(self, columns: Integers, vectors: Floats) -> Floats:
        return vectors @ self.rows[columns] @ self.rows.T

    def combined(self, vector: Floats) -> Floats:
        return vector @ self.rows

    def products_with(self, vectors: Floats) -> Floats:
        return vectors @ self.rows.T

    def kernel(self, scales: Floats) -> Floats:
        columns = self.rows[:-1] * scales[:, None]
        return columns.T @ columns

    def block(self, first: Integers, second: Integers) -> Floats:
        rows = self.rows[first]
        return rows @ (rows if second is first else self.rows[second]).T


def combination(predictors: Floats | Booleans, response: float) -> Floats:
    """The vectors for ``Z predictors + response * t``."""
    vectors = np.empty((*predictors.shape[:-1], predictors.shape[-1] + 1))
    vectors[..., :-1], vectors[..., -1] = predictors, response
    return vectors
