"""A SciPy sparse matrix as a table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Integers
from linreg.design.double_double import Real
from linreg.design.tables.columns import is_real, read_column
from linreg.design.tables.labels import Column
from linreg.design.tables.table import ArrayTable
from linreg.errors import InputError


class SparseTable(ArrayTable):
    """Holds its own CSC or CSR copy, with duplicate entries added up and stored zeros dropped."""

    def __init__(self, matrix: Any, names: Sequence[str] | None = None) -> None:
        from scipy.sparse import csc_array, csr_array

        if not is_real(matrix.dtype) or matrix.ndim != 2:
            raise InputError(
                "A sparse matrix must hold real numbers in 2 dimensions, but this one holds "
                f"{matrix.dtype} in the shape {matrix.shape}."
            )
        # Penalised fits read by columns and all else by rows, so neither form is converted yet.
        rows = (csc_array if matrix.format == "csc" else csr_array)(matrix, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        super().__init__(rows, names)
        self._rows = rows

    def column(self, name: str) -> Column:
        return read_column(name, self._rows[:, [self.position(name)]].toarray()[:, 0])

    def blocks(self, names: Sequence[str]) -> list[Real]:
        whole = names == self.names
        return [Real(self._rows if whole else self._rows[:, list(map(self.position, names))])]


def flawed_columns(rows: Any) -> Iterator[tuple[int, NDArray[Any], Integers]]:
    """Each column that holds NaN or infinity, its values in the rows that do, and those rows."""
    if np.isfinite(rows.data).all():
        return
    columns, values = rows.tocsc(copy=True), np.zeros((rows.shape[0], 1))
    columns.data[np.isfinite(columns.data)] = 0
    columns.eliminate_zeros()
    for position in np.flatnonzero(np.diff(columns.indptr)).tolist():
        entries = slice(*columns.indptr[position : position + 2])
        values[columns.indices[entries], 0] = columns.data[entries]
        yield position, values, columns.indices[entries]
