"""Complete a draft recipe from the rows. Each summary here adds up over partitions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from linreg.design.formula.nodes import Call, Variable, bare, learns, walk
from linreg.design.recipe.factors import Census, is_factor, levels_of
from linreg.design.recipe.orthogonal import Distribution, State, learn
from linreg.design.recipe.recipe import Recipe
from linreg.design.rows.evaluate import Evaluator
from linreg.design.tables.labels import BOOLEAN_LEVELS, as_labels
from linreg.design.tables.table import Table


def survey(table: Table, names: Sequence[str]) -> dict[str, Census]:
    return {name: Census.of(as_labels(table.column(name))) for name in names}


def with_factors(recipe: Recipe, censuses: Mapping[str, Census]) -> Recipe:
    """Mark the surveyed columns that are factors. Their levels come later."""
    # As in R, a formula takes a boolean as a factor. In X it is a ready-made dummy.
    booleans = recipe.formula is not None
    chosen = {name for name, census in censuses.items() if is_factor(name, census, booleans)}
    if not chosen:
        return recipe
    found = {v: BOOLEAN_LEVELS for v in recipe.variables if bare(v) in chosen}
    return replace(recipe, factors={**recipe.factors, **found})


def with_levels(recipe: Recipe, censuses: Mapping[Variable, Census]) -> Recipe:
    levels = {variable: levels_of(variable, census) for variable, census in censuses.items()}
    return replace(recipe, factors={**recipe.factors, **levels})


def distributions(
    table: Table, calls: Sequence[Call], state: Mapping[Call, State]
) -> dict[Call, Distribution]:
    evaluator = Evaluator(table, state)
    with np.errstate(all="ignore"):
        return {call: Distribution.of(call, evaluator.floats(call.arguments[0])) for call in calls}


def with_state(
    recipe: Recipe,
    response: Any,
    summarise: Callable[[Sequence[Call], Mapping[Call, State]], Mapping[Call, Distribution]],
) -> Recipe:
    """Learn each ``poly``, ``scale`` and ``center``, with one summary for each depth of nesting."""
    pending = [*recipe.learners, *(_learners_in([response]) if isinstance(response, Call) else ())]
    if not pending:
        return recipe
    state: dict[Call, State] = {}
    while pending:
        ready = [c for c in pending if all(i in state for i in _learners_in(c.arguments))]
        state |= {call: learn(call, found) for call, found in summarise(ready, dict(state)).items()}
        pending = [call for call in pending if call not in state]
    return replace(recipe, state=state)


def _learners_in(nodes: Sequence[Any]) -> Iterator[Call]:
    return (node for node in walk(nodes) if isinstance(node, Call) and learns(node))
