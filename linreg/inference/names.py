"""The names that a hypothesis may use, and why others that look right are refused."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Sequence

from linreg.design import Recipe
from linreg.design.formula.nodes import Call, is_sum_coded, label
from linreg.design.formula.spelling import Spellings
from linreg.design.tables.labels import level_text
from linreg.errors import InputError

_CALL = re.compile(r"[^\W\d][\w.]*\(")


class Names:
    """What each name stands for: the positions of some coefficients, or a reason to refuse it."""

    def __init__(self, recipe: Recipe, coefficients: Sequence[str]) -> None:
        self.coefficients, self.size = coefficients, len(coefficients)
        self.meanings: dict[str, tuple[int, ...] | InputError] = {
            **dict(_reference_levels(recipe)),
            **dict(_terms(recipe, coefficients)),
            **({"(Intercept)": (0,)} if recipe.intercept else {}),
            **{name: (position,) for position, name in enumerate(coefficients)},
        }
        self._calls = Spellings([call.text for call in recipe.variables if isinstance(call, Call)])

    def respelt(self, text: str) -> str:
        """The text with each call as the formula spelt it, so that ``I(x**2)`` is ``I(x^2)``."""
        at = 0
        while found := _CALL.search(text, at):
            start, at = found.span()
            call = _balanced(text[start:])
            if any(call in name for name in self.meanings):
                at = start + len(call)
            elif (spelling := self._calls.of(call)) != call:
                text = text[:start] + spelling + text[start + len(call) :]
                at = start + len(spelling)
        return text

    def unknown(self, word: str) -> InputError:
        usable = [name for name, meaning in self.meanings.items() if isinstance(meaning, tuple)]
        folded = {name.casefold(): name for name in usable}
        [nearest] = difflib.get_close_matches(word.casefold(), folded, n=1, cutoff=0)
        return InputError(
            f"The expression names {word!r}, which is not a coefficient of this fit. "
            f"The nearest is {folded[nearest]!r}; fit.coef lists them all."
        )


def _terms(
    recipe: Recipe, coefficients: Sequence[str]
) -> Iterator[tuple[str, tuple[int, ...] | InputError]]:
    interactions = [term for term in recipe.terms if len(term.variables) > 1]
    for term in recipe.terms:
        positions = tuple(column + recipe.intercept for column in term.columns)
        meaning: tuple[int, ...] | InputError = positions
        above = next((other for other in interactions if term.variables < other.variables), None)
        if above and coefficients[positions[0]] != term.name:
            meaning = InputError(
                f"{term.name!r} is ambiguous, because {above.name!r} lets its effect vary. Its own "
                "coefficients hold only where the other variables are zero or at their reference "
                "level. To test the term as a whole, use anova(type=2). To test it there, name "
                f"its coefficients, such as {coefficients[positions[0]]!r}."
            )
        if len(term.variables) == 2:
            first, second = term.variables
            yield from ((f"{first}:{second}", meaning), (f"{second}:{first}", meaning))
        yield term.name, meaning


def _reference_levels(recipe: Recipe) -> Iterator[tuple[str, InputError]]:
    for variable, levels in recipe.factors.items():
        if is_sum_coded(variable):
            continue
        factor, level = label(variable), level_text(levels[0])
        refusal = InputError(
            f"{level!r} is the reference level of {factor!r}, so it has no coefficient. The "
            "other levels are measured from it: write 0 in its place."
        )
        yield from ((f"{factor}[T.{level}]", refusal), (f"{factor}[{level}]", refusal))


def _balanced(text: str) -> str:
    """The text up to the bracket that closes its first."""
    depth = 0
    for bracket in re.finditer(r"[()]", text):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return text[: bracket.end()]
    return text
