"""The hypotheses about a model's terms, and the ANOVA table of their tests."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from linreg.arrays import Floats
from linreg.design import Design, Recipe, Term
from linreg.errors import InputError
from linreg.inference.covariance import Covariance, Effects
from linreg.inference.goodness import df_residual
from linreg.inference.hypotheses import parse_hypothesis
from linreg.inference.names import Names
from linreg.inference.norms import square
from linreg.inference.restrictions import restriction_effects
from linreg.inference.submodels import Submodels
from linreg.inference.type3 import type3_effects
from linreg.inference.wald import Tested, f_test
from linreg.solve.lstsq.passes import MomentsPass
from linreg.solve.lstsq.solution import Solution


class Terms:
    """Gives the effects that each kind of test is about. ``design`` has the fitted rows."""

    def __init__(self, solution: Solution, recipe: Recipe) -> None:
        self.solution, self.recipe = solution, recipe

    def overall(self) -> Tested:
        """Every coefficient but the intercept."""
        tested = ~self.solution.aliased
        tested[: self.solution.intercept] = False
        return Effects(np.eye(len(tested))[tested], self.solution.effects[tested])

    def in_sequence(self) -> Iterable[Tested]:
        return in_sequence(self.solution, self.recipe.terms)

    def marginal(self, design: Design) -> Iterable[Tested]:
        return self._submodels(design).marginal_effects()

    def type3(self) -> list[Tested]:
        return list(type3_effects(self.solution, self.recipe))

    def variance_inflation(self, design: Design) -> list[float]:
        submodels = self._submodels(design)
        return list(submodels.variance_inflation(alone=submodels))

    def restrictions(self, hypothesis: str | Sequence[str], names: Names) -> Tested:
        left, right, _ = parse_hypothesis(hypothesis, names)
        check_estimated(self.solution, names, left)
        return restriction_effects(self.solution, left, right)

    def _submodels(self, design: Design) -> Submodels:
        read = MomentsPass(1, self.solution.intercept)
        return Submodels(self.solution, design, self.recipe.terms, read)


def anova(
    solution: Solution, covariance: Covariance, terms: Iterable[Tested]
) -> list[tuple[int, float, float, float]]:
    """The df, sum of squares, F and p of each term, and then of the residuals."""
    rows = []
    for effects in terms:
        test = f_test(solution, covariance, effects)
        rows.append((test.df, square(effects.length), test.f, test.p))
    return [*rows, (df_residual(solution), square(solution.residual_norm), math.nan, math.nan)]


def in_sequence(solution: Solution, terms: Sequence[Term]) -> Iterator[Effects]:
    """For each term, what it adds to those before it."""
    directions = solution.sequential_directions()
    for term in terms:
        own = directions[np.add(term.columns, solution.intercept)]
        own = own[own.any(axis=1)]
        yield Effects(own, own @ solution.effects)


def check_estimated(solution: Solution, names: Names, left: Floats) -> None:
    for position in np.flatnonzero(left.any(axis=0) & solution.aliased).tolist():
        raise InputError(
            f"'{names.coefficients[position]}' is aliased, so it has no coefficient to test. "
            "Leave it out of the hypothesis."
        )
