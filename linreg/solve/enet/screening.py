"""Run an algorithm along the penalties, a batch at a time, on the columns that matter.

With many columns, each batch is solved on a working set: the support, and the columns nearest to
entering it. One product then checks the KKT conditions of all the others for the whole batch.

Tibshirani, Bien, Friedman, Hastie, Simon, Taylor and Tibshirani (2012), "Strong rules for
discarding predictors in lasso-type problems". Qian, Tanigawa, Du, Aguirre, Chang, Tibshirani,
Rivas and Hastie (2020), "A fast and scalable framework for large-scale and ultrahigh-dimensional
sparse regression with application to the UK Biobank", for the batches.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from linreg.arrays import Booleans, Floats, Integers
from linreg.solve.enet.active_set import largest_first
from linreg.solve.enet.duality_gap import Candidates
from linreg.solve.enet.iterates import Algorithm, Iterates, Step
from linreg.solve.enet.operators import FEW_COLUMNS, Operator, combination
from linreg.solve.enet.problem import Problem
from linreg.threads import threads_for

# A batch's arrays have a number for each penalty and column: at most 64 MB each.
BATCH_CELLS = 2**23
# Beside the support, a working set has half as many columns again and this many more. A batch
# runs down to this share of the penalty at which a column outside the set would enter if the fit
# stood still. Timed on paths from 120 x 700 to 20,000 x 60,000, where nearby values are no quicker.
SPARE_COLUMNS, REACH = 96, 2 / 3


class Batch(NamedTuple):
    """Solutions at the next few penalties, which are zero outside ``columns``."""

    columns: Integers
    iterates: Iterates
    candidates: Candidates


def batches(
    problem: Problem, step: Step, penalties: Floats, l1_ratio: float, start: Floats
) -> Iterator[Batch]:
    """Solutions for decreasing penalties, in order, until the algorithm gives up."""
    operator, columns = problem.operator, np.arange(problem.operator.size)
    if step.working_set and l1_ratio > 0 and not operator.precise:
        if operator.size > FEW_COLUMNS:
            yield from _screened(problem, step, penalties, l1_ratio, start)
            return
        operator = operator.restrict(columns)
    while len(penalties) and operator.size <= step.most_columns:
        some = penalties[: _batch_size(operator)]
        batch = _solved(problem, operator, columns, step.algorithm, some, l1_ratio, start)
        if not len(coef := batch.iterates.coef):
            return
        yield batch
        penalties, start = penalties[len(coef) :], coef[-1]


def _screened(
    problem: Problem, step: Step, penalties: Floats, l1_ratio: float, start: Floats
) -> Iterator[Batch]:
    operator, reached = problem.operator, np.finfo(float).max
    start = start if start.any() else problem.null_coef
    keep: Integers = start.nonzero()[0]
    entries = problem.entry_penalties(operator.correlations(start), l1_ratio)
    while len(penalties):
        working, outside = _working_set(np.union1d(keep, problem.free), entries)
        if len(working) > step.most_columns:
            return
        floor = min(reached, entries[outside].max(initial=0.0)) * REACH
        some = wanted = penalties[penalties >= floor][: _batch_size(operator)]
        if not len(wanted):
            # Stepping stones. LARS passes two more for nothing, which may hold if the last fails.
            count = 3 if l1_ratio == 1 else 1
            some = np.geomspace(min(reached, entries.max()), floor, count + 1)[1:]
        restrict = operator.restrict if step.working_set == "gram" else operator.select
        batch = _solved(
            problem, restrict(working), working, step.algorithm, some, l1_ratio, start[working]
        )
        if not len(some := some[: len(batch.iterates.coef)]):
            return

        coef, columns = batch.iterates.coef, np.append(working, operator.size)
        correlations = operator.times_on(columns, combination(-coef, 1.0))
        each = problem.entry_penalties(correlations, l1_ratio)
        inside, each[:, working] = each[:, working], 0.0
        kkt_ratios = each.max(axis=1) / some  # A column enters at 1.
        each[:, working] = inside
        least_l1 = problem.least_l1(some, l1_ratio, outside)
        violated = kkt_ratios > 1 + batch.candidates.error[:, 0] / least_l1
        count = int(np.append(violated, True).argmax())
        entries, keep = each[-1], working
        if count:
            start, reached = np.zeros(operator.size), some[count - 1]
            start[working] = coef[count - 1]
            keep = working[coef[count - 1 :].any(axis=0)]
        if count < len(some):
            entries = (each[count:] / some[count:, None]).max(axis=0) * some[-1]
        if count and len(wanted):
            checked = batch.candidates.with_screened(kkt_ratios, least_l1)
            iterates = batch.iterates._replace(coef=coef[:count])
            yield Batch(working, iterates, Candidates(*(part[:count] for part in checked)))
            penalties = penalties[count:]


def _working_set(keep: Integers, entries: Floats) -> tuple[Integers, Booleans]:
    """Those columns and the next to enter, and a mask of all the others."""
    outside = np.ones(len(entries), dtype=bool)
    outside[keep] = False
    if len(others := outside.nonzero()[0]):
        count = min(SPARE_COLUMNS + len(keep) // 2, len(others))
        # Only these need sorting. `largest_first` takes values that agree in float32 for ties.
        least = np.partition(entries[others], -count)[-count]
        others = others[~(entries[others] < least * (1 - 2 * float(np.finfo(np.float32).eps)))]
        outside[others[largest_first(entries[others])[:count]]] = False
    return (~outside).nonzero()[0], outside


def _solved(
    problem: Problem,
    operator: Operator,
    columns: Integers,
    algorithm: Algorithm,
    penalties: Floats,
    l1_ratio: float,
    start: Floats,
) -> Batch:
    weights = problem.weights(penalties, l1_ratio, columns)
    with threads_for(operator.cells):
        found = algorithm(operator, weights, start)
        return Batch(columns, found, Candidates.of(operator, found, weights))


def _batch_size(operator: Operator) -> int:
    return max(BATCH_CELLS // operator.size, 1)
