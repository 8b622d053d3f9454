"""A progress bar that appears only when work turns out to be slow."""

from __future__ import annotations

import time
from types import TracebackType
from typing import Any

QUIET_SECONDS = 2.0


class Progress:
    """Counts steps. Quick work shows nothing and never imports tqdm."""

    def __init__(self, description: str, total: int | None = None) -> None:
        self._description = description
        self._total = total
        self._done = 0
        self._started = time.monotonic()
        self._bar: Any = None

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if self._bar is not None:
            self._bar.update(steps)
        elif time.monotonic() - self._started > QUIET_SECONDS:
            from tqdm import tqdm

            self._bar = tqdm(
                desc=self._description, total=self._total, initial=self._done, leave=False
            )

    def __enter__(self) -> Progress:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._bar is not None:
            self._bar.close()
