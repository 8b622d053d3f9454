"""The record that a claim leaves in its cell's output, and how to read it back."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from linreg.book.outputs import emit

_KEY = "linreg"


@dataclass(frozen=True)
class Record:
    """One claim that held."""

    kind: Literal["proof", "check"]
    claim: str
    # A proof's reach, or a check's oracle and tolerance, in words.
    how: str
    # Functions that were seen to run. Only these count as covered.
    ran: Sequence[str]
    # Functions whose formula the claim concerns, though it did not run them.
    about: Sequence[str] = ()

    @property
    def verb(self) -> str:
        return "Proved" if self.kind == "proof" else "Agrees"

    def show(self) -> None:
        names = ", ".join(f"`{name.removeprefix('linreg.')}`" for name in self.ran)
        line = f"✓ **{self.verb}** {self.how}{', running ' + names if names else ''}: {self.claim}"
        emit("markdown", f"> {line}", line.replace("**", "", 2), {_KEY: asdict(self)})


def records_in(notebook: Any) -> Iterator[tuple[str, Record]]:
    """Yield each record of an executed notebook, with the id of its cell."""
    for cell in notebook["cells"]:
        for output in cell.get("outputs", ()):
            if fields := output.get("metadata", {}).get(_KEY):
                yield cell["id"], Record(**fields)
