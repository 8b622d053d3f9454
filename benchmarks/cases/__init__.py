"""Importing a module registers its cases."""

from benchmarks.cases import (  # noqa: F401
    absorbed,
    descent,
    effects,
    estimators,
    formulas,
    least_squares,
    methods,
    penalised,
    plots,
    sparse,
)
