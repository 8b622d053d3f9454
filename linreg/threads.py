"""Share blocks of rows among threads, within the user's BLAS thread limit."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from contextvars import copy_context
from typing import TypeVar

from threadpoolctl import LibController, ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")
Limits = dict[LibController, int]

# Below the first of each, BLAS uses one thread of its own accord. Up to the second, one was
# quicker when timed: NumPy and SciPy each bring a BLAS, and their idle threads spin for a while.
SERIAL_CELLS, SERIAL_WIDTHS = (2**12, 2**21), (60, 2000)
# More would keep more results in memory, and fewer would leave threads idle more often.
TASKS_PER_THREAD = 4


@functools.cache
def _blas() -> ThreadpoolController:
    # SciPy's wheels bring a BLAS of their own, which is found only once it is loaded.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController().select(user_api="blas")


def _allowed_threads() -> int:
    """BLAS's limit or, if threadpoolctl cannot see it (Apple's Accelerate), the usual default."""
    if libraries := _blas().lib_controllers:
        return min(library.num_threads for library in libraries)
    setting = os.environ.get("OMP_NUM_THREADS", "")
    return (int(setting) if setting.isdecimal() else os.cpu_count()) or 1


def _set_limits(limits: Limits) -> None:
    # A thread that sets a limit shuts the others out until it leaves a ``with``, even an empty one.
    with _blas().select(user_api=[]).limit():
        for library, limit in limits.items():
            library.set_num_threads(limit)


@functools.cache
def _is_process_wide(library: LibController) -> bool:
    """Whether other threads see this one's limit: so in NumPy's OpenBLAS, but not in MKL."""
    limit = library.num_threads
    with ThreadPoolExecutor(1) as other:
        before = other.submit(library.get_num_threads).result()
        _set_limits({library: 1})
        after = other.submit(library.get_num_threads).result()
    _set_limits({library: limit})
    return before != after


class _SerialBlas:
    """Holds BLAS to one thread in a ``with`` block, which may nest or overlap with others.

    A block restores its own thread's limits, and the last to end restores the process's.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._thread_limits: dict[int, list[Limits]] = {}
        self._process_limits: Limits = {}

    def __enter__(self) -> int:
        """How many threads the caller may start: one, if another block has the cores."""
        with self._lock:
            threads = 1 if self._thread_limits else _allowed_threads()
            libraries = _blas().lib_controllers
            limits = {lib: lib.num_threads for lib in libraries if lib.num_threads > 1}
            own: Limits = {}
            try:
                self._thread_limits.setdefault(threading.get_ident(), []).append(own)
                for library, limit in limits.items():
                    own[library] = limit
                    if _is_process_wide(library):
                        self._process_limits[library] = own.pop(library)
                _set_limits(dict.fromkeys(limits, 1))
                # Inside another thread's ``threadpool_limits``, OpenBLAS keeps its threads.
                refused = [library for library in limits if library.num_threads > 1]
                for library in refused:
                    own.pop(library, None)
                    self._process_limits.pop(library, None)
                return 1 if refused else threads
            except BaseException:
                self.__exit__()
                raise

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            blocks = self._thread_limits[threading.get_ident()]
            limits = blocks.pop()
            if not blocks:
                del self._thread_limits[threading.get_ident()]
            if not self._thread_limits:
                limits |= self._process_limits
                self._process_limits = {}
            try:
                _set_limits(limits)
            except KeyboardInterrupt:
                _set_limits(limits)
                raise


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
    done = 0
    while done < len(tasks):
        # No limit is held across a ``yield``: after Ctrl-C, the generator may never resume.
        with serial_blas as threads:
            batch = tasks[done : done + TASKS_PER_THREAD * threads]
            results = _in_pool(work, batch, threads) if threads > 1 else list(map(work, batch))
        done += len(batch)
        while results:
            yield results.pop(0)


def _in_pool(work: Callable[[Task], Result], tasks: Sequence[Task], threads: int) -> list[Result]:
    # The context holds NumPy's error settings.
    context = copy_context()

    def run(task: Task) -> Result:
        with serial_blas:
            return context.copy().run(work, task)

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(run, tasks))
