import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

import linreg
from linreg import InputError, LinregWarning, plots
from linreg.report.lowess import lowess

CARS = linreg.datasets.mtcars()
R = json.loads((Path(__file__).parents[1] / "oracles/plot_lm.json").read_text())
FITS = {
    "plain": lambda: linreg.ols("mpg ~ disp", CARS),
    "weighted": lambda: linreg.ols("mpg ~ hp + qsec", CARS, weights="wt"),
    "small": lambda: linreg.ols("mpg ~ wt", CARS[:9]),
}
NORMAL_QUARTILE = 0.6744897501960817


def points(ax):
    return np.asarray(ax.collections[0].get_offsets())


def texts(ax):
    return [text.get_text() for text in ax.texts]


def drawn(fit):
    figure = plots.diagnostics(fit)
    figure.canvas.draw()
    return figure


@pytest.mark.parametrize("name", FITS)
def test_the_four_panels_are_those_of_r(name):
    axes = FITS[name]().plot().axes
    for ax, panel in zip(axes, R[name]["panels"], strict=True):
        assert_allclose(points(ax), np.transpose([panel["x"], panel["y"]]), atol=1e-10)
        assert texts(ax) == panel["labels"]
        assert all((points(ax) == text.xy).all(axis=1).any() for text in ax.texts)
        if "smooth" in panel:
            curve = next(line for line in ax.lines if line.get_linestyle() == "-")
            found = np.interp(panel["smooth"]["x"], *curve.get_data())
            assert_allclose(found, panel["smooth"]["y"], atol=1e-6)
    quartiles = np.interp([-NORMAL_QUARTILE, NORMAL_QUARTILE], *axes[1].lines[0].get_data())
    assert_allclose(quartiles, R[name]["quartiles"], rtol=1e-10)


@pytest.mark.parametrize("case", R["lowess"])
def test_the_smoother_is_that_of_r_on_ties_and_skipped_points(case):
    curve = lowess(np.array(case["x"], float), np.array(case["y"], float))
    assert_allclose(np.interp(case["smooth"]["x"], *curve), case["smooth"]["y"], rtol=1e-7)


def test_a_row_is_beyond_a_contour_when_its_cooks_distance_is():
    fit = linreg.ols("mpg ~ hp", CARS)
    ax, influence = plots.residuals_vs_leverage(fit), fit.influence().loc["Maserati Bora"]
    contour = next(line for line in ax.lines if line.get_label() == "Cook's distance 1")
    upper = contour.get_xydata()[contour.get_ydata() > 0]
    ratio = influence["std_residual"] / np.interp(influence["leverage"], *upper.T)
    assert_allclose(ratio**2, influence["cooks_distance"], rtol=1e-3)


def test_names_do_not_overlap():
    for ax in drawn(FITS["plain"]()).axes:
        boxes = [super(type(text), text).get_window_extent().padded(-1) for text in ax.texts]
        assert [box.count_overlaps(boxes) for box in boxes] == [1, 1, 1]


@pytest.mark.parametrize("formula", ["mpg ~ .", "mpg ~ wt + hp", "hp ~ wt + qsec"])
def test_the_legend_hides_no_row_or_name_on_small_axes(formula):
    figure, ax = pyplot.subplots(figsize=(3.3, 2.7), layout="constrained")
    plots.residuals_vs_leverage(linreg.ols(formula, CARS), ax)
    figure.canvas.draw()
    legend = ax.get_legend().get_window_extent()
    names = [super(type(text), text).get_window_extent() for text in ax.texts]
    assert legend.count_overlaps(names) == 0
    assert legend.count_contains(ax.transData.transform(points(ax))) == 0
    assert legend.x1 < ax.bbox.x1


def test_many_rows_are_thinned_but_every_outlier_stays():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200_000)
    y = x + rng.normal(size=len(x))
    outliers = np.arange(10) * 1000
    y[outliers] += np.arange(10, 20)
    fit = linreg.ols(x, y)
    for ax in drawn(fit).axes:
        assert len(points(ax)) < 20_000
    ax = plots.residuals_vs_fitted(fit)
    assert texts(ax) == [str(row) for row in fit.residuals.nlargest(3).index]
    assert np.isin(fit.residuals[outliers], points(ax)[:, 1]).all()
    assert points(ax)[:, 0].min() == fit.fitted.min()


