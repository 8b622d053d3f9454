"""Tables and stored R results that the least-squares tests share."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import linreg

R = json.loads((Path(__file__).parents[1] / "oracles" / "lm_reference.json").read_text())


def table(name):
    return pd.DataFrame(R["chicks"]) if name == "chicks" else getattr(linreg.datasets, name)()


def small_table(**more):
    return pd.DataFrame(
        {
            "x": [1, 2, 3, 4, 5, 6, 7, 8],
            "z": [3, 1, 4, 1, 5, 9, 2, 6],
            "y": [12, 11, 17, 14, 20, 26, 19, 27],
            "g": list("aabbabab"),
        }
    ).assign(**more)


def random_table(seed, n=60):
    """Correlated numbers, a factor, weights and clusters, with errors of unequal spread."""
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, n))
    g = rng.permutation(np.resize(list("pqr"), n))
    y = 1 + a - b / 2 + (g == "q") + noise * np.exp(a / 2)
    w, firm = rng.uniform(0.2, 3, n), rng.integers(12, size=n)
    return pd.DataFrame({"y": y, "a": a, "b": a + b, "g": g, "w": w, "firm": firm})


def close(actual, expected, rtol=1e-9, atol=0.0):
    """Equal shapes and values. None, as JSON gives R's NA, stands for NaN."""
    actual, expected = np.asarray(actual, dtype=float), np.asarray(expected, dtype=float)
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol, strict=True)
