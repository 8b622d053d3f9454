"""Peers in R, timed inside R with their data loaded."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.timing import FEWEST_RUNS, LEAST_SECONDS, MOST_SECONDS, R_LIMIT_SECONDS

TIMER = f"""
times <- c()
cat("ready\\n")
flush(stdout())
while (sum(times) < (if (length(times) < {FEWEST_RUNS}) {MOST_SECONDS} else {LEAST_SECONDS})) {{
  start <- Sys.time()
  answer <- job()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  writeBin(min(times), "seconds")
}}
for (i in seq_along(answer)) writeBin(as.double(as.matrix(answer[[i]])), paste0("answer", i))
"""


@cache
def r_version(package: str) -> str:
    """The version of an R package, or nothing if it or R is not installed."""
    if not shutil.which("Rscript"):
        return ""
    command = ["Rscript", "-e", f'cat(format(packageVersion("{package}")))']
    return subprocess.run(command, capture_output=True, text=True).stdout


class R(NamedTuple):
    """An expression in ``inputs`` that gives a list of numeric arrays. ``setup`` is not timed."""

    package: str
    expression: str
    inputs: Mapping[str, Any]
    setup: str = ""

    def is_installed(self) -> bool:
        return bool(r_version(self.package))

    def best_time(self, rehearsal: R) -> tuple[float, list[Any] | None]:
        """The quickest run and its answer, or the limit and None if no run finished within it."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            script = [
                f"suppressMessages(library({self.package}))",
                *rehearsal._definitions(folder / "rehearsal"),
                "answer <- job()",
                *self._definitions(folder / "inputs"),
                "invisible(gc())",
                TIMER,
            ]
            (folder / "run.R").write_text("\n".join(script))
            with subprocess.Popen(["Rscript", "run.R"], cwd=folder, stdout=subprocess.PIPE) as r:
                assert r.stdout is not None
                next((line for line in r.stdout if line.strip() == b"ready"), None)
                try:
                    r.wait(R_LIMIT_SECONDS)
                except subprocess.TimeoutExpired:
                    if not (folder / "seconds").exists():
                        r.kill()
                        return R_LIMIT_SECONDS, None
            if r.returncode:
                raise subprocess.CalledProcessError(r.returncode, self.expression)
            answer = [np.fromfile(path) for path in sorted(folder.glob("answer*"))]
            return np.fromfile(folder / "seconds").item(), answer

    def _definitions(self, folder: Path) -> list[str]:
        folder.mkdir()
        reads = [_send(folder, key, values) for key, values in self.inputs.items()]
        return [*reads, self.setup, f"job <- function() {{ {self.expression} }}"]


def _send(folder: Path, name: str, values: Any) -> str:
    """Write an array, and give the R that reads it."""
    values = np.asarray(values, dtype=float)
    values.ravel(order="F").tofile(folder / name)
    read = f'readBin("{folder.name}/{name}", "double", {values.size})'
    return f"{name} <- " + (f"matrix({read}, {len(values)})" if values.ndim == 2 else read)
