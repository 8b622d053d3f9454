"""The backward sweep: the chain rule, applied to each step of the tape from last to first."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from linreg.autodiff.rules import Scatter
from linreg.autodiff.tape import Step


def sweep(steps: Sequence[Step], output: int, stop: int = 0) -> "Adjoints":
    """The derivative of the output in each step, after sweeping down to position `stop`."""
    adjoints = Adjoints(steps)
    adjoints.add(output, np.float64(1))
    for position in range(output, stop - 1, -1):
        value, rule, operands, parents = steps[position]
        g = adjoints.reached.get(position)
        if rule is not None and g is not None:
            for parent, vjp in zip(parents, rule.vjps, strict=True):
                if parent is not None:
                    adjoints.add(parent, vjp(g, value, *operands))
    return adjoints


class Adjoints:
    """A running total for each step. A value that is used twice receives two gradients."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.reached: dict[int, Any] = {}
        self._steps = steps
        self._unshared: set[int] = set()

    def __getitem__(self, position: int) -> Any:
        """A float, or a new array. It is zero where the output does not depend on the step."""
        shape = self._steps[position].value.shape
        total = self.reached.get(position, 0.0)
        return np.full(shape, total) if shape else float(total)

    def add(self, position: int, gradient: Any) -> None:
        if type(gradient) is Scatter:
            np.add.at(self._buffer(position), gradient.where, gradient.gradient)
            return
        shape = self._steps[position].value.shape
        if gradient.shape != shape:
            gradient = _unbroadcast(gradient, shape)
        total = self.reached.get(position)
        self.reached[position] = gradient if total is None else total + gradient

    def _buffer(self, position: int) -> np.ndarray:
        """The total as an array that is safe to change: a VJP may pass one array to many."""
        if position not in self._unshared:
            self._unshared.add(position)
            self.reached[position] = self[position]
        self.reached[position] = np.asarray(self.reached[position])
        return self.reached[position]


def _unbroadcast(gradient: Any, shape: tuple[int, ...]) -> Any:
    """Broadcasting copies a value, so the gradients of its copies add up."""
    added = gradient.ndim - len(shape)
    stretched = [added + axis for axis, size in enumerate(shape) if size == 1]
    return gradient.sum(axis=(*range(added), *stretched)).reshape(shape)
