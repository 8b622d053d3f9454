"""What leaving out each row would change, in closed form.

The measures are Cook's (1977) and those of Belsley, Kuh and Welsch (1980), as R defines them.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.design.matrix import Matrix, Source
from linreg.inference.goodness import df_residual, scaled_residuals
from linreg.inference.high_leverage import ExtremeRows, deleted_share, measure_complements
from linreg.inference.leverage import SMALL_COMPLEMENT, leverages
from linreg.solve.lstsq.solution import Solution

COLUMNS = ["leverage", "std_residual", "student_residual", "cooks_distance", "dffits"]
# A variance ratio below this has lost a digit to its subtraction, so it is measured instead.
_SMALL_RATIO = 0.1


def variance_ratio(standard: Floats, df: float) -> Floats:
    """The estimate of σ² with a row left out, over that with it in, from its ``std_residual``."""
    return (df - standard**2) / (df - 1)


def cooks_distance(standard: Floats, leverage: Floats, complement: Floats, rank: int) -> Floats:
    """How far the fitted values move when a row is left out. ``complement`` is 1 − leverage."""
    return standard**2 / rank * leverage / complement


class Corrections(NamedTuple):
    """Accurate values for the rows at which the closed forms cancel.

    Those rows have a leverage near 1 in ``[1, X, y]``: they nearly fix the fit, or hold nearly
    all of its residual sum of squares. So their ``points``, as in `ExtremeRows`, are nearly
    orthonormal, which is how any partition or sample knows them again.
    """

    points: Floats
    complement: Floats
    standard: Floats
    ratio: Floats


def find_corrections(source: Source, solution: Solution) -> Corrections:
    df = df_residual(solution)
    rows = source.total(partial(_extreme_rows, solution))
    whitened, scaled = rows.points[:, :-1], rows.points[:, -1] * np.sqrt(df)
    complement = 1 - np.vecdot(whitened, whitened)
    if len(far := np.flatnonzero(complement < SMALL_COMPLEMENT)):
        complement[far], scaled[far], *_ = measure_complements(source, solution, rows[far])
    scaled[(complement == 0) | (solution.residual_norm == 0)] = np.nan
    standard, ratio = closed_forms(solution, complement, scaled)
    if len(heavy := np.flatnonzero(ratio < _SMALL_RATIO)):
        share = deleted_share(source, solution, rows[heavy], complement[heavy])
        ratio[heavy] = share * df / (df - 1)
    return Corrections(rows.points, complement, standard, ratio)


def influence(solution: Solution, corrections: Corrections, matrix: Matrix) -> Floats:
    """One row for each row of ``matrix``, with the entries that ``COLUMNS`` names."""
    leverage, scaled = leverages(solution, matrix), scaled_residuals(solution, matrix)
    alone = solution.is_singleton(matrix)
    leverage[alone], scaled[alone] = 1.0, np.nan
    complement = 1 - leverage
    standard, ratio = closed_forms(solution, complement, scaled)
    if len(corrections.points):
        # A wider net than the search's, so that no row slips through by its rounding.
        rows = _with_small_complement(solution, complement, scaled, 2 * SMALL_COMPLEMENT)
        rows = rows[~alone[rows]]
        points = ExtremeRows.of(solution, matrix, scaled, rows).points
        here, there = np.nonzero(points @ corrections.points.T > 0.5)
        rows = rows[here]
        complement[rows], standard[rows], ratio[rows] = (each[there] for each in corrections[1:])
        leverage[rows] = np.where(complement[rows] < 0.5, 1 - complement[rows], leverage[rows])
    return influence_table(solution, leverage, complement, standard, ratio)


def influence_table(
    solution: Solution, leverage: Floats, complement: Floats, standard: Floats, ratio: Floats
) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        student = standard / np.sqrt(np.maximum(ratio, 0))
        cook = cooks_distance(standard, leverage, complement, solution.rank)
        dffits = student * np.sqrt(leverage / complement)
    table = np.empty((len(leverage), len(COLUMNS)), order="F")
    return np.stack([leverage, standard, student, cook, dffits], axis=1, out=table)


def closed_forms(solution: Solution, complement: Floats, scaled: Floats) -> tuple[Floats, Floats]:
    """The standardised residuals, and the variance ratios."""
    df = df_residual(solution)
    with np.errstate(divide="ignore", invalid="ignore"):
        standard = scaled / np.sqrt(complement)
        return standard, variance_ratio(standard, df if df > 1 else np.nan)


def _with_small_complement(
    solution: Solution, complement: Floats, scaled: Floats, limit: float
) -> Integers:
    """The rows whose 1 − leverage is under ``limit``, with the response as one more column."""
    df = df_residual(solution)
    left = complement - scaled**2 / df if df > 1 and solution.residual_norm else complement
    return np.flatnonzero(left < limit)


def _extreme_rows(solution: Solution, matrix: Matrix) -> ExtremeRows:
    complement, scaled = 1 - leverages(solution, matrix), scaled_residuals(solution, matrix)
    rows = _with_small_complement(solution, complement, scaled, SMALL_COMPLEMENT)
    return ExtremeRows.of(solution, matrix, scaled, rows)
