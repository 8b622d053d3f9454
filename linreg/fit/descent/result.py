"""The result of gradient descent."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from linreg.arrays import Floats
from linreg.design.matrix import Matrix
from linreg.fit.base import Fit, coefficient_names, fit_class
from linreg.fit.ols.state import read_solution
from linreg.inference.prediction import predictions
from linreg.solve.descent.setting import Reached

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from linreg.design import Recipe
    from linreg.fit.record import Record
    from linreg.report.selection import Patterns
    from linreg.report.summary import Summary

# A fit this near the closed form agrees with it to the six digits that a summary shows.
CONVERGED = 1e-6


@fit_class
class DescentFit(Fit):
    """What :func:`linreg.gradient_descent` returns.

    Beside what every fit has, it holds the ``losses`` on the way, and how far it ended from the
    ``closed_form``.

    Attributes
    ----------
    learning_rate : float
        The rate that was given or chosen.
    whitened : bool
        Whether the rate acted on whitened columns, as a chosen one does.
    batch_size : int or None
        The rows in each step, or None for all of them.
    seed : int
        The seed that shuffled the rows into minibatches.
    n_obs, r_squared, notes
        As for every :class:`Fit`.

    Examples
    --------
    >>> import linreg
    >>> fit = linreg.gradient_descent("mpg ~ wt", linreg.datasets.mtcars())
    >>> fit.converged, bool(fit.losses[-1] < fit.losses[0])
    (True, True)
    """

    _kind = "gradient_descent"

    _solution: Reached
    learning_rate: float
    whitened: bool
    batch_size: int | None
    seed: int
    _losses: Floats
    _total_weight: float

    @property
    def losses(self) -> Floats:
        """The weighted mean squared error on all rows, before each epoch."""
        return self._losses.copy()

    @property
    def epochs(self) -> int:
        """The number of passes over the rows."""
        return len(self._losses)

    @property
    def loss(self) -> float:
        """The weighted mean squared error after the last epoch."""
        return self._mean_square(self._solution.residual_norm)

    @property
    def min_loss(self) -> float:
        """The loss of the closed form, which is the least possible."""
        return self._mean_square(self._solution.optimum.residual_norm)

    @property
    def closed_form(self) -> pd.Series:
        """The least-squares coefficients, which descent heads for."""
        return self._per_term(self._solution.optimum.coef, "closed_form")

    @property
    def distance(self) -> float:
        """How far the fit is from the closed form, in standard deviations of the response.

        It is the root mean square gap between their fitted values, so units do not affect it.
        """
        return self._solution.distance

    @property
    def converged(self) -> bool:
        """Whether ``distance`` is at most 1e-6."""
        return self.distance <= CONVERGED

    def summary(self, *, keep: Patterns = None, drop: Patterns = None) -> Summary:
        """The coefficients beside the closed form's, with the settings and the loss.

        Parameters
        ----------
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
        >>> fit = linreg.gradient_descent("mpg ~ wt", linreg.datasets.mtcars())
        >>> fit.summary(keep="wt").table["closed_form"].round(2).to_dict()
        {'wt': -5.34}
        """
        import pandas as pd

        from linreg.report.summary import Summary, narrowed

        table = pd.DataFrame({"estimate": self.coef, "closed_form": self.closed_form})
        whole = Summary("Gradient descent", self._facts(), table, self._statistics(), self.notes)
        return narrowed(whole, self._recipe, keep, drop)

    def plot(self) -> Figure:
        """The loss curve. For the residuals, use :func:`linreg.plots.diagnostics`.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import linreg
        >>> fit = linreg.gradient_descent("mpg ~ wt", linreg.datasets.mtcars())
        >>> fit.plot().axes[0].get_xlabel()
        'Epoch'
        """
        from linreg.plots import figure_of, loss_curve

        return figure_of(loss_curve(self))

    def _predictions(self, matrix: Matrix) -> Floats:
        return predictions(self._solution.optimum, matrix) + self._solution.excess(matrix)

    def _mean_square(self, norm: float) -> float:
        root = norm / math.sqrt(self._total_weight)
        return root * root

    def _facts(self) -> list[tuple[str, Any]]:
        recipe = self._recipe
        scale = "whitened columns" if self.whitened else "the data as given"
        shuffled = f"{self.batch_size or 0:,} rows, shuffled with seed {self.seed}"
        return [
            ("Formula", recipe.formula) if recipe.formula else ("Response", recipe.response),
            ("Rows", self.n_obs),
            ("Learning rate", f"{self.learning_rate:.4g}, on {scale}"),
            ("Batch", shuffled if self.batch_size else "all rows"),
            ("Epochs", self.epochs),
        ]

    def _statistics(self) -> list[tuple[str, Any]]:
        # Digits this far down are rounding, and would differ between processors.
        distance = "under 1e-09" if self.distance < 1e-9 else f"{self.distance:.3g}"
        verdict = "converged" if self.converged else "not converged"
        return [
            ("Mean squared error", self.loss),
            ("Closed form's error", self.min_loss),
            ("Distance from it", f"{distance} ({verdict})"),
            ("R-squared" + ("" if self._recipe.intercept else " (uncentred)"), self.r_squared),
        ]

    def _state(self) -> dict[str, Any]:
        return {
            "coef": self._solution.coef,
            "gap": self._solution.gap,
            "closed_form": self._solution.optimum.to_dict(),
            "learning_rate": self.learning_rate,
            "whitened": self.whitened,
            "batch_size": self.batch_size,
            "seed": self.seed,
            "total_weight": self._total_weight,
            "losses": self._losses,
        }

    @classmethod
    def _fields_from(cls, state: Record, recipe: Recipe) -> dict[str, Any]:
        size = len(coefficient_names(recipe))
        optimum = read_solution(state, "closed_form", recipe.n_columns, recipe.intercept)
        if not 0 < state.number("total_weight") < math.inf:
            raise state.fault("total_weight", "must be positive")
        return {
            "_solution": Reached(optimum, state.array("coef", size), state.finite("gap", size)),
            "learning_rate": state.number("learning_rate"),
            "whitened": state.flag("whitened"),
            "batch_size": state.count("batch_size") if state.has("batch_size") else None,
            "seed": state.count("seed"),
            "_total_weight": state.number("total_weight"),
            "_losses": state.array("losses", None),
        }
