"""Watch a computation, to see that the functions which a claim names really ran."""

import inspect
import sys
from collections.abc import Sequence
from types import CodeType, FrameType
from typing import Any

from linreg import spec
from linreg.book.prover.calls import Function
from linreg.book.prover.errors import ClaimError

Functions = Function | Sequence[Function]


def spec_functions() -> dict[str, Function]:
    """List the public functions of `linreg.spec` by their full names, in their declared order."""
    members = {f"linreg.spec.{name}": getattr(spec, name) for name in spec.__all__}
    return {name: member for name, member in members.items() if inspect.isfunction(member)}


def public_name(function: Function) -> str:
    """Name a function as its users import it."""
    module = function.__module__.split(".")
    for depth in range(1, len(module)):
        package = ".".join(module[:depth])
        if getattr(sys.modules[package], function.__qualname__, None) is function:
            return f"{package}.{function.__qualname__}"
    return f"{function.__module__}.{function.__qualname__}"


def listed(functions: Functions) -> list[Function]:
    return [functions] if callable(functions) else list(functions)


def names_of(functions: Functions) -> list[str]:
    return [public_name(function) for function in listed(functions)]


def computed(value: Any) -> Any:
    """A side may be given as ``lambda: ...``."""
    return value() if inspect.isfunction(value) else value


def witness(compute: Any, functions: Sequence[Function]) -> Any:
    """Run `compute` and return its value, or raise unless it called each function.

    A call from inside a `spec` function does not count, so a claim about `ridge_loss` cannot
    pass for one about `mse_loss`.
    """
    if not functions:
        return computed(compute)
    if not inspect.isfunction(compute):
        raise ClaimError("with of=, pass the call as `lambda: ...` so that it can be watched")
    awaited = {_code(function): function for function in functions}
    definitions = {_code(function) for function in spec_functions().values()}

    def on_event(frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and frame.f_code in awaited and not _inside(frame, definitions):
            del awaited[frame.f_code]
            if not awaited:
                sys.setprofile(previous)

    previous = sys.getprofile()
    sys.setprofile(on_event)
    try:
        value = compute()
    finally:
        sys.setprofile(previous)
    if awaited:
        names = ", ".join(map(public_name, awaited.values()))
        raise ClaimError(f"the claim is of {names}, which the lambda never called directly")
    return value


def _code(function: Function) -> CodeType:
    return inspect.unwrap(function).__code__


def _inside(frame: FrameType, codes: set[CodeType]) -> bool:
    caller = frame.f_back
    while caller is not None and caller.f_code not in codes:
        caller = caller.f_back
    return caller is not None
