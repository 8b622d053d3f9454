"""From tables, arrays and formulas to the numbers of a regression.

Each part imports only those above it.

================= ==================================================================
``types``         The types of public arguments
``limits``        The stated limits
``double_double`` Columns with twice a float's digits
``fingerprint``   One pass that finds gaps, and will show if an array changes
``pieces``        Predictors as they came: columns of numbers, or a factor's codes
``groups``        The levels of an absorbed factor
``matrix``        The numbers, ``[1, X, y]``, which are all that a solver sees
``compressed``    A matrix of mostly zeros, as sparse columns
``mapped``        Rows that are changed on their way to a solver
``tables``        Any container as named columns of numbers or labels
``transforms``    The table of functions that a formula may call
``formula``       A formula's text as terms, with no data in sight
``recipe``        Terms with their levels and scales: what a saved fit keeps
``rows``          A recipe applied to one table
``request``       A fitter's arguments as a table and a draft recipe
``learning``      The draft completed from the rows
``prediction``    New data matched to a recipe
``design``        A recipe with its rows in memory
``dask``          The same on Dask partitions
``build``         The ways in
================= ==================================================================
"""

from linreg.design.build import build_design, polynomial_design, predict
from linreg.design.design import Design, MemoryDesign
from linreg.design.limits import MAX_COLUMNS, MAX_WIDE_COLUMNS
from linreg.design.recipe.layout import Term
from linreg.design.recipe.recipe import Recipe
from linreg.design.recipe.storage import recipe_from_dict, recipe_to_dict
from linreg.design.rows.selection import NoRowsError, Tally

__all__ = [
    "MAX_COLUMNS",
    "MAX_WIDE_COLUMNS",
    "Design",
    "MemoryDesign",
    "NoRowsError",
    "Recipe",
    "Tally",
    "Term",
    "build_design",
    "polynomial_design",
    "predict",
    "recipe_from_dict",
    "recipe_to_dict",
]
