"""The ledger page, written from the records that this build's execution of the chapters left."""

import itertools
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import nbformat
from sphinx.application import Sphinx

from linreg.book.records import Record, records_in
from linreg.book.site.markup import cell_label
from linreg.book.witness import spec_functions


class Entry(NamedTuple):
    """A record, with the chapter and the cell that left it."""

    record: Record
    chapter: str
    label: str

    def link(self, text: str) -> str:
        return f"[{text}](#{self.label})"


def entries(app: Sphinx) -> list[Entry]:
    """Read the records of the chapters just executed, in the order of the table of contents."""
    contents = app.config.external_site_map
    found = []
    for name in [*contents.root.child_files(), contents.root.docname]:
        executed = Path(app.env.mystnb_config.output_folder, f"{name}.ipynb")  # type: ignore[attr-defined]
        if executed.exists():
            found += [
                Entry(record, app.env.titles[name].astext(), cell_label(name, cell))
                for cell, record in records_in(nbformat.read(executed, as_version=4))
            ]
    return found


def derivation(function: str, ledger: list[Entry]) -> Entry | None:
    """Find the proof that ran a function, preferring the first that ran nothing else."""
    proofs = [entry for entry in _of_kind("proof", ledger) if function in entry.record.ran]
    return min(proofs, key=lambda entry: len(entry.record.ran), default=None)


def fill(page: str, ledger: list[Entry]) -> str:
    """Put the totals and the two listings in place of the page's markers."""
    proofs, checks = (len(_of_kind(kind, ledger)) for kind in ("proof", "check"))
    parts = {
        "totals": f"This build made **{proofs} proofs** and **{checks} numerical checks**.",
        "formulas": _formulas(ledger),
        "claims": "\n".join(
            _claims(chapter, list(run))
            for chapter, run in itertools.groupby(ledger, key=lambda entry: entry.chapter)
        ),
    }
    for marker, text in parts.items():
        page = page.replace(f"<!-- {marker} -->", text)
    return page


def _formulas(ledger: list[Entry]) -> str:
    def position(function: str) -> int:
        proof = derivation(function, ledger)
        return ledger.index(proof) if proof else len(ledger)

    rows = [["Function", "Formula", "Proved", "Agrees"]]
    rows += [_row(function, ledger) for function in sorted(spec_functions(), key=position)]
    body = "\n".join(
        ("  - " if column else "* - ") + textwrap.indent(cell, "    ").lstrip()
        for row in rows
        for column, cell in enumerate(row)
    )
    return f"```{{list-table}}\n:header-rows: 1\n:class: ledger\n\n{body}\n```"


def _row(function: str, ledger: list[Entry]) -> list[str]:
    name = f"[`{function.rpartition('.')[2]}`](#{function})"
    proof = derivation(function, ledger)
    ran = [entry for entry in ledger if function in entry.record.ran]
    about = [entry for entry in ledger if function in entry.record.about]
    return [
        f"{name}\n\n{proof.link(proof.chapter)}" if proof else name,
        proof.record.claim if proof else "None.",
        _bullets([*_hows(_of_kind("proof", ran), "the code, "), *_hows(about, "the formula, ")]),
        _bullets(_hows(_of_kind("check", ran), "")),
    ]


def _hows(ledger: list[Entry], prefix: str) -> list[str]:
    """Link each distinct reach or oracle to the first cell that has it."""
    first: dict[str, Entry] = {}
    for entry in ledger:
        first.setdefault(entry.record.how, entry)
    return [entry.link(prefix + how) for how, entry in first.items()]


def _claims(chapter: str, ledger: list[Entry]) -> str:
    lines = (
        f"{entry.link(entry.record.verb)} {entry.record.how}: {entry.record.claim}"
        for entry in ledger
    )
    return f"```{{dropdown}} {chapter} ({len(ledger)})\n{_bullets(lines)}\n```\n"


def _of_kind(kind: str, ledger: list[Entry]) -> list[Entry]:
    return [entry for entry in ledger if entry.record.kind == kind]


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines) or "None."
