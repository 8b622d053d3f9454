import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy as sp

from linreg import book, spec
from linreg.book import ClaimError, agree, anysize, prove

a, b = sp.symbols("a b", real=True)
n, d, i, j = sp.symbols("n d i j", integer=True, positive=True)
A, beta, y = sp.MatrixSymbol("A", n, d), sp.MatrixSymbol("beta", d, 1), sp.MatrixSymbol("y", n, 1)
P, Q = sp.MatrixSymbol("P", n, n), sp.MatrixSymbol("Q", n, n)
H = A * (A.T * A).I * A.T
M = sp.Identity(n) - H
u = sp.IndexedBase("u")
w, x, X = book.vector("w", 2), book.vector("x", 2), book.matrix("x", 3, 2)
MODEL = spec.Model(w, b)


@pytest.mark.parametrize(
    ("left", "right", "reach"),
    [
        (1 / a + 1 / b, (a + b) / (a * b), "for all values"),
        (sp.sin(a) ** 2 + sp.cos(a) ** 2, 1, "for all values"),
        (sp.sign(a) * abs(a), a, "for all values"),
        (Fraction(1, 3), sp.Rational(2, 6), "in exact arithmetic"),
        (X @ w, sp.Matrix(X) * sp.Matrix(w), "at one shape (w: 2, x: 3×2)"),
        (sp.Matrix([a, b]) * 2, [2 * a, 2 * b], "at one shape"),
        (MODEL, (w, b), "at one shape (w: 2)"),
        (y.T * A * beta, beta.T * A.T * y, "at any size"),
        (H * H, H, "at any size"),
        (M.T * M, M, "at any size"),
        (sp.Trace(M), n - d, "at any size"),
        (sp.Sum(u[i] + a, (i, 1, n)), sp.Sum(u[j], (j, 1, n)) + n * a, "at any size"),
        (sp.MatrixSymbol("B", 2, 2).T.T, sp.MatrixSymbol("B", 2, 2), "at one shape"),
    ],
)
def test_a_true_identity_states_its_reach(left, right, reach, capsys):
    prove("it", left, right)
    assert capsys.readouterr().out == f"✓ Proved {reach}: it\n"


@pytest.mark.parametrize(
    ("left", "right", "reason"),
    [
        ((a + b) ** 2, a**2 + b**2, "false"),
        (sp.sqrt(a**2), a, "differ"),
        (a + sp.Rational(1, 10**40), a, "false"),
        (P * Q, Q * P, "differ"),
        (P, P.T, "differ"),
        (H * H, 2 * H, "differ"),
        (sp.Trace(P * P * Q.T), sp.Trace(P * Q * P), "differ"),
        (sp.Sum(u[i], (i, 1, n)), sp.Sum(u[j], (j, 0, n)), "undecided"),
        (sp.Sum(u[i] * u[j], (i, 1, n)), sp.Sum(u[j] * u[j], (j, 1, n)), "undecided"),
        (A, A.T, "shapes differ"),
        (A - A, 0, "shapes differ"),
        (w, w[:, None], "shapes differ"),
        (np.array([a, a]), a, "shapes differ"),
        ((a, b), (a,), "parts"),
        ([], [], "nothing"),
        (0.5 * a, a / 2, "float"),
        (sp.nan, sp.nan, "finite"),
        (sp.oo, sp.oo, "finite"),
        (True, True, "not an expression"),
    ],
)
def test_anything_else_is_refused_and_shows_nothing(left, right, reason, capsys):
    with pytest.raises(ClaimError, match=f"(?s)the claim.*{reason}"):
        prove("the claim", left, right)
    assert capsys.readouterr().out == ""


def test_a_proof_names_the_function_that_ran(capsys):
    prove("$f$", lambda: spec.forward(MODEL, x), w @ x + b, of=spec.forward)
    assert "(w: 2, x: 2), running `spec.forward`" in capsys.readouterr().out
    assert sys.getprofile() is None


