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

    @property
    def markdown(self) -> str:
        """The line that the cell shows. nbval compares this, but not the record itself."""
        names = ", ".join(f"`{name.removeprefix('linreg.')}`" for name in self.ran)
        return (
            f"> ✓ **{self.verb}** {self.how}{', running ' + names if names else ''}: {self.claim}"
        )

    def show(self) -> None:
        plain = self.markdown.removeprefix("> ").replace("**", "", 2)
        emit("markdown", self.markdown, plain, {_KEY: asdict(self)})


def records_in(notebook: Any) -> Iterator[tuple[str, Record]]:
    """Yield each record of an executed notebook, with the id of its cell."""
    for cell in notebook["cells"]:
        for output in cell.get("outputs", ()):
            if fields := output.get("metadata", {}).get(_KEY):
                yield cell["id"], Record(**fields)
