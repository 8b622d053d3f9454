"""The record of parameters that every formula takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from linreg.spec.support.conversion import convert
from linreg.spec.support.shapes import Scalar, Vector, d

FLOAT64 = np.dtype(np.float64)


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Model:
    """The parameters of a linear model: d weights and one bias.

    A model is immutable. It keeps its own read-only copy of the weights.

    Parameters
    ----------
    weights : array_like of shape (d,)
    bias : scalar

    Examples
    --------
    >>> Model(weights=[0.5, -2.0], bias=1)
    Model(weights=[0.5, -2.0], bias=1.0)
    """

    weights: Vector[d]
    bias: Scalar

    def __init__(self, weights: Any, bias: Any) -> None:
        if not (is_float_array(weights) and isinstance(bias, float) and weights.ndim == 1):
            weights, bias = _parameters(weights, bias)
        if type(weights) is np.ndarray:
            weights = weights.copy()
            weights.setflags(write=False)
            # Unlike the array that owns the data, a view cannot be made writeable again.
            weights = weights.view()
        vars(self).update(weights=weights, bias=float(bias) if isinstance(bias, float) else bias)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self._entries() == other._entries()

    def __hash__(self) -> int:
        return hash(self._entries())

    def __reduce__(self) -> tuple[type, tuple[Any, Any]]:
        return Model, (self.weights, self.bias)

    def __repr__(self) -> str:
        weights = self.weights.tolist() if type(self.weights) is np.ndarray else self.weights
        return f"Model(weights={weights!r}, bias={self.bias!r})"

    def _entries(self) -> tuple[Any, ...]:
        return (*self.weights, self.bias)


def is_float_array(value: Any) -> bool:
    # An unpickled array has an equal dtype, but not the same one.
    return type(value) is np.ndarray and (value.dtype is FLOAT64 or value.dtype == FLOAT64)


def _parameters(weights: Any, bias: Any) -> tuple[Any, Any]:
    weights, bias = convert({"weights": weights, "bias": bias})
    if np.ndim(weights) != 1:
        raise ValueError(
            f"weights must have shape (d,), but has shape {np.shape(weights)}. "
            "Pass a flat list, even for one weight."
        )
    if np.ndim(bias) != 0:
        raise ValueError(f"bias must be one number, but has shape {np.shape(bias)}.")
    return weights, bias