@pytest.mark.parametrize(
    ("claim", "actual", "expected", "reason"),
    [
        ("$f$", lambda: w @ x + b, w @ x + b, "never called"),
        ("$f$", lambda: spec.ridge_forward(MODEL, x), w @ x + b, "never called"),
        ("$f$", spec.forward(MODEL, x), w @ x + b, "lambda"),
        ("$f$", lambda: spec.forward(spec.Model([2], 1), [3]), 7, "on symbols"),
        ("no formula", lambda: spec.forward(MODEL, x), w @ x + b, "state its formula"),
    ],
)
def test_a_mislabelled_proof_is_refused(claim, actual, expected, reason):
    with pytest.raises(ClaimError, match=reason):
        prove(claim, actual, expected, of=spec.forward)


def test_only_a_run_on_arrays_of_any_size_is_a_proof_at_any_size(capsys):
    free, total = anysize.array("w", anysize.d), sp.Sum(u[i], (i, 1, n))
    for weights, expected in ((free, free @ free), ([total], total**2)):
        run = lambda v=weights: spec.forward(spec.Model(v, 0), v)  # noqa: E731
        prove("$f$", run, expected, of=spec.forward)
    first, second = capsys.readouterr().out.splitlines()
    assert "at any size" in first
    assert "at one shape" in second


def test_a_mislabelled_check_is_refused():
    model = spec.Model([2.0], 1.0)
    with pytest.raises(ClaimError, match=r"linreg\.spec\.mse_loss, which"):
        agree("", lambda: spec.forward(model, [3]), 7, oracle="x", of=(spec.forward, spec.mse_loss))


@pytest.mark.parametrize(
    ("actual", "expected", "options", "stated"),
    [
        ([1 + 1e-11, 2], pd.Series([1, 2]), {}, "within 1e-10 (relative)"),
        (1e-13, 0, {"rtol": 0, "atol": 1e-9}, "within 1e-9 (absolute)"),
        (spec.Model([0.5], 1), ([Fraction(1, 2)], sp.Integer(1)), {"rtol": 0}, "exactly"),
    ],
)
def test_agreement_states_its_oracle_and_tolerance(actual, expected, options, stated, capsys):
    agree("it", actual, expected, oracle="R", **options)
    assert capsys.readouterr().out == f"✓ Agrees with R {stated}: it\n"


@pytest.mark.parametrize(
    ("actual", "expected", "options", "reason"),
    [
        ([1, 2 + 1e-9], [1, 2], {}, "entry 1"),
        (1e-20, 2e-20, {}, "entry 0"),
        (1e-300, 0, {}, "entry 0"),
        (np.nan, np.nan, {}, "finite"),
        (1, np.nan, {}, "finite"),
        (np.inf, np.inf, {}, "finite"),
        (True, True, {}, "finite"),
        (np.ones(2), np.ones((2, 1)), {}, "shapes differ"),
        (np.ones(2), 1, {}, "shapes differ"),
        (np.ones(0), np.ones(0), {}, "nothing"),
        (*[np.ones(2)] * 2, {}, "same object"),
        (1, 2, {"rtol": 1}, "rtol"),
        (1, 2, {"atol": np.nan}, "atol"),
        (1, 1, {"oracle": " "}, "oracle"),
    ],
)
def test_disagreement_is_refused(actual, expected, options, reason, capsys):
    with pytest.raises(ClaimError, match=reason):
        agree("it", actual, expected, **{"oracle": "R", **options})
    assert capsys.readouterr().out == ""


def test_an_expected_error_or_warning_must_come():
    with pytest.raises(ClaimError), book.raises(ValueError):
        pass
    with pytest.raises(ValueError, match="literal"), book.raises(ValueError, "shape"):
        int("six")
    with pytest.raises(ClaimError), book.warns():
        pass


def test_source_is_the_shipped_body_without_its_docstring(capsys):
    book.source(spec.forward)
    listing = capsys.readouterr().out
    namespace = dict(vars(sys.modules[spec.forward.__module__]))
    exec(listing, namespace)
    assert '"""' not in listing
    assert namespace["forward"] is not spec.forward
    assert namespace["forward"](MODEL, x) == w @ x + b
