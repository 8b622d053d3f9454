"""Text that a cell shows: equations, source listings, and expected errors and warnings."""

import ast
import inspect
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import sympy as sp
from IPython import get_ipython
from IPython.display import display
from sympy.printing.latex import LatexPrinter

from linreg.book.values import ClaimError

_COLUMNS = 78


def emit(markup: str, rich: str, plain: str, metadata: dict[str, Any] | None = None) -> None:
    """Show `rich` (markdown, latex or html) in a notebook, and print `plain` anywhere else."""
    if get_ipython() is None:
        print(plain)
    else:
        display({f"text/{markup}": rich, "text/plain": plain}, raw=True, metadata=metadata)


def equation(left: Any, *steps: Any) -> None:
    r"""Show ``left = step = step ...``, with one step a line.

    A string is taken as LaTeX. Anything else is a SymPy expression or an array of them.

    >>> w, x = sp.symbols("w x")
    >>> equation(r"\partial_w", sp.diff(w * x, w))
    \partial_w = x
    """
    name, *sides = map(latex, (left, *steps))
    plain = " = ".join([name, *sides])
    lines = r" \\ ".join(f"&= {side}" for side in sides)
    rich = rf"\begin{{aligned}} {name} {lines} \end{{aligned}}" if len(sides) > 1 else plain
    emit("latex", f"$${rich}$$", plain)


def latex(value: Any) -> str:
    """Write an expression, or an array of them, as LaTeX. A sum starts with a positive term.

    >>> a, b = sp.symbols("a b")
    >>> latex(b - a)
    'b - a'
    """
    if isinstance(value, str):
        return value
    return _Printer().doprint(sp.Matrix(value) if isinstance(value, np.ndarray | list) else value)


def source(*functions: Any) -> None:
    """Show the installed source of functions or classes, without their docstrings.

    >>> source(textwrap.indent)  # doctest: +ELLIPSIS
    def indent(text, prefix, predicate=None):...
    """
    listing = "\n\n\n".join(_undocumented(inspect.getsource(each)) for each in functions)
    emit("markdown", f"```python\n{listing}\n```", listing)


@contextmanager
def raises(kind: type[Exception], match: str = "") -> Iterator[None]:
    """Print the error that a block raises, and fail if it raises none that contains `match`.

    >>> with raises(ValueError, "literal"):
    ...     int("six")
    ValueError: invalid literal for int() with base 10: 'six'
    """
    try:
        yield
    except kind as error:
        if match not in str(error):
            raise
        _print_problem(error)
    else:
        raise ClaimError(f"the block raised no {kind.__name__}")


@contextmanager
def warns(match: str = "") -> Iterator[None]:
    """Print a block's warnings without file paths, and fail unless one contains `match`.

    >>> with warns("dropped"):
    ...     warnings.warn("2 rows dropped")
    UserWarning: 2 rows dropped
    """
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    if not any(match in str(warning.message) for warning in caught):
        raise ClaimError(f"the block gave no warning that contains {match!r}")
    for warning in caught:
        _print_problem(warning.message)


def _print_problem(problem: object) -> None:
    for line in f"{type(problem).__name__}: {problem}".splitlines():
        print(textwrap.fill(line, _COLUMNS, break_on_hyphens=False))


class _Printer(LatexPrinter):
    def _as_ordered_terms(self, expr: sp.Expr, order: Any = None) -> list[sp.Expr]:
        terms = list(super()._as_ordered_terms(expr, order))
        signs = [term.could_extract_minus_sign() for term in terms]
        return [terms.pop(signs.index(min(signs))), *terms]


def _undocumented(code: str) -> str:
    code = textwrap.dedent(code)
    lines = code.splitlines()
    dropped: set[int] = set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            docstring = node.body[0]
            if len(node.body) > 1:
                end = docstring.end_lineno or docstring.lineno
                dropped.update(range(docstring.lineno - 1, end + (not lines[end].strip())))
    return "\n".join(line for number, line in enumerate(lines) if number not in dropped)
