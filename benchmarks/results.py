"""What a benchmark found, and whether that meets its targets."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

US = "linreg"
FASTEST = "fastest peer"


class Entry(NamedTuple):
    """One tool's seconds or bytes. Only a rival can be the fastest peer."""

    tool: str
    value: float
    note: str = ""
    rival: bool = True


class Target(NamedTuple):
    """linreg is to be ``times`` as fast as a tool or, if ``at_most``, cost ``times`` as much."""

    times: float
    against: str = FASTEST
    at_most: bool = False


NO_SLOWER = Target(1)


class Result(NamedTuple):
    """linreg's entry comes first. A ``fault`` says why the row cannot be trusted."""

    entries: list[Entry]
    targets: list[Target]
    unit: str = "seconds"
    fault: str = ""

    @classmethod
    def from_json(cls, stored: list[Any]) -> Result:
        entries, targets, *rest = stored
        return cls([Entry(*e) for e in entries], [Target(*t) for t in targets], *rest)

    def opponent(self, target: Target) -> Entry | None:
        """The entry that a target refers to, unless that tool is absent."""
        if target.against == FASTEST:
            found = [entry for entry in self.entries[1:] if entry.rival]
        else:
            found = [entry for entry in self.entries[1:] if entry.tool == target.against]
        return min(found, key=lambda entry: entry.value, default=None)

    def ratios(self) -> dict[Target, float]:
        """The measured counterpart of each target's ``times``."""
        ours, ratios = self.entries[0].value, {}
        for target in self.targets:
            if other := self.opponent(target):
                ratios[target] = ours / other.value if target.at_most else other.value / ours
        return ratios

    @property
    def margin(self) -> float:
        """How many times over the worst target is met. Below 1 is a miss."""
        if self.fault:
            return 0.0
        ratios = self.ratios().items()
        return min((t.times / r if t.at_most else r / t.times for t, r in ratios), default=math.inf)
