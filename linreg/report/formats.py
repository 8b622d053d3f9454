"""The four formats that a summary and a table of fits share."""

from __future__ import annotations

from abc import ABC, abstractmethod

from linreg.report.html import render_html
from linreg.report.latex import render_latex
from linreg.report.markdown import render_markdown
from linreg.report.sheet import Sheet
from linreg.report.text import render_text


class Report(ABC):
    """It prints as text, and shows as HTML in a notebook."""

    def __repr__(self) -> str:
        return render_text(self._sheet())

    def to_html(self) -> str:
        """An HTML fragment that carries its own styles and takes the page's colours.

        Returns
        -------
        str

        Examples
        --------
        >>> import linreg
        >>> summary = linreg.ols("mpg ~ wt", linreg.datasets.mtcars()).summary()
        >>> "<table" in summary.to_html()
        True
        """
        return render_html(self._sheet())

    _repr_html_ = to_html

    def to_markdown(self) -> str:
        """Markdown, with the terms in a pipe table.

        Returns
        -------
        str

        Examples
        --------
        >>> import linreg
        >>> summary = linreg.ols("mpg ~ wt", linreg.datasets.mtcars()).summary()
        >>> "| wt" in summary.to_markdown()
        True
        """
        return render_markdown(self._sheet())

    def to_latex(self, caption: str | None = None, label: str | None = None) -> str:
        r"""A ``table`` environment for a paper. It needs no package.

        Parameters
        ----------
        caption : str, optional
            Plain text. The default is the title.
        label : str, optional
            The key for ``\ref``.

        Returns
        -------
        str

        Examples
        --------
        >>> import linreg
        >>> summary = linreg.ols("mpg ~ wt", linreg.datasets.mtcars()).summary()
        >>> r"\label{tab:cars}" in summary.to_latex(label="tab:cars")
        True
        """
        return render_latex(self._sheet(), caption, label)

    @abstractmethod
    def _sheet(self) -> Sheet: ...
