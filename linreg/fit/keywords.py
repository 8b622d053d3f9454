"""Let a fitter's first argument be called by what it is."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

Fitter = TypeVar("Fitter", bound=Callable[..., Any])


def by_either_name(fitter: Fitter) -> Fitter:
    """Accept ``formula=`` or ``X=`` for ``formula_or_X``."""

    @functools.wraps(fitter)
    def call(*arguments: Any, **options: Any) -> Any:
        if not options:
            return fitter(*arguments)
        named = [options.pop(name) for name in ("formula", "X") if name in options]
        if named and len(named) + len(arguments) > 1:
            raise TypeError(f"Call {fitter.__name__}(formula=..., data=...), or with X= and y=.")
        return fitter(*named, *arguments, **options)

    return cast(Fitter, call)
