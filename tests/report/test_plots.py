import io
import pickle

import matplotlib
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from cycler import cycler
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import linreg
from linreg import InputError, plots

CARS = linreg.datasets.mtcars()
LINE = linreg.ols("mpg ~ disp", CARS)
ROW_PLOTS = [
    plots.residuals_vs_fitted,
    plots.qq,
    plots.scale_location,
    plots.residuals_vs_leverage,
    plots.observed_vs_fitted,
    plots.fitted_line,
]
AWKWARD = r"<b>&_$x$ \oops $\frac$"


def svg(figure):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(text := io.StringIO(), format="svg")
    return text.getvalue()


def test_the_line_and_its_bands_are_those_of_statsmodels():
    ax = plots.fitted_line(linreg.ols("mpg ~ log(disp)", CARS), level=0.9)
    assert_array_equal(ax.collections[0].get_offsets(), CARS[["disp", "mpg"]])
    grid, line = ax.lines[0].get_data()
    oracle = smf.ols("mpg ~ np.log(disp)", CARS).fit().get_prediction(pd.DataFrame({"disp": grid}))
    assert_allclose(line, oracle.predicted_mean)
    for band, observed in zip(ax.collections[1:], (False, True), strict=True):
        edge = np.unique(band.get_paths()[0].vertices, axis=0)[:, 1].reshape(-1, 2)
        assert_allclose(edge, oracle.conf_int(obs=observed, alpha=0.1))


@pytest.mark.parametrize(
    "fit",
    [
        lambda: linreg.polynomial(CARS["hp"], CARS["mpg"], 3),
        lambda: linreg.polynomial(CARS["hp"].to_numpy(), CARS["mpg"].to_numpy(), 3),
        lambda: linreg.ols("mpg ~ poly(hp, 3)", CARS),
        lambda: linreg.gradient_descent("mpg ~ hp + I(hp^2) + I(hp^3)", CARS),
    ],
)
def test_a_cubic_is_drawn_against_its_raw_input(fit):
    grid, line = plots.fitted_line(fit()).lines[0].get_data()
    assert (grid[0], grid[-1]) == (52, 335)
    assert_allclose(line, np.polyval(np.polyfit(CARS["hp"], CARS["mpg"], 3), grid))


def test_a_weighted_line_has_no_prediction_band():
    ax = plots.fitted_line(linreg.ols("mpg ~ disp", CARS, weights="wt"))
    assert ax.get_legend_handles_labels()[1] == ["Fit", "95% confidence"]
    assert len(plots.fitted_line(LINE, level=None).collections) == 1


@pytest.mark.parametrize(
    ("formula", "message"),
    [("mpg ~ wt + hp", "'wt', 'hp'"), ("mpg ~ C(cyl)", "factor 'cyl'"), ("mpg ~ 1", "none")],
)
def test_a_line_needs_one_numeric_input(formula, message):
    with pytest.raises(InputError, match=message):
        plots.fitted_line(linreg.ols(formula, CARS))
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("plot", ROW_PLOTS)
def test_given_axes_are_used_and_keep_their_labels(plot):
    ax = Figure().add_subplot(xlabel="Mine")
    assert plot(LINE, ax=ax, ylabel="Also mine") is ax
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Mine", "Also mine")
    assert len(ax.collections[0].get_offsets()) == 32
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("plot", [*ROW_PLOTS, plots.diagnostics])
def test_a_loaded_fit_says_that_it_has_no_rows(plot, tmp_path):
    LINE.save(tmp_path / "fit.json")
    with pytest.raises(InputError, match="needs the rows"):
        plot(linreg.load(tmp_path / "fit.json"))


@pytest.mark.parametrize("plot", [plots.path, plots.error_curve, plots.loss_curve])
def test_curves_name_the_fitter_that_they_need(plot):
    with pytest.raises(InputError, match=f"{plot.__name__} needs"):
        plot(LINE)


def test_names_stay_text():
    table = CARS.rename(columns={"disp": AWKWARD}, index={"Toyota Corolla": AWKWARD})
    fit = linreg.ols(table[[AWKWARD]], table["mpg"])
    path = linreg.penalty_path(table[[AWKWARD, "wt"]], table["mpg"])
    for ax in (plots.fitted_line(fit), plots.qq(fit), plots.path(path)):
        assert r">&lt;b&gt;&amp;_$x$ \oops $\frac$</text>" in svg(ax.figure)


