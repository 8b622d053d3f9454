"""Decide whether two SymPy expressions are equal for every value of their symbols."""

import itertools
from collections.abc import Iterator
from typing import Any

import sympy as sp

from linreg.book.sums import vanishes
from linreg.book.values import ClaimError


def require_identical(actual: Any, expected: Any) -> None:
    """Raise unless SymPy reduces the difference to exactly zero."""
    left, right = _exact(actual), _exact(expected)
    if left.is_Matrix or right.is_Matrix:
        _require_same_matrix(left, right)
        return
    if (left - right).has(sp.Sum) and vanishes(left - right):
        return
    if any(total.has(sp.IndexedBase) for total in (left - right).atoms(sp.Sum)):
        # SymPy's own rewriting would take minutes over such sums.
        raise ClaimError(f"false or undecided: the sides differ by {left - right}")
    difference = (left - right).doit()
    if any(form == 0 for form in _simpler_forms(difference)):
        return
    # SymPy's search for a counterexample is sound only for plain scalars.
    plain = not difference.has(sp.MatrixSymbol, sp.Sum, sp.Indexed)
    verdict = "false" if plain and difference.equals(0) is False else "undecided"
    raise ClaimError(f"{verdict}: the sides differ by {difference}")


def has_free_size(expression: sp.Basic) -> bool:
    """Tell whether a matrix dimension or the length of a sum is itself a symbol."""
    sizes = [size for symbol in expression.atoms(sp.MatrixSymbol) for size in symbol.shape]
    sizes += [size for base in expression.atoms(sp.IndexedBase) for size in base.shape or ()]
    sizes += [limit[-1] for total in expression.atoms(sp.Sum) for limit in total.limits]
    return any(sp.sympify(size).free_symbols for size in sizes)


def _exact(value: Any) -> sp.Expr:
    expression = sp.sympify(value, strict=True)
    if not isinstance(expression, sp.Expr):
        raise ClaimError(f"{value!r} is not an expression; give the two sides separately")
    if expression.has(sp.nan, sp.zoo) or expression.is_infinite:
        raise ClaimError(f"{value} is not finite")
    if expression.has(sp.Float):
        raise ClaimError(f"{value} holds a float; a proof needs integers or sympy.Rational")
    return expression


def _simpler_forms(difference: sp.Expr) -> Iterator[sp.Expr]:
    """Rewrite the difference in ever more costly ways."""
    yield difference
    if not difference.has(sp.MatrixSymbol) and difference.is_rational_function():
        yield sp.expand(sp.numer(sp.together(difference)))
        return
    yield sp.expand(difference)
    if difference.has(sp.Sum):
        # Split the sums, draw out their constants, and give their indices one name.
        yield sp.expand(sp.factor_terms(sp.expand(difference)).as_dummy())
    if difference.has(sp.Trace):
        yield sp.expand(difference.replace(sp.Trace, _cycled))
    yield sp.simplify(difference)
    yield sp.simplify(sp.piecewise_fold(difference.rewrite(sp.Piecewise)))


def _require_same_matrix(left: sp.Expr, right: sp.Expr) -> None:
    if not (left.is_Matrix and right.is_Matrix and left.shape == right.shape):
        raise ClaimError(f"the shapes differ: {left} against {right}")
    difference = _multiplied_out(left - right)
    if difference.shape == (1, 1):
        # A 1 x 1 matrix is its own transpose, which SymPy does not use.
        difference = _multiplied_out(difference + difference.T)
    if not (difference.is_ZeroMatrix or sp.simplify(difference).is_ZeroMatrix):
        raise ClaimError(f"undecided: the sides differ by {difference}")


def _multiplied_out(matrix: sp.MatrixExpr) -> sp.MatrixExpr:
    """Write a sum of plain products, so that each inverse meets what it cancels."""
    products = [sp.MatMul(*factors).doit() for factors in _products(matrix.doit())]
    return sp.MatAdd(*products).doit().expand().doit()


def _products(part: sp.Expr) -> list[list[sp.Expr]]:
    """List the factors of each term. SymPy's own `expand` leaves powers of matrices whole."""
    if isinstance(part, sp.MatAdd):
        return [factors for term in part.args for factors in _products(term)]
    if isinstance(part, sp.MatMul):
        factors = part.args
    elif isinstance(part, sp.MatPow) and part.exp.is_Integer and part.exp > 1:
        factors = [part.base] * int(part.exp)
    else:
        return [[part]]
    choices = itertools.product(*map(_products, factors))
    return [list(itertools.chain(*choice)) for choice in choices]


def _cycled(matrix: sp.MatrixExpr) -> sp.Expr:
    """Take a trace, turning each product to the order in which the most of it cancels."""
    total = sp.S.Zero
    for factors in _products(matrix.doit()):
        turns = [sp.MatMul(*factors[k:], *factors[:k]).doit() for k in range(len(factors))]
        total += sp.Trace(min(turns, key=lambda turn: (len(str(turn)), str(turn)))).doit()
    return total
