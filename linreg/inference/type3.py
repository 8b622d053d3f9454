"""Type III hypotheses: that a term's coefficients would be zero under sum contrasts.

Those coefficients are contrasts between the levels of the term's own factors, averaged with equal
weights over the levels of all others. They are combinations of the coefficients that were fitted,
so nothing is fitted again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, compress, pairwise

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.design import Recipe
from linreg.design.formula.nodes import Variable, is_sum_coded
from linreg.design.limits import check_tested
from linreg.design.recipe.layout import Coding
from linreg.inference.covariance import Effects
from linreg.inference.excerpt import codings_of
from linreg.inference.norms import unit_rows
from linreg.inference.restrictions import in_basis, in_coordinates, orthonormal_effects
from linreg.solve.lstsq.solution import Solution

# A relation that is missed by less than this share of its terms is kept.
_KEPT = 1e-8


def type3_effects(
    solution: Solution, recipe: Recipe, skipped: int | None = None
) -> Iterator[Effects]:
    """For each term but the one at ``skipped``, the part of its hypothesis that can be tested."""
    chosen = [position for position in range(len(recipe.terms)) if position != skipped]
    count = sum(len(recipe.terms[position].columns) for position in chosen)
    check_tested("anova(type=3)", count, len(solution.coef))
    relations = np.zeros((len(solution.coef), solution.n_aliased))
    for k, (position, relation) in enumerate(solution.relations().items()):
        relations[:, k] = relation
        relations[position, k] = -1.0
    lefts = [_testable(left, relations) for left in _hypotheses(recipe, chosen)]
    if not lefts:
        return
    left = np.concatenate(lefts)
    rows = in_basis(solution, in_coordinates(solution, [left]))
    for start, stop in pairwise(accumulate(map(len, lefts), initial=0)):
        if start == stop:
            yield Effects(left[:0], np.zeros(0))
        else:
            yield orthonormal_effects(solution, rows[:, start:stop])


def _hypotheses(recipe: Recipe, chosen: list[int]) -> Iterator[Floats]:
    codings = [
        part if isinstance(part, Coding) else Coding(part.names, (False,), (1,))
        for part in codings_of(recipe)
    ]
    numbers = [frozenset(coding.variables).difference(recipe.factors) for coding in codings]
    alike = defaultdict(list)
    for coding, term, own in zip(codings, recipe.terms, numbers, strict=True):
        alike[own].append((coding, np.add(term.columns, recipe.intercept)))
    for tested, own in ((codings[position], numbers[position]) for position in chosen):
        left = np.zeros((tested.n_columns, recipe.intercept + recipe.n_columns))
        # A term with other numbers in it is zero where they are.
        for other, columns in alike[own]:
            # A change of coding moves the mean over a contrasted factor into the other terms.
            contrasted = set(compress(other.variables, other.contrasted))
            if other is tested or contrasted.difference(tested.variables):
                left[:, columns] = _block(recipe, tested, other)
        yield left


def _block(recipe: Recipe, tested: Coding, other: Coding) -> Floats:
    """The tested contrasts of each of the other term's columns: a product over the variables."""
    rows, columns = _positions(tested), _positions(other)
    block = np.ones((tested.n_columns, other.n_columns))
    sole = np.zeros(1, dtype=np.intp)
    for variable in rows | columns:
        if variable not in recipe.factors:
            block *= rows[variable][:, None] == columns[variable]
            continue
        if variable not in rows:  # The mean of each of its columns over the levels.
            is_contrast = other.contrasted[other.variables.index(variable)]
            block *= (not (is_contrast and is_sum_coded(variable))) / len(recipe.factors[variable])
            continue
        values = _by_level(recipe, other, variable)
        if tested.contrasted[tested.variables.index(variable)]:
            values = values[1:] - values[0]
        block *= values[np.ix_(rows[variable], columns.get(variable, sole))]
    return block


def _positions(coding: Coding) -> dict[Variable, Integers]:
    """For each of a term's columns, which of each variable's own columns is in it."""
    positions = np.unravel_index(np.arange(coding.n_columns), coding.widths, order="F")
    return dict(zip(coding.variables, positions, strict=True))


def _by_level(recipe: Recipe, coding: Coding, factor: Variable) -> Floats:
    """What a factor multiplies a term by: a row for each level, and its own columns."""
    count = len(recipe.factors[factor])
    if factor not in coding.variables:
        return np.ones((count, 1))
    contrasted = coding.contrasted[coding.variables.index(factor)]
    indicators = np.eye(count)
    if contrasted and is_sum_coded(factor):
        return indicators[:, :-1] - indicators[:, -1:]
    return indicators[:, contrasted:]


def _testable(left: Floats, relations: Floats) -> Floats:
    """The combinations of the rows that obey every relation between the columns."""
    misses, sizes = left @ relations, np.abs(left) @ np.abs(relations)
    misses[np.abs(misses) <= _KEPT * sizes] = 0.0
    broken = misses.any(axis=1)
    if not broken.any():
        return left
    balanced, lengths = unit_rows(unit_rows(misses[broken].T)[0].T)
    axes, singular, _ = np.linalg.svd(balanced)
    mixtures = axes[:, np.count_nonzero(singular > _KEPT) :].T / lengths
    return np.concatenate([left[~broken], mixtures @ left[broken]])