def test_plots_follow_the_style_and_leave_it_alone():
    style = {"axes.prop_cycle": cycler(color=["#112233", "#445566"]), "text.color": "#778899"}
    with matplotlib.rc_context(style):
        pyplot.close(pyplot.figure())  # The first figure chooses a backend.
        before = dict(matplotlib.rcParams)
        ax = LINE.plot().axes[0]
        assert dict(matplotlib.rcParams) == before
    assert to_hex(ax.collections[0].get_facecolor()[0]) == "#112233"
    assert [to_hex(line.get_color()) for line in ax.lines] == ["#778899", "#445566"]


def test_the_path_names_its_largest_coefficients_and_draws_the_rest():
    rng = np.random.default_rng(0)
    X = np.linalg.qr(rng.normal(size=(600, 30)))[0]
    path = linreg.penalty_path(X, X @ np.arange(30.0))
    ax = plots.path(path)
    assert [text.get_text() for text in ax.texts] == [f"x{j}" for j in range(21, 31)]
    order = np.argsort(np.asarray(path.penalties))
    assert_array_equal(ax.lines[-1].get_ydata(), path.coef["x30"].to_numpy()[order])
    assert len(ax.collections[0].get_segments()) == path.coef.iloc[:, 1:21].any().sum()


@pytest.mark.parametrize("penalties", [[1.0], [0.0], [1.0, 0.1, 0.0], [1e9, 1e8]])
def test_unusual_grids_are_all_in_view(penalties):
    ax = plots.path(linreg.penalty_path("mpg ~ wt + hp", CARS, penalties=penalties))
    ax.figure.canvas.draw()
    assert ax.get_xlim()[0] <= min(penalties) <= max(penalties) <= ax.get_xlim()[1]


def test_the_error_curve_marks_the_chosen_penalty():
    fit = linreg.lasso("mpg ~ .", CARS, rule="1se")
    lines = {line.get_label()[:6]: line for line in plots.error_curve(fit).lines}
    assert_array_equal(lines["Mean o"].get_xydata(), fit.cv_errors[["penalty", "mse"]])
    assert lines["Chosen"].get_xdata()[0] == fit.penalty


def test_a_loaded_descent_fit_still_draws_its_loss_curve(tmp_path):
    fit = linreg.gradient_descent("mpg ~ disp", CARS)
    fit.save(tmp_path / "fit.json")
    curve, floor = linreg.load(tmp_path / "fit.json").plot().axes[0].lines
    assert_array_equal(curve.get_ydata(), [*fit.losses, fit.loss])
    assert_allclose(floor.get_ydata(), 9.91120904007)


def test_a_figure_survives_pickling():
    assert len(pickle.loads(pickle.dumps(LINE.plot())).axes) == 4


def test_a_notebook_shows_each_figure_once():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    sources = [
        "import linreg; fit = linreg.ols([1, 2, 3, 4], [1, 3, 2, 5]); fit.plot()",
        "figure = fit.plot()",
        "figure",
        "fit.plot();",
        "linreg.plots.qq(fit)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    notebook.cells[0].source = "%matplotlib inline\n" + sources[0]
    nbclient.NotebookClient(notebook, kernel_name="python3").execute()
    for cell in notebook.cells:
        assert sum("image/png" in output.get("data", {}) for output in cell.outputs) == 1


def test_errors_that_overflow_are_refused():
    with pytest.raises(InputError, match="Rescale"):
        linreg.gradient_descent("mpg ~ wt", CARS * 1e160).plot()


def test_a_plot_of_something_that_is_no_fit_says_so():
    with pytest.raises(linreg.InputError, match=r"takes a fit.*not a DataFrame"):
        linreg.plots.qq(linreg.datasets.mtcars())


def test_the_line_has_a_quiet_gap_where_it_is_not_estimable():
    with pytest.warns(linreg.LinregWarning, match="aliased"):
        fit = linreg.ols("mpg ~ am + I(am^2)", linreg.datasets.mtcars())
    heights = linreg.plots.fitted_line(fit).lines[0].get_ydata()
    assert np.flatnonzero(np.isfinite(heights)).tolist() == [0, len(heights) - 1]
