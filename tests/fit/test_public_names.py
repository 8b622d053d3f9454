"""Every public name has complete help, and types that a user's type checker can see."""

import ast
import inspect
import re
from typing import NoReturn

import pytest

import linreg
from linreg import autodiff, datasets, estimators, plots


def public_callables():
    """Functions, classes and their methods. `spec` is documented by the book's equations."""
    for module in (linreg, autodiff, datasets, estimators, plots):
        for name in module.__all__:
            member = getattr(module, name)
            if callable(member) and member.__module__ != "linreg.errors":
                yield f"{module.__name__}.{name}", member
            if inspect.isclass(member):
                for own, method in inspect.getmembers(member, inspect.isroutine):
                    if not own.startswith("_") and is_ours(method) and is_usable(method):
                        yield f"{module.__name__}.{name}.{own}", method


def is_ours(method):
    return (getattr(method, "__module__", None) or "").startswith("linreg")


def is_usable(method):
    refuses = inspect.signature(method).return_annotation in ("NoReturn", NoReturn)
    abstract = getattr(method, "__isabstractmethod__", False)
    return not (refuses or abstract or method.__name__ == "get_metadata_routing")


def section(member, title):
    found = re.search(
        rf"^{title}\n-+\n(.*?)(\n\n\w+\n-+\n|\Z)", inspect.getdoc(member), re.S | re.M
    )
    return found[1] if found else ""


PUBLIC = dict(public_callables())
# Users never build a result, so its help describes attributes and not arguments.
CALLED = [name for name in PUBLIC if not inspect.isclass(PUBLIC[name]) or "estimators" in name]


@pytest.mark.parametrize("name", PUBLIC)
def test_help_has_an_example(name):
    assert ">>>" in section(PUBLIC[name], "Examples")


@pytest.mark.parametrize("name", CALLED)
def test_help_describes_each_argument_and_the_result(name):
    member = PUBLIC[name]
    signature = inspect.signature(member)
    heads = re.findall(r"^\S[^:\n]*", section(member, "Parameters"), re.M)
    assert set(re.findall(r"\w+", " ".join(heads))) == signature.parameters.keys() - {"self"}
    assert signature.return_annotation in (None, "None") or section(member, "Returns")


@pytest.mark.parametrize("name", [name for name in CALLED if "autodiff" not in name])
def test_each_argument_has_a_real_type(name):
    """A tape takes and gives whatever NumPy does, so `autodiff` is left out."""
    for parameter in inspect.signature(PUBLIC[name]).parameters.values():
        assert parameter.name == "self" or parameter.annotation is not parameter.empty
        assert not re.search(r"\bAny\b", str(parameter.annotation))


def test_type_checkers_are_shown_the_names_that_load_lazily():
    (block,) = (n for n in ast.parse(inspect.getsource(linreg)).body if isinstance(n, ast.If))
    shown = {}
    exec(ast.unparse(block.body), {}, shown)
    assert shown == {name: getattr(linreg, name) for name in dir(linreg)}
