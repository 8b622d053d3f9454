"""Cholesky's factorisation of a Gram matrix, skipping the columns that floats cannot resolve.

The factor is that of Gram-Schmidt orthogonalisation of the columns, in their given order. See
Higham, *Accuracy and Stability of Numerical Algorithms* (2002), chapter 10.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from linreg.arrays import Booleans, Floats
from linreg.threads import threads_to_factorise

# A pivot whose terms cancel by this factor has lost ten of its sixteen digits. What is left after
# the sums' own error, about five digits, is the least that a round of refinement should gain.
MAX_CANCELLATION = 1e5


class Factor(NamedTuple):
    """Each column, split into its projection on earlier ones and its Gram-Schmidt residual.

    Attributes
    ----------
    upper
        The Cholesky factor R without its diagonal. The row of a skipped column is zero.
    lengths
        The length of each residual, which is the diagonal of R.
    vectors
        The inverse of R at unit diagonal. Each column is the combination that gives a residual.
    cancellation
        How many times the length of each residual its terms are.
    skipped
        The columns on which no other is projected.
    """

    upper: Floats
    lengths: Floats
    vectors: Floats
    cancellation: Floats
    skipped: Booleans

    @property
    def projections(self) -> Floats:
        """The length of each column's projection."""
        return np.sqrt(np.einsum("ij,ij->j", self.upper, self.upper))


def cholesky(gram: Floats, skipped: Booleans, last: Booleans) -> Factor:
    """The factor, with those columns skipped and any others that cancel too far.

    Columns in ``last`` must be skipped. They are projected on later columns as well.
    """
    with threads_to_factorise(len(gram)):
        while True:
            factor = _factorise(gram, skipped, last)
            unresolved = ~(factor.cancellation <= MAX_CANCELLATION) & ~factor.skipped
            if not unresolved.any():
                return factor
            skipped = factor.skipped | unresolved


def term_sizes(norms: Floats, vectors: Floats) -> Floats:
    """The root sum of squares of the terms of each combination, which its rounding follows."""
    terms = vectors.T * norms
    return np.sqrt(np.vecdot(terms, terms))


def solve_upper(upper: Floats, right: Floats, **options: bool | str) -> Floats:
    """SciPy's triangular solver, which is imported on first use."""
    from scipy.linalg import solve_triangular

    return np.asarray(solve_triangular(upper, right, check_finite=False, **options))


@np.errstate(all="ignore")  # A column that is lost has an infinite cancellation, or NaN.
def _factorise(gram: Floats, skipped: Booleans, last: Booleans) -> Factor:
    from scipy.linalg.lapack import dtrtri

    norms = np.sqrt(np.abs(gram.diagonal()))
    padded = gram.copy().T  # LAPACK's order, as the matrix is symmetric.
    padded[skipped] = padded[:, skipped] = 0.0
    padded[skipped, skipped] = 1.0
    upper, lost = _upper_factor(padded, norms * ~skipped / MAX_CANCELLATION)
    skipped, lengths = skipped | lost, upper.diagonal().copy()
    vectors = dtrtri(upper)[0]
    vectors *= lengths

    columns = np.flatnonzero(skipped)
    along = solve_upper(upper, gram[:, columns] * ~skipped[:, None], trans="T")
    along *= (np.arange(len(gram))[:, None] < columns) | last[columns]
    vectors[:, columns] = -solve_upper(upper, along)
    lengths[columns] = np.sqrt(np.maximum(gram[columns, columns] - (along**2).sum(axis=0), 0.0))
    upper[:, columns] = along
    np.fill_diagonal(upper, 0.0)
    np.fill_diagonal(vectors, 1.0)
    return Factor(upper, lengths, vectors, term_sizes(norms, vectors) / lengths, skipped)


def _upper_factor(gram: Floats, least: Floats) -> tuple[Floats, Booleans]:
    """R, and the columns whose pivot is not above ``least``. Those are the identity's in R.

    LAPACK stops at such a column, so a block that holds one is factorised in halves.
    """
    from scipy.linalg.lapack import dpotrf

    upper, failed = dpotrf(gram)
    if not failed and (upper.diagonal() > least).all():
        return upper, np.zeros(len(gram), dtype=bool)
    if len(gram) == 1:
        return np.ones((1, 1)), np.ones(1, dtype=bool)
    head, tail = slice(len(gram) // 2), slice(len(gram) // 2, None)
    upper[head, head], lost_in_head = _upper_factor(gram[head, head], least[head])
    corner = solve_upper(upper[head, head], gram[head, tail] * ~lost_in_head[:, None], trans="T")
    schur_complement = gram[tail, tail] - corner.T @ corner
    upper[tail, tail], lost_in_tail = _upper_factor(schur_complement, least[tail])
    upper[head, tail] = corner * ~lost_in_tail
    return upper, np.append(lost_in_head, lost_in_tail)
