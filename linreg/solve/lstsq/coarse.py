"""Float32 columns that make each other up, such as a total and its parts.

A computed column follows the stored values of its inputs exactly, so their rounding is no reason
to call it aliased. But if the inputs are related to within that rounding, so are their products.
"""

from __future__ import annotations

import numpy as np

from linreg.arrays import Booleans
from linreg.design import Recipe
from linreg.design.formula.nodes import columns_in
from linreg.solve.lstsq.basis import Basis

_FLOAT32 = float(np.finfo(np.float32).eps)
# A column that supplies less than this share of another is taken to be no part of its relation.
_LEAST_SHARE = 1e-3


def coarse_columns(basis: Basis, recipe: Recipe) -> Booleans:
    """The columns of ``[1, X, y]`` that come from related inputs, if any of those is computed."""
    stored, coarse = np.zeros((2, len(basis.norms)), dtype=bool)
    if not recipe.computed:
        return coarse
    terms = list(zip(recipe.products, recipe.terms, strict=True))
    inputs = {
        term.columns[0] + 1: product[0]
        for product, term in terms
        if len(product) == 1 and isinstance(product[0], str) and product[0] not in recipe.factors
    }
    stored[list(inputs)] = True
    related = {inputs[int(column)] for column in np.flatnonzero(_related(basis, stored))}
    for product, term in terms:
        if not related.isdisjoint(columns_in(product)):
            coarse[np.array(term.columns) + 1] = True
    return coarse & (coarse > stored).any()


def _related(basis: Basis, stored: Booleans) -> Booleans:
    """The columns in a relation that holds to float32's rounding, among stored columns alone."""
    multiples, norms = np.abs(basis.vectors[0][:, stored]), basis.norms
    sizes = np.hypot(norms, basis.coordinates.shift * norms[0])
    holds = basis.lengths[stored] <= _FLOAT32 * sizes @ multiples
    parts = multiples * norms[:, None] > _LEAST_SHARE * norms[stored]
    parts[0] = False
    holds &= (parts.sum(axis=0) > 1) & ~parts[~stored].any(axis=0)
    return np.asarray(parts[:, holds].any(axis=1))
