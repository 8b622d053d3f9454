"""Linear regression that is derived, proved and right to the last digits.

>>> import linreg
>>> fit = linreg.ols("mpg ~ disp", linreg.datasets.mtcars())
>>> round(float(fit.coef["disp"]), 6)
-0.041215
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.4.0"

# Names load on first use, so that a fit of arrays never waits for formulas or plots.
_MODULES = ("autodiff", "datasets", "estimators", "plots", "spec")
_HOMES = {
    "ConvergenceError": "errors",
    "InputError": "errors",
    "LinregWarning": "errors",
    "Summary": "report.summary",
    "Table": "report.table",
    "table": "report.table",
    "FTest": "inference.wald",
    "Fit": "fit.base",
    "OLSFit": "fit.ols.result",
    "AbsorbedFit": "fit.ols.absorbed",
    "compare": "fit.ols.compare",
    "load": "fit.loading",
    "DescentFit": "fit.descent.result",
    "gradient_descent": "fit.descent.fitter",
    "Moments": "fit.stream",
    "ols": "fit.ols.fitters",
    "polynomial": "fit.ols.fitters",
    "PenalisedFit": "fit.penalised.result",
    "PenaltyPath": "fit.penalised.path",
    "elastic_net": "fit.penalised.fitters",
    "lasso": "fit.penalised.fitters",
    "penalty_path": "fit.penalised.path",
    "ridge": "fit.penalised.fitters",
}
# The estimators need an extra, so a star import leaves them out.
__all__ = sorted({*_MODULES, *_HOMES} - {"estimators"})


def _load(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"linreg.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'linreg' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"linreg.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*_MODULES, *_HOMES])


# Type checkers and editors cannot follow `_load`, so they are given the same names as imports.
if TYPE_CHECKING:
    from linreg import autodiff as autodiff
    from linreg import datasets as datasets
    from linreg import estimators as estimators
    from linreg import plots as plots
    from linreg import spec as spec
    from linreg.errors import ConvergenceError as ConvergenceError
    from linreg.errors import InputError as InputError
    from linreg.errors import LinregWarning as LinregWarning
    from linreg.fit.base import Fit as Fit
    from linreg.fit.descent.fitter import gradient_descent as gradient_descent
    from linreg.fit.descent.result import DescentFit as DescentFit
    from linreg.fit.loading import load as load
    from linreg.fit.ols.absorbed import AbsorbedFit as AbsorbedFit
    from linreg.fit.ols.compare import compare as compare
    from linreg.fit.ols.fitters import ols as ols
    from linreg.fit.ols.fitters import polynomial as polynomial
    from linreg.fit.ols.result import OLSFit as OLSFit
    from linreg.fit.penalised.fitters import elastic_net as elastic_net
    from linreg.fit.penalised.fitters import lasso as lasso
    from linreg.fit.penalised.fitters import ridge as ridge
    from linreg.fit.penalised.path import PenaltyPath as PenaltyPath
    from linreg.fit.penalised.path import penalty_path as penalty_path
    from linreg.fit.penalised.result import PenalisedFit as PenalisedFit
    from linreg.fit.stream import Moments as Moments
    from linreg.inference.wald import FTest as FTest
    from linreg.report.summary import Summary as Summary
    from linreg.report.table import Table as Table
    from linreg.report.table import table as table
else:
    __getattr__ = _load
