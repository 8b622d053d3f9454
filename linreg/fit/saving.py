"""The JSON file of a fit, which holds no rows and no code. docs/saving.md gives the format."""

from __future__ import annotations

import json
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from linreg.errors import InputError
from linreg.fit.record import Record, to_plain

FORMAT = "linreg-fit"
VERSION = 4
# The format's name is the first entry of every file that we write.
_HEAD_BYTES = 256


def write_document(path: str | os.PathLike[str], entries: dict[str, Any]) -> None:
    document = {"format": FORMAT, "version": VERSION} | entries
    lines = (
        f'"{key}": {json.dumps(to_plain(value), allow_nan=False)}'
        for key, value in document.items()
    )
    _write_atomically(Path(path), "{\n" + ",\n".join(lines) + "\n}\n")


def read_document(path: str | os.PathLike[str]) -> Record:
    """The entries of a file in a version of the format that this package knows."""
    name = f"'{os.fspath(path)}'"
    document = Record(_parse(Path(path).expanduser().read_bytes(), name))
    version = document.entries.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(
            f"{name} has format version {version}, so a newer linreg wrote it. This one reads "
            f"up to version {VERSION}. Upgrade linreg."
        )
    return document


def _parse(content: bytes, name: str) -> dict[str, Any]:
    foreign = f"{name} is not a fit saved by linreg"
    remedy = "Give a file that fit.save(path) wrote."
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        head = content[:_HEAD_BYTES].replace(b"\r", b"")
        opening = f'{{\n"format": "{FORMAT}"'.encode()
        if FORMAT.encode() in head or opening.startswith(head):
            raise InputError(
                f"{name} is truncated or damaged: its {len(content):,} bytes are not complete "
                "JSON. Copy the file again, or save the fit again."
            ) from error
        raise InputError(f"{foreign}: it is not JSON. {remedy}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'{foreign}: it lacks "format": "{FORMAT}". {remedy}')
    return document


def _write_atomically(path: Path, text: str) -> None:
    # Resolved, so that saving through a link replaces its target and keeps the link.
    path = path.expanduser().resolve()
    draft = path.parent / f".linreg-{uuid.uuid4().hex}.tmp"
    try:
        with draft.open("x", encoding="ascii", newline="\n") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
