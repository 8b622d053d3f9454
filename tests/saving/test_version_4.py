"""Format version 4 holds a long factor with no square of its levels. Never rewrite its fixtures."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linreg
from tests.support.lm import close

FOLDER = Path(__file__).parent / "version_4"
R = json.loads((Path(__file__).parents[1] / "oracles" / "long_factor_reference.json").read_text())
ROWS = pd.DataFrame(R["rows"])


def test_a_robust_file_gives_the_numbers_of_r():
    fit = linreg.load(FOLDER / "long_factor_hc3.json")
    close(fit.coef, R["coef"], atol=1e-10)
    close(fit.std_errors, R["hc3"])
    close([fit.f_statistic, fit.test("factor(g), x = 1").f], [R["hc3_overall"], R["joint"][1]])
    close(fit.predict(ROWS[:50]), np.array(R["intervals"])[:, 0])
    for kind in (1, 3):
        close(fit.anova(type=kind)[["df", "sum_sq"]], np.array(R[f"type_{kind}"])[:, :2], 1e-8)


def test_a_clustered_file_gives_club_sandwichs_numbers():
    fit = linreg.load(FOLDER / "long_factor_cr2.json")
    close(np.column_stack([fit.std_errors[["x", "z"]], fit.df_tests[["x", "z"]]]), R["cr2"], 1e-8)


@pytest.mark.parametrize("options", [{}, {"cov": "HC2"}, {"cluster": "wave"}])
@pytest.mark.parametrize("formula", ["y ~ C(state) + C(g) + x", "y ~ 0 + C(g)"])
@pytest.mark.filterwarnings("ignore::linreg.LinregWarning")
def test_a_loaded_fit_has_the_same_digits(formula, options, tmp_path):
    fit = linreg.ols(formula, ROWS.assign(g=ROWS["g"].mask(ROWS.index == 0, 999)), **options)
    fit.save(tmp_path / "fit.json")
    loaded = linreg.load(tmp_path / "fit.json")
    assert str(loaded.summary(keep="*")) == str(fit.summary(keep="*"))
    close(loaded.cov, fit.cov, 0)
    close(loaded.anova(), fit.anova(), 0)
    close(loaded.predict_interval(ROWS[:9]), fit.predict_interval(ROWS[:9]), 0)


@pytest.mark.parametrize(
    ("part", "key", "wrong"),
    [
        ("long_factor", "term", 0),
        ("long_factor", "term", 99),
        ("long_factor", "lengths", [0.0] * 320),
        ("long_factor", "multiples", []),
        ("long_factor", "submodel", [[1.0]]),
        ("long_factor", "within", {}),
        ("covariance", "meat", [[1.0]]),
        ("covariance", "meat", {"rows": [10**12], "columns": [0], "values": [1.0]}),
        ("covariance", "meat", {"rows": [0], "columns": [], "values": [1.0]}),
    ],
)
def test_damage_is_refused(part, key, wrong, tmp_path):
    document = json.loads((FOLDER / "long_factor_cr2.json").read_text())
    document["state"][part][key] = wrong
    (tmp_path / "fit.json").write_text(json.dumps(document))
    with pytest.raises(linreg.InputError, match=f"damaged: 'state.{part}.{key}"):
        linreg.load(tmp_path / "fit.json")
