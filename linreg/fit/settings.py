"""Check the arguments of the penalised fitters."""

from __future__ import annotations

import math
import numbers
from typing import Any

import numpy as np

from linreg.arrays import Floats
from linreg.errors import InputError
from linreg.solve.penalised.cross_validation import RULES

MAX_PENALTIES = 10_000
# A path holds a coefficient for each penalty and column: 1.6 GB.
MAX_PATH_CELLS = 200_000_000


def checked_penalty(penalty: Any) -> float:
    if not (_is_real(penalty) and 0 <= penalty < math.inf):
        several = " For several, pass penalties=." if np.ndim(penalty) else ""
        raise InputError(
            "penalty must be a finite number of at least 0, or None to cross-validate, but is "
            f"{_shown(penalty)}.{several}"
        )
    return float(penalty)


def checked_penalties(penalties: Any, n_columns: int) -> Floats:
    values = np.atleast_1d(np.asarray(penalties))
    if values.ndim != 1 or not len(values) or values.dtype.kind not in "iuf":
        raise InputError(f"penalties must be a list of numbers, but is {_shown(penalties)}.")
    if (bad := ~np.isfinite(values) | (values < 0)).any():
        raise InputError(f"penalties must be finite and at least 0, but one is {values[bad][0]}.")
    limit = min(MAX_PENALTIES, MAX_PATH_CELLS // max(n_columns, 1))
    if len(values) > limit:
        raise InputError(
            f"There are {len(values):,} penalties, and the limit for this model is {limit:,}. "
            "Use a coarser grid."
        )
    return values.astype(np.float64)


def checked_ratio(l1_ratio: Any) -> float:
    if not (_is_real(l1_ratio) and 0 <= l1_ratio <= 1):
        raise InputError(
            f"l1_ratio must be a number from 0 (ridge) to 1 (lasso), but is {_shown(l1_ratio)}."
        )
    return float(l1_ratio)


def checked_flag(standardize: Any) -> bool:
    if not isinstance(standardize, bool | np.bool_):
        raise InputError(f"standardize must be True or False, but is {_shown(standardize)}.")
    return bool(standardize)


def checked_rule(rule: Any) -> str:
    if not isinstance(rule, str) or rule not in RULES:
        raise InputError(f"rule must be 'min' or '1se', but is {_shown(rule)}.")
    return rule


def checked_seed(seed: Any) -> int:
    if not (_is_whole(seed) and seed >= 0):
        raise InputError(f"seed must be a whole number of at least 0, but is {_shown(seed)}.")
    return int(seed)


def fold_count(folds: Any) -> int | None:
    """The number of folds to draw, or None if ``folds`` gives their labels."""
    if isinstance(folds, str) or hasattr(folds, "dask") or np.ndim(folds) > 0:
        return None
    if not (_is_whole(folds) and 2 <= folds < 2**31):
        raise InputError(
            "folds must be a whole number of at least 2, a column's name, or one label for each "
            f"row, but is {_shown(folds)}."
        )
    return int(folds)


def _is_real(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _is_whole(value: Any) -> bool:
    return _is_real(value) and isinstance(value, numbers.Integral)


def _shown(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 40 else f"a {type(value).__name__}"
