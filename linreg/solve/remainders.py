"""Put what is left of a nearly dependent column, once others are taken off, in its place.

Products in floats lose a small remainder among the large terms that cancel in it. Computed in
each row and then multiplied, the remainder keeps its digits, for far less than a precise pass.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from linreg.arrays import Floats, Rows
from linreg.design.matrix import Matrix
from linreg.solve.cholesky import CHOLESKY_GROWTH
from linreg.solve.combinations import Combinations
from linreg.solve.cross_products import SUM_GROWTH
from linreg.solve.extended import EPSILON, add, matmul, parts_for, product_terms, unit_scales
from linreg.solve.moments import Moments

# A thin product adds longer runs of terms than the pass for the moments does.
THIN_GROWTH = 2.0


class Remainders:
    """The products of the *working* columns: those of ``moments``, with some replaced.

    Attributes
    ----------
    replaced
        For each replaced column, the expansion of a combination of it and earlier columns.
    gram, rounding
        The products in floats, and an estimate of their error once factorised.
    noise
        For each working column, the length of the error made in computing it.
    """

    def __init__(self, moments: Moments) -> None:
        self.moments = moments
        self.replaced: dict[int, Floats] = {}
        self.gram, self.rounding = moments.products[0], CHOLESKY_GROWTH * moments.rounding
        self.noise, self._allowed = np.zeros((2, len(self.gram)))

    def original(self, vectors: Floats) -> Floats:
        """Combinations of the working columns, as an expansion in the original ones."""
        result = np.zeros((1 + max(map(len, self.replaced.values()), default=0), *vectors.shape))
        result[0] = vectors
        for column, combination in self.replaced.items():
            rows, users = combination[0, :column].nonzero()[0], vectors[column].nonzero()[0]
            if len(rows) and len(users):
                later = slice(users[0], None)
                terms = product_terms(combination[:, rows, None], [vectors[column, later]])
                result[:, rows, later] = add([*result[:, rows, later], *terms], len(result))
        return result

    def replace(self, columns: list[int], vectors: Floats, allowed: Floats) -> None:
        """Replace ``columns`` by combinations of working ones, with those lengths of error."""
        self.replaced |= zip(columns, self.original(vectors).transpose(2, 0, 1), strict=True)
        self._allowed[columns] = allowed

    def measure(self, matrix: Matrix, repeats: Floats | float) -> None:
        """Take the products of the replaced columns from the rows.

        ``repeats`` is ``repeat_growth`` for the original columns, which stand in for these.
        """
        moments, columns = self.moments, list(self.replaced)
        vectors = np.zeros((max(map(len, self.replaced.values())), len(self.gram), len(columns)))
        for place, combination in enumerate(self.replaced.values()):
            vectors[: len(combination), :, place] = combination
        combine = Combinations(moments.coordinates, moments.norms, vectors, self._allowed[columns])
        runs = list(matrix.map_tasks(partial(self._products, matrix, combine, columns)))
        products = add(runs, 2)[0] if len(runs) > 1 else runs[0]
        self.gram, self.rounding = self.gram.copy(), self.rounding.copy()
        self.gram[columns], self.gram[:, columns] = products, products.T
        norms = np.sqrt(self.gram.diagonal())
        growth = (
            THIN_GROWTH
            * (1 + np.broadcast_to(repeats, self.gram.shape)[columns])
            * norms[columns, None]
            * norms
        )
        rounding = EPSILON * (growth + SUM_GROWTH * np.abs(products))
        self.rounding[columns], self.rounding[:, columns] = rounding, rounding.T
        self.noise[columns] = combine.errors

    def restored(self, slices: int) -> Moments:
        """The moments of the original columns, in which every remainder keeps its digits.

        Their errors cancel as the columns do, so for a fit on any of them they count as exact.
        """
        scales = unit_scales(self.moments.norms)
        products = np.zeros((parts_for(slices), *self.gram.shape))
        products[0] = self.gram * scales[:, None] * scales
        for column, combination in sorted(self.replaced.items()):
            end = column + 1
            back = -combination[:, :end, None] * (scales[column] / scales[:end, None])
            back[0, column] = 1.0
            pulled = add(list(matmul(products[:, :, :end], back, slices)), len(products))
            square = matmul(pulled[:, :end].transpose(0, 2, 1), back, slices)
            pulled[:, column] = add(list(square[:, 0]), len(products))
            products[:, column] = products[:, :, column] = pulled[:, :, 0]
        products /= scales[:, None] * scales
        return replace(self.moments, products=products, rounding=0 * self.rounding, slices=slices)

    def _products(
        self, matrix: Matrix, combine: Combinations, columns: list[int], blocks: list[Rows]
    ) -> Floats:
        total, inner = np.zeros((len(columns), matrix.width)), 0.0
        for rows in blocks:
            block, remainders = combine.read(matrix, rows)
            weighted = remainders.T
            if block.weights is not None:
                weighted = weighted * self.moments.coordinates.root_weights(block.weights).T ** 2
            total[:, block.columns] += np.dot(weighted, block.values)
            inner += np.dot(weighted, remainders)
        total[:, columns] = (inner + np.transpose(inner)) / 2
        return total
