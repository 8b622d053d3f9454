"""Least squares at the cheapest precision that keeps the digits.

The normal equations are solved by Cholesky's method and refined. If the error estimate is still
past the tolerance, the rows are read again in the next precision.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from linreg.arrays import Booleans
from linreg.design import Recipe
from linreg.design.mapped import Mapped
from linreg.design.matrix import Matrix, Source
from linreg.errors import InputError
from linreg.linalg.moments import Moments
from linreg.solve.lstsq.accuracy import TOLERANCE
from linreg.solve.lstsq.coarse import coarse_columns
from linreg.solve.lstsq.identify import explained_by_factors
from linreg.solve.lstsq.iterate import Iterate, Task
from linreg.solve.lstsq.operators import GramOperator, Operator, RowOperator
from linreg.solve.lstsq.passes import MomentsPass
from linreg.solve.lstsq.refine import refine_factorisation, refine_response
from linreg.solve.lstsq.solution import Solution

# In Ozaki slices, of which 1 is plain floats. It takes 4 to show that a column is aliased and 9
# that a fit is perfect. At 16 the squares of the errors near the end of the range of floats.
PRECISIONS = (1, 2, 4, 6, 9, 12, 16)
# With fewer values, extended precision takes a few milliseconds, so the aim is a digit higher.
SMALL_CELLS = 20_000


@dataclass(frozen=True)
class Known:
    """What an earlier fit has shown. The masks have an entry for each coefficient.

    Attributes
    ----------
    explained
        Columns that are aliased, though it may be by later ones.
    aliased
        All the aliased columns. None leaves them to be found.
    """

    explained: Booleans | None = None
    aliased: Booleans | None = None
    may_be_perfect: bool = True


def least_squares(source: Source, intercept: bool, recipe: Recipe | None = None) -> Solution:
    """Minimise the weighted sum of squared residuals, leaving out aliased columns.

    Of columns that depend on each other the last is left out, unless ``recipe`` shows that a
    factor wholly explains a term.
    """
    return solve_from(source, MomentsPass(1, intercept, n_partitions=source.n_partitions), recipe)


def solve_from(
    source: Source, read: MomentsPass, recipe: Recipe | None, moments: Moments | None = None
) -> Solution:
    """The same, on whatever moments ``read`` takes, starting from any that are at hand."""
    solution = unweighted = _solve(source, read, Known(), moments)
    # Columns made from related float32 inputs are judged again, at float32's rounding.
    if recipe is not None and (coarse := coarse_columns(solution.basis, recipe)).any():
        source = Mapped(source, partial(replace, coarse=coarse))
        solution = unweighted = _solve(source, read, Known())
    if solution.residual_norm and not solution.n_aliased:
        return solution  # Most fits end here. The rest decides what is aliased or perfect.
    # Heavy rows can hide what the light ones tell apart, but weights cannot change a relation.
    # So the unweighted fit decides, and the weighted one is solved again if it disagrees.
    assert solution.moments is not None
    weighted = solution.moments.weighted
    read_unweighted = replace(read, slices=solution.moments.slices, weighted=not weighted)
    if weighted:
        unweighted = _solve(source, read_unweighted, Known())
    in_order, known = unweighted.aliased, Known()
    if recipe is not None and (explained := explained_by_factors(unweighted, recipe)).any():
        identified = _solve(source, read_unweighted, Known(explained), unweighted.moments)
        if identified.rank == unweighted.rank:
            unweighted, known = identified, Known(explained)
    if not weighted:
        solution = unweighted
    elif not np.array_equal(unweighted.basis.lengths == 0, solution.basis.lengths == 0):
        known = Known(known.explained, unweighted.aliased, unweighted.residual_norm == 0)
        solution = _solve(source, read, known, solution.moments)
    return solution if known.explained is None else replace(solution, aliased_in_order=in_order)


def _solve(
    source: Source, read: MomentsPass, known: Known, moments: Moments | None = None
) -> Solution:
    """Climb the precisions, starting from ``moments`` if the rows have been read already."""
    rows = None if source.lazy else read.rows_of(source.total(lambda matrix: matrix))
    for slices in precisions_from(read.slices if moments is None else moments.slices):
        if moments is None or moments.slices < slices:
            moments = (rows or source).total(replace(read, slices=slices))
        if solution := solve_moments(moments, read.centre, known, rows):
            return solution
    raise out_of_precision()


def solve_moments(
    moments: Moments, intercept: bool, known: Known, rows: Matrix | None = None
) -> Solution | None:
    """The fit, or None if it takes a higher precision. ``rows`` are those behind the moments."""
    moments = moments if intercept else moments.about_zero()
    width = len(moments.norms)
    small = moments.n_rows * width < SMALL_CELLS
    # A float Gram matrix cannot be refined, so a large one is refined from its rows.
    operator: Operator = GramOperator(moments)
    if moments.slices == 1 and rows is not None and not small:
        operator = RowOperator(moments, rows)

    # Masks over [1, X, y], which `Task` describes.
    aliased, last, may_vanish = np.zeros((3, width), dtype=bool)
    terms = slice(1 - intercept, -1)
    if known.explained is not None:
        aliased[terms] = last[terms] = known.explained
    if known.aliased is None:
        may_vanish[terms] = True
    else:
        aliased[terms] = known.aliased
    last[-1], may_vanish[-1] = True, known.may_be_perfect
    tolerance, polish = TOLERANCE / (10 if small else 1), small and moments.slices > 1
    task = Task(operator, intercept, may_vanish, last, tolerance, polish)

    factorised = refine_factorisation(Iterate.first(task, aliased))
    solved = factorised and refine_response(factorised)
    return Solution.of(*solved) if solved else None


def precisions_from(slices: int) -> list[int]:
    return [slices, *(more for more in PRECISIONS if more > slices)]


def out_of_precision() -> InputError:
    return InputError(
        "The weights or values span too many orders of magnitude to be fitted accurately. "
        "Leave out the rows whose weight is negligible."
    )
