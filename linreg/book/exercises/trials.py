"""Compare an answer with the book's at seeded points: in floats, and if it can be, exactly."""

import warnings
from collections.abc import Callable
from fractions import Fraction
from numbers import Rational, Real
from typing import Any, NamedTuple

import numpy as np

from linreg.book.exercises.arguments import Arguments, points
from linreg.book.exercises.exactly import on_fractions
from linreg.book.exercises.questions import Question
from linreg.book.exercises.watching import Watch
from linreg.book.prover.calls import Function, parts
from linreg.book.prover.evaluation import TOLERANCE
from linreg.spec import Model

FLOAT_DIGITS = 8


class Mismatch(Exception):
    """The answer's result has the wrong form, or the wrong value. The message shows both."""


class WrongForm(Mismatch):
    """The result is not the numbers, or not in the shape, that the question asks for."""


class Agreement(NamedTuple):
    n_trials: int
    is_exact: bool
    # Arguments at which only the book's function has a value, in words.
    gap: str


def try_out(question: Question, answer: Function, watch: Watch) -> Agreement:
    """Raise `Mismatch`, or whatever the answer raises, unless it agrees at every point."""
    exact_answer = on_fractions(answer)
    exactness, gap = [], ""
    for point, is_special in points(question.parameters):
        expected = _expected(question, point)
        if expected is None:
            continue
        actual = _actual(question, answer, exact_answer, point, expected, watch)
        if actual is None and is_special:
            # As in the book's own proofs, a formula may exclude a zero that it divides by.
            gap = gap or ", ".join(_listed(point))
            continue
        is_exact = actual is not None and all(isinstance(e, Rational) for e in _entries(actual))
        if actual is None or not _agree(actual, expected, is_exact):
            yours = "no finite value" if actual is None else _words(actual)
            lines = ["At", *(f"  {each}" for each in _listed(point)), f"yours gives {yours}"]
            raise Mismatch("\n".join([*lines, f"but it should give {_words(expected)}"]))
        exactness.append(is_exact)
    if not exactness:
        raise WrongForm("It had a finite value at none of the points that were tried.")
    return Agreement(len(exactness), all(exactness), gap)


def leaves(value: Any) -> list[Any]:
    """The arrays and scalars in a result, which may be a model or a tuple of them."""
    fields = parts(value)
    if fields is None:
        return [value]
    return [leaf for field in fields.values() for leaf in leaves(field)]


def _expected(question: Question, point: Arguments) -> Any:
    try:
        expected = _quietly(question.result, question.reference, point)
    except (ArithmeticError, IndexError, ValueError):
        return None
    return expected if _is_finite(expected) else None


def _actual(
    question: Question,
    answer: Function,
    exact_answer: Function,
    point: Arguments,
    expected: Any,
    watch: Watch,
) -> Any:
    """The answer's result, or None if it has none. Errors are those of the run in floats."""
    try:
        rounded = _quietly(watch.run, question.result, answer, _copied(point, np.float64))
    except (ZeroDivisionError, np.linalg.LinAlgError) as error:
        if "square" in str(error) or "dimension" in str(error):
            raise
        return None
    rounded = _in_form_of(expected, rounded)
    try:
        exact = _quietly(Watch().run, question.result, exact_answer, _copied(point, Fraction))
        exact = _in_form_of(expected, exact)
    except ZeroDivisionError:
        return None
    except Exception:
        # Much of NumPy takes only floats.
        exact = rounded
    if not (_is_finite(rounded) and _is_finite(exact)):
        return None
    return exact if _agree(exact, rounded, is_exact=False) else rounded


def _quietly(function: Function, *arguments: Any) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return function(*arguments)


def _copied(point: Arguments, number: Callable[[Any], Any]) -> Arguments:
    """Fresh arrays of that kind of number, since an answer may write to its arguments."""

    def copy(value: Any) -> Any:
        if isinstance(value, Model):
            return Model(copy(value.weights), copy(value.bias))
        if isinstance(value, np.ndarray):
            return value.astype(object if number is Fraction else float)
        return value if isinstance(value, int) else number(value)

    return {name: copy(value) for name, value in point.items()}


def _in_form_of(expected: Any, actual: Any) -> Any:
    """The result as arrays like the expected ones. A pair will do for a model."""
    if actual is None or actual is Ellipsis:
        raise WrongForm("It returns no value yet. Put your formula after `return`.")
    if (wanted := parts(expected)) is not None:
        given = parts(tuple(actual) if isinstance(actual, list) else actual) or {0: actual}
        if len(given) != len(wanted):
            raise WrongForm(f"It should return {len(wanted)} things, but returns {len(given)}.")
        return tuple(map(_in_form_of, wanted.values(), given.values()))
    array = np.array(actual, dtype=object)
    if strangers := [entry for entry in array.flat if not isinstance(entry, Real)]:
        raise WrongForm(f"It should return numbers, but returns {strangers[0]!r:.200}.")
    if array.shape != np.shape(expected):
        raise WrongForm(
            f"The shape is wrong. It returns {_form(array.shape)}, "
            f"where it should return {_form(np.shape(expected))}."
        )
    return array


def _form(shape: tuple[int, ...]) -> str:
    return f"an array of shape {shape}" if shape else "one number"


def _entries(value: Any) -> list[Any]:
    return [entry for leaf in leaves(value) for entry in np.array(leaf, dtype=object).flat]


def _is_finite(value: Any) -> bool:
    return all(isinstance(entry, Rational) or np.isfinite(entry) for entry in _entries(value))


def _agree(actual: Any, expected: Any, is_exact: bool) -> bool:
    """Fractions may differ only far out, where a root or a logarithm was cut short."""
    tolerance = TOLERANCE if is_exact else 10.0**-FLOAT_DIGITS
    scale = 1 + max(map(abs, _entries(expected)))
    pairs = zip(_entries(actual), _entries(expected), strict=True)
    return all(abs(left - right) <= tolerance * scale for left, right in pairs)


def _listed(point: Arguments) -> list[str]:
    return [f"{name} = {_words(value)}" for name, value in point.items()]


def _words(value: Any) -> str:
    if (fields := parts(value)) is not None:
        return f"{'Model' * isinstance(value, Model)}({', '.join(map(_words, fields.values()))})"
    if np.ndim(value):
        return f"[{', '.join(map(_words, value))}]"
    number = np.array(value, dtype=object).item()
    is_simple = isinstance(number, Rational) and int(number.denominator) < 1000
    return str(number) if is_simple else f"{float(number):.15g}"
