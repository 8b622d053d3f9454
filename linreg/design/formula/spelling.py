"""Find a term or a coefficient by a name that is spelt another way."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable
from contextlib import suppress

from linreg.caching import cached
from linreg.design.formula.expressions import parse_variable
from linreg.errors import InputError

# A colon that is not inside brackets.
_CROSSING = re.compile(r":(?![^\[\]()]*[\])])")
# A call, then any level or column number.
_CALL = re.compile(r"(.*\))(\[.*\]|)", re.DOTALL)


class Spellings:
    """Some known names. They are parsed only if a name is asked for that is not among them."""

    def __init__(self, known: Collection[str]) -> None:
        self._known = known

    def of(self, name: str) -> str:
        """The known name that means the same, as ``I(x^2):z`` for ``z : I(x**2)``, or ``name``."""
        return name if name in self._known else self._by_meaning.get(_meaning(name), name)

    @cached
    def _by_meaning(self) -> dict[frozenset[Hashable], str]:
        return {_meaning(name): name for name in self._known}


def _meaning(name: str) -> frozenset[Hashable]:
    return frozenset(_variable(text.strip()) for text in _CROSSING.split(name))


def _variable(text: str) -> Hashable:
    if call := _CALL.fullmatch(text):
        with suppress(InputError):
            return parse_variable(call[1]), call[2]
    return text
