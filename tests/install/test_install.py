"""The package installs into a clean environment and works there with no extras."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]

USE = """
import pathlib, sys
import matplotlib
matplotlib.use("Agg")
import linreg

home = pathlib.Path(linreg.__file__).parent
assert home.is_relative_to(sys.prefix) and (home / "py.typed").exists()
cars = linreg.datasets.mtcars()
fit = linreg.ols("mpg ~ disp", cars)
fit.plot().savefig("diagnostics.png")
fit.save("fit.json")
print(linreg.load("fit.json").summary())
print(linreg.lasso("mpg ~ .", cars).summary())
print(f"slope {fit.coef['disp']:.13f}")
try:
    linreg.estimators
except ImportError as error:
    print(error)
"""


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, REPOSITORY, folder=folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{REPOSITORY.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_install_then_fit_and_plot(package, tmp_path):
    venv.create(tmp_path / "clean", with_pip=True)
    python = tmp_path / "clean" / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    run(python, "-m", "pip", "install", "--no-compile", package(tmp_path), folder=tmp_path)
    printed = run(python, "-c", USE, folder=tmp_path)
    assert "slope -0.0412151199628" in printed  # R's lm
    assert 'pip install ".[sklearn]"' in printed
    assert (tmp_path / "diagnostics.png").stat().st_size > 10_000
