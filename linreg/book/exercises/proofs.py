"""Prove that an answer equals the book's: at any size, or failing that at a few."""

from typing import Any

import numpy as np
import sympy as sp

from linreg.book.exercises import arguments
from linreg.book.exercises.arguments import Sizes
from linreg.book.exercises.exactly import on_symbols, symbolic_number
from linreg.book.exercises.questions import Question
from linreg.book.exercises.trials import leaves
from linreg.book.exercises.watching import TooHard, within
from linreg.book.prover.algebra import is_zero
from linreg.book.prover.calls import Function
from linreg.book.prover.expressions import expression, shape_of
from linreg.book.prover.proof import holds
from linreg.book.prover.trials import Step
from linreg.spec.support.shapes import Degree

# Each is about a second in a browser.
_CALLS_AT_ANY_SIZE, _CALLS_AT_ONE_SIZE = 1_000_000, 300_000
_FIXED_SIZES = arguments.SIZES[:3]


def holds_at_any_size(question: Question, answer: Function) -> bool:
    if any(parameter.annotation is Degree for parameter in question.parameters):
        return False
    return _succeeds(_CALLS_AT_ANY_SIZE, _at_any_size, question, on_symbols(answer))


def sizes_proved(question: Question, answer: Function) -> list[str]:
    """The small sizes, in words, at which the two are equal whatever the entries."""
    axes = [axis for each in question.parameters for layout in each.layouts for axis in layout]
    if any(parameter.annotation is Degree for parameter in question.parameters):
        axes = [*(axis for axis in axes if axis != "d" or "k" not in axes), "degree"]
    proved = []
    for sizes in _FIXED_SIZES:
        if not _succeeds(_CALLS_AT_ONE_SIZE, _at_size, question, on_symbols(answer), sizes):
            break
        proved.append(", ".join(f"{axis} = {size}" for axis, size in sizes.items() if axis in axes))
    # With one column, too many wrong formulas are right.
    return list(dict.fromkeys(proved)) if len(proved) > 1 else []


def _succeeds(most_calls: int, proof: Function, *given: Any) -> bool:
    try:
        return within(most_calls, proof, *given)
    except (Exception, TooHard):
        # The answer ran on numbers, so it did something that symbols cannot, such as a loop.
        return False


def _at_any_size(question: Question, answer: Function) -> bool:
    for layout in arguments.layouts_of(question.parameters):
        symbols = arguments.symbols_of_any_size(question.parameters, layout)
        actual, expected = (question.result(f, symbols) for f in (answer, question.reference))
        for pair in zip(leaves(actual), leaves(expected), strict=True):
            left, right = map(expression, pair)
            if shape_of(left) != shape_of(right) or not holds(Step(left, "==", right), [], {}):
                return False
    return True


def _at_size(question: Question, answer: Function, sizes: Sizes) -> bool:
    def entries(function: Function, layout: int) -> list[sp.Expr]:
        symbols = arguments.symbols_of_size(question.parameters, sizes, layout)
        results = leaves(question.result(function, symbols))
        return [_exact(entry) for leaf in results for entry in np.array(leaf, dtype=object).flat]

    for layout in arguments.layouts_of(question.parameters):
        pairs = zip(entries(answer, layout), entries(question.reference, layout), strict=True)
        if not all(is_zero(left - right) for left, right in pairs):
            return False
    return True


def _exact(entry: Any) -> sp.Expr:
    """Python divides by a size in floats, as in ``2 / len(y)``."""
    formula = sp.sympify(entry, strict=True)
    return formula.xreplace({f: symbolic_number(float(f)) for f in formula.atoms(sp.Float)})
