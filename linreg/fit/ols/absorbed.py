"""The result of a least-squares fit whose formula has a ``|``."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import numpy as np

from linreg.arrays import Floats
from linreg.caching import cached
from linreg.design import predict
from linreg.errors import InputError, warn
from linreg.fit.base import fit_class
from linreg.fit.notes import LISTED, listed
from linreg.fit.ols.absorbed_state import effects_entries, read_effects
from linreg.fit.ols.result import OLSFit
from linreg.inference.absorbed import Leverage
from linreg.inference.goodness import within_r_squared
from linreg.inference.influence import COLUMNS
from linreg.solve.absorb.effects import FixedEffects

if TYPE_CHECKING:
    import pandas as pd

    from linreg.design import Recipe
    from linreg.design.matrix import Matrix
    from linreg.design.types import Predictors, Unseen
    from linreg.fit.record import Record
    from linreg.solve.lstsq.solution import Solution


@fit_class
class AbsorbedFit(OLSFit):
    """A least-squares fit with absorbed effects, from ``ols("y ~ x | firm + year", data)``.

    It has the slopes, errors and predictions of the same model with dummies. ``coef`` holds the
    slopes alone, and ``f_statistic``, ``anova`` and ``vif`` take the effects as given.

    Attributes
    ----------
    n_obs : int
        The number of rows fitted. It leaves out incomplete rows, rows of zero weight, and
        singletons, which are alone in a level.
    r_squared : float
        The share of the response's weighted variation that slopes and effects explain together.
    notes : tuple of str
        Whatever was dropped, aliased or undefined. The summary repeats these.

    Examples
    --------
    >>> import linreg
    >>> fit = linreg.ols("mpg ~ wt | cyl + gear", linreg.datasets.mtcars())
    >>> fit.coef.round(3).to_dict(), fit.df_residual, round(fit.within_r_squared, 3)
    ({'wt': -3.436}, 26, 0.398)
    """

    _kind: ClassVar[str] = "absorbed"

    _effects: FixedEffects

    @property
    def fixed_effects(self) -> dict[str, pd.Series]:
        """For each absorbed factor, the effect of each level.

        The factor with the most levels carries the constant. Each of the others has 0 for its
        first level in each connected component, and levels compare only within a component.
        """
        import pandas as pd

        found = {}
        for term, factor in zip(self._recipe.absorbed, self._effects.factors, strict=True):
            index = pd.MultiIndex.from_arrays(list(factor.levels), names=term)
            labels = index if len(term) > 1 else index.get_level_values(0)
            found[":".join(term)] = pd.Series(factor.effects[:-1], labels, name="effect", copy=True)
        return found

    @property
    def within_r_squared(self) -> float:
        """The share that the slopes explain of the variation that the effects leave."""
        return within_r_squared(self._solution)

    @property
    def fitted(self) -> pd.Series:
        """The prediction for each row fitted, under the row's own label. Lazy on Dask."""
        return self._rows("fitted").per_row(partial(_fitted, self._solution), "fitted")

    @property
    def model(self) -> NoReturn:
        """Not available: a :class:`linreg.spec.Model` has no place for absorbed effects."""
        raise needs_dummies("model", "a coefficient for each level")

    def predict(self, new: Predictors, unseen: Unseen = "error") -> pd.Series:
        """Predict one value for each row of ``new``, and NaN for an incomplete row.

        Parameters
        ----------
        new : table
            The predictors and the absorbed columns. Dask input gives a lazy result.
        unseen : {"error", "nan", "average"}
            What a level gets if the fit never saw it, or dropped it as a singleton: an error,
            NaN, or the mean effect of its factor over the fitted rows.

        Returns
        -------
        pandas.Series
            Under the labels of ``new``. A row that the fitted data cannot estimate is NaN too,
            such as one whose levels are not connected to each other.

        Examples
        --------
        >>> import linreg
        >>> fit = linreg.ols("mpg ~ wt | cyl", linreg.datasets.mtcars())
        >>> fit.predict({"wt": [3.0, 3.0], "cyl": [6, 12]}, unseen="average").round(2).tolist()
        [20.12, 20.79]
        """
        function = partial(_predictions, self._recipe, self._effects, unseen)
        return predict(self._recipe, new, function, "fit", unseen=unseen)

    def predict_interval(self, *arguments: object, **options: object) -> NoReturn:
        """Not available: absorbed effects have no standard errors."""
        raise needs_dummies("predict_interval()", "the standard errors of the effects")

    def means(self, *arguments: object, **options: object) -> NoReturn:
        """Not available: a mean includes the effects. Its differences, ``pairs``, do not."""
        raise needs_dummies("means()", "the standard errors of the effects")

    def check_assumptions(self) -> NoReturn:
        """Not available: these tests need the dummies as columns."""
        raise needs_dummies("check_assumptions()", "a column for each level")

    def influence(self) -> pd.DataFrame:
        """How much each row sways the fit, effects included.

        The absorbed factors other than the largest may have up to 500 levels together.

        Returns
        -------
        pandas.DataFrame
            ``leverage``, ``std_residual``, ``student_residual``, ``cooks_distance`` and
            ``dffits``. A row of leverage 1 has NaN for the other four. Lazy on Dask.

        Examples
        --------
        >>> import linreg
        >>> fit = linreg.ols("mpg ~ wt | cyl", linreg.datasets.mtcars())
        >>> fit.influence()["cooks_distance"].idxmax()
        'Chrysler Imperial'
        """
        rows, leverage = self._rows("influence()"), (self._whole or self)._leverage
        return leverage.with_dummies.rows(rows).per_row(leverage.influence, COLUMNS)

    @cached
    def _leverage(self) -> Leverage:
        rows, remedy = self._rows("influence()"), "Look at fit.residuals instead."
        return Leverage.of(rows, self._solution, self._effects.sizes, "Influence", remedy)

    def _state(self) -> dict[str, Any]:
        return OLSFit._state(self) | {"absorbed": effects_entries(self._effects)}

    @classmethod
    def _fields_from(cls, state: Record, recipe: Recipe) -> dict[str, Any]:
        fields = OLSFit._fields_from(state, recipe)
        effects = read_effects(state.record("absorbed"), recipe, fields["_solution"])
        return fields | {"_effects": effects}


