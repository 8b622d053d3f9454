"""Float32 columns that make each other up, such as a total and its parts.

A computed column follows the stored values of its inputs exactly, so their rounding is no reason
to call it aliased. But if the inputs are related to within that rounding, so are their products.
"""

from __future__ import annotations

import numpy as np

from linreg.arrays import Booleans, Integers
from linreg.design import Recipe
from linreg.design.formula.nodes import Variable, columns_in, width
from linreg.solve.lstsq.basis import Basis

# The columns of ``[1, X, y]`` that each product of variables gives.
Terms = dict[frozenset[Variable], Integers]


def coarse_columns(basis: Basis, recipe: Recipe) -> Booleans:
    """The columns of ``[1, X, y]`` that come from related inputs, if any of those is computed."""
    stored, coarse = np.zeros((2, len(basis.norms)), dtype=bool)
    if not recipe.computed:
        return coarse
    pairs = zip(recipe.products, recipe.terms, strict=True)
    terms = {frozenset(product): np.array(term.columns) + 1 for product, term in pairs}
    related = set()
    for multiplier, inputs in _by_multiplier(terms, recipe).items():
        columns = np.concatenate(list(inputs.values()))
        stored[columns] |= not multiplier
        if len(inputs) > 1:
            found = _related(basis, columns, terms.get(multiplier, 0))
            related |= {name for name, own in inputs.items() if found[own].all()}
    for product, columns in terms.items():
        coarse[columns] = not related.isdisjoint(columns_in(product))
    return coarse & (coarse > stored).any()


def _by_multiplier(terms: Terms, recipe: Recipe) -> dict[frozenset[Variable], dict[str, Integers]]:
    """The columns of numeric inputs that stand alone, or are each multiplied by the same thing."""
    groups: dict[frozenset[Variable], dict[str, Integers]] = {}
    for product, columns in terms.items():
        # The columns of one basis, such as raw powers, may nearly make each other up.
        if all(width(variable) == 1 for variable in product):
            for name in product.difference(recipe.factors):
                if isinstance(name, str):
                    groups.setdefault(product - {name}, {})[name] = columns
    return groups


def _related(basis: Basis, columns: Integers, multiplier: Integers | int) -> Booleans:
    """Those of ``columns`` in a relation that holds to float32's rounding, among them alone.

    The constant may take part too, and so may the columns of their common ``multiplier``.
    """
    multiples, norms = np.abs(basis.vectors[0][:, columns]), basis.norms
    sizes = np.hypot(norms, basis.coordinates.shift * norms[0])
    epsilon = float(np.finfo(np.float32).eps)
    holds = basis.lengths[columns] <= epsilon * sizes @ multiples
    # A part supplies a share of the column, and any other only rounding. The root lies between.
    parts = multiples * norms[:, None] > np.sqrt(epsilon) * norms[columns]
    parts[0] = parts[multiplier] = False
    holds &= (parts.sum(axis=0) > 1) & ~np.delete(parts, columns, axis=0).any(axis=0)
    return np.asarray(parts[:, holds].any(axis=1))
