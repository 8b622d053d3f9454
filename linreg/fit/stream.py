"""Fit a stream of chunks by adding up their moments."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, NoReturn

from linreg.design import Design, Recipe, build_design
from linreg.design.design import MemoryDesign
from linreg.design.rows.selection import NoRowsError, Tally
from linreg.design.types import Column, Predictors, Values
from linreg.errors import InputError
from linreg.linalg import moments as engine
from linreg.solve.lstsq.passes import MomentsPass, lasting_moments


@dataclass(frozen=True, eq=False, repr=False)
class Moments:
    """The sums of products of ``[1, X, y]`` over some rows. Moments add up, and keep no rows.

    Pass a sum in place of ``(X, y)`` to :func:`ols` or :func:`penalty_path`, or to
    :func:`ridge`, :func:`lasso` or :func:`elastic_net` with a ``penalty``.

    Examples
    --------
    >>> import linreg
    >>> cars = linreg.datasets.mtcars()
    >>> chunks = (cars[start : start + 10] for start in range(0, 32, 10))
    >>> total = sum(linreg.Moments.of(chunk[["disp"]], chunk["mpg"]) for chunk in chunks)
    >>> total
    <Moments of 32 rows>
    >>> linreg.ols(total).coef.round(4).to_dict()
    {'Intercept': 29.5999, 'disp': -0.0412}
    """

    _tally: Tally
    _sums: _Sums | None

    @classmethod
    def of(cls, X: Predictors, y: Values, *, weights: Column | None = None) -> Moments:
        """The moments of one chunk. Incomplete rows are left out, and the fit reports them.

        Parameters
        ----------
        X : array_like or table
            The predictors. Every chunk needs the same numeric columns, in the same order.
        y : array_like
            The response.
        weights : array_like, optional
            A row's variance is taken to be σ² / weight, and a row of weight zero is left out.

        Returns
        -------
        Moments
            Add it to those of other chunks with ``+`` or ``sum``.

        Examples
        --------
        >>> import linreg
        >>> linreg.Moments.of([1, 2, 3], [2, 4, 7]) + linreg.Moments.of([4, 5], [8, 11])
        <Moments of 5 rows>
        """
        if isinstance(X, str):
            raise InputError(
                "Moments.of takes (X, y), since one chunk cannot know all of a formula's levels "
                "and scales. For a formula, give the fitter a Dask frame."
            )
        try:
            design = build_design(X, y, weights=weights)
        except NoRowsError as empty:
            return cls(empty.tally, None)
        if not isinstance(design, MemoryDesign):
            raise InputError("Moments.of takes a chunk in memory. Give Dask data to the fitter.")
        if design.recipe.factors:
            raise InputError(
                f"{next(iter(design.recipe.factors))!r} is not numeric, and one chunk cannot know "
                "all its levels. Code it as 0/1 columns, or give the fitter a Dask frame."
            )
        plain = lasting_moments(replace(design.matrix, weights=None))
        weighted = lasting_moments(design.matrix) if design.weighted else plain
        return cls(design.tally, _Sums(design.recipe, weighted, plain))

    @property
    def n_obs(self) -> int:
        """The number of rows summed."""
        return self._tally.n_used

    def __add__(self, other: Moments) -> Moments:
        if not isinstance(other, Moments):
            return NotImplemented
        a, b = self._sums, other._sums
        return Moments(self._tally + other._tally, a + b if a and b else a or b)

    def __radd__(self, other: int) -> Moments:
        """Lets ``sum`` start from zero."""
        return self if other == 0 else NotImplemented

    def __repr__(self) -> str:
        return f"<Moments of {self.n_obs:,} rows>"


# What ``sum`` gives, which to a type checker may be its starting zero.
SummedMoments = Moments | Literal[0]


def design_of(first: Any, second: Any, *, intercept: bool, **options: Any) -> Design:
    """What a fitter was given: moments, or else the arguments of ``build_design``."""
    if not isinstance(first, Moments):
        return build_design(first, second, intercept=intercept, **options)
    extras = [options.get(name) for name in ("data", "weights", "cluster", "folds")]
    if any(extra is not None for extra in (second, *extras)):
        raise InputError(
            "Moments keep no rows, so they take no y, data, weights, cluster or folds. "
            "Give y and the weights to Moments.of."
        )
    first._tally.require_rows()
    assert first._sums is not None
    return _Summed(first._sums, first._tally, intercept)


@dataclass(frozen=True)
class _Sums:
    """``plain`` ignores the weights, which is how aliasing is judged."""

    recipe: Recipe
    weighted: engine.Moments
    plain: engine.Moments

    def __add__(self, other: _Sums) -> _Sums:
        if self.recipe.names != other.recipe.names:
            raise InputError(
                f"One chunk has the columns {self.recipe.names} and another "
                f"{other.recipe.names}. Give every chunk the same columns, in the same order."
            )
        plain = self.plain + other.plain
        unweighted = self.weighted is self.plain and other.weighted is other.plain
        return _Sums(self.recipe, plain if unweighted else self.weighted + other.weighted, plain)


class _Summed(Design):
    """A design whose rows are gone, and whose moments remain."""

    lazy = True

    def __init__(self, sums: _Sums, tally: Tally, intercept: bool) -> None:
        self.recipe = replace(sums.recipe, intercept=bool(intercept))
        self.weighted = sums.weighted is not sums.plain
        self._sums, self._tally = sums, tally

    @property
    def notes(self) -> tuple[str, ...]:
        return self._tally.notes

    def total(self, function: Callable[[Any], Any]) -> Any:
        if not isinstance(function, MomentsPass):
            self._refuse()
        stored = self._sums.weighted if function.weighted else self._sums.plain
        # These carry their own error estimate, so more slices only sharpen the solver.
        return replace(stored, slices=max(stored.slices, function.slices))

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise InputError(
            "This needs the rows, and moments keep none. From moments you can have classical "
            "errors, a given penalty, and predictions. For the rest, fit the rows or a Dask frame."
        )

    total_with = total_of_inputs = per_row = find_rows = selected = mapped = sample = _refuse
    matrix = property(_refuse)

    def check_unchanged(self) -> None:
        """Moments cannot change."""
