"""The dummy columns D of the absorbed factors: their rank, and the normal equations D'WD.

D is never built. Effects are held with a row for each level, one factor after another, from
the factor with the most levels to that with the fewest.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, combinations
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from linreg.arrays import Floats, Integers
from linreg.caching import cached
from linreg.design.groups import Groups
from linreg.design.matrix import task_slices
from linreg.solve.absorb.links import Links
from linreg.solve.absorb.schur import AIM, Complement
from linreg.threads import in_threads

# The most redundancies that are sought beyond those of connected components, and the most
# numbers that the search may hold in one array: a few seconds of solving, and 160 MB.
MAX_PROBES, _MAX_PROBE_VALUES = 512, 20_000_000

# Something for each two factors, under their positions.
ByPair = dict[tuple[int, int], Any]


class Dummies:
    """``spans`` has the rows of each factor's levels, in the order of ``links.factors``."""

    def __init__(self, links: Links) -> None:
        self.levels = tuple(factor.levels for factor in links.factors)
        sizes = [factor.n_levels for factor in links.factors]
        self.order = sorted(range(len(sizes)), key=lambda k: -sizes[k])
        ends = dict(zip(self.order, accumulate(sizes[k] for k in self.order), strict=True))
        self.spans = [slice(ends[k] - size, ends[k]) for k, size in enumerate(sizes)]
        ordered = [links.factors[k] for k in self.order]
        totals: list[Any] = [links.sizes[k] for k in self.order]
        if links.weights is not None:
            totals = [np.bincount(factor.codes, links.weights) for factor in ordered]
        self.weights: Floats = np.concatenate(totals, dtype=float)
        self.n_levels, self._n_first = len(self.weights), len(totals[0])
        # Whether the rank is exact, and not only an upper bound.
        self.counted = True
        # Each column is a set of effects that add up to zero in every row.
        self._null: Any = sparse.csr_array((self.n_levels, 0))
        self._references: Integers = np.zeros(0, dtype=np.intp)
        if len(ordered) == 1:
            return
        if len(ordered) > 2 and links.weights is not None:
            # Weights cannot change a redundancy, but uneven ones cost the probes digits.
            plain = Dummies(Links(links.factors, None))
            null, self._references, self.counted = plain._null, plain._references, plain.counted
            del plain  # Its tables are as large as the next.
            self._complement = _complement(totals, _cross_tables(ordered, links.weights)[0])
            self._add_null(null)
            return
        tables, components = _cross_tables(ordered, links.weights)
        self._complement = _complement(totals, tables)
        self._add_components(components, [0, *accumulate(map(len, totals))])
        if len(ordered) > 2:
            self._probe()

    @property
    def rank(self) -> int:
        return int(self.n_levels - self._null.shape[1])

    def solve(self, sums: Floats, norms: Floats) -> Floats:
        """Effects with ``D'WD @ effects = sums``, from columns of those weighted lengths."""
        first, rest = np.split(sums, [self._n_first])
        means = first / self.weights[: self._n_first, None]
        if not len(rest):
            return means
        scales = np.where(norms > 0, norms, 1.0)
        right = self._complement.reduced(first, rest) / scales
        others = self._complement.solve(right, AIM, self._consistent) * scales
        return np.vstack([means - self._complement.means(others), others])

    def normalised(self, effects: Floats) -> Floats:
        """The same fit, with zero for each later factor's first level in each component."""
        if not (count := len(self._references)):
            return effects
        null = self._null[:, :count]
        shifts = splu(null[self._references].tocsc()).solve(effects[self._references])
        moved: Floats = effects - null @ shifts
        moved[self._references] = 0.0
        return moved

    @cached
    def ambiguity(self) -> Floats:
        """Effects whose sum is zero just for those combinations of levels that are estimable."""
        return np.asarray(self._null @ np.random.default_rng(0).uniform(1, 2, self._null.shape[1]))

    def _add_components(self, components: ByPair, starts: Sequence[int]) -> None:
        """In each connected component, a constant can pass from one factor to the other.

        See Abowd, Creecy and Kramarz (2002). Each factor is paired with the larger one that
        gives the most components.
        """
        blocks, references = [], []
        for j in range(1, len(starts) - 1):
            found = {i: components[i, j] for i in range(j)}
            i = max(found, key=lambda i: found[i].max())
            theirs, own = (np.arange(starts[k], starts[k + 1]) for k in (i, j))
            signs = np.repeat([-1.0, 1.0], [len(theirs), len(own)])
            places = np.concatenate([theirs, own]), found[i]
            blocks.append(sparse.coo_array((signs, places), (self.n_levels, found[i].max() + 1)))
            references.append(own[np.unique(found[i][len(theirs) :], return_index=True)[1]])
        self._references = np.concatenate(references)
        self._add_null(*blocks)

    def _probe(self) -> None:
        """Three factors can be redundant in other ways, as age, period and cohort are.

        Whatever the solver cannot recover of random effects is such a redundancy.
        """
        rng, complement, count = np.random.default_rng(0), self._complement, 2
        budget = min(MAX_PROBES, _MAX_PROBE_VALUES // self.n_levels) + len(self._references)
        while True:
            found = self._unrecovered(rng.standard_normal((len(complement.diagonal), count)))
            if found.size:
                found /= np.abs(found).max(axis=0)
                self._add_null(sparse.csr_array(np.vstack([-complement.means(found), found])))
            if found.shape[1] < count:
                return
            count *= 2
            if self._null.shape[1] + count > budget:
                self.counted = False
                return

    def _unrecovered(self, probes: Floats) -> Floats:
        """The new redundancies in ``probes``, which are standard normal in the diagonal's norm."""
        complement = self._complement
        roots = np.sqrt(complement.diagonal)[:, None]
        lost, length = probes / roots, np.sqrt(len(probes))
        # Half the digits most often show that nothing is lost.
        for aim in (np.sqrt(AIM), AIM):
            lost -= complement.solve(complement @ lost, aim * length, self._consistent)
            new = self._consistent(lost * roots**2) / roots
            axes, lengths, _ = np.linalg.svd(new, full_matrices=False)
            # A probe keeps a length near 1 along a redundancy, and elsewhere at most the aim
            # times the condition number, for which this allows 1e9.
            if not (redundant := lengths > 1e-4).any():
                break
        return np.asarray(axes[:, redundant] / roots)

    def _add_null(self, *blocks: Any) -> None:
        self._null = sparse.hstack([self._null, *blocks], format="csr")
        null = self._null[self._n_first :]
        self._null_rows = null.T.tocsr()
        self._weighted_null = (sparse.diags_array(self._complement.diagonal) @ null).tocsc()
        self._null_factor = splu((self._null_rows @ self._weighted_null).tocsc())

    def _consistent(self, residuals: Floats) -> Floats:
        outside = self._null_factor.solve(self._null_rows @ residuals)
        return np.asarray(residuals - self._weighted_null @ outside)


def _cross_tables(factors: Sequence[Groups], weights: Floats | None) -> tuple[ByPair, ByPair]:
    """Each two factors' table, and its connected components."""
    pairs, tables, components = list(combinations(range(len(factors)), 2)), {}, {}

    def fill(run: slice) -> None:
        for i, j in pairs[run]:
            tables[i, j] = _cross_table(factors[i], factors[j], weights)
            components[i, j] = _components(tables[i, j])

    list(in_threads(fill, task_slices(len(pairs), len(pairs) * len(factors[0].codes))))
    return tables, components


def _cross_table(a: Groups, b: Groups, weights: Floats | None) -> Any:
    """The weight that each level of ``a`` shares with each of ``b``."""
    shape = a.n_levels, b.n_levels
    # Dense, a table such as workers by years is quicker, and here no larger than the two codes.
    if shape[0] * shape[1] <= 2 * len(a.codes):
        cells = np.zeros(shape)
        np.add.at(cells.ravel(), a.codes * shape[1] + b.codes, 1.0 if weights is None else weights)
        return cells
    index = np.int32 if len(a.codes) < 2**31 else np.int64
    entries = np.ones(len(a.codes)) if weights is None else weights
    return sparse.csr_array((entries, (a.codes.astype(index), b.codes.astype(index))), shape)


def _complement(totals: Sequence[Any], tables: ByPair) -> Complement:
    def block(i: int, j: int) -> Any:
        if i == j:
            return sparse.diags_array(totals[i], dtype=float)
        return sparse.coo_array(tables[i, j] if i < j else tables[j, i].T)

    later = range(1, len(totals))
    rest = sparse.block_array([[block(i, j) for j in later] for i in later], format="csr")
    return Complement(totals[0], [tables[0, j] for j in later], rest)


def _components(table: Any) -> Integers:
    """The component of each level, those of the table's rows and then of its columns."""
    if not sparse.issparse(table):
        # Columns are joined if they share a row, so a row's columns all have the same component.
        filled = (table > 0).astype(float)
        of_columns = connected_components(filled.T @ filled, directed=False)[1]
        of_rows = filled @ of_columns / (filled @ np.ones(len(of_columns)))
        return np.append(of_rows.astype(np.intp), of_columns)
    n_rows, n_columns = table.shape
    indptr = np.pad(table.indptr, (0, n_columns), "edge")
    graph = sparse.csr_array((table.data, table.indices + n_rows, indptr), (len(indptr) - 1,) * 2)
    return np.asarray(connected_components(graph, directed=False)[1])
