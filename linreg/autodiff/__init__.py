"""Reverse-mode automatic differentiation, on a tape, over floats and arrays of floats.

Write a function with Python's operators and NumPy's functions. The tape records each step, and
one backward sweep applies the chain rule. It supports arithmetic, powers, ``@``, indexing,
broadcasting, ``log``, ``exp``, ``sin``, ``cos``, ``tanh``, ``sqrt``, ``abs``, ``sign``,
``maximum``, ``minimum``, ``where``, ``sum``, ``mean``, and reshaping and joining. It gives first
derivatives only. The derivative of ``abs`` at zero is taken to be zero.

>>> import numpy as np
>>> from linreg.autodiff import grad
>>> grad(lambda x, y: x * y + np.sin(x))(0.0, 3.0)
(4.0, 0.0)
"""

from linreg.autodiff.functions import abs, cos, exp, log, mean, sin, sum
from linreg.autodiff.tracing import Trace, trace
from linreg.autodiff.transforms import grad, primitive, value_and_grad

__all__ = [
    "Trace",
    "abs",
    "cos",
    "exp",
    "grad",
    "log",
    "mean",
    "primitive",
    "sin",
    "sum",
    "trace",
    "value_and_grad",
]
