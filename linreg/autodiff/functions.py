"""NumPy's functions, which here also take lists and generators that hold tape values."""

from typing import Any

import numpy as np

from linreg.autodiff.rules import UFUNCS
from linreg.autodiff.values import lift, record

Axis = int | tuple[int, ...] | None


def log(x: Any) -> Any:
    """The natural logarithm of each entry.

    Parameters
    ----------
    x : array_like or tape value

    Returns
    -------
    ndarray or tape value

    Examples
    --------
    >>> from linreg.autodiff import grad
    >>> grad(log)(2)
    (0.5,)
    """
    return record(UFUNCS[np.log], x)


def exp(x: Any) -> Any:
    """The exponential of each entry.

    Parameters
    ----------
    x : array_like or tape value

    Returns
    -------
    ndarray or tape value

    Examples
    --------
    >>> from linreg.autodiff import grad
    >>> grad(exp)(0)
    (1.0,)
    """
    return record(UFUNCS[np.exp], x)


def sin(x: Any) -> Any:
    """The sine of each entry.

    Parameters
    ----------
    x : array_like or tape value

    Returns
    -------
    ndarray or tape value

    Examples
    --------
    >>> from linreg.autodiff import grad
    >>> grad(sin)(0)
    (1.0,)
    """
    return record(UFUNCS[np.sin], x)


def abs(x: Any) -> Any:
    """The absolute value of each entry.

    Parameters
    ----------
    x : array_like or tape value

    Returns
    -------
    ndarray or tape value

    Examples
    --------
    >>> from linreg.autodiff import grad
    >>> grad(abs)(-3)
    (-1.0,)
    """
    return record(UFUNCS[np.absolute], x)


def cos(x: Any) -> Any:
    """The cosine of each entry.

    Parameters
    ----------
    x : array_like or tape value

    Returns
    -------
    ndarray or tape value

    Examples
    --------
    >>> from linreg.autodiff import grad
    >>> grad(cos)(np.pi / 2)
    (-1.0,)
    """
    return record(UFUNCS[np.cos], x)


def sum(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The sum of all the entries, or of those along `axis`.

    Parameters
    ----------
    x : array_like or tape value
    axis, keepdims
        As in NumPy.

    Returns
    -------
    ndarray or tape value

    Examples
    --------
    >>> from linreg.autodiff import grad
    >>> grad(sum)([3, 4])
    (array([1., 1.]),)
    """
    return lift(x).sum(axis, keepdims=keepdims)


def mean(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Any:
    """The mean of all the entries, or of those along `axis`.

    Parameters
    ----------
    x : array_like or tape value
    axis, keepdims
        As in NumPy.

    Returns
    -------
    ndarray or tape value

    Examples
    --------
    >>> from linreg.autodiff import grad
    >>> grad(mean)([3, 4])
    (array([0.5, 0.5]),)
    """
    return lift(x).mean(axis, keepdims=keepdims)
