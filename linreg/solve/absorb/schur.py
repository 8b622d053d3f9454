"""The Schur complement that is left when the largest factor is eliminated, and its solution.

The normal equations of the dummies are ``[[diag(W), C], [C', B]]``, with the largest factor
first. Its complement is ``S = B − C' diag(1/W) C``, which is solved by preconditioned conjugate
gradients (Hestenes and Stiefel, 1952). The preconditioner is the diagonal, or a sparse LU factor
where levels are so weakly connected that the diagonal is slow. That factor's cost is first
estimated in the reverse of Cuthill and McKee's (1969) ordering.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial, reduce
from operator import iadd, isub, matmul
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

from linreg.arrays import Floats
from linreg.design.matrix import task_slices
from linreg.linalg.extended import EPSILON
from linreg.solve.lstsq.accuracy import TOLERANCE
from linreg.threads import in_threads, serial_blas

# The residual to reach, relative to the column that it came from. With two digits to spare, one
# solve is enough for a column of which the effects explain up to 99% of the length.
AIM = TOLERANCE / 100
# Only a stop for a stalled iteration, since `within` judges the answer from the rows. A chain of
# levels, the slowest graph, takes a step for each level, and chains are cheap to factorise.
MAX_STEPS = 10_000
# The most operations, for each entry of C, that forming S and factorising it may take. By timing,
# each then costs as much as a few hundred steps. Graphs that would fill the factor are well
# connected, and suit the diagonal.
_FORMING_WORK, _FACTORISING_WORK = 50, 10_000


class Complement:
    """``first`` is W and ``rest`` is B. C has a dense or sparse table for each later factor."""

    def __init__(self, first: Floats, tables: Sequence[Any], rest: Any) -> None:
        self._rest, self._n_entries = rest, sum(table.size for table in tables)
        runs = task_slices(len(first), self._n_entries)
        self._strips = list(in_threads(partial(_Strip, first, tables), runs))
        own = rest.diagonal()
        explained = sum(strip.squares for strip in self._strips)
        # An entry may cancel to nothing. Below this, its rounding would keep the aim out of reach.
        self.diagonal = np.maximum(own - explained, EPSILON / AIM * own)
        # S itself and its LU factor, where they prove to be worth their cost.
        self._formed: Any = None
        self._factor: Any = None
        self._is_slow = False

    def __matmul__(self, effects: Floats) -> Floats:
        if self._formed is not None:
            return np.asarray(self._formed @ effects)
        explained = self._map(lambda strip: strip.to_rest(strip.to_first(effects)))
        return np.asarray(reduce(isub, explained, self._rest @ effects))

    def means(self, effects: Floats) -> Floats:
        """For each level of the largest factor, the mean of the other factors' effects."""
        return np.vstack(self._map(lambda strip: strip.to_first(effects) / strip.roots))

    def reduced(self, first_sums: Floats, rest_sums: Floats) -> Floats:
        explained = self._map(lambda strip: strip.to_rest(first_sums[strip.run] / strip.roots))
        return rest_sums - sum(explained)

    def _map(self, work: Callable[[_Strip], Any]) -> list[Any]:
        # Even a lone strip keeps BLAS to one thread, since more would change the last digits.
        with serial_blas if len(self._strips) == 1 else nullcontext():
            return list(in_threads(work, self._strips))

    def solve(self, right: Floats, aim: float, consistent: Callable[[Floats], Floats]) -> Floats:
        """Bring each column's scaled residual down to ``aim``, or take `MAX_STEPS`.

        ``consistent`` removes from a residual what rounding has put outside the range of S.
        """
        # NumPy's loops are quick down whole columns, and slow along rows of a few entries.
        residual = np.asfortranarray(consistent(right))
        solution, direction = np.zeros_like(residual), np.zeros_like(residual)
        alignment, last = np.ones(right.shape[1]), np.inf
        for step in range(MAX_STEPS):
            scaled = residual / self.diagonal[:, None]
            errors = np.sqrt(_dots(residual, scaled))
            if not (active := errors > aim).any():
                break
            # Halving the error in each step reaches `AIM` in about 40, which no factor beats.
            # The first three steps are let off, since the method gathers speed.
            if not self._is_slow and step > 2 and errors.max() > last / 2:
                self._is_slow = True
                self._form()
                direction *= self._factor is None
            last = errors.max()
            preconditioned = scaled if self._factor is None else self._factor.solve(residual)
            previous, alignment = alignment, _dots(residual, preconditioned)
            direction *= _ratios(alignment, previous, active)
            direction += preconditioned
            image = np.asfortranarray(self @ np.ascontiguousarray(direction))
            lengths = _ratios(alignment, _dots(direction, image), active)
            solution += lengths * direction
            residual -= lengths * image
            residual = np.asfortranarray(consistent(residual))
        return np.ascontiguousarray(solution)

    def _form(self) -> None:
        """Form S and factorise it, unless either would cost too much."""
        work = sum(strip.gram_work() for strip in self._strips)
        if min(work, len(self.diagonal) ** 2) > _FORMING_WORK * self._n_entries:
            return
        formed = (self._rest - sum(self._map(_Strip.gram))).tocsr()
        # Unformed, a product goes through C twice.
        if formed.nnz < 2 * self._n_entries:
            self._formed = formed
        # S is singular. This ridge is far above its rounding, at most `AIM` of the diagonal, and
        # below its least other eigenvalue, 1 / length², for chains of up to 30,000 levels.
        definite = (formed + sparse.diags_array(1e-9 * self.diagonal)).tocsc()
        if _envelope_work(definite) <= _FACTORISING_WORK * self._n_entries:
            options = {"SymmetricMode": True}
            self._factor = splu(definite, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)


