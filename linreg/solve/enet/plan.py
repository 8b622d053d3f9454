"""The one place that chooses algorithms. Each step takes the penalties that are still open."""

from __future__ import annotations

import math
from functools import partial

from linreg.design.limits import MAX_COLUMNS
from linreg.solve.enet.active_set import active_set
from linreg.solve.enet.iterates import Step
from linreg.solve.enet.lars import lars
from linreg.solve.enet.newton_cg import newton_cg
from linreg.solve.enet.operators import FEW_COLUMNS
from linreg.solve.enet.problem import Problem
from linreg.solve.enet.ridge import kernel_ridge, spectral_ridge
from linreg.solve.enet.sparse import COPIED_SHARE, SparseOperator

# In slices: 1 is plain floats, and each more adds 20 bits. Six is past what two floats can hold.
PRECISIONS = (1, 2, 3, 4, 6)
# Iteration is slow where a fit selects nearly as many columns as it has rows. So wide sparse data
# of up to this many rows is *short*, and is factorised: a square of its rows takes 32 MB.
FEW_ROWS = 2_000


def plan(
    problem: Problem, l1_ratio: float, n_penalties: int, accurate_coef: bool = False
) -> list[Step]:
    """The steps to take, in order. ``accurate_coef`` asks for more than a small duality gap."""
    general = [Step(active_set, slices) for slices in PRECISIONS]
    operator, n_rows = problem.operator, problem.n_rows
    largest_support = min(operator.size, n_rows) if l1_ratio == 1 else operator.size
    short = problem.wide and n_rows <= FEW_ROWS
    if isinstance(operator, SparseOperator) and largest_support > (
        FEW_ROWS if short else FEW_COLUMNS
    ):
        last_resort = general if largest_support <= MAX_COLUMNS else []
        return _without_large_squares(problem, l1_ratio, n_penalties, short) + last_resort
    # Only the active set has the factor that bounds each coefficient's error.
    return general if accurate_coef else _whole_path(problem, l1_ratio) + general


def _whole_path(problem: Problem, l1_ratio: float) -> list[Step]:
    """The algorithms that solve for many penalties at once. The elastic net has none."""
    if l1_ratio > 0:
        return [Step(lars)] if l1_ratio == 1 else []
    kernel = [Step(kernel_ridge)] if problem.wide or problem.operator.rows is not None else []
    return kernel + [Step(spectral_ridge, slices) for slices in PRECISIONS]


def _without_large_squares(
    problem: Problem, l1_ratio: float, n_penalties: int, short: bool
) -> list[Step]:
    """Factorise while a square is no larger than the sparse data, and then iterate."""
    operator, steps = problem.operator, []
    if short and l1_ratio == 0 and not len(problem.free):
        steps.append(Step(partial(kernel_ridge, max_condition=math.inf)))
    if short or n_penalties > 1:  # On long columns, only a path repays making a square.
        most = max(math.isqrt(operator.cells), FEW_ROWS if short else FEW_COLUMNS)
        direct = {0.0: [spectral_ridge], 1.0: [lars, active_set]}.get(l1_ratio, [active_set])
        steps += [Step(algorithm, 1, most) for algorithm in direct]
        steps.append(Step(newton_cg, 1, COPIED_SHARE * operator.size, "columns"))
    # Conjugate gradients run in floats, whose steps more than three slices would not improve.
    return steps + [Step(newton_cg, slices, working_set=None) for slices in PRECISIONS[:3]]
