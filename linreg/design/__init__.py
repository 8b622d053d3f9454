"""From tables, arrays and formulas to the numbers of a regression."""

from linreg.design.build import build_design, polynomial_design
from linreg.design.design import Design
from linreg.design.layout import Term
from linreg.design.limits import MAX_COLUMNS, MAX_WIDE_COLUMNS
from linreg.design.recipe import Recipe

__all__ = [
    "MAX_COLUMNS",
    "MAX_WIDE_COLUMNS",
    "Design",
    "Recipe",
    "Term",
    "build_design",
    "polynomial_design",
]
