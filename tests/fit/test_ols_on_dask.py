"""Inference adds up over partitions, so it must match the fit in memory."""

import dask.dataframe as dd
import numpy as np
import pytest

import linreg
from tests.support.lm import close, random_table, small_table

DATA = random_table(0, 150).assign(firm=lambda d: "f" + d["firm"].astype(str))
FORMULA = "y ~ a * g + b"


def partitioned(data, count=4):
    return dd.from_pandas(data, npartitions=count)


@pytest.mark.parametrize("options", [{}, {"cov": "HC3"}, {"cluster": "firm"}], ids=str)
def test_inference_matches_memory(options):
    def results(data):
        fit = linreg.ols(FORMULA, data, weights="w", **options)
        smaller = linreg.ols("y ~ a + g", data, weights="w")
        parts = [fit.cov, fit.anova(2), fit.vif(), [fit.aic, linreg.compare(smaller, fit).f]]
        parts.append(fit.check_assumptions()[["statistic", "p"]])
        return np.concatenate([np.ravel(part) for part in parts])

    close(results(partitioned(DATA)), results(DATA))


def test_results_for_each_row_stay_lazy():
    frame = partitioned(DATA)
    lazy, eager = linreg.ols(FORMULA, frame), linreg.ols(FORMULA, DATA)
    close(lazy.residuals.compute(), eager.residuals)
    close(lazy.influence().compute(), eager.influence())
    close(lazy.predict_interval(frame).compute(), eager.predict_interval(DATA))


def test_a_row_of_leverage_one_is_named():
    with pytest.warns(linreg.LinregWarning, match="leverage 1.* See row 7"):
        fit = linreg.ols("y ~ x + d", partitioned(small_table(d=[0] * 7 + [1])), cov="HC3")
    close(fit.std_errors, [2.861810609, 0.9578978969, np.nan])


def test_too_few_rows():
    with pytest.raises(linreg.InputError, match="ridge"):
        linreg.ols("y ~ x + z", partitioned(small_table()[:2], 2))
