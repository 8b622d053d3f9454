"""A row of leverage near 1 keeps its digits when the other rows are in other partitions."""

import dask.array as da
import numpy as np
import pytest

import linreg
from linreg.report.rows import in_memory
from tests.support.far_rows import LAYOUTS, ExactRows, far_design, roots
from tests.support.lm import close


@pytest.mark.parametrize("chunks", [(30,), (3, 1, 0, 14, 12)])
@pytest.mark.parametrize(("distance", "weighted"), [(1e5, False), (1e12, True)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_far_rows_cost_no_digits(layout, distance, weighted, chunks):
    X, y, weights = far_design(layout, distance, weighted)
    exact = ExactRows(X, y, weights)
    fit = linreg.ols(da.from_array(X, (chunks, 3)), y, weights=weights, cov="HC3")
    close(fit.std_errors, roots(exact.cov("HC3").diagonal()), 1e-11)
    close(fit.influence().compute(), exact.influence(), 1e-11)


def test_a_far_response_keeps_its_studentised_residual():
    X, y, _ = far_design("typo", 1.0, weighted=False)
    y[8] = 1e9
    found = linreg.ols(da.from_array(X, (10, 3)), y).influence().compute()
    close(found.iloc[8], ExactRows(X, y).influence()[8], 1e-11)


@pytest.mark.parametrize("chunk", [30, 10])
def test_the_sample_for_plots_has_the_whole_fits_influence(chunk, monkeypatch):
    monkeypatch.setattr("linreg.report.rows.SAMPLE_ROWS", 25)
    X, y, _ = far_design("several", 1e9, weighted=False)
    found = in_memory(linreg.ols(da.from_array(X, (chunk, 3)), y))[0].influence()
    assert np.isin([3, 17, 28], found.index).any()
    close(found, ExactRows(X, y).influence()[found.index], 1e-11)
