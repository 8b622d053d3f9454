"""Share blocks of rows among threads, within the user's BLAS thread limit."""

from __future__ import annotations

import functools
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import copy_context
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

    from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

# Below the first of each, BLAS uses one thread of its own accord.
SERIAL_CELLS, SERIAL_WIDTHS = (2**12, 2**21), (60, 700)


@functools.cache
def _blas() -> ThreadpoolController:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """Holds BLAS to one thread for as long as any caller needs it.

    The limit belongs to the process, so the first caller in sets it and the last one out
    restores it. Only the first is given the threads: the others would oversubscribe them.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._limiter: Any = None

    @contextmanager
    def __call__(self) -> Iterator[int]:
        with self._lock:
            threads = 1
            if self._callers == 0:
                threads = min((pool.num_threads for pool in _blas().lib_controllers), default=1)
                self._limiter = _blas().limit(limits=1)
            self._callers += 1
        try:
            yield threads
        finally:
            with self._lock:
                self._callers -= 1
                if self._callers == 0:
                    self._limiter.restore_original_limits()


serial_blas = _SerialBlas()
_UNCHANGED = nullcontext()


def threads_for(cells: int) -> AbstractContextManager[object]:
    """Hold BLAS to one thread at the sizes where waking the others costs more than it saves."""
    return serial_blas() if SERIAL_CELLS[0] < cells < SERIAL_CELLS[1] else _UNCHANGED


def threads_to_factorise(width: int) -> AbstractContextManager[object]:
    """The same for a square matrix. Once woken, BLAS's threads spin and slow the next pass."""
    return serial_blas() if SERIAL_WIDTHS[0] < width < SERIAL_WIDTHS[1] else _UNCHANGED


def in_threads(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Yield ``work(task)`` for each task, in order. Few results wait in memory at a time."""
    if len(tasks) < 2:
        yield from map(work, tasks)
        return
    with serial_blas() as threads:
        yield from map(work, tasks) if threads == 1 else _in_pool(work, tasks, threads)


def _in_pool(
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> Iterator[Result]:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for task in tasks:
            # The context holds NumPy's error settings.
            running.append(pool.submit(copy_context().run, work, task))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
