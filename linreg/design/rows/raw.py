"""A model's inputs as they were read, for questions about the fitted rows at other values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.arrays import Integers
from linreg.design.double_double import Real
from linreg.design.pieces import side_by_side
from linreg.design.recipe.layout import Run
from linreg.design.rows.evaluate import Evaluator
from linreg.design.tables.labels import Column, Labels, code_type


class RawInputs:
    """Numbers are shared with the fit, which watches them for changes. Labels are copied."""

    def __init__(self, blocks: Mapping[Run, Sequence[Real]], evaluator: Evaluator) -> None:
        self._blocks = blocks
        self._numbers = dict(evaluator.numbers_read)
        self._labels = {name: _compact(labels) for name, labels in evaluator.labels_read.items()}

    def columns(self, kept: Integers | None) -> dict[str, Column]:
        rows = slice(None) if kept is None else kept
        found: dict[str, Column] = {}
        for run, blocks in self._blocks.items():
            columns = (
                c for piece in side_by_side(1, list(blocks)) for c in piece.rows(slice(None)).T
            )
            found |= {name: column[rows] for name, column in zip(run.names, columns, strict=True)}
        found |= {name: _whole(real)[rows] for name, real in self._numbers.items()}
        return found | {name: labels.take(rows) for name, labels in self._labels.items()}


def _compact(labels: Labels) -> Labels:
    return labels._replace(codes=labels.codes.astype(code_type(len(labels.levels))))


@np.errstate(invalid="ignore")
def _whole(real: Real) -> NDArray[Any]:
    """Integers past 2^53 with all their digits."""
    if real.low is None or np.nanmax(np.abs(real.values)) >= 2**63:
        return real.values
    return np.asarray(real.values.astype(np.int64) + real.low.astype(np.int64))
