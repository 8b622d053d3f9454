"""The result of a least-squares fit. Each statistic is computed when it is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from linreg.arrays import Floats
from linreg.caching import cached
from linreg.design import predict
from linreg.errors import InputError
from linreg.fit.base import coefficient_index, coefficient_names, fit_class, no_rows
from linreg.fit.ols.effects import LinearEffects
from linreg.fit.ols.level_state import level_entries, read_levels
from linreg.fit.ols.notes import announced_test
from linreg.fit.ols.state import covariance_entries, read_covariance, read_solution
from linreg.inference import goodness, prediction, wald
from linreg.inference.assumptions import check_assumptions
from linreg.inference.combinations import (
    Estimates,
    coefficient_covariance,
    coefficient_std_errors,
    of_coefficients,
)
from linreg.inference.distributions import check_level
from linreg.inference.influence import COLUMNS, Corrections, find_corrections, influence
from linreg.inference.long_factor_terms import LongFactorTerms
from linreg.inference.names import Names
from linreg.inference.terms import Terms, anova
from linreg.solve.levels.solution import LevelSolution

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from linreg.design import Design, Recipe
    from linreg.design.matrix import Matrix
    from linreg.design.types import Column, Predictors, Unseen
    from linreg.fit.record import Record
    from linreg.report.selection import Patterns
    from linreg.report.summary import Summary
    from linreg.solve.lstsq.solution import Solution


@fit_class
class OLSFit(LinearEffects):
    """A least-squares fit, from :func:`linreg.ols` or :func:`linreg.polynomial`.

    Every standard error, interval and test uses the covariance chosen for the fit.

    Attributes
    ----------
    n_obs : int
        The number of rows fitted, which leaves out incomplete rows and rows of zero weight.
    r_squared : float
        The share of the response's weighted variation that the model explains. With no
        intercept, variation is measured about zero.
    notes : tuple of str
        Whatever was dropped, aliased or undefined. The summary repeats these.

    Examples
    --------
    >>> import linreg
    >>> fit = linreg.ols("mpg ~ wt", linreg.datasets.mtcars())
    >>> fit.std_errors.round(3).to_dict()
    {'Intercept': 1.878, 'wt': 0.559}
    >>> fit.n_obs, fit.df_residual, round(fit.r_squared, 3), round(fit.aic, 1)
    (32, 30, 0.753, 166.0)
    """

    _kind: ClassVar[str] = "ols"

    _weighted: bool
    _log_weight_sum: float
    # The fit with all the rows, if this one holds only a sample of them.
    _whole: Self | None = None

    @property
    def cov_type(self) -> str:
        """``"classical"``, ``"HC0"`` to ``"HC3"``, ``"HAC"`` or ``"clustered"``."""
        return "clustered" if self._covariance.clustered else self._covariance.method

    @property
    def std_errors(self) -> pd.Series:
        """The standard error of each coefficient."""
        return self._per_term(coefficient_std_errors(self._solution, self._covariance), "std_error")

    @property
    def t_values(self) -> pd.Series:
        """Each coefficient over its standard error."""
        return self._per_term(self._estimates.t, "t")

    @property
    def df_tests(self) -> pd.Series:
        """The degrees of freedom of each coefficient's test and interval.

        They are ``df_residual``, or the clusters less one under CR0 and CR1, or Satterthwaite's
        under CR2. They are NaN where the standard error is.
        """
        return self._per_term(np.asarray(self._estimates.df), "df")

    @property
    def p_values(self) -> pd.Series:
        """Two-sided, from Student's t on ``df_tests`` degrees of freedom."""
        return self._per_term(self._estimates.p, "p")

    @property
    def cov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients."""
        values = coefficient_covariance(self._solution, self._covariance)
        return _frame(values, coefficient_index(self._recipe), coefficient_index(self._recipe))

    @property
    def df_residual(self) -> int:
        """The number of rows, less the number of coefficients that are not aliased."""
        return goodness.df_residual(self._solution)

    @property
    def residual_std(self) -> float:
        """The estimate of σ, the standard deviation of the error in a row of weight 1."""
        return self._covariance.sigma

    @property
    def adj_r_squared(self) -> float:
        """R², adjusted for the number of coefficients."""
        return goodness.adj_r_squared(self._solution)

    @property
    def f_statistic(self) -> float:
        """F for the hypothesis that every coefficient but the intercept is zero."""
        return self._overall_test.f

    @property
    def f_p_value(self) -> float:
        """The p-value of ``f_statistic``."""
        return self._overall_test.p

    @property
    def log_likelihood(self) -> float:
        """The maximised log-likelihood, for normal errors."""
        return goodness.log_likelihood(self._solution, self._log_weight_sum)

    @property
    def aic(self) -> float:
        """Akaike's criterion. As in R, the variance counts as a parameter."""
        return goodness.aic(self._solution, self._log_weight_sum)

    @property
    def bic(self) -> float:
        """Schwarz's criterion. As in R, the variance counts as a parameter."""
        return goodness.bic(self._solution, self._log_weight_sum)

    def conf_int(self, level: float = 0.95) -> pd.DataFrame:
        """A confidence interval for each coefficient.

        Parameters
        ----------
        level : float
            The coverage, between 0 and 1.

        Returns
        -------
        pandas.DataFrame
            ``lower`` and ``upper``, with a row for each coefficient.

        Examples
        --------
        >>> import linreg
        >>> fit = linreg.ols("mpg ~ wt", linreg.datasets.mtcars())
        >>> fit.conf_int(0.9).round(2)
                   lower  upper
        Intercept  34.10  40.47
        wt         -6.29  -4.40
        """
        bounds = np.column_stack(self._estimates.bounds(level))
        return _frame(bounds, coefficient_index(self._recipe), ["lower", "upper"])

    def predict_interval(
        self,
        new: Predictors,
        kind: Literal["prediction", "confidence"] = "prediction",
        level: float = 0.95,
        *,
        weights: Column | float | None = None,
        unseen: Unseen = "error",
    ) -> pd.DataFrame:
        """Predict each row of ``new``, with an interval.

        Parameters
        ----------
        new : table or array
            The predictors, as they were given to the fitter. Dask input gives a lazy result.
        kind : {"prediction", "confidence"}
            Bounds for one new observation, or for the mean response.
        level : float
            The coverage, between 0 and 1.
        weights : float, str or array_like, optional
            The weights of the new rows, for prediction intervals: one number, a column name
            or values. A weighted fit needs them.
        unseen : {"error", "nan", "average"}
            As for :meth:`predict`. The bounds are then those of the average level, and do not
            allow for how far a new level may lie from it.

        Returns
        -------
        pandas.DataFrame
            ``fit``, ``lower`` and ``upper``, under the labels of ``new``.

        Examples
        --------
        >>> import linreg
        >>> fit = linreg.ols("mpg ~ wt", linreg.datasets.mtcars())
        >>> fit.predict_interval({"wt": [3.0]}).round(2)
             fit  lower  upper
        0  21.25  14.93  27.57
        """
        if kind not in ("prediction", "confidence"):
            raise InputError(f"kind must be 'prediction' or 'confidence', but is {kind!r}.")
        check_level(level)
        noisy = kind == "prediction"
        if noisy and self._weighted and weights is None:
            raise InputError(
                "The fit is weighted, so a new row's own variance is σ² / its weight. Pass the new "
                "rows' weights= as a number, a column name or values, or kind='confidence'."
            )
        weights = weights if noisy else None
        bounds = partial(prediction.intervals, self._solution, self._covariance, level, noisy)
        columns = ["fit", "lower", "upper"]
        return predict(self._recipe, new, bounds, columns, weights, self._uses_every_column, unseen)

    def influence(self) -> pd.DataFrame:
        """How much each row sways the fit.

        On Dask the result is lazy, but the first call reads the data to look for far outliers.

        Returns
        -------
        pandas.DataFrame
            ``leverage``, ``std_residual``, ``student_residual``, ``cooks_distance`` and
            ``dffits``. A row of leverage 1 has NaN for the other four.

        Examples
        --------
        >>> import linreg
        >>> fit = linreg.ols("mpg ~ wt", linreg.datasets.mtcars())
        >>> fit.influence()["cooks_distance"].idxmax()
        'Chrysler Imperial'
        """
        rows = self._rows("influence()")
        table = partial(influence, self._solution, (self._whole or self)._corrections)
        return rows.per_row(table, COLUMNS)

    def anova(self, type: Literal[1, 2, 3] = 1) -> pd.DataFrame:
        """The analysis of variance: an F test of each term.

        Parameters
        ----------
        type : {1, 2, 3}
            Type 1 tests each term after those before it. Type 2 tests it after all the
            terms that do not contain it. Type 3 tests it after all the others, as under sum
            contrasts, whatever the coding.

        Returns
        -------
        pandas.DataFrame
            The ``df``, ``sum_sq``, ``f`` and ``p`` of each term, and then of the residuals.

        Examples
        --------
        >>> import linreg
        >>> fit = linreg.ols("mpg ~ wt + C(cyl)", linreg.datasets.mtcars())
        >>> fit.anova(type=2).round(3)
                   df   sum_sq       f      p
        wt          1  118.204  18.080  0.000
        C(cyl)      2   95.263   7.286  0.003
        Residuals  28  183.059     NaN    NaN
        """
        if type not in (1, 2, 3):
            raise InputError(f"type must be 1, 2 or 3, but is {type!r}.")
        if type == 1:
            effects = self._terms.in_sequence()
        elif type == 2:
            effects = self._terms.marginal(self._unchecked_rows("anova(type=2)"))
        else:
            effects = self._terms.type3()
        rows = anova(self._solution, self._covariance, effects)
        labels = [*(term.name for term in self._recipe.terms), "Residuals"]
        return _frame(rows, labels, ["df", "sum_sq", "f", "p"])

    def vif(self) -> pd.Series:
        """How many times the other terms inflate each term's variance.

        Returns
        -------
        pandas.Series
            For a term with several columns, Fox and Monette's generalised VIF. It is infinite
            for a term that takes part in aliasing.

        Examples
        --------
        >>> import linreg
        >>> fit = linreg.ols("mpg ~ wt + hp", linreg.datasets.mtcars())
        >>> fit.vif().round(2).to_dict()
        {'wt': 1.77, 'hp': 1.77}
        """
        import pandas as pd

        factors = self._terms.variance_inflation(self._unchecked_rows("vif()"))
        return pd.Series(factors, [term.name for term in self._recipe.terms], float, "vif")

    def test(self, hypothesis: str | Sequence[str]) -> wald.FTest:
        """The F test of linear equations in the coefficients.

        Parameters
        ----------
        hypothesis : str or list of str
            Equations separated by commas, with names as in ``coef``. A factor's name tests all
            its coefficients against zero, unless an interaction contains it.

        Returns
        -------
        FTest
            With ``f``, ``df``, ``df_residual`` and ``p``.

        Examples
        --------
        >>> import linreg
        >>> fit = linreg.ols("mpg ~ wt + hp + qsec", linreg.datasets.mtcars())
        >>> fit.test("hp = 0, qsec = 0")
        FTest(f=6.94229, df=2, df_residual=28, p=0.00356)
        """
        names = Names(self._recipe, coefficient_names(self._recipe))
        effects = self._terms.restrictions(hypothesis, names)
        test = wald.f_test(self._solution, self._covariance, effects)
        return announced_test(test, self._covariance)

    def check_assumptions(self) -> pd.DataFrame:
        """Test the errors for constant spread, independence in row order, and normality.

        Returns
        -------
        pandas.DataFrame
            The ``statistic``, ``p`` and ``meaning`` at the 5% level, for the Breusch-Pagan,
            Durbin-Watson and Jarque-Bera tests.

        Examples
        --------
        >>> import linreg
        >>> fit = linreg.ols("mpg ~ wt", linreg.datasets.mtcars())
        >>> fit.check_assumptions()["p"].round(2).to_dict()
        {'Breusch-Pagan': 0.84, 'Durbin-Watson': 0.02, 'Jarque-Bera': 0.3}
        """
        checks = check_assumptions(self._rows("check_assumptions()"), self._solution)
        return _frame(list(checks.values()), list(checks), ["statistic", "p", "meaning"])

    def summary(
        self, level: float = 0.95, *, keep: Patterns = None, drop: Patterns = None
    ) -> Summary:
        """The coefficients with their tests, and the statistics of the whole fit.

        Parameters
        ----------
        level : float
            The coverage of the confidence intervals.
        keep, drop : str or list of str, optional
            The terms or coefficients to show, in that order, or to leave out. ``*`` stands for
            any text. With no ``keep``, a factor of more than 12 coefficients folds into one line.

        Returns
        -------
        Summary
            It prints as text, shows as HTML, and exports to LaTeX and Markdown.

        Examples
        --------
        >>> import linreg
        >>> fit = linreg.ols("mpg ~ wt", linreg.datasets.mtcars())
        >>> fit.summary().table["t"].round(2).to_dict()
        {'Intercept': 19.86, 'wt': -9.56}
        """
        from linreg.fit.ols.summary import Findings, summarise
        from linreg.report.summary import narrowed

        findings = Findings(
            self._recipe,
            self._solution,
            self._covariance,
            self._estimates,
            self._overall_test,
            self._weighted,
            self._log_weight_sum,
            self.notes,
        )
        return narrowed(summarise(findings, level), self._recipe, keep, drop)

    def plot(self) -> Figure:
        """Draw the four diagnostic plots.

        Returns
        -------
        matplotlib.figure.Figure
            Residuals against fitted, normal Q-Q, scale-location, and residuals against leverage.

        Examples
        --------
        >>> import linreg
        >>> fit = linreg.ols("mpg ~ wt", linreg.datasets.mtcars())
        >>> len(fit.plot().axes)
        4
        """
        from linreg.plots import diagnostics

        return diagnostics(self)

    def _state(self) -> dict[str, Any]:
        state = {
            "weighted": self._weighted,
            "log_weight_sum": self._log_weight_sum,
            "covariance": covariance_entries(self._covariance),
        }
        if isinstance(self._solution, LevelSolution):
            return state | {"long_factor": level_entries(self._solution)}
        return state | {"solution": self._solution.to_dict()}

    @classmethod
    def _fields_from(cls, state: Record, recipe: Recipe) -> dict[str, Any]:
        solution: Solution
        if state.has("long_factor"):
            solution = read_levels(state.record("long_factor"), recipe)
        else:
            solution = read_solution(state, "solution", recipe.n_columns, recipe.intercept)
        return {
            "_solution": solution,
            "_covariance": read_covariance(state.record("covariance"), solution, recipe),
            "_weighted": state.flag("weighted"),
            "_log_weight_sum": state.number("log_weight_sum"),
        }

    def _predictions(self, matrix: Matrix) -> Floats:
        return prediction.predictions(self._solution, matrix)

    def _on_sample(self, sample: Design) -> Self:
        return replace(self, _design=sample, _whole=self)

    @property
    def _error_method(self) -> str:
        from linreg.fit.ols.summary import error_method

        return error_method(self._covariance)

    @cached
    def _corrections(self) -> Corrections:
        return find_corrections(self._rows("influence()"), self._solution)

    @cached
    def _estimates(self) -> Estimates:
        return of_coefficients(self._solution, self._covariance)

    @cached
    def _overall_test(self) -> wald.FTest:
        return wald.f_test(self._solution, self._covariance, self._terms.overall())

    @property
    def _terms(self) -> Terms:
        if isinstance(self._solution, LevelSolution):
            return LongFactorTerms(self._solution, self._recipe)
        return Terms(self._solution, self._recipe)

    def _unchecked_rows(self, purpose: str) -> Design:
        """For work that seldom reads them, and checks them if it does."""
        if self._design is None:
            raise no_rows(purpose)
        return self._design


def _frame(values: Any, index: Any, columns: Any) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(values, index=index, columns=columns)
