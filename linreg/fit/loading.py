"""From a saved file back to a fit of its kind."""

from __future__ import annotations

import os
from typing import Any

from linreg.design import recipe_from_dict
from linreg.errors import InputError
from linreg.fit.base import Fit
from linreg.fit.descent.result import DescentFit
from linreg.fit.migrations import upgraded
from linreg.fit.ols.absorbed import AbsorbedFit
from linreg.fit.ols.result import OLSFit
from linreg.fit.penalised.result import PenalisedFit
from linreg.fit.record import Record
from linreg.fit.saving import read_document

# A file only ever picks its class from this table.
KINDS: dict[str, type[Fit]] = {
    each._kind: each for each in (OLSFit, AbsorbedFit, PenalisedFit, DescentFit)
}


# Only the file knows its kind. As `Fit`, a type checker would refuse `load(path).predict_interval`.
def load(path: str | os.PathLike[str]) -> Any:
    """Read a fit that ``fit.save(path)`` wrote. Loading never runs code from the file.

    Parameters
    ----------
    path : str or path
        A file that this or any earlier version of linreg saved.

    Returns
    -------
    OLSFit, AbsorbedFit, PenalisedFit or DescentFit
        Of the kind that was saved. It predicts and reports exactly as the original did.
        Results for each fitted row, such as ``residuals``, raise an error.

    Raises
    ------
    InputError
        If the file is cut short, damaged, not a saved fit, or from a newer linreg.

    Examples
    --------
    >>> import linreg, pathlib, tempfile
    >>> fit = linreg.ols("mpg ~ wt", linreg.datasets.mtcars())
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fit.save(pathlib.Path(folder, "cars.json"))
    ...     linreg.load(pathlib.Path(folder, "cars.json"))
    <OLSFit: mpg ~ wt, 32 rows>
    """
    document = read_document(path)
    try:
        return _restore(document)
    except InputError as error:
        raise InputError(f"'{os.fspath(path)}' is damaged: {error}. Save the fit again.") from error


def _restore(document: Record) -> Fit:
    for key in ("version", "n_obs"):
        if document.count(key) < 1:
            raise document.fault(key, "must be at least 1")
    kind, document = KINDS[document.text("kind", KINDS)], upgraded(document)
    recipe = document.build("recipe", recipe_from_dict)
    if bool(recipe.absorbed) != (kind is AbsorbedFit):
        raise document.fault("kind", "contradicts the recipe")
    return kind(
        _recipe=recipe,
        _design=None,
        notes=document.texts("notes"),
        n_obs=document.count("n_obs"),
        r_squared=document.number("r_squared"),
        **kind._fields_from(document.record("state"), recipe),
    )
