"""Dask, on data in memory and on Parquet files four times the size of the memory allowed."""

from __future__ import annotations

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd

from benchmarks import data, peers
from benchmarks.cases import formulas
from benchmarks.harness import bounded, case, digits, race
from benchmarks.results import Result
from linreg.arrays import Floats

row = partial(case, "Dask")

CAP = 1_000_000_000
FILES, ROWS_PER_FILE, COLUMNS = 250, 100_000, 20


class Run(NamedTuple):
    seconds: float
    peak: int
    answer: list[float]


@cache
def parquet() -> tuple[list[Path], Floats]:
    """Write 4.2 GB. Also give its coefficients, from the normal equation."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    files = [folder / f"{index:03}.parquet" for index in range(FILES)]
    random, products = np.random.default_rng(0), np.zeros((COLUMNS + 2, COLUMNS + 2))
    for file in files:
        columns = random.random((COLUMNS + 2, data.rows(ROWS_PER_FILE)))
        columns[0] = 1
        columns[-1] += data.slopes(COLUMNS + 1) @ columns[:-1]
        products += columns @ columns.T
        frame = pd.DataFrame(columns[1:].T, columns=[*data.names(COLUMNS), "y"], copy=False)
        frame.to_parquet(file, compression=None, use_dictionary=False)
    os.sync()  # Otherwise the system writes the files out during the first run.
    return files, np.linalg.solve(products[:-1, :-1], products[:-1, -1])


def in_child(job: str, n_files: int, cap: int = 0) -> Run:
    # Two workers, so that the partitions in flight do not depend on the machine.
    settings = {"DASK_NUM_WORKERS": "2", "TQDM_DISABLE": "1"}
    if cap:
        # The cap counts address space, which both default allocators keep after it is freed.
        settings |= {"ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_MMAP_THRESHOLD_": "1000000"}
    command = [sys.executable, "-m", "benchmarks.capped", job, str(cap), *parquet()[0][:n_files]]
    return Run(*json.loads(subprocess.check_output(command, env=os.environ | settings)))


def checked(result: Result, fit: Run) -> Result:
    right = digits([fit.answer], [parquet()[1]]) >= 6
    return result if right else result._replace(fault="linreg disagrees")


def parquet_time() -> Result:
    turns = [(in_child("fit", FILES), in_child("read", FILES)) for _ in range(3)]
    fit, read = map(min, zip(*turns, strict=True))
    return checked(bounded(fit.seconds, 2, "reading the columns", read.seconds, "seconds"), fit)


def parquet_memory() -> Result:
    whole, tenth = in_child("fit", FILES), in_child("fit", FILES // 10)
    return bounded(whole.peak, 1.25, "a tenth of the rows", tenth.peak, "bytes")


def parquet_under_cap() -> Result:
    try:
        fit = in_child("fit", FILES, CAP)
    except subprocess.CalledProcessError:
        result = bounded(in_child("fit", FILES).peak, 1, "the cap", CAP, "bytes")
        return result._replace(fault="failed under the cap; measured without it")
    return checked(bounded(fit.peak, 1, "the cap", CAP, "bytes"), fit)


if sys.platform == "linux":
    row("Dask, time for 4.2 GB of Parquet")(parquet_time)
    row("Dask, peak memory for 4.2 GB of Parquet")(parquet_memory)
    row("Dask, 4.2 GB of Parquet under a 1 GB cap")(parquet_under_cap)


@row("Dask array, 2,000,000 x 15")
def array() -> Result:
    X, y = data.arrays(2_000_000, 15)
    chunk = len(y) // 16
    lazy_X, lazy_y, A = (
        da.from_array(values, chunks={0: chunk, 1: -1} if values.ndim == 2 else chunk)
        for values in (X, y, peers.with_ones(X))
    )
    rivals = {"dask.array lstsq": lambda: [da.linalg.lstsq(A, lazy_y)[0].compute()]}
    return race(partial(peers.ours, lazy_X, lazy_y), rivals)


@row("Dask frame, formula with a factor, 1,000,000 rows")
def frame() -> Result:
    """No peer fits a formula on Dask, so this one collects the partitions first."""
    formula, table = data.table(1_000_000, 7, levels=12)
    lazy = dd.from_pandas(table, npartitions=8)
    rivals = {"collect, then pyfixest": lambda: formulas.pyfixest(formula, lazy.compute())}
    return race(partial(formulas.ours, formula, lazy), rivals)
