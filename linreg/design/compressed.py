"""A matrix that is mostly zeros, as one SciPy array with a row for each column of ``[X, y]``."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.design.matrix import Matrix
from linreg.design.pieces import Indicators, Numbers, SparseNumbers

# A `scipy.sparse.csr_array`. SciPy ships no types.
Compressed: TypeAlias = Any

# With fewer columns of factors, a dense square of their products is small and quick.
LONG_FACTORS = 300


def is_sparse(matrix: Matrix) -> bool:
    """Whether it came as a sparse matrix, or is mostly the columns of long factors."""
    if any(isinstance(piece, SparseNumbers) for piece in matrix.pieces):
        return True
    levels = sum(np.count_nonzero(factor.columns) for factor in matrix.factors)
    return bool(levels > max(LONG_FACTORS, matrix.n_predictors / 2))


def entries_per_row(matrix: Matrix) -> float:
    """How many entries of ``X`` are stored in an average row of the input."""
    # The size of a SciPy sparse array counts only what it stores.
    numbers = (piece.values for piece in matrix.pieces if isinstance(piece, Numbers))
    return len(matrix.factors) + float(sum(values.size / values.shape[0] for values in numbers))


def compressed(matrix: Matrix) -> Compressed:
    """``[X, y]'`` on the rows in use, in new arrays of floats, with sorted indices."""
    from scipy.sparse import vstack

    rows = slice(None) if matrix.kept is None else matrix.kept
    response = np.zeros(matrix.n_rows) if matrix.response is None else matrix.response
    parts, places = zip(*(_part(piece, rows) for piece in matrix.pieces), strict=True)
    stacked = vstack([*parts, from_dense(response[None])], format="csr", dtype=np.float64)
    order = np.append(np.concatenate(places), matrix.width - 1)
    return stacked if (np.diff(order) > 0).all() else stacked[np.argsort(order)]


def low_parts(matrix: Matrix) -> dict[int, Floats]:
    """The further digits of those columns of ``X`` that have any, on the rows in use."""
    rows = slice(None) if matrix.kept is None else matrix.kept
    return {
        position: low[rows]
        for piece in matrix.pieces
        if isinstance(piece, Numbers) and piece.low is not None
        for position, low in enumerate(piece.low.T, piece.start - 1)
    }


def from_dense(values: Floats) -> Compressed:
    """Every entry is stored, zeros too."""
    from scipy.sparse import csr_array

    count, length = values.shape
    index = np.int32 if values.size < 2**31 else np.int64
    indices = np.tile(np.arange(length, dtype=index), count)
    starts = np.arange(count + 1, dtype=index) * length
    return csr_array((values.astype(np.float64).ravel(), indices, starts), values.shape)


def with_data(pattern: Compressed, data: Floats) -> Compressed:
    """Other numbers in the same places."""
    return type(pattern)((data, pattern.indices, pattern.indptr), pattern.shape)


def with_rows(columns: Compressed, replaced: Integers, values: Floats) -> Compressed:
    """With ``values`` in the rows ``replaced``: in place, if all their entries are stored."""
    from scipy.sparse import vstack

    if (np.diff(columns.indptr)[replaced] == columns.shape[1]).all():
        columns.data[columns.indptr[replaced, None] + np.arange(columns.shape[1])] = values
        return columns
    order = np.arange(columns.shape[0])
    order[replaced] = len(order) + np.arange(len(replaced))
    return vstack([columns, from_dense(values)], format="csr")[order]


def _part(piece: Numbers | Indicators, rows: Any) -> tuple[Compressed, Integers]:
    """A piece's columns, and where each is in ``[1, X, y]``."""
    from scipy.sparse import csr_array

    if isinstance(piece, Indicators):
        codes, own = piece.codes[rows], np.flatnonzero(piece.columns)
        values = np.ones(len(codes)) if piece.values is None else piece.values[rows]
        places = (codes.astype(np.int32), np.arange(len(codes), dtype=np.int32))
        every_level = csr_array((values, places), (len(piece.columns), len(codes)))
        return every_level[own], piece.columns[own]
    columns = np.arange(piece.columns.start, piece.columns.stop)
    if isinstance(piece, SparseNumbers):
        return (piece.values if isinstance(rows, slice) else piece.stored(rows)).T.tocsr(), columns
    return from_dense(piece.rows(rows).T), columns
