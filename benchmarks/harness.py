"""Register cases, time their contenders, and check that the answers agree."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchmarks.data import INTERFACES, LARGE, SMALL, Data
from benchmarks.r import R
from benchmarks.timing import PAUSE_SECONDS, Timing, needs_another_run

Call = Callable[[], Sequence[Any]]


class Race(NamedTuple):
    """One job. Each contender returns a list of arrays, and a peer's list may stop early.

    After ``view``, a peer's array must be within ``tolerance`` of linreg's, relative to its size.
    """

    ours: Call
    peers: Mapping[str, Call | R]
    tolerance: float = 1e-6
    view: Callable[[Any], Any] = np.asarray


class Case(NamedTuple):
    feature: str
    interface: str
    shape: tuple[int, int]
    build: Callable[[Data], Race]
    correlation: float
    target: float | None
    budget: float | None

    @property
    def name(self) -> str:
        return "{}, {}, {:,} x {:,}".format(self.feature, self.interface, *self.shape)

    def race(self, shrink: int) -> Race:
        n, d = (max(size // shrink, min(size, SMALL[0])) for size in self.shape)
        if self.shape[0] > self.shape[1]:
            n = max(n, min(self.shape[0], 2 * d))  # Tall data stays tall.
        else:
            d = max(d, min(self.shape[1], 3 * n))
        return self.build(Data(self.interface, n, d, self.correlation))


CASES: list[Case] = []


def case(
    feature: str,
    interfaces: Sequence[str] = INTERFACES,
    shapes: Sequence[tuple[int, int]] = (SMALL, LARGE),
    correlation: float = 0.0,
    target: float | None = None,
    budget: float | None = None,
) -> Callable[[Callable[[Data], Race]], Callable[[Data], Race]]:
    """Time the decorated function's race through each of these interfaces, at each shape."""

    def register(build: Callable[[Data], Race]) -> Callable[[Data], Race]:
        for shape in shapes:
            for interface in interfaces:
                CASES.append(Case(feature, interface, shape, build, correlation, target, budget))
        return build

    return register


def best_time(call: Call | R, rehearsal: Call | R) -> tuple[float, Sequence[Any] | None]:
    """The quickest of several runs, and the answer, which is None if the call was stopped.

    The ``rehearsal``, on few rows, keeps imports and compilation out of a call timed only once.
    """
    if isinstance(call, R):
        return call.best_time(rehearsal)
    rehearsal()
    gc.collect()
    time.sleep(PAUSE_SECONDS)
    times: list[float] = []
    while needs_another_run(times):
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
    return min(times), answer


def disagreement(found: Any, expected: Any) -> float:
    found, expected = (np.asarray(values, dtype=float).ravel() for values in (found, expected))
    if found.shape != expected.shape:
        return np.inf
    return np.abs(found - expected).max() / np.abs(expected).max()


def run(case: Case, shrink: int) -> Timing:
    race, rehearsal = case.race(shrink), case.race(shrink=max(case.shape))
    seconds, ours = best_time(race.ours, rehearsal.ours)
    peers, stopped = {}, []
    for tool, call in race.peers.items():
        if isinstance(call, R) and not call.is_installed():
            continue
        peers[tool], theirs = best_time(call, rehearsal.peers[tool])
        if theirs is None:
            stopped.append(tool)
            continue
        pairs = zip(theirs, ours[: len(theirs)], strict=True)
        error = np.max([disagreement(race.view(a), race.view(b)) for a, b in pairs], initial=0)
        if not error <= race.tolerance:
            raise ValueError(f"{tool} differs from linreg by {error:.1e}.")
    return Timing(case.feature, case.name, seconds, peers, case.target, case.budget, stopped)