def needs_dummies(purpose: str, need: str) -> InputError:
    return InputError(
        f"{purpose} needs {need}, which a fit with absorbed effects does not have. Write the "
        "factors before the '|', as in y ~ x + C(firm)."
    )


def _fitted(solution: Solution, matrix: Matrix) -> Floats:
    raw = matrix.untransformed
    assert raw is not None
    assert raw.response is not None
    return raw.plus_offset(raw.response - solution.residuals(matrix))


def _predictions(recipe: Recipe, effects: FixedEffects, unseen: Unseen, matrix: Matrix) -> Floats:
    codes = effects.codes(matrix)
    is_unseen = np.any([own < 0 for own in codes], axis=0)
    if unseen == "error" and is_unseen.any():
        raise _never_seen(recipe, matrix, codes)
    values, wanted = effects.predict(matrix, codes), ~is_unseen | (unseen == "average")
    estimable = effects.estimable(matrix, codes)
    if count := np.count_nonzero(wanted & ~estimable):
        warn(
            f"{count:,} of the new rows {'is' if count == 1 else 'are'} not estimable, and "
            "predicted as NaN. Such a row joins levels that the fitted rows do not connect, or "
            "breaks a relation that held in all of them (see fit.notes)."
        )
    return np.where(wanted & estimable, values, np.nan)


def _never_seen(recipe: Recipe, matrix: Matrix, codes: list[Any]) -> InputError:
    causes = []
    for term, groups, own in zip(recipe.absorbed, matrix.absorbed, codes, strict=True):
        if count := len(positions := np.unique(groups.codes[own < 0])):
            levels = zip(*groups.levels_at(positions[:LISTED]), strict=True)
            texts = [repr(":".join(map(str, level))) for level in levels]
            causes.append(
                f"{':'.join(term)!r} has the level{'s' * (count > 1)} "
                f"{listed(texts, count=count)}, which the fit never saw or dropped as singletons."
            )
    return InputError(
        f"{' '.join(causes)} To predict such rows, pass unseen='nan' for NaN, or "
        "unseen='average' for the mean effect of the factor's levels."
    )
