"""A summary as HTML. It takes its colours from the page, so it suits any theme."""

import html
import re

from linreg.report.sheet import Sheet, decimal_padding, typeset_label

# The class is repeated to outrank the table rules of JupyterLab and of Sphinx themes.
STYLE = """
& {max-width: 100%; line-height: 1.45; font-variant-numeric: tabular-nums; overflow-wrap: anywhere}
& > div {overflow-x: auto}
& p {max-width: 48em; margin: .4em 0; padding: 0; text-align: left}
& table {display: table; table-layout: auto; width: auto; margin: .4em 0; border: 0;
 border-collapse: collapse; font-size: .95em; color: inherit}
& table :is(thead, tbody, tr, th, td) {background: none; border: 0; color: inherit}
& table :is(th, td) {padding: .1em 1.3em .1em 0; text-align: left; vertical-align: baseline;
 font-weight: normal; max-width: none}
& .pairs th {opacity: .75; overflow-wrap: normal}
& .terms {border-block: 1.5px solid}
& .terms :is(th, td) {padding-block: .25em; white-space: nowrap}
& .terms thead th {font-weight: 600; border-bottom: 1px solid #8888}
& .terms :is(td, thead th + th) {text-align: right; padding-inline: 1.3em 0}
& .terms tr > :first-child {padding-right: 0}
& .terms tbody th span.term {display: block; width: max-content; max-width: min(20em, 40vw);
 white-space: pre-wrap}
& .terms tbody tr:nth-child(even) {background: #8881}
& .note {border-left: 3px solid #8888; padding-left: .7em; font-size: .95em}
""".replace("&", ".linreg-summary" * 3)


def render_html(sheet: Sheet) -> str:
    parts = [
        '<div class="linreg-summary tex2jax_ignore mathjax_ignore">',
        f"<style>{' '.join(STYLE.split())}</style>",
        f"<p><strong>{_escape(sheet.title)}</strong></p>",
        *_pairs(sheet.facts),
        *_table(sheet),
        *_pairs(sheet.statistics),
        *(f'<p class="note">{_escape(note)}</p>' for note in sheet.notes),
        "</div>",
    ]
    return "\n".join(parts)


def _pairs(pairs: list[tuple[str, str]]) -> list[str]:
    rows = [
        f'<tr><th scope="row">{_escape(typeset_label(label))}</th>'
        f"<td>{_unbroken(_escape(value))}</td></tr>"
        for label, value in pairs
    ]
    return ['<table class="pairs">', *rows, "</table>"] if rows else []


def _table(sheet: Sheet) -> list[str]:
    if not sheet.terms:
        return []
    headings = "".join(f'<th scope="col">{_escape(h)}</th>' for h in ["Term", *sheet.headings])
    rows = [
        f'<tr><th scope="row"><span class="term">{_escape(term)}</span></th>{"".join(cells)}</tr>'
        for term, *cells in zip(sheet.terms, *map(_cells, sheet.columns), strict=True)
    ]
    return [
        '<div tabindex="0"><table class="terms">',
        f"<thead><tr>{headings}</tr></thead><tbody>",
        *rows,
        "</tbody></table></div>",
    ]


def _cells(column: list[str]) -> list[str]:
    styles = (f' style="padding-right:{pad}ch"' if pad else "" for pad in decimal_padding(column))
    return [f"<td{style}>{_escape(c)}</td>" for c, style in zip(column, styles, strict=True)]


def _unbroken(markup: str) -> str:
    """A browser would break a line at the minus sign of an exponent."""
    return re.sub(r"[\d.]+e-\d+", r'<span style="white-space:nowrap">\g<0></span>', markup)


def _escape(text: str) -> str:
    # MathJax does not look for a closing delimiter across tags, whatever classes it ignores.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(text))
