"""The summary of a fit, in four formats."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from linreg.report.html import render_html
from linreg.report.latex import render_latex
from linreg.report.markdown import render_markdown
from linreg.report.sheet import (
    Pairs,
    Sheet,
    format_columns,
    format_headings,
    format_pairs,
    one_line,
)
from linreg.report.text import render_text

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """A fit at a glance. It prints as text, and shows as HTML in a notebook.

    Attributes
    ----------
    title : str
    facts : sequence of (label, value)
        What stands above the table. A value is text or a number.
    statistics : sequence of (label, value)
        What stands below it.
    table : pandas.DataFrame
        A row for each term, unrounded. The columns ``estimate``, ``std_error``, ``t``, ``p``,
        ``lower`` and ``upper`` get their usual headings and digits. Any other keeps its name.
    notes : sequence of str
        What was dropped, aliased or undefined.
    level : float
        The confidence level of ``lower`` and ``upper``.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"estimate": [29.599855, -0.0412151]}, ["Intercept", "disp"])
    >>> Summary("A line", [("Rows", 32)], table, [("R-squared", 0.718343)])
    A line
    ============================================================
    Rows  32
    ------------------------------------------------------------
                 Estimate
    Intercept  29.5999
    disp       -0.0412151
    ------------------------------------------------------------
    R-squared  0.7183
    ============================================================
    """

    title: str
    facts: Pairs
    table: pd.DataFrame
    statistics: Pairs = ()
    notes: Sequence[str] = ()
    level: float = 0.95

    def __repr__(self) -> str:
        return render_text(self._sheet())

    def to_html(self) -> str:
        """An HTML fragment that carries its own styles and takes the page's colours."""
        return render_html(self._sheet())

    _repr_html_ = to_html

    def to_markdown(self) -> str:
        """Markdown, with the terms in a pipe table."""
        return render_markdown(self._sheet())

    def to_latex(self, caption: str | None = None, label: str | None = None) -> str:
        r"""A ``table`` environment for a paper. It needs no package.

        Parameters
        ----------
        caption : str, optional
            Plain text. The default is the title.
        label : str, optional
            The key for ``\ref``.
        """
        return render_latex(self._sheet(), caption, label)

    def _sheet(self) -> Sheet:
        return Sheet(
            title=one_line(self.title),
            facts=format_pairs(self.facts),
            terms=[one_line(term) for term in self.table.index],
            headings=format_headings(self.table.columns, self.level),
            columns=format_columns(self.table),
            statistics=format_pairs(self.statistics),
            notes=[one_line(note) for note in self.notes],
        )
