import copy
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import linreg
from tests.support.lm import close, random_table, small_table
from tests.support.saved import FITTERS, fit_of, numbers_of

each_kind = pytest.mark.parametrize("name", FITTERS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.json"


def reloaded(fit, path):
    fit.save(path)
    return linreg.load(path)


def test_a_new_process_gives_identical_results(tmp_path):
    fits = {name: fit_of(name) for name in FITTERS}
    for name, fit in fits.items():
        fit.save(tmp_path / name)
    script = """if True:
        import json, pathlib, sys, linreg
        from tests.support.saved import numbers_of
        fits = {p.name: linreg.load(p) for p in pathlib.Path(sys.argv[1]).iterdir()}
        print(json.dumps({n: [numbers_of(f).tolist(), str(f.summary())] for n, f in fits.items()}))
    """
    command = [sys.executable, "-c", script, tmp_path]
    results = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[2]))
    for name, fit in fits.items():
        close(results[name][0], numbers_of(fit), rtol=0)
        assert results[name][1] == str(fit.summary())


@each_kind
def test_saving_a_loaded_fit_writes_the_same_strict_json(name, path):
    loaded = reloaded(fit_of(name), path)
    first = path.read_text(encoding="ascii")
    json.loads(first, parse_constant=pytest.fail)
    loaded.save(str(path))
    assert path.read_text() == first
    assert type(loaded) is type(fit_of(name))


@each_kind
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda fit: pickle.loads(pickle.dumps(fit))]
)
def test_copies_keep_everything(name, clone, path):
    fit = fit_of(name)
    for each in (fit, reloaded(fit, path)):
        close(numbers_of(clone(each)), numbers_of(fit), rtol=0)
    assert clone(fit).residuals.equals(fit.residuals)


def test_the_file_holds_no_row_and_no_unused_column(path):
    data = small_table(patient=[f"name{i}" for i in range(8)])
    loaded = reloaded(linreg.ols("y ~ x", data), path)
    close(loaded.predict_interval({"x": [2]}).iloc[0, 1:], [4.010338931, 21.89442297])
    assert not any(word in path.read_text() for word in ("patient", "name0", '"z"', '"g"'))


def test_the_file_does_not_grow_with_the_rows(path):
    data = random_table(0, 20_001)
    linreg.ols("y ~ a + b", data, cluster=data.index // 2, weights="w").save(path)
    assert path.stat().st_size < 2000
    assert not any(repr(v) in path.read_text() for v in data[["a", "y"]].median().tolist())


@pytest.mark.parametrize(
    ("formula", "data"),
    [
        ("y ~ x", small_table(y=0.1)),
        ("y ~ x", small_table()[:2]),
        ("y ~ 1", small_table()),
        ("y ~ x", small_table()[["x", "y"]] * 1e160),
        ("y ~ x", small_table()[["x", "y"]] * 1e-160),
        ("y ~ `größe <b>` + g", small_table(g=list("αβ") * 4).rename(columns={"x": "größe <b>"})),
    ],
)
@pytest.mark.filterwarnings("ignore::linreg.LinregWarning")
def test_awkward_fits(formula, data, path):
    fit = linreg.ols(formula, data, cov="HC2")
    loaded = reloaded(fit, path)
    assert str(loaded.summary()) == str(fit.summary())
    assert loaded.predict_interval(data).equals(fit.predict_interval(data))


def test_a_loaded_fit_still_flags_rows_that_are_not_estimable(path):
    with pytest.warns(linreg.LinregWarning):
        fit = linreg.ols("y ~ x + s", small_table(s=lambda d: d["x"] + 1))
    with pytest.warns(linreg.LinregWarning, match="not estimable"):
        predicted = reloaded(fit, path).predict({"x": [1, 1], "s": [2, 3]})
    assert predicted.isna().tolist() == [False, True]


@pytest.mark.parametrize(
    "call",
    [
        lambda fit: fit.fitted,
        lambda fit: fit.residuals,
        lambda fit: fit.influence(),
        lambda fit: fit.check_assumptions(),
        lambda fit: fit.anova(2),
        lambda fit: fit.vif(),
        lambda fit: fit.plot(),
        lambda fit: linreg.compare(fit, fit),
    ],
)
def test_what_needs_the_rows_says_so(call, path):
    with pytest.raises(linreg.InputError, match="needs the rows"):
        call(reloaded(linreg.ols("y ~ x", small_table()), path))


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*fit\.json"):
        fit_of("ols").save(path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent.*fit\.json"):
        fit_of("ols").save(tmp_path / "absent" / "fit.json")


@pytest.mark.skipif(os.name == "nt", reason="POSIX links and permissions")
def test_saving_again_keeps_links_and_permissions(path):
    path.touch(mode=0o600)
    link = path.with_name("latest.json")
    link.symlink_to(path)
    fit_of("ols").save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert np.array_equal(linreg.load(path).coef, fit_of("ols").coef)


@pytest.mark.parametrize("fitter", ["ols", "lasso", "gradient_descent"])
@pytest.mark.parametrize("formula", ["y ~ a + b", "y ~ scale(a) + poly(b, 2) + center(w)"])
@pytest.mark.filterwarnings("ignore::linreg.LinregWarning")
def test_no_value_of_any_row_is_in_the_file(fitter, formula, path):
    data = random_table(0, 41)[["y", "a", "b", "w"]] + [50, 1e3, 1e6, 0]
    getattr(linreg, fitter)(formula, data).save(path)
    saved = []
    json.loads(path.read_text(), parse_float=lambda text: saved.append(abs(float(text))))
    assert saved
    assert not np.isclose(np.c_[saved], data.to_numpy().ravel(), rtol=1e-13, atol=0).any()


def test_a_row_that_a_warning_names_is_not_named_in_the_file(path):
    data = small_table(d=[0] * 7 + [1]).set_axis([f"patient{i}" for i in range(8)])
    with pytest.warns(linreg.LinregWarning, match="patient7"):
        linreg.ols("y ~ x + d", data, cov="HC3").save(path)
    assert "patient" not in path.read_text()
