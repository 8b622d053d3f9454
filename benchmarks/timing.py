"""How often a call is timed, and what its time means."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

FAST_ENOUGH_SECONDS = 0.01
GOAL = 2
# Idle BLAS threads spin for about a tenth of a second, and would slow whoever comes next.
PAUSE_SECONDS = 0.12
FEWEST_RUNS, LEAST_SECONDS, MOST_SECONDS = 3, 0.1, 0.7
# R is stopped after a run this long. It would take up to half a minute on some jobs.
R_LIMIT_SECONDS = 5


def needs_another_run(times: list[float]) -> bool:
    return sum(times) < (MOST_SECONDS if len(times) < FEWEST_RUNS else LEAST_SECONDS)


class Timing(NamedTuple):
    """A peer that was ``stopped`` counts as if it had finished then, so ``speed`` is a lower bound.

    ``target`` is a speed, and ``budget`` is the seconds that linreg may take.
    """

    feature: str
    name: str
    seconds: float
    peers: dict[str, float]
    target: float | None
    budget: float | None = None
    stopped: Sequence[str] = ()

    @property
    def is_fast_enough(self) -> bool:
        return self.seconds < FAST_ENOUGH_SECONDS

    @property
    def fastest_peer(self) -> float:
        return min(self.peers.values(), default=self.seconds)

    @property
    def speed(self) -> float:
        return self.fastest_peer / self.seconds

    @property
    def time_lost(self) -> float:
        """What a user loses by choosing linreg, which is negative for a gain."""
        return self.seconds - self.fastest_peer
