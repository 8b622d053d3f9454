"""The API page, written from the public names of the package."""

import importlib
import inspect
import re

from linreg.book.site.ledger import Entry, derivation

_MARKER = re.compile(r"<!-- (?P<module>linreg[\w.]*) -->")


def public_names(module_name: str) -> list[str]:
    """List the functions and classes that a module offers, functions first."""
    module = importlib.import_module(module_name)
    members = {name: getattr(module, name) for name in getattr(module, "__all__", dir(module))}
    names = [name for name, member in members.items() if callable(member)]
    return sorted(names, key=lambda name: inspect.isclass(members[name]))


def fill(page: str, ledger: list[Entry]) -> str:
    """Replace each marker such as ``<!-- linreg.spec -->`` with that module's reference."""
    return _MARKER.sub(lambda marker: _module(marker["module"], ledger), page)


def _module(module: str, ledger: list[Entry]) -> str:
    blocks = [f".. currentmodule:: {module}"]
    for name in public_names(module):
        member = getattr(importlib.import_module(module), name)
        blocks.append(_directive(name, member))
        if proof := derivation(f"{module}.{name}", ledger):
            blocks.append(f"   Derived and proved in :ref:`{proof.chapter} <{proof.label}>`.")
    return "```{eval-rst}\n" + "\n\n".join(blocks) + "\n```"


def _directive(name: str, member: object) -> str:
    if not inspect.isclass(member):
        return f".. autofunction:: {name}"
    # Show what a class inherits from the package, but not from scikit-learn or the builtins.
    foreign = [base.__name__ for base in member.__mro__ if not base.__module__.startswith("linreg")]
    return f".. autoclass:: {name}\n   :members:\n   :inherited-members: {', '.join(foreign)}"
