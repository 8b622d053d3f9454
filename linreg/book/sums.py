"""Algebra on sums of symbolic length, which SymPy leaves mostly alone.

Every free index is taken to lie within the range of the sums that it meets.
"""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import sympy as sp

# A product, summed over each index between its bounds.
Term = tuple[sp.Expr, dict[sp.Symbol, tuple[sp.Expr, sp.Expr]]]


def index(name: str) -> sp.Symbol:
    """Make a symbol that picks an entry of an array of any size."""
    return sp.Symbol(name, integer=True, positive=True)


def unused_index(preferred: str, *expressions: Any) -> sp.Symbol:
    """The preferred index, with as many primes as keep it apart from those in use."""
    taken = {str(symbol) for found in expressions for symbol in found.atoms(sp.Symbol)}
    names = (preferred + "'" * primes for primes in itertools.count())
    return index(next(name for name in names if name not in taken))


def substitute(expression: sp.Expr, entries: Mapping[Any, Any]) -> sp.Expr:
    """Replace free indices, never letting a sum capture one that is put in."""
    return _apart(expression, sp.Tuple(*entries, *entries.values())).xreplace(entries)


def derivative(expression: sp.Expr, variable: sp.Expr) -> sp.Expr:
    """Differentiate through sums, by a symbol or by one entry such as ``w[k]``.

    >>> w, j, k, d = sp.IndexedBase("w"), index("j"), index("k"), index("d")
    >>> derivative(sp.Sum(w[j] ** 2, (j, 1, d)), w[k])
    2*w[k]
    """
    return _apart(expression, variable).diff(variable).replace(sp.Sum, _sift)


def normal_form(expression: sp.Expr, depth: int = 0) -> sp.Expr:
    """Rewrite as a combination of irreducible sums, so that equal sums look the same."""
    return sp.Add(*(_factored(*term, depth) for term in _terms(expression, depth)))


def vanishes(expression: sp.Expr) -> bool:
    """Tell whether the expression reduces to zero, whatever the lengths of its sums."""
    return sp.expand(sp.numer(sp.together(normal_form(expression)))) == 0


def _apart(expression: sp.Expr, others: sp.Basic) -> sp.Expr:
    """Rename each summation index that `others` also uses."""

    def rename(summand: sp.Expr, *limits: sp.Tuple) -> sp.Expr:
        total = sp.Sum(summand, *limits)
        for bound in total.variables:
            if others.has(bound):
                total = total.xreplace({bound: unused_index(bound.name, expression, others, total)})
        return total

    return expression.replace(sp.Sum, rename)


def _sift(summand: sp.Expr, *limits: sp.Tuple) -> sp.Expr:
    """Use Σᵢ f(i, δᵢₖ) = Σᵢ f(i, 0) + f(k, 1) − f(k, 0) to take Kronecker deltas out of a sum."""
    for limit in limits:
        bound = limit[0]
        deltas = [delta for delta in summand.atoms(sp.KroneckerDelta) if bound in delta.args]
        picked = sp.S.Zero
        for delta in sorted(deltas, key=str):
            other = sum(delta.args) - bound
            if other.is_Symbol and other in summand.free_symbols:
                without = summand.xreplace({delta: 0}).replace(sp.Sum, _sift)
                picked += substitute(summand - without, {bound: other}).replace(sp.Sum, _sift)
                summand = without
        summand = picked + (0 if summand == 0 else sp.Sum(summand, limit))
    return summand


def _terms(expression: sp.Expr, depth: int) -> list[Term]:
    """Multiply everything out, moving each sum to the front of its term."""
    if isinstance(expression, sp.Sum) and _has_fixed_bounds(expression):
        bounds = {sp.Dummy(integer=True): (low, high) for _, low, high in expression.limits}
        summand = expression.function.xreplace(dict(zip(expression.variables, bounds, strict=True)))
        return [(product, own | bounds) for product, own in _terms(summand, depth)]
    if expression.is_Add:
        return [term for part in expression.args for term in _terms(part, depth)]
    if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
        factors = [expression.base] * int(expression.exp)
    elif expression.is_Mul:
        factors = list(expression.args)
    elif expression.has(sp.Sum) and isinstance(expression, sp.Pow | sp.Function | sp.Max | sp.Min):
        inner = (
            normal_form(a, depth + 1) if isinstance(a, sp.Expr) else a for a in expression.args
        )
        return [(expression.func(*inner), {})]
    else:
        return [(expression, {})]
    return [
        (sp.Mul(*(product for product, _ in picks)), {i: b[i] for _, b in picks for i in b})
        for picks in itertools.product(*(_terms(factor, depth) for factor in factors))
    ]


def _has_fixed_bounds(total: sp.Sum) -> bool:
    """Sums may change places only if each has its own index and runs from 1 to a plain size."""
    indices, lows, highs = zip(*total.limits, strict=True)
    is_plain = all(type(high) is sp.Symbol and high not in indices for high in highs)
    return is_plain and set(lows) == {1} and len(set(indices)) == len(indices)


def _factored(product: sp.Expr, bounds: dict[sp.Symbol, Any], depth: int) -> sp.Expr:
    """Split a term into sums that share no index."""
    groups: list[tuple[set[sp.Symbol], sp.Expr]] = [({bound}, sp.S.One) for bound in bounds]
    for factor in sp.Mul.make_args(product):
        linked = [group for group in groups if factor.free_symbols & group[0]]
        groups = [group for group in groups if group not in linked]
        indices = set().union(*(indices for indices, _ in linked))
        groups.append((indices, sp.Mul(factor, *(part for _, part in linked))))
    spellings = (_spellings(part, {i: bounds[i] for i in own}, depth) for own, part in groups)
    return sp.Mul(*(min(choices, key=str) for choices in spellings))


def _spellings(summand: sp.Expr, bounds: dict[sp.Symbol, Any], depth: int) -> Iterator[sp.Expr]:
    """The same sum under each way of giving its indices the standard names."""
    if not bounds or summand == 1:
        yield summand * sp.Mul(*(high - low + 1 for low, high in bounds.values()))
        return
    names = [index(f"_{depth}_{position}") for position in range(len(bounds))]
    for order in itertools.permutations(bounds):
        renamed = dict(zip(order, names, strict=True))
        yield sp.Sum(summand.xreplace(renamed), *((renamed[i], *bounds[i]) for i in order))
