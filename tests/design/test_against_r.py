"""Columns, their order and their coding, against R's model.matrix."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from linreg.design import build_design, predict
from linreg.design.recipe.storage import recipe_from_dict, recipe_to_dict

R = json.loads((Path(__file__).parents[1] / "oracles/design_model_matrix.json").read_text())
each_case = pytest.mark.parametrize("case", R["cases"], ids=lambda case: case["formula"])


def without_ones(case, key):
    return np.array(case[key], dtype=float)[:, np.array(case["assign"]) > 0]


def squeezed(name):
    """R respells each call, where linreg keeps it as it was typed."""
    for typed, respelt in [(" ", ""), ("'", '"'), ("1e-2", "0.01"), ("+.5", "+0.5")]:
        name = name.replace(typed, respelt)
    return name


@each_case
def test_the_design_is_the_model_matrix(case):
    design = build_design(case["formula"], pd.DataFrame(R["data"]))
    recipe = design.recipe
    assert recipe.intercept == (0 in case["assign"])
    assert [squeezed(term.name) for term in recipe.terms] == list(map(squeezed, case["terms"]))
    assigned = [number for number, term in enumerate(recipe.terms, 1) for _ in term.columns]
    assert assigned == [number for number in case["assign"] if number]
    assert len(recipe.names) == len(assigned)
    assert_allclose(design.matrix.dense(), without_ones(case, "matrix"), rtol=1e-13, atol=1e-14)
    response = design.per_row(lambda matrix: matrix.response, "y")
    assert response.index.tolist() == case["rows"]
    assert_allclose(response, case["response"], rtol=1e-13)


@each_case
def test_a_saved_recipe_codes_new_rows_as_r_does(case):
    saved = json.dumps(recipe_to_dict(build_design(case["formula"], R["data"]).recipe))
    recipe = recipe_from_dict(json.loads(saved))
    new = predict(recipe, R["new"], lambda matrix: matrix.dense(), list(recipe.names))
    assert_allclose(new, without_ones(case, "new"), rtol=1e-12, atol=1e-14)
