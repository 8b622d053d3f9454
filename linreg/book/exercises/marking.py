"""Mark a reader's function, and put the verdict in words."""

import html
import inspect
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from linreg import spec
from linreg.book.exercises.proofs import holds_at_any_size, sizes_proved
from linreg.book.exercises.questions import Question, listings, question_named
from linreg.book.exercises.trials import FLOAT_DIGITS, Agreement, Mismatch, WrongForm, try_out
from linreg.book.exercises.watching import Borrowed, Endless, Watch, is_readers
from linreg.book.prover.calls import Function

Outcome = Literal["proved", "undecided", "wrong", "error"]


@dataclass(frozen=True, repr=False)
class Verdict:
    """The outcome of marking. It is true if the answer passed.

    Attributes
    ----------
    outcome
        ``"proved"``, ``"undecided"`` if only the trials agreed, ``"wrong"`` with a
        counterexample, or ``"error"`` if there was nothing to compare.
    headline, detail
        The verdict in a few words, and its reasons.
    """

    outcome: Outcome
    headline: str
    detail: str

    def __bool__(self) -> bool:
        return self.outcome in ("proved", "undecided")

    def __repr__(self) -> str:
        return f"{self.headline}\n{self.detail}"

    def _repr_html_(self) -> str:
        detail = f'<pre style="white-space: pre-wrap">{html.escape(self.detail)}</pre>'
        return f"<strong>{html.escape(self.headline)}</strong>{detail}"


def mark(answer: Function | str, against: Function | str | None = None) -> Verdict:
    """Prove that your function equals the book's, or find a counterexample.

    Parameters
    ----------
    answer
        A function written with NumPy, or the code that defines one. It is run, so mark only code
        that you trust.
    against
        A function of `linreg.spec`, or the name of an exercise. The default is the one that has
        the name of `answer`.

    Returns
    -------
    Verdict
        Proved at any size or at a few; undecided, though the trials agreed; or why it fails.

    Examples
    --------
    >>> from linreg import book, spec
    >>> book.mark(lambda y_hat, y: 2 * (y_hat - y) / y.size, spec.mse_loss_grad).headline
    '✓ Proved at any size.'
    >>> book.mark(lambda y_hat, y: (y_hat - y) / y.size, spec.mse_loss_grad)
    ✗ Not the same function.
    At
      predictions = [-2, 1]
      y = [3, 3]
    yours gives [-5/2, -1]
    but it should give [-5, -2]
    """
    if against is None and isinstance(answer, str):
        raise TypeError("Say what to mark the code against, as in mark(code, spec.mse_loss).")
    name = getattr(against or answer, "__name__", against)
    question = question_named(str(name))
    return _reporting_failures(_marked, question, answer)


def _marked(question: Question, answer: Function | str) -> Verdict:
    watch = Watch(question.forbidden)
    function = _defined(answer, question) if isinstance(answer, str) else answer
    _require_parameters(function, question)
    agreement = try_out(question, function, watch)
    outcome, headline, detail = _strongest_claim(question, function, agreement, watch)
    if agreement.gap:
        detail += f"\nYours has no value at {agreement.gap}, where the book's has one."
    return Verdict(outcome, headline, detail)


def _strongest_claim(
    question: Question, function: Function, agreement: Agreement, watch: Watch
) -> tuple[Outcome, str, str]:
    equal = f"Your {question.name} equals the book's wherever both have a value"
    has_sizes = any(parameter.layouts[0] for parameter in question.parameters)
    if watch.saw_a_branch:
        reason = "The prover cannot follow a comparison or a branch."
    elif holds_at_any_size(question, function):
        return (
            "proved",
            f"✓ Proved {'at any size' if has_sizes else 'for all values'}.",
            f"{equal}.",
        )
    elif has_sizes and (sizes := sizes_proved(question, function)):
        detail = (
            f"{equal}, at these sizes: {'; '.join(sizes)}. {_trials(agreement)} The prover found "
            "no proof at any size, for which it needs operations on whole arrays and no loop."
        )
        return "proved", "✓ Proved at fixed sizes.", detail
    else:
        reason = "The prover found neither a proof nor a counterexample."
    kind = "exact trials" if agreement.is_exact else "trials in floats"
    return "undecided", f"✓ Undecided, but the {kind} agreed.", f"{reason} {_trials(agreement)}"


def _trials(agreement: Agreement) -> str:
    how = "in fractions" if agreement.is_exact else f"in floats, to {FLOAT_DIGITS} digits"
    return f"The two agreed at {agreement.n_trials} points, {how}."


def _defined(code: str, question: Question) -> Function:
    """Run the code beside NumPy, and for a listing beside whatever its module has."""
    namespace: dict[str, Any] = {"np": np, "spec": spec}
    if question.name in listings():
        namespace |= vars(inspect.getmodule(question.reference))
        # The trials' arguments need no checks or conversion.
        namespace["checked"] = lambda function: function
        namespace.pop(question.name, None)
    namespace["__name__"] = "answer"
    Watch().run(exec, compile(code, "<answer>", "exec"), namespace)
    if not callable(namespace.get(question.name)):
        raise WrongForm(f"The code should define a function named {question.name}.")
    return namespace[question.name]


def _require_parameters(function: Function, question: Question) -> None:
    names = list(inspect.signature(question.reference).parameters)
    try:
        inspect.signature(function).bind(*names)
    except TypeError:
        raise WrongForm(f"It should take these arguments: {', '.join(names)}.") from None


def _reporting_failures(marking: Callable[..., Verdict], *arguments: Any) -> Verdict:
    try:
        return marking(*arguments)
    except WrongForm as fault:
        return Verdict("error", "✗ Not what was asked for.", str(fault))
    except Mismatch as counterexample:
        return Verdict("wrong", "✗ Not the same function.", str(counterexample))
    except Borrowed as call:
        detail = f"It calls the package's {call}. Write the formula out yourself."
        return Verdict("error", "✗ That does not count.", detail)
    except Endless as line:
        detail = f"It was still running at line {line}, so it was stopped. Is a loop endless?"
        return Verdict("error", "✗ It does not finish.", detail)
    except SyntaxError as error:
        detail = f"{error.msg}\n{(error.text or '').strip()}".strip()
        return Verdict("error", f"✗ Syntax error in line {error.lineno or 1}.", detail)
    except (Exception, SystemExit) as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if is_readers(frame.f_globals)]
        where = f" in line {lines[-1]}" if lines else ""
        return Verdict("error", f"✗ {type(error).__name__}{where}.", f"{error!s:.500}")
