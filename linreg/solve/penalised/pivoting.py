"""A quick try at one fit of a few columns: guess the signs, solve, and guess again.

Every sign may change at once, so a few rounds are usually enough. Unlike the active-set search
it can go in circles, and it takes no care over dependent columns.
"""

from __future__ import annotations

import numpy as np

from linreg.arrays import Floats, Integers
from linreg.solve.penalised.columns import Columns, GramColumns
from linreg.solve.penalised.factors import plain_root

MOST_COLUMNS = 64
MOST_ROUNDS = 8
# Up to this trace of the inverse, a factor is far more accurate than its uses need.
MAX_SPREAD = 1e7


def pivoted(columns: Columns, l1: Floats, l2: Floats) -> tuple[Floats, Integers, Floats] | None:
    """The solution, its support, and a root of the inverse Hessian there. None if it fails."""
    if not isinstance(columns, GramColumns) or columns.size > MOST_COLUMNS:
        return None
    hessian, target = columns.gram[:-1, :-1].copy(), columns.gram[-1, :-1]
    hessian.reshape(-1)[:: len(l1) + 1] += l2
    signed, pull = np.count_nonzero(l1), target
    held = np.copysign(l1, pull) * (on := np.abs(pull) >= l1)
    try:
        for _ in range(MOST_ROUNDS):
            support, coef = on.nonzero()[0], np.zeros(len(l1))
            block = hessian.take(support, axis=0).take(support, axis=1)
            coef[support] = np.linalg.solve(block, (target - held)[support])
            if not signed:
                break
            pull = target - hessian.dot(coef)
            on = np.where(on, coef * held > 0, np.abs(pull) > l1)
            before, held = held, np.copysign(l1, pull) * on
            if not np.count_nonzero(held != before):
                break
        else:
            return None
    except np.linalg.LinAlgError:
        return None
    root = plain_root(block, MAX_SPREAD)
    return None if root is None else (coef, support, root)
