"""Awkward data for Dask, ways to cut it up, and what it means for two fits to agree."""

from itertools import pairwise

import dask.dataframe as dd
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

FORMULA = "y ~ poly(x, 3) + scale(z) * b + g + center(t)"


def survey_data(n=300):
    """Timestamps, gaps, zero weights, a level in the last rows only, and one in no row used."""
    random = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            "x": random.lognormal(size=n),
            "z": random.normal(50, 3, n),
            "t": 1_700_000_000 + 60 * np.arange(n),
            "b": random.random(n) < 0.4,
            "g": random.choice(["north", "south", "west"], n),
            "firm": random.choice([f"firm {i}" for i in range(25)], n),
            "fold": np.arange(n) // 7 % 5,
            "w": random.integers(0, 5, n),
        },
        index=10 * np.arange(n),
    )
    data["y"] = data.x + data.z / 3 + (data.g == "west") + random.normal(size=n)
    data.loc[data.index[-20:], "g"] = "east"
    data.loc[data.index[40:60], "z"] = np.nan
    data.loc[data.index[100], ["g", "y"]] = "lost", np.nan
    return data


def cut(data, edges):
    pieces = [data.iloc[start:stop] for start, stop in pairwise([0, *edges, len(data)])]
    return dd.from_map(lambda i: pieces[i], range(len(pieces)), meta=data[:0])


PARTITIONINGS = {
    "one": lambda data: dd.from_pandas(data, npartitions=1),
    "even": lambda data: dd.from_pandas(data, npartitions=5),
    # Empty partitions, one of a single row, and one with no complete row.
    "ragged": lambda data: cut(data, [0, 1, 40, 60, 60, 280, 300]),
}


def assert_same_ols(found, expected):
    assert found.coef.index.equals(expected.coef.index)
    assert (found.n_obs, found.notes) == (expected.n_obs, expected.notes)
    scale = np.maximum(expected.coef.abs(), expected.std_errors)
    assert_allclose((found.coef - expected.coef) / scale, 0, atol=1e-11)
    assert_allclose(found.std_errors, expected.std_errors, rtol=1e-10)
