"""What an algorithm is given and what it gives back. Arrays have a row for each penalty."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.linalg.extended import EPSILON
from linreg.solve.enet.operators import Operator

# A weight has been through four roundings, so a correlation this close is tied with it.
TIE = 4 * EPSILON
# A relative difference that the rounding of a long sum cannot explain: about 2**12 roundings. It
# is still a thousandth of the certificate's tolerance.
ROUNDING_MARGIN = 1e-12


class Weights(NamedTuple):
    """The objective is ``‖t - Z u‖² / 2 + Σ l1 |u| + Σ l2 u² / 2``, at decreasing penalties.

    A column with neither weight is free. ``free_norm`` bounds ``‖inv(Z'Z)‖₂`` on those columns.
    """

    penalties: Floats
    l1: Floats
    l2: Floats
    free_norm: float = 0.0

    def guess(self, solved: Floats) -> Floats:
        """The next solution after those. The lasso's path is straight, and the others nearly so."""
        if (row := len(solved)) == 1:
            return solved[0].copy()
        first, last, wanted = self.penalties[row - 2 : row + 1].tolist()
        ahead = min((wanted - last) / (last - first), 1.0)
        guess = solved[-1] + ahead * (solved[-1] - solved[-2])
        return guess * (guess * solved[-1] > 0)


class Iterates(NamedTuple):
    """Solutions, not yet certified, for as many of the first penalties as the algorithm reached.

    Attributes
    ----------
    coef, low
        The coefficients, and in extended precision their further digits.
    inverse_norms
        Bounds on ``‖inv(H)‖₂``, where ``H = Z'Z + diag(l2)`` on the support. They may be infinite.
    factor
        The last solution's support and a ``W`` with ``W W' = inv(H)``, if the algorithm has one.
    """

    coef: Floats
    low: Floats | None
    inverse_norms: Floats
    factor: tuple[Integers, Floats] | None = None

    @classmethod
    def none(cls, size: int) -> Iterates:
        """What an algorithm gives if it cannot solve even the first penalty."""
        return cls(np.empty((0, size)), None, np.empty(0))


# The last argument is the solution at the penalty before, or zeros.
Algorithm = Callable[[Operator, Weights, Floats], Iterates]


class Step(NamedTuple):
    """An algorithm, and how it is run.

    Attributes
    ----------
    slices
        The precision of the operator.
    most_columns
        It stops before a working set with more columns than this.
    working_set
        How screening holds one: as a dense Gram matrix, or as columns. None is no screening.
    """

    algorithm: Algorithm
    slices: int = 1
    most_columns: float = math.inf
    working_set: Literal["gram", "columns"] | None = "gram"
