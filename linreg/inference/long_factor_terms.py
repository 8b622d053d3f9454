"""The hypotheses about whole terms, when one of them is a long factor that was eliminated.

A term is tested either after the factor, among the directions of the fit ``within`` it, or before
it, among those of the fit ``without`` it. The factor's own directions are all the others.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from linreg.arrays import Floats
from linreg.design import Design, Recipe, Term
from linreg.inference.all_but import AllBut
from linreg.inference.covariance import Effects
from linreg.inference.hypotheses import parse_hypothesis
from linreg.inference.names import Names
from linreg.inference.norms import unit_rows
from linreg.inference.restrictions import restriction_effects
from linreg.inference.submodels import Submodels
from linreg.inference.terms import Terms, check_estimated, in_sequence
from linreg.inference.type3 import type3_effects
from linreg.inference.wald import Tested
from linreg.solve.levels.moments import WithinPass
from linreg.solve.levels.solution import LevelSolution
from linreg.solve.lstsq.passes import MomentsPass


class LongFactorTerms(Terms):
    solution: LevelSolution

    def __init__(self, solution: LevelSolution, recipe: Recipe) -> None:
        super().__init__(solution, recipe)
        self._position, self._others = solution.factor.position, solution.factor.rest.terms

    def overall(self) -> Tested:
        return self._beyond(int(self.solution.intercept))

    def in_sequence(self) -> list[Tested]:
        fit, before = self.solution, self._others[: self._position]
        earlier = [
            effects._replace(directions=effects.directions @ fit.submodel[:-1])
            for effects in in_sequence(fit.without, before)
        ]
        later = list(map(self._embedded, in_sequence(fit.within, self._others[self._position :])))
        count = fit.intercept + sum(len(term.columns) for term in before)
        return [*earlier, self._beyond(count, *(effects.directions for effects in later)), *later]

    def marginal(self, design: Design) -> list[Tested]:
        found: list[Tested] = list(map(self._embedded, self._within(design).marginal_effects()))
        found.insert(self._position, self._beyond(len(self.solution.without.coef)))
        return found

    def type3(self) -> list[Tested]:
        if not self.solution.intercept and len(self.recipe.factors) > 1:
            return super().type3()  # The levels are then tested at the other factors' mean.
        found: list[Tested] = list(type3_effects(self.solution, self.recipe, self._position))
        found.insert(self._position, self._beyond(len(self.solution.without.coef)))
        return found

    def variance_inflation(self, design: Design) -> list[float]:
        without, within = self.solution.without, self._within(design)
        alone = Submodels(without, within.design, self._others, MomentsPass(1, without.intercept))
        found = list(within.variance_inflation(alone))
        # Two sets of columns inflate each other alike.
        together = Term("", tuple(range(len(within.solution.coef))), frozenset())
        own = within.generalised_inflation([], together, alone) if found else 1.0
        found.insert(self._position, own)
        return found

    def restrictions(self, hypothesis: str | Sequence[str], names: Names) -> Tested:
        fit = self.solution
        dummies = tuple(np.add(fit.factor.term.columns, fit.intercept).tolist())
        left, right, has_dummies = parse_hypothesis(hypothesis, names, dummies)
        check_estimated(fit, names, left)
        if not has_dummies:
            return restriction_effects(fit, left, right)
        free, values = self._dummies_at_zero()
        if len(left):
            directions, misses, _ = restriction_effects(fit, left, right)
            overlap = directions @ free.T
            values += np.linalg.lstsq(overlap, misses - directions @ values)[0] @ free
            free = np.linalg.qr(overlap.T, mode="complete").Q[:, len(left) :].T @ free
        return AllBut.of(fit, free, values)

    def _beyond(self, count: int, *later: Floats) -> AllBut:
        """All but the first ``count`` directions of the fit without the factor, and ``later``."""
        fit = self.solution
        residual = np.append(fit.without.effects[count:], 1.0) @ fit.submodel[count:]
        return AllBut.of(fit, np.vstack([fit.submodel[:count], *later]), residual)

    def _dummies_at_zero(self) -> tuple[Floats, Floats]:
        """The directions of the other coefficients, and the effects of the dummies' own."""
        fit, basis = self.solution, self.solution.basis
        is_dummy = np.isin(range(len(basis.norms) - 1), np.add(fit.factor.term.columns, 1))
        others = basis.vectors[0, :-1, :-1][:, ~fit.within.aliased] * ~is_dummy[:, None]
        ones = np.eye(len(others), int(fit.intercept))
        directions = basis.along(np.hstack([ones, others]))[fit.terms.start :]
        values = basis.along(-basis.vectors[0, :-1, -1:] * is_dummy[:, None])[fit.terms.start :, 0]
        own = basis.coordinates
        values = np.ldexp(values, own.exponents[-1] + own.weight_exponent)
        return np.linalg.qr(unit_rows(directions.T)[0].T).Q.T, values

    def _within(self, design: Design) -> Submodels:
        rows = design.mapped(self.solution.factor.absorbed)
        return Submodels(self.solution.within, rows, self._others, WithinPass())

    def _embedded(self, effects: Effects) -> Effects:
        directions = np.zeros((len(effects.values), len(self.solution.coef)))
        directions[:, self.solution.within_axes] = effects.directions
        return effects._replace(directions=directions)
