"""The state of a refinement: some working columns, their factor, and what it shows so far."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from linreg.arrays import Booleans, Floats
from linreg.caching import cached
from linreg.linalg.cholesky import MAX_CANCELLATION, cholesky, term_sizes
from linreg.linalg.extended import EPSILON, add, matmul, parts_for, slices_to_gain, unit_scales
from linreg.solve.lstsq.accuracy import ErrorEstimate, Products
from linreg.solve.lstsq.basis import PERFECT, Basis
from linreg.solve.lstsq.operators import Operator, Replacements

# Terms that cancel by no more than this cost a product two digits, which the promise can spare.
MILD_CANCELLATION = 10.0


@dataclass(frozen=True)
class Task:
    """What to solve and how well. The masks run over ``[1, X, y]``.

    Attributes
    ----------
    may_vanish
        The predictors that may prove to be aliased, and whether the fit may be perfect.
    last
        The columns to project on all the others: the response, and those that a factor explains.
    polish
        Whether the predictors go on past the tolerance, until no correction is left. In extended
        precision the response always does, since one column costs little.
    """

    operator: Operator
    intercept: bool
    may_vanish: Booleans
    last: Booleans
    tolerance: float
    polish: bool


class Iterate:
    """The working columns after some rounds, and the Cholesky factor of their ``products``.

    Attributes
    ----------
    sizes
        The total length of the terms of each Gram-Schmidt residual, in the original columns.
    floors
        The length below which each residual counts as zero.
    aliased
        The predictors that are known to be aliased so far.
    stale
        The replacements that hold a column whose residual is zero, and must be made without it.
    """

    def __init__(
        self, task: Task, replaced: Replacements, products: Products, aliased: Booleans
    ) -> None:
        self.task, self.replaced, self.moments = task, replaced, task.operator.moments
        self._factorise(products.gram, skipped=aliased | task.last)
        self.products = products.factorised(self.factor)
        self._find_aliased(aliased)

    def _factorise(self, gram: Floats, skipped: Booleans) -> None:
        """Skip, besides, each column whose residual is no longer than the data's rounding."""
        gram = gram if self.task.intercept else _without_ones(gram)
        while True:
            self.factor = cholesky(gram, skipped, self.task.last)
            multiples = np.abs(self.in_original_columns(self.factor.vectors, slices=1)[0])
            self.sizes = self.moments.norms @ multiples
            self.floors = self.data_rounding @ multiples
            self.floors[-1] = PERFECT * self.sizes[-1]
            self.floors *= self.task.may_vanish
            too_short = (self.factor.lengths <= self.floors) & ~self.factor.skipped
            if not too_short.any():
                return
            skipped = self.factor.skipped | too_short

    def _find_aliased(self, known: Booleans) -> None:
        """A column is aliased if it vanishes once replaced, and all before it are decided."""
        columns, vectors = self.replaced
        found, self.stale = np.zeros((2, len(known)), dtype=bool)
        found[columns] = self.vanishing[columns] & ~self.task.last[columns]
        self.stale[columns] = np.count_nonzero(vectors[0, found], axis=0) > found[columns]
        undecided = self.stale | (self.factor.skipped & ~(found | known))
        self.aliased = known | (found & ~np.logical_or.accumulate(undecided))

    @classmethod
    def first(cls, task: Task, aliased: Booleans) -> Iterate:
        moments, width = task.operator.moments, len(aliased)
        none = Replacements(np.arange(0), np.zeros((1, width, 0)))
        zero = (moments.norms == 0) & (moments.rounding.diagonal() == 0)
        zero[-1] = False
        products = Products(moments.products[0], moments.rounding, np.zeros(width))
        return cls(task, none, products, aliased | zero)

    def after_replacing(self, chosen: Booleans) -> Iterate:
        """The next iterate, in which the ``chosen`` columns give way to their residuals."""
        factor, operator, aliased = self.factor, self.task.operator, self.aliased
        columns = np.union1d(self.replaced.columns, np.flatnonzero(chosen))
        itself = np.arange(len(chosen))[:, None] == columns
        steps = np.where(chosen[columns], factor.vectors[:, columns], itself)
        vectors = self.in_original_columns(steps, self.slices)
        vectors[:, (aliased | self.vanishing)[:, None] & ~itself] = 0.0
        resolved = (factor.cancellation <= MAX_CANCELLATION) & ~aliased
        replaced = Replacements(columns, vectors)
        products = operator.products(replaced, (factor.lengths * resolved)[columns])
        return Iterate(self.task, replaced, products, aliased)

    def in_original_columns(self, vectors: Floats, slices: int) -> Floats:
        """Combinations of the working columns, as an expansion in those of ``[1, X, y]``."""
        columns, replacements = self.replaced
        if not len(columns):
            return vectors[None]
        result = np.zeros((1 if slices == 1 else parts_for(slices), *vectors.shape))
        result[0] = vectors
        result[0, columns] = 0.0
        users = slice(vectors[columns].any(axis=0).argmax(), None)
        scales = unit_scales(self.moments.norms @ np.abs(replacements[0]))
        multiples = vectors[columns, users] / scales[:, None]
        product = matmul(replacements * scales, [multiples], slices)
        result[:, :, users] = add([*product, result[0][:, users]], len(result))
        return result

    @property
    def data_rounding(self) -> Floats:
        # Telling exact columns from rounded ones may take a pass, so it waits until it matters.
        return (self.task.operator if self._has_new_predictors else self.moments).data_rounding

    @property
    def _has_new_predictors(self) -> bool:
        return bool((self.replaced.columns <= self.moments.n_predictors).any())

    @property
    def slices(self) -> int:
        """The precision that holds each combination to the last digit of its residual."""
        lengths = np.maximum(self.factor.lengths, PERFECT * self.sizes)
        used = ~self.aliased & (lengths > 0)
        # Aliased columns need one slice more than floats, and the polish needs the moments' own.
        gain = max(slices_to_gain((self.sizes[used] / lengths[used]).max()), 1)
        return 1 + max(gain, self.moments.slices)

    @cached
    def vanishing(self) -> Booleans:
        """The columns whose residual is surely below its floor."""
        skipped = self.factor.skipped
        found = skipped & self.task.may_vanish
        found[skipped] &= self.products.longest(self.factor) <= self.floors[skipped]
        return found

    @property
    def unsettled(self) -> Booleans:
        """The columns that another round would still change."""
        scales = np.where(self.aliased | self.vanishing, self.sizes, self.factor.lengths)
        # A correction of the root of the roundoff leaves the next one below rounding.
        return self.factor.projections > np.sqrt(EPSILON) * scales

    @property
    def below_rounding(self) -> Booleans:
        """The working columns that this precision cannot tell from its own rounding errors."""
        squares, errors = self.products.gram.diagonal(), self.products.rounding.diagonal()
        # That is, a length within four times the one that rounding alone could give.
        return (squares <= 16 * errors) & ~(self.aliased | self.vanishing)

    @cached
    def basis(self) -> Basis:
        coordinates = self.moments.coordinates
        vectors = self.in_original_columns(self.factor.vectors, self.slices)
        # In the layout of a loaded basis, so that BLAS gives both the same last digits.
        vectors = np.ascontiguousarray(vectors)
        if len(vectors) == 1:
            constants = vectors[0, 0] - coordinates.shift @ vectors[0]
        else:
            constants = coordinates.constants(vectors, 1)[0]
        lengths = self.factor.lengths * ~(self.aliased | self.vanishing)
        return Basis(coordinates, vectors, constants, lengths, self.moments.norms)

    @property
    def slices_for_products(self) -> int:
        """The precision that another Gram matrix of these predictors would need."""
        basis, slices = self.basis, self.moments.slices
        if slices > 1 or not self._has_new_predictors:
            return slices
        cancellation = term_sizes(basis.norms, basis.vectors[0])[:-1] * basis.inverse_lengths
        return 1 + slices_to_gain((cancellation.max() / MILD_CANCELLATION) ** 2)

    @cached
    def errors(self) -> ErrorEstimate:
        return ErrorEstimate(self.products, self.factor, self.basis, self.task.intercept)


def _without_ones(gram: Floats) -> Floats:
    """For a fit with no intercept: the ones made orthogonal to all else, so nothing uses them."""
    gram = gram.copy()
    gram[0, 1:] = gram[1:, 0] = 0.0
    return gram
