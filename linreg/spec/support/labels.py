"""Formulas pair entries by position, which is wrong for pandas labels in two orders."""

from typing import Any


def labels_of(value: Any) -> list[Any]:
    """The index of each axis of a pandas object. Other values have none."""
    return getattr(value, "axes", [])


def reordered(first: Any, second: Any) -> bool:
    return len(first) == len(second) and not first.equals(second) and set(first) == set(second)
