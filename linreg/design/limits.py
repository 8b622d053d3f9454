"""The stated limits. Each is checked before the allocation that it guards."""

from linreg.errors import InputError

# A square matrix of this order takes 200 MB.
MAX_COLUMNS = 5_000
# Equations × coefficients in a test. It then needs no more memory than the widest fit: 2 GB.
MAX_TESTED_CELLS = 10_000_000
# For the penalised fits, which need no such square. Their names alone then take about 200 MB.
MAX_WIDE_COLUMNS = 1_000_000
# Each level is a Python object, and partitions exchange them. Absorbed factors have no such limit.
MAX_LEVELS = 10_000
# Far past any real model. The 100th power of a number above 1,210 overflows.
MAX_DEGREE = 100
# A spline's columns are dense, so a million rows of this many reach MAX_COMPUTED_VALUES.
MAX_KNOTS = 1_000
# Different values that Dask partitions may pool to find exact quantiles: 16 MB with their counts.
MAX_POOLED_VALUES = 1_000_000
# Far past any real formula, and small enough that reading one takes about a second at most.
MAX_FORMULA_LENGTH = 200_000
MAX_NESTING = 50
MAX_CALL_LENGTH = 5_000
MAX_INTERACTIONS = 50_000
MAX_CROSSING_STEPS = 10 * MAX_INTERACTIONS
# Values that a formula may compute and hold at once: 8 GB. Plain columns do not count.
MAX_COMPUTED_VALUES = 1_000_000_000
# Inputs of up to 4 MB are copied, in under a millisecond. Larger ones are borrowed.
MAX_COPIED_VALUES = 2**19
# Names or levels that a message lists: about one line of text.
MAX_LISTED = 10

_WIDER = " ols can absorb a long factor: y ~ x | firm. ridge, lasso and elastic_net take more."


def check_columns(count: int, limit: int, widest: str | None = None) -> None:
    if count > limit:
        cause = f" Most come from {widest!r}." if widest else ""
        raise InputError(
            f"The model has {count:,} columns, and the limit for this fit is {limit:,}.{cause} "
            "Use fewer terms or merge rare levels." + (_WIDER if limit <= MAX_COLUMNS else "")
        )


def check_tested(purpose: str, n_tested: int, n_coefficients: int) -> None:
    if n_tested * n_coefficients > MAX_TESTED_CELLS:
        raise InputError(
            f"{purpose} works on {n_tested:,} × {n_coefficients:,} coefficients here, and the "
            f"limit is {MAX_TESTED_CELLS:,}. To test the other terms, absorb a long factor: "
            "y ~ x | firm. To test a long term, put it last and call anova(type=1)."
        )


def check_computed(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_COMPUTED_VALUES:
        raise InputError(
            f"The model computes {n_columns:,} new columns for {n_rows:,} rows, past the limit of "
            f"{MAX_COMPUTED_VALUES:,} values. Use fewer terms, or pass a Dask frame with "
            "smaller partitions."
        )


def checked_degree(degree: object) -> int:
    if hasattr(degree, "__index__") and not isinstance(degree, bool):
        whole = int(degree.__index__())
        if 1 <= whole <= MAX_DEGREE:
            return whole
    raise InputError(f"The degree must be a whole number from 1 to {MAX_DEGREE}, not {degree!r}.")
