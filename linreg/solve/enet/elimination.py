"""Solve with the products of one long factor and a few other columns, in linear time.

No two levels of a factor share a row, so their block of the Gram matrix is diagonal. Eliminating
it leaves a small Schur complement on the *border*: the other columns, and the constant that
centres them all.

Golub and Van Loan (2013), "Matrix Computations", on block elimination.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.design.compressed import Compressed
from linreg.linalg.extended import EPSILON
from linreg.solve.enet.factors import inverse_cholesky


def border_of(gram: Compressed) -> Integers:
    """The fullest columns, as few as leave the rest diagonal."""
    order = np.argsort(-np.diff(gram.indptr), kind="stable")
    rank, entries = np.argsort(order), gram.tocoo()
    first, second = rank[entries.row], rank[entries.col]
    return order[: first[first < second].max(initial=-1) + 1]


class Elimination:
    """For ``gram - means means'``, the Schur complement of ``[[gram, means], [means', 1]]``."""

    def __init__(self, gram: Compressed, means: Floats, border: Integers) -> None:
        self._border, self._diagonal = border, gram.diagonal()
        self._edges = np.vstack([gram[border].toarray(), means])
        self._corner = np.column_stack([self._edges[:, border], np.append(means[border], 1.0)])
        self._edges[:, border] = 0.0

    def inverse(self, on: Floats, l2: Floats) -> Callable[[Floats], Floats]:
        """Multiplies by the inverse of the matrix plus ``diag(l2)``, where ``on`` is 1."""
        # With half a float's digits on its diagonal, even a singular matrix has a factor.
        border, l2 = self._border, np.maximum(l2, math.sqrt(EPSILON))
        reciprocals = on / (self._diagonal + l2)
        multipliers, kept = self._edges * reciprocals, np.append(on[border], 1.0)
        schur = (self._corner - multipliers @ self._edges.T) * kept * kept[:, None]
        schur.flat[: -1 : len(kept) + 1] += l2[border]
        factor = inverse_cholesky(schur) * kept[:, None]

        def solve(right: Floats) -> Floats:
            reduced = -multipliers.dot(right)
            reduced[:-1] += right[border]
            on_border = factor.dot(reduced.dot(factor))
            result = right * reciprocals - on_border.dot(multipliers)
            result[border] = on_border[:-1]
            return result

        return solve
