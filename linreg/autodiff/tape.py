"""The tape: the list of steps that one evaluation of a function took."""

from typing import Any, NamedTuple

import numpy as np

from linreg.autodiff.rules import Rule
from linreg.spec.support.labels import labels_of, reordered


class Step(NamedTuple):
    """One line of the tape. An input has no rule, and a constant operand has no parent."""

    value: Any
    rule: Rule | None = None
    operands: tuple[Any, ...] = ()
    parents: tuple[int | None, ...] = ()


class Tape:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._snapshots: dict[tuple[Any, ...], np.ndarray] = {}
        self._labels: dict[int, Any] = {}

    def append(self, step: Step) -> int:
        self.steps.append(step)
        return len(self.steps) - 1

    def check_labels(self, operand: Any) -> None:
        """The tape pairs entries by position, where pandas would have aligned them."""
        for labels in labels_of(operand):
            if reordered(self._labels.get(len(labels), labels), labels):
                raise ValueError(
                    "Two pandas objects have the same labels in different orders. "
                    "Align them first, as in y.loc[X.index]."
                )
            self._labels[len(labels)] = labels

    def snapshot(self, constant: Any) -> Any:
        """A constant as it is now, since the function may reuse its buffer before the sweep.

        An array that is read again unchanged is stored only once.
        """
        if not constant.ndim:
            return constant
        key = constant.ctypes.data, constant.shape, constant.strides
        kept = self._snapshots.get(key)
        if kept is None or not np.array_equal(kept, constant):
            kept = self._snapshots[key] = constant.copy(order="K")
        return kept


def as_floats(value: Any) -> Any:
    """A float64 array, or a NumPy scalar in place of an array with no axes."""
    if isinstance(value, float | int):
        return np.float64(value)
    array = np.asarray(value)
    if array.dtype.kind not in "biufO" or np.ma.is_masked(value):
        raise _not_real(value)
    if array.dtype.hasobject:
        try:
            # astype would turn None into NaN without a word.
            array = np.array([float(entry) for entry in array.flat]).reshape(array.shape)
        except TypeError:
            raise _not_real(value) from None
    return array.astype(np.float64, copy=False)[()]


def _not_real(value: Any) -> ValueError:
    return ValueError(f"The tape works on real numbers, none masked, but met {value!r}.")
