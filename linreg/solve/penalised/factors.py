"""Solve with ``H = Z'Z + diag(l2)`` on a support that columns join and leave."""

from __future__ import annotations

import numpy as np

from linreg.arrays import Booleans, Floats, Integers
from linreg.solve.penalised.columns import Columns

# Up to this size of H's inverse, plain Cholesky steps leave digits for refinement to work with.
TRUSTED_SPREAD = 1e11
LEAF = 48
CACHE_CELLS = 2**15


class Root:
    """A square ``W`` with ``inv(H) = W W'``, updated in O(k²) as in Goldfarb and Idnani's method.

    Row ``i`` belongs to column ``support[i]``.
    """

    def __init__(self, columns: Columns, l2: Floats) -> None:
        self.columns = columns
        self.l2 = l2
        self.support: Integers = np.empty(0, dtype=np.intp)
        self._store = np.zeros((0, 0))

    @property
    def matrix(self) -> Floats:
        return self._store[: len(self.support), : len(self.support)]

    def spread(self) -> float:
        """The trace of ``inv(H)``, which bounds its largest eigenvalue."""
        rows = self._store[: len(self.support)]
        return float(np.vdot(rows, rows))

    def solve(self, right: Floats) -> Floats:
        root = self.matrix
        return right @ root @ root.T

    def add(self, new: Integers) -> Integers:
        """Add the columns that are clearly independent of those before them. Return the rest."""
        size = len(self.support)
        products = self.columns.block(new, np.concatenate([self.support, new]))
        schur = products[:, size:]
        schur[np.diag_indices(len(new))] += self.l2[new]
        projected = products[:, :size] @ self.matrix
        schur -= projected @ projected.T
        kept, corner = independent_root(schur)
        above = self.matrix @ (projected[kept].T @ corner)
        sizes = np.einsum("ij,ij->j", above, above) + np.einsum("ij,ij->j", corner, corner)
        count = np.searchsorted(np.cumsum(sizes), TRUSTED_SPREAD - self.spread())
        self.extend(new[kept[:count]], -above[:, :count], corner[:count, :count])
        return np.delete(new, kept[:count]) if count < len(new) else new[:0]

    def extend(self, new: Integers, above: Floats, corner: Floats) -> None:
        size, end = len(self.support), len(self.support) + len(new)
        if end > len(self._store):
            room = end + end // 4 + 8 if size else end
            store = np.zeros((room, room))
            store[:size, :size] = self.matrix
            self._store = store
        self._store[:size, size:end] = above
        self._store[size:end, size:end] = corner
        self.support = np.concatenate([self.support, new])

    def drop(self, leaving: Booleans) -> None:
        for position in np.flatnonzero(leaving)[::-1]:
            self._reflect_onto_last_column(position)
            root, support = self.matrix, self.support.copy()
            root[position], support[position] = root[-1], support[-1]
            root[-1] = root[:, -1] = 0.0
            self.support = support[:-1]

    def _reflect_onto_last_column(self, position: int) -> None:
        root = self.matrix
        normal = root[position].copy()
        normal[-1] += np.copysign(np.sqrt(normal @ normal), normal[-1])
        moved = root @ (normal * (2 / (normal @ normal)))
        step = max(1, CACHE_CELLS // len(root))
        for start in range(0, len(root), step):
            root[start : start + step] -= moved[start : start + step, None] * normal


class Kernel:
    """Woodbury's identity on an n x n matrix, for a support with more columns than rows.

    ``l2`` may change only by a common factor.
    """

    def __init__(self, columns: Columns, l2: Floats) -> None:
        self.columns = columns
        self.l2 = l2
        self.support: Integers = np.empty(0, dtype=np.intp)
        self._kernel: Floats | float = 0.0
        self._root: Floats | None = None

    def rescale(self, l2: Floats) -> None:
        self._kernel *= self.l2[self.support[0]] / l2[self.support[0]]
        self.l2, self._root = l2, None

    def spread(self) -> float:
        return float(1 / self.l2[self.support].min(initial=np.inf))

    def solve(self, right: Floats) -> Floats:
        rows, l2 = self._rows, self.l2[self.support]
        if self._root is None:
            kept, root = independent_root(self._kernel + np.eye(rows.shape[1]))
            self._root = np.zeros((rows.shape[1], len(kept)))
            self._root[kept] = root
        scattered = np.zeros(len(rows))
        scattered[self.support] = right / l2
        dual = scattered @ rows @ self._root @ self._root.T
        return (right - (rows @ dual)[self.support]) / l2

    def add(self, new: Integers) -> Integers:
        self._kernel += self._products(new)
        self.support, self._root = np.concatenate([self.support, new]), None
        return new[:0]

    def drop(self, leaving: Booleans) -> None:
        self._kernel -= self._products(self.support[leaving])
        self.support, self._root = self.support[~leaving], None

    @property
    def _rows(self) -> Floats:
        assert self.columns.rows is not None
        return self.columns.rows

    def _products(self, chosen: Integers) -> Floats:
        rows = self._rows[chosen]
        rows /= np.sqrt(self.l2[chosen, None])
        return rows.T @ rows


def independent_root(gram: Floats) -> tuple[Integers, Floats]:
    """The columns clearly independent of those before them, and their inverse Cholesky factor."""
    size = len(gram)
    if size == 1:
        usable = int(gram[0, 0] * TRUSTED_SPREAD > 1)
        return np.arange(usable), 1 / np.sqrt(gram[:usable, :usable])
    if size <= LEAF:
        try:
            root = np.linalg.inv(np.linalg.cholesky(gram).T)
        except np.linalg.LinAlgError:
            pass
        else:
            if np.vdot(root, root) < TRUSTED_SPREAD:
                return np.arange(size), root
    half = size // 2
    first, top = independent_root(gram[:half, :half])
    projected = top.T @ gram[first, half:]
    second, bottom = independent_root(gram[half:, half:] - projected.T @ projected)
    if len(second) < size - half:
        projected = projected[:, second]
    root = np.zeros((len(first) + len(second),) * 2)
    root[: len(first), : len(first)] = top
    root[len(first) :, len(first) :] = bottom
    np.matmul(top, projected @ -bottom, out=root[: len(first), len(first) :])
    return np.concatenate([first, half + second]), root
