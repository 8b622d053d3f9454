"""A solution whose long factor was eliminated, as the entries of a saved file."""

from __future__ import annotations

from typing import Any

from linreg.design import Recipe
from linreg.fit.ols.state import read_solution
from linreg.fit.record import Record
from linreg.solve.levels.factor import LongFactor
from linreg.solve.levels.solution import Levels, LevelSolution


def level_entries(solution: LevelSolution) -> dict[str, Any]:
    return solution.levels._asdict() | {
        "term": solution.factor.position,
        "within": solution.within.to_dict(),
        "without": solution.without.to_dict(),
        "submodel": solution.submodel,
    }


def read_levels(saved: Record, recipe: Recipe) -> LevelSolution:
    factor = LongFactor(recipe, saved.count("term"))
    if factor.position >= len(recipe.terms) or not factor.can_be_eliminated:
        raise saved.fault("term", "contradicts the recipe")
    count, size = len(factor.levels), len(factor.others) - 2
    within = read_solution(saved, "within", size, intercept=False)
    without = read_solution(saved, "without", size, recipe.intercept)
    levels = Levels(
        saved.finite("lengths", count), saved.finite("multiples", None, count, size + 1)
    )
    if (levels.lengths <= 0).any():
        raise saved.fault("lengths", "must be positive")
    if len(levels.multiples) < len(within.basis.vectors):
        raise saved.fault("multiples", "has fewer parts than the vectors")
    if within.n_rows < count + size:
        raise saved.fault("within", "has fewer rows than coefficients")
    submodel = saved.finite("submodel", recipe.intercept + size + 1, count + size)
    return LevelSolution.joined(factor, levels, within, without, submodel)
