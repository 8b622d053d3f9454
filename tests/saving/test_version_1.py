"""Files of format version 1 must open for ever. Never write these fixtures again."""

import json
from pathlib import Path

import pytest

import linreg
from linreg.fit.saving import KINDS
from tests.support.lm import close
from tests.support.saved import FITTERS, fit_of, numbers_of

FOLDER = Path(__file__).parent / "version_1"


@pytest.mark.parametrize("name", FITTERS)
def test_an_old_file_agrees_with_a_fresh_fit(name):
    loaded = linreg.load(FOLDER / f"{name}.json")
    close(numbers_of(loaded), numbers_of(fit_of(name)), rtol=1e-7, atol=1e-12)
    assert loaded.coef.index[-1] in str(loaded.summary())


def test_every_kind_has_a_file():
    documents = [json.loads(path.read_text()) for path in FOLDER.iterdir()]
    assert {(each["version"], each["kind"]) for each in documents} == {(1, k) for k in KINDS}
