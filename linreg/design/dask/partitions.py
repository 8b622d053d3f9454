"""Dask collections cut into matching partitions, and sums over them. Dask does the scheduling."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from linreg.design.tables.columns import as_array, library_of
from linreg.design.tables.containers import as_predictors, check_length, index_of, series_name
from linreg.errors import InputError, import_extra
from linreg.progress import Progress
from linreg.threads import serial_blas

dask = import_extra("dask", "dask")

# Results added by one task. Half of Dask's own default for frames, so fewer wait in memory.
FAN_IN = 4
# What Dask names the tasks that shuffle rows, and those that cut partitions by position.
_SHUFFLES = re.compile("shuffle|hash.?join")
_CUTS = re.compile("repartition(tomore|size)|rechunk")


class Part(NamedTuple):
    """One partition in memory. ``first_row`` numbers the rows of an array."""

    number: int
    data: Any
    beside: dict[str, Any]
    first_row: int | None


class Partitions:
    """A Dask frame or array, with columns beside it that are cut at the same rows.

    Each of ``beside`` is values, or something that every partition shares, such as a name.
    """

    def __init__(self, data: Any, beside: Mapping[str, Any]) -> None:
        if not (hasattr(data, "divisions") or getattr(data, "ndim", 0) in (1, 2)):
            raise InputError("Pass a Dask frame, or a Dask array with 1 or 2 dimensions.")
        self.is_frame = hasattr(data, "divisions")
        if data.ndim == 1:
            data = data.to_frame(series_name(data, "x1")) if self.is_frame else data[:, None]
        self.data = data if self.is_frame else data.rechunk({1: -1})
        self.count: int = self.data.npartitions
        self.shared = {role: v for role, v in beside.items() if not _has_rows(v)}
        self.beside = {r: self._cut(r, v) for r, v in beside.items() if r not in self.shared}

    def empty(self) -> Part:
        """A partition with the right columns and no rows."""
        beside = {role: _without_rows(values) for role, values in self.beside.items()}
        return Part(0, _without_rows(self.data), self.shared | beside, None)

    def delayed(self, names: Iterable[str] | None, with_beside: bool = True) -> list[Any]:
        """Each `Part`, reading only the named columns of a frame (None for all)."""
        data, beside = self.data, self.beside if with_beside else {}
        if self.is_frame and names is not None:
            used = sorted(set(map(as_predictors(_without_rows(data)).position, names)))
            data = data if len(used) == len(data.columns) else data[list(data.columns[used])]
        joined = {r: v for r, v in beside.items() if self.is_frame and hasattr(v, "divisions")}
        apart = {role: values for role, values in beside.items() if role not in joined}
        if joined:
            data = _read_together(data, joined.values())
        lengths = None if self.is_frame else _known_lengths(data)
        starts = [None] * self.count if lengths is None else accumulate(lengths, initial=0)
        make = dask.delayed(partial(_part, self.shared, (*joined, *apart)), pure=False)
        collections = [_split(values) for values in (data, *apart.values())]
        numbered = zip(range(self.count), starts, *collections, strict=False)
        return [make(*arguments) for arguments in numbered]

    def series(self, results: list[Any], meta: Any) -> Any:
        """A lazy pandas result from one delayed piece for each partition."""
        dd = import_extra("dask.dataframe", "dask")
        divisions = self.data.divisions if self.is_frame and self.data.known_divisions else None
        return dd.from_delayed(results, meta=meta, divisions=divisions, verify_meta=False)

    def _cut(self, role: str, values: Any) -> Any:
        lazy = library_of(values) == "dask"
        if self.is_frame and hasattr(values, "divisions"):
            return self._cut_by_label(role, values)
        if self.is_frame and index_of(values) is not None:
            raise InputError(
                f"{role} is a pandas object, whose labels cannot be matched with a Dask frame. "
                "Pass a column's name or a Dask series, or .to_numpy() to pair rows by position."
            )
        if lazy and hasattr(values, "divisions"):
            values = values.to_dask_array()
        lengths = None if self.is_frame else _known_lengths(self.data)
        if lazy and _known_lengths(values) is None:
            if values.numblocks[0] == self.count and lengths is None:
                return values
            values = values.copy().compute_chunk_sizes()
        return _cut_by_position(role, values, lengths or self._counted_lengths())

    def _cut_by_label(self, role: str, values: Any) -> Any:
        ours, theirs = self.data.divisions, values.divisions
        if self.data.known_divisions and values.known_divisions:
            if (ours[0], ours[-1]) == (theirs[0], theirs[-1]):
                return values if ours == theirs else values.repartition(divisions=list(ours))
        elif values.npartitions == self.count:
            return values
        raise InputError(
            f"The partitions of {role} do not match those of the data, so the rows cannot be "
            "paired. Take both from the same Dask frame."
        )

    def _counted_lengths(self) -> tuple[int, ...]:
        parts = _split(self.data[[]] if self.is_frame else self.data)
        return tuple(dask.compute(*map(dask.delayed(len), parts)))


def _has_rows(values: Any) -> bool:
    return getattr(values, "ndim", isinstance(values, list | tuple | range)) > 0 or (
        library_of(values) in ("polars", "pyarrow")
    )


def _without_rows(values: Any) -> Any:
    if hasattr(values, "divisions"):
        return import_extra("dask.dataframe.utils", "dask").make_meta(values)
    if any(map(math.isnan, values.shape[1:])):
        raise InputError("The array's number of columns is unknown. Call compute_chunk_sizes().")
    return np.empty((0, *values.shape[1:]), values.dtype)


def _known_lengths(array: Any) -> tuple[int, ...] | None:
    return None if math.isnan(array.shape[0]) else tuple(array.chunks[0])


def _cut_by_position(role: str, values: Any, lengths: tuple[int, ...]) -> Any:
    check_length(role, values, sum(lengths))
    if library_of(values) == "dask":
        return values.rechunk((lengths, *values.shape[1:]))
    array = as_array(role, values)
    da = import_extra("dask.array", "dask")
    return da.from_array(array, chunks=(lengths, *array.shape[1:]), name=False)


def _read_together(frame: Any, others: Iterable[Any]) -> Any:
    """Tuples of matching partitions. In one expression, Dask reads a common source once."""
    return frame.map_partitions(
        lambda *pieces: pieces,
        *others,
        meta=_without_rows(frame),
        enforce_metadata=False,
        align_dataframes=False,
        transform_divisions=False,
        clear_divisions=True,
    )


def _split(collection: Any) -> list[Any]:
    if hasattr(collection, "divisions"):
        return list(collection.to_delayed())
    # Unfused, X and y that are slices of one array still share the tasks that make it.
    return list(collection.to_delayed(optimize_graph=False).ravel())


def _part(
    shared: dict[str, Any], roles: tuple[str, ...], number: int, first_row: int | None, *pieces: Any
) -> Part:
    data, *columns = (*pieces[0], *pieces[1:]) if isinstance(pieces[0], tuple) else pieces
    return Part(number, data, shared | dict(zip(roles, columns, strict=True)), first_row)


def map_parts(work: Callable[..., Any], *parts: Sequence[Any]) -> list[Any]:
    """``work`` on each partition, delayed. It is sent to each worker once, however large."""
    shared = dask.delayed([work], pure=False, traverse=False)
    call = dask.delayed(_call, pure=False)
    return [call(shared, *arguments) for arguments in zip(*parts, strict=True)]


def _call(holder: list[Callable[..., Any]], *arguments: Any) -> Any:
    return holder[0](*arguments)


def once_checked(pairs: list[Any], check: Callable[[list[Any]], None]) -> list[Any]:
    """The first of each delayed pair, held back until ``check`` has passed all the seconds."""
    verdict = map_parts(check, [dask.delayed(added, pure=False)(*(pair[1] for pair in pairs))])
    return map_parts(lambda pair, _: pair[0], pairs, verdict * len(pairs))


def shuffling(part: Any) -> tuple[bool, bool]:
    """Whether a delayed partition comes after a shuffle, and whether after a cut of one.

    A shuffle sends each row to the same partition every time, but in no fixed order. Cutting
    such partitions by position then makes even their members vary.
    """
    graph = dict(part.dask)
    if not _named(graph, _SHUFFLES):
        return False, False
    before_cuts = import_extra("dask.optimization", "dask").cull(graph, _named(graph, _CUTS))[0]
    return True, bool(_named(before_cuts, _SHUFFLES))


def _named(keys: Iterable[Any], pattern: re.Pattern[str]) -> list[Any]:
    return [key for key in keys if pattern.search(str(key[0] if type(key) is tuple else key))]


def add_up(results: list[Any], description: str) -> Any:
    """Add delayed results in a tree, in order. None adds nothing, and dicts add key by key."""
    level, add = results, dask.delayed(added, pure=False)
    while len(level) > 1:
        level = [add(*level[start : start + FAN_IN]) for start in range(0, len(level), FAN_IN)]
    client: Any = getattr(dask.base.get_scheduler(), "__self__", None)
    with Progress(description, len(results)) as bar:
        if hasattr(client, "compute"):
            return _on_cluster(client, level[0], results, bar)
        keys = {result.key for result in results}

        def after_task(key: Any, *_: Any) -> None:
            if key in keys:
                bar.advance()

        watchers = [
            *import_extra("dask.callbacks", "dask").Callback.active,
            (None, None, None, after_task, None),
        ]
        # With a partition for every core, threads within one would only get in Dask's way.
        busy = len(results) >= import_extra("dask.system", "dask").CPU_COUNT
        with serial_blas if busy else nullcontext():
            return level[0].compute(callbacks=watchers)


def _on_cluster(client: Any, root: Any, results: list[Any], bar: Progress) -> Any:
    # Futures of the results themselves would keep them all in the workers' memory.
    markers = [dask.delayed(_nothing, pure=False)(result) for result in results]
    total, *done = client.compute([root, *markers])
    finished = import_extra("distributed", "dask").as_completed(done, loop=client.loop)
    try:
        for marker in finished:
            if marker.status != "finished":
                break
            marker.release()
            bar.advance()
        return total.result()
    finally:
        for future in (total, *done):
            future.release()


def _nothing(_: Any) -> None:
    return None


def added(*values: Any) -> Any:
    present = [value for value in values if value is not None]
    if not present:
        return None
    if type(present[0]) is dict:
        keys = dict.fromkeys(key for value in present for key in value)
        return {key: added(*(value.get(key) for value in present)) for key in keys}
    return sum(present[1:], present[0])
