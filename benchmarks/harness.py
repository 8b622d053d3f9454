"""Register cases, time their contenders, and check that the answers agree."""

from __future__ import annotations

import gc
import shutil
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.results import NO_SLOWER, US, Entry, Result, Target
from linreg.arrays import Floats

# Idle BLAS threads spin for a while, and would slow whoever comes next.
PAUSE_SECONDS = 0.15
REPEAT_SECONDS = 0.3
SLOW_SECONDS = 1.0
FEWEST_RUNS = 3

Call = Callable[[], Any]
Judge = Callable[[Any, Any], tuple[bool, str]]


class Case(NamedTuple):
    """A row of its area's table or, given a feature and a kind of input, a cell of a grid."""

    area: str
    name: str
    run: Callable[[], Result]
    cell: tuple[str, str] | None = None


CASES: list[Case] = []


def case(area: str, name: str, *args: Any, **options: Any) -> Callable[[Any], Any]:
    """Register the decorated function, with these arguments, as one row."""

    def register(function: Callable[..., Result]) -> Callable[..., Result]:
        CASES.append(Case(area, name, partial(function, *args, **options)))
        return function

    return register


def best_time(call: Call) -> tuple[float, Any]:
    """The quickest of several runs, and the answer. A slow call runs once."""
    gc.collect()
    time.sleep(PAUSE_SECONDS)
    times: list[float] = []
    spent = 0.0
    while spent < (SLOW_SECONDS if len(times) < FEWEST_RUNS else REPEAT_SECONDS):
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    return min(times), answer


def peak_bytes(call: Call) -> int:
    """The most memory that Python and NumPy held during a call, beyond what they held before."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


class R(NamedTuple):
    """An R expression that gives a list of numeric arrays. R times it by the same rule."""

    expression: str
    inputs: Mapping[str, Floats]
    setup: str = ""

    def best_time(self) -> tuple[float, list[Floats]]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            script = [_send(folder, key, values) for key, values in self.inputs.items()]
            script += [self.setup, _R_TIMER % self.expression]
            (folder / "run.R").write_text("\n".join(script))
            time.sleep(PAUSE_SECONDS)
            seconds = float(subprocess.check_output(["Rscript", "run.R"], cwd=folder))
            return seconds, [np.fromfile(path) for path in sorted(folder.glob("answer*"))]


_R_TIMER = f"""
job <- function() {{ %s }}
times <- c()
while (sum(times) < (if (length(times) < {FEWEST_RUNS}) {SLOW_SECONDS} else {REPEAT_SECONDS})) {{
  start <- Sys.time()
  answer <- job()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}}
for (i in seq_along(answer)) writeBin(as.double(as.matrix(answer[[i]])), paste0("answer", i))
cat(min(times))
"""


def _send(folder: Path, name: str, values: Floats) -> str:
    """Write an array, and give the R that reads it."""
    np.asarray(values, dtype=float).ravel(order="F").tofile(folder / name)
    read = f'readBin("{name}", "double", {values.size})'
    return f"{name} <- " + (f"matrix({read}, {len(values)})" if values.ndim == 2 else read)


def r_version(package: str) -> str:
    """The version of an R package, or nothing if it or R is not installed."""
    if not shutil.which("Rscript"):
        return ""
    command = ["Rscript", "-e", f'cat(format(packageVersion("{package}")))']
    return subprocess.run(command, capture_output=True, text=True).stdout


R_VERSION, GLMNET_VERSION = r_version("base"), r_version("glmnet")


def digits(found: Any, expected: Any) -> float:
    """The correct digits of the worst value, in two sequences of arrays.

    ``found`` may stop early, as a peer without standard errors does. Values near zero are judged
    against the typical size of their array.
    """
    errors = [1e-16]
    for values, truth in zip(found, expected[: len(found)], strict=True):
        values, truth = (np.asarray(array, dtype=float).ravel() for array in (values, truth))
        if values.shape != truth.shape:
            return 0.0
        size = np.maximum(np.abs(truth), np.median(np.abs(truth[truth != 0])))
        errors.append(np.nan_to_num(np.abs(values - truth) / size, nan=1.0).max())
    return abs(float(np.log10(min(max(errors), 1.0))))


def agreeing(required: float, shown: bool = False) -> Judge:
    def judge(found: Any, expected: Any) -> tuple[bool, str]:
        correct = digits(found, expected)
        if correct < required:
            return False, f"**wrong: {correct:.1f} digits**"
        return True, f"{correct:.0f} digits" if shown else ""

    return judge


SIX_DIGITS = agreeing(6)


def race(
    ours: Call,
    peers: Mapping[str, Call | R],
    *targets: Target,
    judge: Judge = SIX_DIGITS,
    truth: Any = None,
    floors: Mapping[str, Call] | None = None,
) -> Result:
    """Time linreg and each peer on one job. Every contender returns a sequence of arrays.

    Answers are judged against linreg's, and any disagreement is a fault. A hard input brings its
    own ``truth``: then a wrong peer is shown, but is no rival. ``floors`` are timed for scale.
    """
    timed = {US: best_time(ours)}
    for tool, peer in peers.items():
        if not isinstance(peer, R):
            timed[tool] = best_time(peer)
        elif GLMNET_VERSION if "glmnet" in peer.setup else R_VERSION:
            timed[tool] = peer.best_time()
    entries, faults = [], []
    for tool, (seconds, answer) in timed.items():
        right, note = judge(answer, timed[US][1] if truth is None else truth)
        entries.append(Entry(tool, seconds, note, rival=right))
        if not right and (truth is None or tool == US):
            faults.append(f"{tool} disagrees")
    for name, floor in (floors or {}).items():
        entries.append(Entry(name, best_time(floor)[0], rival=False))
    return Result(entries, list(targets or [NO_SLOWER]), fault=", ".join(faults))


def bounded(ours: float, times: float, name: str, value: float, unit: str) -> Result:
    """A row with no peer: linreg's cost may be at most ``times`` some other quantity."""
    entries = [Entry(US, ours), Entry(name, value, rival=False)]
    return Result(entries, [Target(times, name, at_most=True)], unit)
