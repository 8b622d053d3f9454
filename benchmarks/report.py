"""Show results in a terminal, and write them into the manual with a chart."""

from __future__ import annotations

import json
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import psutil
from matplotlib import rc_context
from matplotlib.figure import Figure
from threadpoolctl import threadpool_info

from benchmarks.harness import CASES, GLMNET_VERSION, R_VERSION, Case
from benchmarks.results import FASTEST, NO_SLOWER, Entry, Result, Target
from linreg.book.style import BLUE, GREY, INK, RED

STORE = Path(__file__).with_name("results.json")
PAGE = STORE.parent.parent / "docs" / "benchmarks.md"
MARKER = "<!-- python -m benchmarks --write replaces everything below this line. -->"
PACKAGES = (
    "numpy scipy pandas polars dask statsmodels scikit-learn pyfixest glum celer torch autograd"
)
# A few far larger ratios would squeeze all the rest.
MOST_DRAWN = 100

Results = dict[str, Result]


def figures(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.5 else f"{value:#.2g}".rstrip(".")


def amount(entry: Entry, unit: str) -> str:
    text = f"{figures(entry.value / 1e6)} MB"
    if unit == "seconds":
        text = f"{figures(entry.value * 1e3)} ms"
    return f"{text} ({entry.note})" if entry.note else text


def outcome(target: Target, ratio: float) -> str:
    if target.at_most:
        return f"{ratio:.2f} of {target.against} (at most {target.times:g})"
    shown = f"{ratio:.2f}" if ratio < 10 else figures(ratio)
    return f"{shown}x {target.against} (target {target.times:g}x)"


def cells(name: str, result: Result) -> list[str]:
    """The work, linreg's cost, the others' costs, the ratios and the verdict."""
    ours, *others = result.entries
    others.sort(key=lambda entry: entry.value)
    ratios = [outcome(*pair) for pair in result.ratios().items()]
    verdict = "**missed**" if result.margin < 1 else "met" if ratios else "no peer was right"
    return [
        name,
        amount(ours, result.unit),
        "; ".join(f"{entry.tool} {amount(entry, result.unit)}" for entry in others),
        "; ".join(ratios),
        f"**{result.fault}**" if result.fault else verdict,
    ]


def worst_first(results: Results) -> list[list[str]]:
    return [cells(name, results[name]) for name in sorted(results, key=lambda k: results[k].margin)]


def tally(results: Results) -> str:
    sentences = []
    for what, in_grid in ("rows", False), ("cells of the grids", True):
        found = [results[c.name] for c in CASES if bool(c.cell) == in_grid and c.name in results]
        if found:
            missed = sum(result.margin < 1 for result in found)
            sentences.append(f"Of {len(found)} {what}, {missed} miss a target.")
    return " ".join(sentences)


def as_text(results: Results) -> str:
    width = max(map(len, results), default=0)
    lines = [
        f"{verdict:6}  {name:{width}}  {ratios}\n{'':10}linreg {ours}; {others}"
        for name, ours, others, ratios, verdict in (
            [cell.replace("**", "") for cell in row] for row in worst_first(results)
        )
    ]
    return "\n".join([*lines, "", tally(results)])


def setting() -> list[str]:
    """The hardware and the versions of this run."""
    cpuinfo = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    blas = {
        f"{pool['internal_api']} {pool['version']}, {pool.get('architecture', 'default')} kernel, "
        f"{pool['num_threads']} threads"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    versions = {"Python": platform.python_version()}
    versions |= {name: version(name) for name in PACKAGES.split()}
    versions |= {"R": R_VERSION, "glmnet": GLMNET_VERSION}
    return [
        f"Hardware: {models[0] if models else platform.processor()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}",
        f"BLAS: {'; '.join(sorted(blas))}",
        "Versions: " + ", ".join(f"{name} {number}" for name, number in versions.items() if number),
    ]


def as_rows(cases: list[Case], results: Results) -> list[list[str]]:
    rows = worst_first({case.name: results[case.name] for case in cases})
    return [["Work", "linreg", "Others", "Ratio", "Target"], *rows]


def as_grid(cases: list[Case], results: Results) -> list[list[str]]:
    """A row for each feature: its time on the first kind of input, and its ratio on each kind."""
    grid: dict[str, Results] = {}
    for case in cases:
        assert case.cell
        grid.setdefault(case.cell[0], {})[case.cell[1]] = results[case.name]
    kinds = list(dict.fromkeys(kind for row in grid.values() for kind in row))
    table = [["Feature", "ms", *kinds]]
    for feature, row in grid.items():
        first = next(iter(row.values())).entries[0].value
        table.append([feature, figures(first * 1e3), *(margin(row.get(kind)) for kind in kinds)])
    return table


def margin(result: Result | None) -> str:
    if result is None:
        return ""
    if result.margin >= 1:
        return figures(result.margin)
    # Rounding must not turn a miss into 1.0.
    return f"**{result.fault or figures(min(result.margin, 0.99))}**"


def as_markdown(results: Results, setting: list[str]) -> str:
    lines = ["## Results", "", tally(results), ""]
    lines += ["![Bars and dots of linreg's speed over the fastest peer's](benchmarks.svg)", ""]
    lines += [f"- {fact}." for fact in setting]
    for area in dict.fromkeys(case.area for case in CASES):
        cases = [case for case in CASES if case.area == area and case.name in results]
        if not cases:
            continue
        header, *body = (as_grid if cases[0].cell else as_rows)(cases, results)
        table = [header, ["---"] * len(header), *body]
        lines += ["", f"### {area}", "", *(f"| {' | '.join(row)} |" for row in table)]
    return "\n".join(lines) + "\n"


def chart(results: Results) -> Figure:
    """A bar for each row that has a target of its own, and a dot for each of the rest."""
    bars: dict[str, float] = {}
    dots: dict[str, list[float]] = {}
    for case in CASES:
        result = results.get(case.name)
        if result and not result.fault and (peer := result.opponent(Target(1, FASTEST))):
            ratio = peer.value / result.entries[0].value
            if result.targets == [NO_SLOWER]:
                dots.setdefault(case.area, []).append(min(ratio, MOST_DRAWN))
            else:
                bars[case.name] = ratio
    figure = Figure(figsize=(8, 1.5 + 0.27 * (len(bars) + len(dots))), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[len(bars) + 1, len(dots) + 1])
    for name, ratio in sorted(bars.items(), key=lambda pair: pair[1]):
        top.barh(name, ratio - 1, left=1, height=0.6, color=BLUE if ratio >= 1 else RED)
        top.text(1.08 * max(ratio, 1), name, f"{figures(ratio)}x", va="center", size="small")
    for area, ratios in reversed(dots.items()):
        colours = [BLUE if ratio >= 1 else RED for ratio in ratios]
        bottom.scatter(ratios, [area] * len(ratios), c=colours, alpha=0.7, linewidths=0)
    bottom.set(xscale="log", xlabel=f"Fastest peer's time / linreg's time, up to {MOST_DRAWN}x")
    bottom.xaxis.set_major_formatter("{x:g}x")
    bottom.margins(x=0.1, y=0.12)
    for ax, title in (
        (top, "Rows with their own target"),
        (bottom, "Every other row or cell with a peer"),
    ):
        ax.set_title(title, loc="left", fontsize="medium", fontweight="bold")
        ax.axvline(1, color=INK, linewidth=1)
        ax.grid(axis="x", color=GREY, alpha=0.3)
        ax.set_axisbelow(True)
        ax.spines[["top", "right", "left"]].set_visible(False)
        ax.tick_params(axis="y", length=0)
    return figure


def publish(fresh: Results) -> None:
    """Merge new results into the stored ones, and rewrite the page and its chart from them."""
    stored = json.loads(STORE.read_text()) if STORE.exists() else {}
    known = {name: Result.from_json(row) for name, row in stored.items()} | fresh
    results = {case.name: known[case.name] for case in CASES if case.name in known}
    rows = (f"{json.dumps(name)}: {json.dumps(result)}" for name, result in results.items())
    STORE.write_text("{\n" + ",\n".join(rows) + "\n}\n")
    prose = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    PAGE.write_text(f"{prose}{MARKER}\n\n{as_markdown(results, setting())}", encoding="utf-8")
    # The chart keeps its white background, so that it reads the same on a dark page.
    with rc_context({"svg.hashsalt": "linreg"}):
        chart(results).savefig(PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None})
