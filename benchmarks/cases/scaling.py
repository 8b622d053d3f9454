"""Extra memory, and how it and time grow with the rows."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import linreg
from benchmarks import data
from benchmarks.cases.arrays import HOLDERS
from benchmarks.data import MILLION
from benchmarks.harness import Call, best_time, bounded, case, peak_bytes
from benchmarks.results import Result

memory = partial(case, "Memory")
growth = partial(case, "Ten times the rows")

# A few vectors and small blocks are well under a quarter of fifty columns.
NO_COPY = 0.25
# "About tenfold": the smaller size gains from the processor's cache.
TENFOLD = 13


@memory("Memory of OLS, 1,000,000 x 50", linreg.ols)
@memory("Memory of OLS, Fortran order", linreg.ols, "Fortran order")
@memory("Memory of OLS, float32", linreg.ols, "float32")
@memory("Memory of OLS, pandas", linreg.ols, "pandas")
@memory("Memory of OLS, weights", lambda X, y: linreg.ols(X, y, weights=abs(y)))
@memory("Memory of OLS, HC3", partial(linreg.ols, cov="HC3"))
@memory("Memory of 10-fold lasso", linreg.lasso)
def no_copy(fitter: Callable[..., object], holder: str = "") -> Result:
    X, y = data.arrays(MILLION, 50)
    held = HOLDERS[holder](X) if holder else X
    size = held.nbytes if holder == "float32" else X.nbytes
    fitter(held[:1_000], y[:1_000])
    return bounded(peak_bytes(partial(fitter, held, y)), NO_COPY, "X", size, "bytes")


@memory("Memory of OLS, missing rows", 0)
@memory("Memory of OLS, one close column", 1)
@memory("Memory of OLS, precise pass", 49)
def no_copy_when_untidy(n_close: int) -> Result:
    X, y = data.arrays(MILLION, 50)
    if n_close:
        X[:, 1 : 1 + n_close] = X[:, :1] + 1e-5 * X[:, 1 : 1 + n_close]
    else:
        X[::50, 3] = float("nan")
    return bounded(peak_bytes(partial(linreg.ols, X, y)), NO_COPY, "X", X.nbytes, "bytes")


@memory("Memory of 500 levels, 1,000,000 rows")
def no_dummies() -> Result:
    formula, frame = data.table(MILLION, 5, levels=500)
    used = peak_bytes(partial(linreg.ols, formula, frame))
    return bounded(used, 0.05, "dense dummies", 8 * 500 * len(frame), "bytes")


@memory("Memory of a lasso path, 500 x 10,000")
def no_square() -> Result:
    X, y = data.sparse_signal(500, 10_000, 0.5)
    used = peak_bytes(partial(linreg.penalty_path, X, y))
    return bounded(used, NO_COPY, "a d x d matrix", 8 * X.shape[1] ** 2, "bytes")


JOBS: dict[str, Callable[[int], Call]] = {
    "OLS": lambda n: partial(linreg.ols, *data.arrays(n, 21)),
    "HC3 by formula": lambda n: partial(linreg.ols, *data.table(n, 6, levels=15), cov="HC3"),
    "influence": lambda n: partial(lambda *Xy: linreg.ols(*Xy).influence(), *data.arrays(n, 8)),
    "10-fold lasso": lambda n: partial(linreg.lasso, *data.sparse_signal(n, 21)),
}


def tenfold(job: Callable[[int], Call], unit: str) -> Result:
    def cost(n: int) -> float:
        return peak_bytes(job(n)) if unit == "bytes" else best_time(job(n))[0]

    return bounded(cost(2 * MILLION), TENFOLD, "200,000 rows", cost(200_000), unit)


for name, job in JOBS.items():
    growth(f"Time of {name}, 2,000,000 rows", job, "seconds")(tenfold)
    growth(f"Memory of {name}, 2,000,000 rows", job, "bytes")(tenfold)
