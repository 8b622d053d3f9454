"""What each term adds to the others, and how far they inflate its variance, as in R's car.

The generalised VIF is that of Fox and Monette (1992).
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from linreg.arrays import Floats
from linreg.design import Design, Term
from linreg.design.limits import check_tested
from linreg.inference.covariance import Effects
from linreg.inference.norms import row_norms, square, unit_rows
from linreg.linalg.moments import Moments
from linreg.solve.lstsq.passes import MomentsPass
from linreg.solve.lstsq.solution import Solution
from linreg.solve.lstsq.solve import Known, out_of_precision, precisions_from, solve_moments


class Submodels:
    """Fits of some of a model's terms, from its moments.

    Only if those are too coarse for a submodel does ``read`` take them again from ``design``.
    """

    def __init__(
        self, solution: Solution, design: Design, terms: Sequence[Term], read: MomentsPass
    ) -> None:
        self.solution, self.design, self.terms, self._read = solution, design, terms, read
        self.shift = int(solution.intercept)
        assert solution.moments is not None
        self.moments: Moments = solution.moments
        self.relations = solution.relations()

    def marginal_effects(self) -> Iterator[Effects]:
        """For each term, what it adds to all the terms that do not contain it."""
        units, lengths = unit_rows(self.solution.inverse_factor)
        interactions = [term for term in self.terms if len(term.variables) > 1]
        for term in self.terms:
            above = [other for other in interactions if term.variables < other.variables]
            if above or self._needs_refit(term):
                yield self._effects_between(self._without(term, *above), term, above)
            else:
                position = [term.columns[0] + self.shift]
                yield Effects(units[position], self.solution.coef[position] / lengths[position])

    def variance_inflation(self, alone: Submodels) -> Iterator[float]:
        """The squared ratio of each term's confidence volume to that of its fit in ``alone``."""
        _, centred_norms, _ = alone.moments.centred(alone.solution.intercept)
        lengths = row_norms(self.solution.inverse_factor[self.shift :])
        for term in self.terms:
            if self._needs_refit(term):
                yield self.generalised_inflation(self._without(term), term, alone)
            else:
                [j] = term.columns
                yield square(float(centred_norms[j] * lengths[j]))

    def generalised_inflation(self, others: list[Term], term: Term, alone: Submodels) -> float:
        last, first = self._pivots(others, term), alone._pivots([], term)
        free = len(last) == len(first) > 0
        return square(math.prod((last / first).tolist())) if free else math.inf

    def _needs_refit(self, term: Term) -> bool:
        """If not, the term is one coefficient, which the whole fit adjusts for all the rest."""
        position = term.columns[0] + self.shift
        tangled = any(j == position or c[position] for j, c in self.relations.items())
        return tangled or len(term.columns) > 1

    def _without(self, *terms: Term) -> list[Term]:
        return [term for term in self.terms if term not in terms]

    def _effects_between(self, before: list[Term], term: Term, after: list[Term]) -> Effects:
        """The effects of ``term`` after ``before``, given that those of ``after`` are zero."""
        solution, start = self.solution, self.shift + len(_columns(before))
        columns = _columns([*before, term, *after])
        submodel = self._fit(columns)
        free = start + np.flatnonzero(~submodel.aliased[start:])[::-1]
        # Each direction, as a combination of the whole model's columns that are not aliased.
        combinations = np.zeros((len(solution.coef), len(free)))
        places = [*range(self.shift), *np.add(columns, self.shift)]
        combinations[places] = submodel.inverse_factor[:, free]
        for position, relation in self.relations.items():
            combinations += np.outer(relation, combinations[position])
        # Each is orthogonal to the intercept, whose entry would only be cancellation.
        kept = self.shift + np.flatnonzero(~solution.aliased[self.shift :])
        directions = np.zeros_like(combinations)
        inverse_factor = solution.inverse_factor[np.ix_(kept, kept)]
        directions[kept] = np.linalg.solve(inverse_factor, combinations[kept])
        given = int(np.count_nonzero(free >= start + len(term.columns)))
        return Effects(directions.T, submodel.effects[free], given)

    def _pivots(self, before: list[Term], term: Term) -> Floats:
        submodel = self._fit(_columns([*before, term]))
        pivots = submodel.inverse_factor.diagonal()[-len(term.columns) :]
        return np.abs(pivots[pivots != 0])

    def _fit(self, columns: list[int]) -> Solution:
        solution = self.solution
        check_tested("Refitting a term", len(columns), len(solution.coef))
        # A column that was aliased may stand in for one that is left out, so decide afresh.
        aliased = None if self.relations else np.zeros(self.shift + len(columns), dtype=bool)
        known = Known(aliased=aliased, may_be_perfect=solution.residual_norm == 0)
        for slices in precisions_from(self.moments.slices):
            if self.moments.slices < slices:
                self.design.check_unchanged()
                self.moments = self.design.total(replace(self._read, slices=slices))
            if fit := solve_moments(self.moments.select(columns), solution.intercept, known):
                return fit
        raise out_of_precision()


def _columns(terms: list[Term]) -> list[int]:
    return [column for term in terms for column in term.columns]