class _Strip:
    """A run of the rows of ``diag(1/√W) C``, which is one thread's task."""

    def __init__(self, first: Floats, tables: Sequence[Any], run: slice) -> None:
        self.run, self.roots = run, np.sqrt(first[run, None])
        self._tables = [_rows_over(table, run, self.roots) for table in tables]
        self._transposes = [table.T for table in self._tables]
        self._starts = np.cumsum([table.shape[1] for table in tables[:-1]], dtype=int)
        self.squares = np.concatenate(list(map(_column_squares, self._tables)))

    def to_first(self, effects: Floats) -> Floats:
        return np.asarray(reduce(iadd, map(matmul, self._tables, np.split(effects, self._starts))))

    def to_rest(self, values: Floats) -> Floats:
        return np.vstack([transpose @ values for transpose in self._transposes])

    def gram_work(self) -> float:
        entries = sum((table != 0).sum(axis=1, dtype=float) for table in self._tables)
        return float(np.square(entries).sum())

    def gram(self) -> Any:
        return sparse.block_array(
            [[sparse.csr_array(a @ b) for b in self._tables] for a in self._transposes]
        )


def _rows_over(table: Any, run: slice, divisors: Floats) -> Any:
    """Those rows, each over its divisor. SciPy's own slicing would test every entry."""
    if not sparse.issparse(table):
        return table[run] / divisors
    indptr = table.indptr[run.start : run.stop + 1]
    entries = slice(indptr[0], indptr[-1])
    values = table.data[entries] / np.repeat(divisors, np.diff(indptr))
    shape = len(divisors), table.shape[1]
    return sparse.csr_array((values, table.indices[entries], indptr - indptr[0]), shape)


def _column_squares(table: Any) -> Floats:
    if not sparse.issparse(table):
        return _dots(table, table)
    return np.asarray(np.ones(table.shape[0]) @ table**2)


def _envelope_work(matrix: Any) -> float:
    """The operations of a banded factorisation, with hubs such as years ordered last."""
    size = matrix.shape[0]
    # A hub is what the AMD ordering calls a dense row by default.
    ordinary = np.flatnonzero(np.diff(matrix.indptr) <= 10 * np.sqrt(size))
    n_hubs, widths = size - len(ordinary), np.zeros(0)
    if len(ordinary):
        graph = matrix[:, ordinary].tocsr()[ordinary]
        places = np.argsort(reverse_cuthill_mckee(graph, symmetric_mode=True))
        rows, columns = (places[index] for index in graph.tocoo().coords)
        widths = np.zeros(len(ordinary))
        np.maximum.at(widths, rows, (rows - columns).astype(float))
    return float(np.square(widths + n_hubs).sum() + n_hubs**3 / 3)


def _dots(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->j", a, b)


def _ratios(top: Floats, bottom: Floats, active: Any) -> Floats:
    return np.divide(top, bottom, out=np.zeros_like(top), where=active & (bottom > 0))
