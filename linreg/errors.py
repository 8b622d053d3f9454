"""The package's own error and warning types."""

from __future__ import annotations

import importlib
import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType

_quiet = ContextVar("quiet", default=False)


class InputError(ValueError):
    """Input that cannot be fitted. The message names the cause and the remedy."""


class ConvergenceError(ValueError):
    """A solver could not reach, or could not certify, the optimum."""


class LinregWarning(UserWarning):
    """Something was dropped, aliased or undefined. The summary repeats it."""


def warn(message: str) -> None:
    """Warn at the first caller outside the package, so that users see their own line."""
    if _quiet.get():
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "linreg":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, LinregWarning, stacklevel=level)


@contextmanager
def quietly() -> Iterator[None]:
    """Silence :func:`warn` in this thread alone, which a warnings filter cannot do."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module}, which comes with linreg's '{extra}' extra. "
            f'In a clone of linreg, run: pip install ".[{extra}]"'
        ) from error
