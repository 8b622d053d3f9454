"""Compute a formula's variables from a table, in float64."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Floats
from linreg.design.formula.expressions import ELEMENTWISE
from linreg.design.formula.nodes import LOGICAL, Call, Constant, Node, Variable, bare, calls, width
from linreg.design.limits import MAX_DEGREE
from linreg.design.recipe import orthogonal
from linreg.design.recipe.factors import positions_among
from linreg.design.rows.powers import Real, exact_product, product
from linreg.design.tables.labels import Labels, as_labels, as_numbers, boolean_labels
from linreg.design.tables.table import Table
from linreg.errors import InputError

_FUNCTIONS: dict[str, Any] = {
    **{name: getattr(np, name) for name in ELEMENTWISE},
    **{"+": np.add, "-": np.subtract, "/": np.divide, "^": np.power, "negative": np.negative},
    **{"%": np.mod, "//": np.floor_divide, "minimum": np.minimum, "maximum": np.maximum},
    **{"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal},
    **{"==": np.equal, "!=": np.not_equal, "not": np.logical_not},
    "and": lambda *values: functools.reduce(np.logical_and, values),
    "or": lambda *values: functools.reduce(np.logical_or, values),
}


class Evaluator:
    """Evaluates variables on one table, and records the columns that it read.

    Undefined results are NaN or infinite. Callers silence NumPy, then name the rows.
    """

    def __init__(self, table: Table, state: Mapping[Call, orthogonal.State]) -> None:
        self.table, self.state = table, state
        self.numbers_read: dict[str, NDArray[Any]] = {}
        self.labels_read: dict[str, Labels] = {}
        self._powers: dict[tuple[Node, int], Real] = {}

    def columns(self, variable: Variable) -> list[Real]:
        """A numeric variable's columns: several for ``poly``, and otherwise one."""
        if isinstance(variable, str) or variable.function != "poly":
            return [self.real(variable)]
        (base,) = variable.arguments
        if variable.option("raw"):
            return [self._power(base, k + 1) for k in range(width(variable))]
        return list(map(Real, orthogonal.apply(variable, self.state[variable], self.floats(base))))

    def labels(self, node: Node) -> Labels:
        node = bare(node)
        if isinstance(node, str):
            if node not in self.labels_read:
                self.labels_read[node] = as_labels(self.table.column(node))
            return self.labels_read[node]
        if isinstance(node, Call) and node.function == "C":
            return self.labels(node.arguments[0])
        values = self.floats(node)
        return boolean_labels(values) if calls(node, *LOGICAL) else as_labels(values)

    def numbers(self, name: str) -> NDArray[Any]:
        if name not in self.numbers_read:
            self.numbers_read[name] = as_numbers(name, self.table.column(name))
        return self.numbers_read[name]

    def floats(self, node: Node) -> Floats:
        values = self.real(node).values
        return values if values.ndim else np.full(self.table.n_rows, values)

    def real(self, node: Node) -> Real:
        node = bare(node)
        if isinstance(node, str):
            return Real(self.numbers(node).astype(np.float64, copy=False))
        if isinstance(node, Constant):
            if isinstance(node.value, str):
                raise InputError(
                    f"The text {node.value!r} can only be compared with a column, by == or !=. "
                    "To name a column, use backticks."
                )
            return Real(np.array(float(node.value)))
        return self._call(node)

    def _call(self, call: Call) -> Real:
        match call.function, call.arguments:
            case "C", _:
                raise InputError(f"{call.text} is a factor, where a number is needed. Drop C().")
            case "scale", [argument]:
                return Real(orthogonal.apply(call, self.state[call], self.floats(argument))[0])
            case "poly", _:
                return self.columns(call)[0]
            case "*", [left, right]:
                return product(self.real(left), self.real(right))
            case "square", [base]:
                return self._power(base, 2)
            case "^", [base, Constant(float(k))] if k.is_integer() and 1 <= k <= MAX_DEGREE:
                return self._power(base, int(k))
            case "==" | "!=", [column, Constant(str(text))] | [Constant(str(text)), column]:
                labels = self.labels(column)
                found = np.array(positions_among(labels.levels, [text])) == 0
                truth = found == (call.function == "==")
                return Real(labels.mapped(truth.tolist(), np.nan, np.float64))
        arguments = [self.real(argument).values for argument in call.arguments]
        values = np.asarray(_FUNCTIONS[call.function](*arguments), dtype=np.float64)
        if call.function in LOGICAL:
            values = np.where(functools.reduce(np.add, map(np.isnan, arguments)), np.nan, values)
        if call.function == "log" and call.option("base") is not None:
            values = values / np.log(call.option("base"))
        return Real(values)

    def _power(self, base: Node, exponent: int) -> Real:
        if (base, exponent) not in self._powers:
            if exponent == 1:
                power = Real(self.floats(base))
            else:
                half = exponent // 2
                power = exact_product(self._power(base, half), self._power(base, exponent - half))
            self._powers[base, exponent] = power
        return self._powers[base, exponent]
