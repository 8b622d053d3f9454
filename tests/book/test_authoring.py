from pathlib import Path

import nbformat
import pytest

from linreg.book.__main__ import main

TEXT = '''# %% [markdown]
r"""
# Title

$\\hat y$
"""

# %% tags=["hide-input"]
print(6 * 7)
'''
COPY, NOTEBOOK = Path("chapters/one.py"), Path("chapters/one.ipynb")


@pytest.fixture(autouse=True)
def chapter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    COPY.parent.mkdir()
    COPY.write_text(TEXT)
    assert main(["refresh", "one"]) == 0


def change(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def printed():
    return nbformat.read(NOTEBOOK, as_version=4).cells[1].outputs[0].text


def test_a_round_trip_through_text_changes_no_byte():
    before = NOTEBOOK.read_bytes()
    COPY.unlink()
    assert main(["edit"]) == 0
    assert COPY.read_text() == TEXT
    NOTEBOOK.unlink()
    assert main(["refresh", "one"]) == 0
    assert NOTEBOOK.read_bytes() == before


def test_edits_are_kept_and_are_taken_only_by_name():
    before = NOTEBOOK.read_bytes()
    change(COPY, "6 * 7", "6 * 8")
    assert main(["edit", "one"]) == main(["refresh"]) == 0
    assert NOTEBOOK.read_bytes() == before
    assert main(["refresh", "one"]) == 0
    assert printed() == "48\n"


def test_a_stale_copy_never_overwrites_a_newer_notebook(capsys):
    change(NOTEBOOK, "6 * 7", "6 * 9")
    assert main(["refresh", "one"]) == 0
    assert printed() == "54\n"
    change(COPY, "6 * 7", "6 * 8")
    assert main(["refresh", "one"]) == main(["edit", "one"]) == 1
    assert "Move it aside" in capsys.readouterr().err
    assert printed() == "54\n"
    assert "6 * 8" in COPY.read_text()


def test_a_failing_cell_leaves_the_notebook_as_it_was(capsys):
    change(COPY, "6 * 7", "1 / 0")
    assert main(["refresh", "one"]) == 1
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert printed() == "42\n"
