"""The term of a model whose levels are eliminated."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.caching import cached
from linreg.design import Recipe, Term
from linreg.design.compressed import LONG_FACTORS
from linreg.design.formula.nodes import is_sum_coded
from linreg.design.groups import Groups
from linreg.design.matrix import Matrix
from linreg.design.pieces import Indicators, Numbers

# Elimination holds extended sums of every other column in every level. Timed on two crossed
# factors, it draws level with the dense square at this many levels for each of those columns.
LEVELS_PER_COLUMN = 3


@dataclass(frozen=True, eq=False)
class LongFactor:
    """The term at ``position`` in ``recipe``. Its dummies, with any intercept, add up to 1."""

    recipe: Recipe
    position: int

    @classmethod
    def of(cls, recipe: Recipe) -> LongFactor | None:
        """The factor that has most of a model's columns, if it stands alone as dummies."""
        for position, term in enumerate(recipe.terms if recipe.factors else ()):
            count = len(term.columns)
            if count > max(LONG_FACTORS, LEVELS_PER_COLUMN * (recipe.n_columns - count)):
                found = cls(recipe, position)
                return found if found.can_be_eliminated else None
        return None

    @property
    def can_be_eliminated(self) -> bool:
        recipe, (variable, *others) = self.recipe, self.recipe.products[self.position]
        plain = variable in recipe.factors and not (others or is_sum_coded(variable))
        alone = sum(variable in product for product in recipe.products) == 1
        return plain and alone and len(self.levels) == len(recipe.factors[variable])

    @property
    def term(self) -> Term:
        return self.recipe.terms[self.position]

    @property
    def width(self) -> int:
        return self.recipe.n_columns + 2

    @cached
    def levels(self) -> Integers:
        """Each level's column of ``[1, X, y]``. That of the reference is the ones."""
        return np.add([-1] * self.recipe.intercept + [*self.term.columns], 1)

    @cached
    def others(self) -> Integers:
        """The columns of ``[1, X, y]`` that are left: the ones, the other terms' and y."""
        return np.delete(np.arange(self.width), np.add(self.term.columns, 1))

    @cached
    def rest(self) -> Recipe:
        """The model without the factor. An intercept keeps the other terms' coding."""
        products = list(self.recipe.products)
        del products[self.position]
        return replace(self.recipe, products=tuple(products), intercept=True)

    def spread(self, of_others: Any, of_levels: Any) -> Any:
        """Values for `others` and for `levels`, as values for all of ``[1, X, y]``."""
        whole = np.zeros((self.width, *of_others.shape[1:]), dtype=of_others.dtype)
        whole[self.others], whole[self.levels] = of_others, of_levels
        return whole

    def codes(self, matrix: Matrix) -> Integers:
        """Each row's level."""
        [piece] = filter(self._is_own, matrix.pieces)
        assert isinstance(piece, Indicators)
        return piece.codes if matrix.kept is None else piece.codes[matrix.kept]

    def absorbed(self, matrix: Matrix) -> Matrix:
        """The same rows, in which the factor has no columns and is the absorbed one."""
        places = self.others.searchsorted(np.arange(matrix.width))
        pieces = [
            replace(piece, columns=places[piece.columns])
            if isinstance(piece, Indicators)
            else replace(piece, start=int(places[piece.start]))
            for piece in matrix.pieces
            if not self._is_own(piece)
        ]
        resolution: Floats = np.broadcast_to(matrix.input_resolution, matrix.width)
        return replace(
            matrix,
            pieces=tuple(pieces),
            n_predictors=len(self.others) - 2,
            input_resolution=resolution[self.others],
            absorbed=(Groups(self.codes(matrix), (self.levels,)),),
        )

    def _is_own(self, piece: Numbers | Indicators) -> bool:
        return isinstance(piece, Indicators) and piece.columns[-1] == self.levels[-1]