def test_rows_of_leverage_one_are_named_under_the_plot():
    figure = drawn(linreg.ols("mpg ~ wt + d", CARS.assign(d=np.arange(32) == 2)))
    assert [len(points(ax)) for ax in figure.axes] == [32, 31, 31, 31]
    assert "Not shown, with leverage 1: Datsun 710" in texts(figure.axes[3])


@pytest.mark.parametrize("fitter", [linreg.ols, linreg.gradient_descent])
def test_a_perfect_fit_says_why_panels_are_empty(fitter):
    figure = drawn(fitter([1.0, 2.0, 3.0, 5.0], [3.0, 5.0, 7.0, 11.0]))
    assert not points(figure.axes[0])[:, 1].any()
    assert "the fit is perfect" in texts(figure.axes[1])[0]


@pytest.mark.filterwarnings("ignore::linreg.LinregWarning")
@pytest.mark.parametrize("fitter", [linreg.ols, linreg.gradient_descent])
@pytest.mark.parametrize(
    ("formula", "table"),
    [
        ("mpg ~ 1", CARS),
        ("mpg ~ 1", CARS[:1]),
        ("mpg ~ wt", CARS[1:3]),
        ("mpg ~ wt", CARS[:3]),
        ("mpg ~ wt", CARS.assign(mpg=0.1)),
        ("mpg ~ 0 + am", CARS),
        ("mpg ~ C(g)", CARS.assign(g=np.arange(32) % 2)),
        ("mpg ~ wt + I(2 * wt)", CARS),
        ("mpg ~ wt", CARS * 1e160),
        ("mpg ~ wt", CARS * 1e-160),
        ("mpg ~ wt", CARS.set_index(["cyl", "gear"])),
        ("mpg ~ wt", CARS.set_index(pd.date_range("2020", periods=32))),
    ],
)
def test_degenerate_fits_draw_every_row(fitter, formula, table):
    assert len(points(drawn(fitter(formula, table)).axes[0])) == len(table)


def test_a_fit_without_leverage_shows_weighted_residuals_and_observed_values():
    fit = linreg.gradient_descent("mpg ~ hp", CARS, weights="wt")
    axes, weighted = drawn(fit).axes, fit.residuals * np.sqrt(CARS["wt"])
    assert_allclose(points(axes[1])[:, 1], np.sort(weighted) / np.sqrt(np.mean(weighted**2)))
    assert_allclose(points(axes[3])[:, 1], CARS["mpg"])
    with pytest.raises(InputError, match=r"linreg\.ols"):
        plots.residuals_vs_leverage(fit)


def test_labels_follow_rows_past_dropped_ones():
    x, y = np.arange(20.0), np.sin(np.arange(20.0))
    x[2], y[11] = np.nan, 50
    with pytest.warns(LinregWarning):
        fit = linreg.ols(x, y)
    assert {texts(ax)[0] for ax in drawn(fit).axes} == {"11"}


def test_a_dask_fit_plots_a_stated_sample_of_the_whole_fit():
    dask = pytest.importorskip("dask.dataframe")
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.uniform(1, 9, 20_000), "y": rng.normal(size=20_000)})
    fit = linreg.ols("y ~ log(x)", dask.from_pandas(table, npartitions=3))
    figure = drawn(fit)
    shown = points(figure.axes[3])
    assert figure.get_supxlabel() == f"A random sample of {len(shown):,} of the 20,000 rows"
    whole = linreg.ols("y ~ log(x)", table).influence()
    named = figure.axes[3].texts[0]
    assert_allclose(named.xy, whole.loc[int(named.get_text()), ["leverage", "std_residual"]])
    line = plots.fitted_line(fit)
    assert texts(line) == [figure.get_supxlabel()]
    assert np.isin(points(line)[:, 0], table["x"]).all()
