"""The coefficients at every penalty."""

from __future__ import annotations

from typing import TYPE_CHECKING

from linreg.arrays import Floats
from linreg.design import MAX_WIDE_COLUMNS, Recipe, predict
from linreg.design.types import Column, Formula, Predictors, Table, Unseen, Values
from linreg.fit import settings
from linreg.fit.base import coefficient_index
from linreg.fit.keywords import by_either_name
from linreg.fit.notes import announced
from linreg.fit.penalised.conversions import explaining_alpha
from linreg.fit.penalised.notes import aliasing_notes
from linreg.fit.penalised.penalty_factors import PenaltyFactor, factors_of
from linreg.fit.stream import SummedMoments, design_of
from linreg.progress import Progress
from linreg.solve.enet.grid import default_grid
from linreg.solve.enet.regression import regression_of
from linreg.solve.enet.scaling import Scaling
from linreg.solve.enet.solution import Solutions

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class PenaltyPath:
    """Certified solutions along a grid of penalties. Each array that it gives is yours to change.

    :func:`linreg.penalty_path` builds it.

    Examples
    --------
    >>> import linreg
    >>> path = linreg.penalty_path("mpg ~ .", linreg.datasets.mtcars())
    >>> path, bool(path.gaps.max() < 1e-9)
    (<PenaltyPath: 100 penalties from 10.29 to 0.001029, 10 predictors>, True)
    """

    def __init__(
        self, recipe: Recipe, penalties: Floats, solved: Solutions, predictor_std: Floats
    ) -> None:
        self._recipe, self._penalties, self._solved = recipe, penalties, solved
        self._predictor_std = predictor_std

    @property
    def penalties(self) -> Floats:
        """The penalties, largest first unless they were given in another order."""
        return self._penalties.copy()

    @property
    def coef(self) -> pd.DataFrame:
        """A row for each penalty, in the data's units, with ``"Intercept"`` first."""
        import pandas as pd

        return pd.DataFrame(
            self._solved.coef(self._recipe.intercept),
            index=pd.Index(self.penalties, name="penalty"),
            columns=coefficient_index(self._recipe),
            copy=False,
        )

    @property
    def gaps(self) -> Floats:
        """The certificate of each row of ``coef``, as for :attr:`PenalisedFit.gap`."""
        return self._solved.gaps.copy()

    @property
    def r_squared(self) -> Floats:
        """The share of the response's variation that each row of ``coef`` explains."""
        return 1 - self._solved.unexplained

    def predict(self, new: Predictors, unseen: Unseen = "error") -> pd.DataFrame:
        """Predict each row of ``new`` at every penalty, and NaN for an incomplete row.

        Parameters
        ----------
        new : table or array
            The predictors, as they were given to the fitter. Dask input gives a lazy result.
        unseen : {"error", "nan", "average"}
            What becomes of a level that the fit never saw, as for :meth:`PenalisedFit.predict`.

        Returns
        -------
        pandas.DataFrame
            Under the labels of ``new``, with a column for each penalty.

        Examples
        --------
        >>> import linreg
        >>> path = linreg.penalty_path("mpg ~ wt", linreg.datasets.mtcars(), penalties=[9, 1])
        >>> path.predict({"wt": [2.5]}).round(2).to_dict("list")
        {9.0: [20.57], 1.0: [23.55]}
        """
        return predict(
            self._recipe, new, self._solved.predict, self._penalties.tolist(), unseen=unseen
        )

    def plot(self) -> Figure:
        """Draw each coefficient against the penalty.

        Returns
        -------
        matplotlib.figure.Figure
            The ten coefficients of largest standardised size are named.

        Examples
        --------
        >>> import linreg
        >>> figure = linreg.penalty_path("mpg ~ wt + hp", linreg.datasets.mtcars()).plot()
        >>> figure.axes[0].get_xlabel()
        'Penalty'
        """
        from linreg import plots

        return plots.figure_of(plots.path(self))

    def __repr__(self) -> str:
        penalties = self._penalties
        return (
            f"<PenaltyPath: {len(penalties):,} penalties from {penalties[0]:.4g} to "
            f"{penalties[-1]:.4g}, {len(self._recipe.names):,} predictors>"
        )


@by_either_name
@explaining_alpha
def penalty_path(
    formula_or_X: Formula | Predictors | SummedMoments,
    y: Column | Table | None = None,
    *,
    data: Table | None = None,
    weights: Column | None = None,
    intercept: bool = True,
    l1_ratio: float = 1.0,
    penalties: Values | None = None,
    standardize: bool = True,
    penalty_factor: PenaltyFactor | None = None,
) -> PenaltyPath:
    """Solve the elastic net at many penalties, for little more than the cost of one.

    Parameters
    ----------
    formula_or_X : str or array_like
        A formula such as ``"y ~ x + C(g)"``, or the predictors, as for :func:`ols`.
    y : array_like or table
        The response for ``X``, or the table for a formula.
    data : table, optional
        The table for a formula, by keyword.
    weights : str or array_like, optional
        A column name or values. The MSE becomes a weighted mean, so only their ratios matter.
    intercept : bool
        False fits no intercept. The intercept is never penalised.
    l1_ratio : float
        From 0 (ridge) to 1 (lasso).
    penalties : array_like, optional
        In any order. The default is 100 that are taken from the data, largest first.
    penalty_factor : dict or array_like, optional
        Multiplies the penalty of each term or column that it names, as in ``{"treated": 0}``.
        Zero leaves it free, and the others have 1. An array has a factor for every column.
    standardize : bool
        True penalises predictors scaled to unit population standard deviation, and reports
        coefficients in the data's units. False penalises the coefficients as they are.

    Returns
    -------
    PenaltyPath
        The coefficients, R² and certificate at each penalty.

    Examples
    --------
    >>> import linreg
    >>> path = linreg.penalty_path("mpg ~ wt + hp", linreg.datasets.mtcars(), penalties=[9, 1])
    >>> path.coef.round(3).to_numpy().tolist()
    [[22.252, -0.672, 0.0], [35.565, -3.565, -0.027]]
    """
    l1_ratio = settings.checked_ratio(l1_ratio)
    standardize = settings.checked_flag("standardize", standardize)
    design = design_of(
        formula_or_X,
        y,
        data=data,
        weights=weights,
        intercept=intercept,
        max_columns=MAX_WIDE_COLUMNS,
    )
    recipe = design.recipe
    scaling = Scaling(recipe.intercept, standardize, factors_of(penalty_factor, recipe))
    regression = regression_of(design, scaling, recipe)
    if penalties is None:
        grid = default_grid(regression.problem(), l1_ratio)
    else:
        grid = settings.checked_penalties(penalties, len(recipe.names))
    with Progress("Solving the path", len(grid)) as bar:
        solved, aliased = regression.path(grid, l1_ratio, bar)
    announced(*design.notes, *aliasing_notes(recipe, aliased, grid.min()))
    return PenaltyPath(design.recipe, grid, solved, regression.problem().predictor_std)
