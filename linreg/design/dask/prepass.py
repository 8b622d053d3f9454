"""Build a lazy design, reading ahead only what levels, ``poly`` and ``scale`` need."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from linreg.design import learning
from linreg.design.dask.design import LazyDesign, Reader
from linreg.design.dask.partitions import Part, Partitions, add_up, added, map_parts, shuffling
from linreg.design.dask.watch import Watch, columns_digest
from linreg.design.formula.nodes import Call, Variable, bare, columns_in, gives
from linreg.design.limits import MAX_LEVELS
from linreg.design.recipe.factors import BOOLEANS, Census
from linreg.design.recipe.recipe import Recipe
from linreg.design.request import Request
from linreg.design.rows.evaluate import Evaluator
from linreg.design.rows.selection import Tally
from linreg.design.tables.containers import as_predictors
from linreg.design.tables.labels import Level
from linreg.design.transforms.base import State


class _Witnesses(dict[Level, int]):
    """For each level, the first partition that has it."""

    def __add__(self, other: _Witnesses) -> _Witnesses:
        return _Witnesses(islice((self | other | self).items(), MAX_LEVELS + 1))


def build_lazily(request: Request) -> LazyDesign:
    partitions = Partitions(request.data, request.beside)
    empty = partitions.empty()
    request = request._replace(data=empty.data, beside=empty.beside)
    inputs = request.inputs()
    recipe = request.draft(inputs)
    recipe.check_size(request.max_columns)
    parts = partitions.delayed([*recipe.inputs, *request.named_columns])
    watch = Watch(*shuffling(parts[0]))
    summarise = partial(_summaries, partitions, watch)
    recipe = learning.with_state(recipe, inputs.response, summarise)
    if request.degree is None:
        recipe = _with_factors(Reader(request, recipe), partitions, parts)
    recipe.check_size(request.max_columns)
    recipe.check_names()
    return LazyDesign(Reader(request, recipe), partitions, parts, watch)


def _summaries(
    partitions: Partitions, watch: Watch, learners: Sequence[Call], state: Mapping[Call, State]
) -> Mapping[Call, Any]:
    names, shuffled = tuple(columns_in(learners)), watch.shuffled

    def summarise(part: Part) -> dict[str, Any]:
        table = as_predictors(part.data)
        found = learning.summaries(table, learners, state)
        return {
            "found": found,
            "tally": Tally(table.n_rows),
            "digest": columns_digest(shuffled, table, names),
        }

    sums = add_up(map_parts(summarise, partitions.delayed(names, with_beside=False)), "Scaling")
    sums["tally"].require_rows()
    watch.read_ahead.append((names, sums["digest"]))
    found: dict[Call, Any] = sums["found"]
    return found


def _with_factors(reader: Reader, partitions: Partitions, parts: list[Any]) -> Recipe:
    recipe = reader.recipe
    kinds = _dtype_kinds(partitions.empty().data, recipe.bare_inputs)
    unknown: list[Variable] = [name for name, kind in kinds.items() if kind not in "fiub"]
    unknown += [variable for variable in recipe.factors if gives(variable) == "factor"]
    seen = {name: BOOLEANS for name, kind in kinds.items() if kind == "b"}
    if not unknown:
        return learning.with_factors(recipe, seen)
    narrow = partitions.delayed(columns_in(unknown), with_beside=False)
    found = add_up(map_parts(partial(_survey, recipe, unknown), narrow), "Finding levels")
    seen |= {v: found[v]["census"] for v in unknown if isinstance(v, str)}
    recipe = learning.with_factors(recipe, seen)
    keys = {v: v if v in found else bare(v) for v in recipe.factors}
    surveyed = {variable: found[key] for variable, key in keys.items() if key in found}
    if not surveyed:
        return recipe
    in_use = _levels_in_use(reader._replace(recipe=recipe), parts, surveyed)
    return learning.with_levels(recipe, in_use)


def _dtype_kinds(empty: Any, names: Sequence[str]) -> dict[str, str]:
    if isinstance(empty, np.ndarray):
        return {} if empty.dtype.kind in "fiub" else dict.fromkeys(names, "O")
    table, dtypes = as_predictors(empty), empty.dtypes.tolist()
    return {name: dtypes[table.position(name)].kind for name in names}


def _survey(recipe: Recipe, variables: list[Variable], part: Part) -> dict[Variable, Any]:
    evaluator = Evaluator(as_predictors(part.data), recipe.state)
    censuses = {variable: Census.of(evaluator.labels(variable)) for variable in variables}
    return {
        variable: {"census": census, "first": _Witnesses.fromkeys(census.counts, part.number)}
        for variable, census in censuses.items()
    }


def _levels_in_use(
    reader: Reader, parts: list[Any], surveyed: Mapping[Variable, Any]
) -> dict[Variable, Census]:
    """A level counts only if a complete row has it, which usually one partition can show."""

    def read(numbers: Sequence[int]) -> Any:
        chosen = [parts[number] for number in numbers]
        return add_up(map_parts(partial(_in_use, reader), chosen), "Checking levels")

    witnesses = sorted({0}.union(*(found["first"].values() for found in surveyed.values())))
    sums = read(witnesses)
    everywhere = {variable: found["census"] for variable, found in surveyed.items()}
    confirmed = {variable: len(census.counts) for variable, census in sums["censuses"].items()}
    if all(0 < confirmed[v] == len(c.counts) <= MAX_LEVELS for v, c in everywhere.items()):
        return everywhere
    others = sorted(set(range(len(parts))) - set(witnesses))
    sums = added(sums, read(others) if others else None)
    sums["tally"].require_rows()
    return {v: replace(sums["censuses"][v], order=c.order) for v, c in everywhere.items()}


def _in_use(reader: Reader, part: Part) -> dict[str, Any]:
    frame = reader.frame(part)
    return {"tally": frame.tally, "censuses": frame.censuses()}
