"""The two functions that carry every claim of the book."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import sympy as sp

from linreg.book.identity import has_free_size, require_identical
from linreg.book.records import Record
from linreg.book.symbols import array_shapes
from linreg.book.values import ClaimError, expressions_in, holds_array, paired_entries, symbols_in
from linreg.book.witness import Function, public_name, witness

Functions = Function | Sequence[Function]


def prove(
    claim: str, actual: Any, expected: Any, *, of: Functions = (), about: Functions = ()
) -> None:
    """Prove that two symbolic values are equal, and show one line that says so.

    Parameters
    ----------
    claim
        The identity, in Markdown. With `of`, it must hold the formula between dollar signs,
        which the ledger prints as that function's equation.
    actual, expected
        Expressions, matrix expressions, arrays of expressions, or models and tuples of them.
        With `of`, `actual` is a lambda that calls the function.
    of
        The function or functions under proof. Each must be seen to run on symbols.
    about
        Functions whose formula this proof derives without running them. The ledger lists the
        proof beside them, but it does not count as a proof of their code.

    Raises
    ------
    ClaimError
        If the identity is false or SymPy cannot decide it.

    Examples
    --------
    >>> a, b = sp.symbols("a b")
    >>> prove("a difference of squares", (a + b) * (a - b), a**2 - b**2)
    ✓ Proved for all values: a difference of squares
    """
    with _naming(claim):
        if of and claim.count("$") < 2:
            raise ClaimError("a proof of a function must state its formula, as $...$")
        value, calls = witness(actual, _listed(of))
        if not all(map(symbols_in, calls)):
            raise ClaimError("the function ran on numbers alone; a proof runs it on symbols")
        for left, right in _entries(value, expected):
            require_identical(left, right)
    Record("proof", claim, _reach([value, expected], calls), _names(of), _names(about)).show()


def agree(
    claim: str,
    actual: Any,
    expected: Any,
    *,
    oracle: str,
    rtol: float = 1e-10,
    atol: float = 0.0,
    of: Functions = (),
) -> None:
    """Check numbers against an oracle, and show one line that says so.

    Each entry must satisfy ``abs(actual - expected) <= atol + rtol * abs(expected)``.

    Parameters
    ----------
    claim
        What is compared, in Markdown.
    actual, expected
        Numbers, arrays, pandas objects (compared by position), or models and tuples of them.
        With `of`, `actual` is a lambda that calls the function.
    oracle
        Where `expected` came from, to follow the words "agrees with".
    rtol, atol
        The relative and the absolute tolerance. An expected zero needs `atol`.
    of
        The function or functions under check. Each must be seen to run.

    Raises
    ------
    ClaimError
        If an entry is out of tolerance or not finite, the shapes differ, or there is no entry.

    Examples
    --------
    >>> agree("three tenths", 0.1 + 0.2, 0.3, oracle="arithmetic")
    ✓ Agrees with arithmetic within 1e-10 (relative): three tenths
    """
    with _naming(claim):
        if not (0 <= rtol < 1 and 0 <= atol < math.inf):
            raise ClaimError("rtol must lie in [0, 1), and atol must be finite and not negative")
        if not oracle.strip():
            raise ClaimError("name the oracle")
        value, _ = witness(actual, _listed(of))
        if value is expected and not np.isscalar(value):
            raise ClaimError("both sides are the same object")
        for position, pair in enumerate(_entries(value, expected)):
            got, wanted = map(_finite, pair)
            if abs(got - wanted) > atol + rtol * abs(wanted):
                raise ClaimError(f"entry {position} is {got!r}, but {oracle} gives {wanted!r}")
    Record("check", claim, f"with {oracle} {_tolerance(rtol, atol)}", _names(of)).show()


@contextmanager
def _naming(claim: str) -> Iterator[None]:
    try:
        yield
    except ClaimError as error:
        raise ClaimError(f"{claim}\n  {error}") from None


def _entries(actual: Any, expected: Any) -> list[tuple[Any, Any]]:
    pairs = paired_entries(actual, expected)
    if not pairs:
        raise ClaimError("there is nothing to compare")
    return pairs


def _finite(entry: Any) -> float:
    if isinstance(entry, bool | np.bool_ | str) or not math.isfinite(entry):
        raise ClaimError(f"{entry!r} is not a finite number")
    return float(entry)


def _listed(functions: Functions) -> list[Function]:
    return [functions] if callable(functions) else list(functions)


def _names(functions: Functions) -> list[str]:
    return [public_name(function) for function in _listed(functions)]


def _reach(sides: list[Any], calls: list[list[Any]]) -> str:
    """Say how far a proof reaches, judging by its symbols and never by what the author says."""
    values = [sides, calls]
    symbols = symbols_in(values)
    if shapes := array_shapes(symbol for symbol in symbols if isinstance(symbol, sp.Symbol)):
        return f"at one shape ({', '.join(shapes)})"
    if any(map(has_free_size, expressions_in(values))) and not holds_array(calls):
        return "at any size"
    if not symbols:
        return "in exact arithmetic"
    scalars = all(isinstance(symbol, sp.Symbol) for symbol in symbols)
    return "for all values" if scalars and not holds_array(values) else "at one shape"


def _tolerance(rtol: float, atol: float) -> str:
    bounds = {"relative": rtol, "absolute": atol}
    stated = [f"{size:g} ({kind})".replace("e-0", "e-") for kind, size in bounds.items() if size]
    return f"within {' plus '.join(stated)}" if stated else "exactly"
