"""Edit chapters as text, and re-execute them into notebooks whose bytes are reproducible."""

import hashlib
import json
from collections import Counter
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
# How JupyterLab is told to fold what the HTML folds.
_FOLDS = {
    "hide-input": {"source_hidden": True},
    "solution": {"source_hidden": True, "outputs_hidden": True},
}
_TEXT_FORMAT = {"cell_markers": '"""', "notebook_metadata_filter": "-all"}
_PLAIN_TRACEBACKS = ["--InteractiveShell.xmode=Plain", "--InteractiveShell.colors=nocolor"]
_CELL_SECONDS = 300


class StaleCopyError(Exception):
    """A working copy and its notebook have both changed."""


class Chapter:
    """A notebook, and the ignored text copy through which it is edited.

    A fingerprint of the cells on which the two last agreed tells which of them has changed.
    """

    def __init__(self, notebook: Path) -> None:
        self.notebook = notebook
        self.copy = notebook.with_suffix(".py")
        self._base = notebook.parent / ".edit_cache" / notebook.stem

    def has_edits(self) -> bool:
        """Tell whether the working copy holds changes that are not in the notebook."""
        if not self.copy.exists():
            return False
        if not self.notebook.exists():
            return True
        return _fingerprint(self.copy) not in (self._last_agreed(), _fingerprint(self.notebook))

    def edit(self) -> None:
        """Write the working copy from the notebook, unless that would lose edits."""
        if self.has_edits():
            self._require_current()
            return
        cells = _cells(self.notebook)
        for cell in cells:
            cell.metadata.pop("jupyter", None)
        text = nbformat.v4.new_notebook(cells=cells, metadata={"jupytext": dict(_TEXT_FORMAT)})
        _write(self.copy, jupytext.writes(text, "py:percent"))
        self._agree()

    def refresh(self, *, take_edits: bool) -> None:
        """Execute the chapter and write its notebook. If a cell fails, nothing is written."""
        edited = take_edits and self.has_edits()
        if edited:
            self._require_current()
        cells = _cells(self.copy if edited else self.notebook)
        notebook = nbformat.v4.new_notebook(cells=cells, metadata=_METADATA)
        NotebookClient(
            notebook,
            timeout=_CELL_SECONDS,
            record_timing=False,
            coalesce_streams=True,
            store_widget_state=False,
            extra_arguments=_PLAIN_TRACEBACKS,
            resources={"metadata": {"path": str(self.notebook.parent)}},
        ).execute()
        # The kernel reports its Python version, which would differ between machines.
        notebook.metadata = nbformat.from_dict(_METADATA)
        _write(self.notebook, nbformat.writes(notebook) + "\n")
        if edited or _fingerprint(self.copy) == _fingerprint(self.notebook):
            self._agree()

    def _require_current(self) -> None:
        if self.notebook.exists() and _fingerprint(self.notebook) != self._last_agreed():
            raise StaleCopyError(
                f"{self.copy} was not made from the present {self.notebook}. Move it aside, run "
                f"`python -m linreg.book edit {self.copy.stem}`, and carry your changes over."
            )

    def _last_agreed(self) -> str | None:
        return self._base.read_text() if self._base.exists() else None

    def _agree(self) -> None:
        self._base.parent.mkdir(exist_ok=True)
        _write(self._base, _fingerprint(self.notebook))


def _cells(path: Path) -> list[NotebookNode]:
    """Read the cells, keeping only their text and tags, with ids made from the text."""
    text = path.read_text(encoding="utf-8")
    read = jupytext.reads(text, "py:percent") if path.suffix == ".py" else nbformat.reads(text, 4)
    makers = {"code": nbformat.v4.new_code_cell, "markdown": nbformat.v4.new_markdown_cell}
    seen: Counter[str] = Counter()
    cells = []
    for old in read.cells:
        if source := old.source.strip():
            seen[source] += 1
            cell = makers[old.cell_type](source, id=_digest([source, seen[source]])[:8])
            for tag in old.metadata.get("tags", ()):
                cell.metadata.setdefault("tags", []).append(tag)
                if tag in _FOLDS:
                    cell.metadata["jupyter"] = dict(_FOLDS[tag])
            cells.append(cell)
    return cells


def _fingerprint(path: Path) -> str:
    return _digest(_cells(path)) if path.exists() else ""


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _write(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8", newline="\n")
    partial.replace(path)
