"""The partial derivatives of each elementwise function, one for each of its arguments.

Each is NaN at a kink or a jump, where there is none. A function that only moves in steps, such as
``floor``, has no entry.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from linreg.design import double_double
from linreg.design.double_double import Real, multiply
from linreg.design.limits import MAX_DEGREE

ZERO, ONE = Real(np.array(0.0)), Real(np.array(1.0))


def except_at(corners: Any, slope: Any) -> Any:
    return np.where(corners, np.nan, slope)


def of_power(x: Real, k: Any) -> Real:
    """The slope of ``x^k``. A whole power's has as many digits as the power itself."""
    if np.ndim(k) == 0 and float(k).is_integer() and 2 <= k <= MAX_DEGREE:
        return multiply(Real(np.array(float(k))), x.power(int(k) - 1))
    # x^0 is constant even at 0, where x^-1 is infinite.
    return Real(k * x.values ** (k - (k != 0)))


def of_exponent(x: Real, k: Real) -> Real:
    # 0^k is constant, although log(0) is infinite.
    return Real(x.values**k.values * np.log(x.values + (x.values == 0)))


def _of_larger(x: Any, z: Any) -> Any:
    return except_at(x == z, x > z)


def _of_smaller(x: Any, z: Any) -> Any:
    return _of_larger(z, x)


def _between_wraps(a: Real, b: Real, slope: Any) -> Real:
    return Real(except_at(double_double.remainder(a, b).values == 0, slope))


# Of arrays.
ROUNDED: dict[Callable[..., Any], tuple[Callable[..., Any], ...]] = {
    np.divide: (lambda x, z: 1 / z, lambda x, z: -x / z / z),
    np.maximum: (_of_larger, _of_smaller),
    np.minimum: (_of_smaller, _of_larger),
    np.abs: (lambda x: except_at(x == 0, np.sign(x)),),
    np.log2: (lambda x: 1 / (x * np.log(2)),),
    np.log10: (lambda x: 1 / (x * np.log(10)),),
    np.log1p: (lambda x: 1 / (1 + x),),
    np.exp: (np.exp,),
    np.exp2: (lambda x: np.exp2(x) * np.log(2),),
    np.expm1: (np.exp,),
    np.sqrt: (lambda x: 0.5 / np.sqrt(x),),
    np.cbrt: (lambda x: 1 / (3 * np.cbrt(x) ** 2),),
    np.sin: (np.cos,),
    np.cos: (lambda x: -np.sin(x),),
    np.tan: (lambda x: np.cos(x) ** -2,),
    np.asin: (lambda x: ((1 - x) * (1 + x)) ** -0.5,),
    np.acos: (lambda x: -(((1 - x) * (1 + x)) ** -0.5),),
    np.atan: (lambda x: 1 / (1 + x * x),),
    np.sinh: (np.cosh,),
    np.cosh: (np.sinh,),
    np.tanh: (lambda x: np.cosh(x) ** -2,),
    np.asinh: (lambda x: 1 / np.hypot(1, x),),
}
# Of columns with their low parts.
PRECISE: dict[Callable[..., Real], tuple[Callable[..., Real], ...]] = {
    double_double.negative: (lambda a: double_double.negative(ONE),),
    double_double.add: (lambda a, b: ONE, lambda a, b: ONE),
    double_double.subtract: (lambda a, b: ONE, lambda a, b: double_double.negative(ONE)),
    double_double.multiply: (lambda a, b: b, lambda a, b: a),
    double_double.square: (lambda a: of_power(a, 2),),
    double_double.remainder: (
        lambda a, b: _between_wraps(a, b, 1.0),
        lambda a, b: _between_wraps(a, b, -double_double.floor_divide(a, b).values),
    ),
}
