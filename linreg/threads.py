"""Share blocks of rows among threads, within the user's BLAS thread limit."""

from __future__ import annotations

import functools
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from contextvars import copy_context
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

# Below the first of each, BLAS uses one thread of its own accord.
SERIAL_CELLS, SERIAL_WIDTHS = (2**12, 2**21), (60, 700)


@functools.cache
def _controllers() -> tuple[ThreadpoolController, ThreadpoolController]:
    """One for the BLAS libraries, and one for no library at all."""
    from threadpoolctl import ThreadpoolController

    found = ThreadpoolController()
    return found.select(user_api="blas"), found.select(user_api=[])


def _blas_limits() -> list[int]:
    return [pool.num_threads for pool in _controllers()[0].lib_controllers]


def _set_blas_limits(limits: list[int]) -> None:
    # A thread that sets a limit shuts the others out until it leaves a ``with``, even an empty one.
    blas, nothing = _controllers()
    with nothing.limit():
        for pool, limit in zip(blas.lib_controllers, limits, strict=True):
            pool.set_num_threads(limit)


class _SerialBlas:
    """Holds BLAS to one thread for as long as any caller needs it.

    The limit belongs to the process, so the first caller in sets it and the last one out
    restores it. Only the first is given the threads: the others would oversubscribe them.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._limits: list[int] = []

    def __enter__(self) -> int:
        """How many threads the caller may start."""
        with self._lock:
            if self._callers:
                self._callers += 1
                return 1
            self._limits = _blas_limits()
            _set_blas_limits([1] * len(self._limits))
            self._callers = 1
            # Another thread may hold a limit of its own, and then BLAS keeps its threads.
            return min(self._limits, default=1) if max(_blas_limits(), default=1) == 1 else 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._callers -= 1
            if self._callers == 0:
                _set_blas_limits(self._limits)


serial_blas = _SerialBlas()
_UNCHANGED = nullcontext()


def threads_for(cells: int) -> AbstractContextManager[object]:
    """Hold BLAS to one thread at the sizes where waking the others costs more than it saves."""
    return serial_blas if SERIAL_CELLS[0] < cells < SERIAL_CELLS[1] else _UNCHANGED


def threads_to_factorise(width: int) -> AbstractContextManager[object]:
    """The same for a square matrix. Once woken, BLAS's threads spin and slow the next pass."""
    return serial_blas if SERIAL_WIDTHS[0] < width < SERIAL_WIDTHS[1] else _UNCHANGED


def in_threads(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Yield ``work(task)`` for each task, in order. Few results wait in memory at a time."""
    if len(tasks) < 2:
        yield from map(work, tasks)
        return
    with serial_blas as threads:
        yield from map(work, tasks) if threads == 1 else _in_pool(work, tasks, threads)


def _in_pool(
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> Iterator[Result]:
    from concurrent.futures import Future, ThreadPoolExecutor

    def oldest() -> Result:
        """This thread is one of the workers: while it waits, it does what no other has begun."""
        for place, (task, future) in enumerate(list(running)):
            if running[0][1].done():
                break
            if future.cancel():
                running[place] = task, Future()
                running[place][1].set_result(work(task))
        return running.popleft()[1].result()

    running: deque[tuple[Task, Future[Result]]] = deque()
    with ThreadPoolExecutor(threads - 1) as pool:
        for task in tasks:
            # The context holds NumPy's error settings.
            running.append((task, pool.submit(copy_context().run, work, task)))
            if len(running) > 2 * threads:
                yield oldest()
        while running:
            yield oldest()
