"""Keep the timings, and write them into the benchmarks page."""

from __future__ import annotations

import json
import os
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from statistics import median

import psutil
from threadpoolctl import threadpool_info

from benchmarks.r import r_version
from benchmarks.timing import GOAL, Timing

RESULTS = Path(__file__).with_name("results.json")
PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
PACKAGES = "numpy scipy pandas polars dask statsmodels scikit-learn pyfixest skglm torch"
R_PACKAGES = {"R": "base"} | {p: p for p in ("glmnet", "fixest", "clubSandwich", "emmeans")}
# So many gains and losses fit on the first screen.
HEADLINES = 5


def ranked(timings: Iterable[Timing]) -> list[Timing]:
    return sorted(timings, key=lambda timing: (timing.is_fast_enough, -timing.time_lost))


def ms(seconds: float) -> str:
    return f"{1000 * seconds:,.0f}" if seconds >= 0.01 else f"{1000 * seconds:.2g}"


def speed(timing: Timing) -> str:
    ratio = f"{timing.speed:.0f}x" if timing.speed >= 10 else f"{timing.speed:.2f}x"
    text = ratio if timing.peers else "no peer"
    if timing.stopped and len(timing.stopped) == len(timing.peers):
        text = f"over {ratio}"
    if timing.target:
        text += f"; target {timing.target:g}x {verdict(timing.speed >= timing.target)}"
    if timing.budget:
        text += f"; target {timing.budget:g} s {verdict(timing.seconds <= timing.budget)}"
    return text


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def table(timings: Iterable[Timing]) -> str:
    lines = ["| Job | linreg, ms | Peers, ms | Speed |", "| --- | --- | --- | --- |"]
    for timing in timings:
        peers = sorted(timing.peers.items(), key=lambda peer: peer[1])
        others = "; ".join(
            f"{tool} {'over ' * (tool in timing.stopped)}{ms(seconds)}" for tool, seconds in peers
        )
        lines.append(f"| {timing.name} | {ms(timing.seconds)} | {others} | {speed(timing)} |")
    return "\n".join(lines)


def quick_table(timings: Iterable[Timing]) -> str:
    by_feature: dict[str, list[str]] = {}
    for timing in timings:
        job = timing.name.removeprefix(f"{timing.feature}, ")
        by_feature.setdefault(timing.feature, []).append(f"{job}: {ms(timing.seconds)}")
    rows = [f"| {feature} | {'; '.join(jobs)} |" for feature, jobs in by_feature.items()]
    return "\n".join(["| Feature | linreg, ms |", "| --- | --- |", *rows])


def overview(timings: Sequence[Timing]) -> str:
    quick = sum(timing.is_fast_enough for timing in timings)
    speeds = [timing.speed for timing in timings if timing.peers and not timing.is_fast_enough]
    text = f"Of {len(timings)} jobs, {quick} take linreg under 10 ms, which is fast enough."
    if speeds:
        text += (
            f" Of the {len(speeds)} others that have a peer, linreg is at least {GOAL}x as fast as"
            f" the fastest peer on {sum(s >= GOAL for s in speeds)}, faster by less on"
            f" {sum(1 <= s < GOAL for s in speeds)} and slower on {sum(s < 1 for s in speeds)}."
            f" Its median speed there is {median(speeds):.1f}x."
        )
    return text


def results_text(timings: Sequence[Timing], machine: Sequence[str]) -> str:
    """Each job stands in one section."""
    targets = [timing for timing in timings if timing.target or timing.budget]
    quick = [timing for timing in timings if timing.is_fast_enough and timing not in targets]
    slow = ranked(timing for timing in timings if timing not in targets + quick)
    losses = [timing for timing in slow if timing.time_lost > 0][:HEADLINES]
    gains = [timing for timing in reversed(slow) if timing.time_lost < 0][:HEADLINES]
    sections = {
        "Where linreg saves the most time": table(gains),
        "Where it loses the most": table(losses) if losses else "No job below loses any.",
        "Jobs with a target": table(targets),
        "The other jobs, by time lost": table(t for t in slow if t not in gains + losses),
        "Jobs under 10 ms": quick_table(quick),
        "Machine": "\n".join(f"- {line}" for line in machine),
    }
    parts = [f"## {title}\n\n{text}" for title, text in sections.items()]
    return "\n\n".join([overview(timings), *parts])


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    return names[0] if names else platform.processor()


def describe_machine() -> list[str]:
    memory = psutil.virtual_memory().total / 2**30
    blas = {
        f"{pool['internal_api']} {pool['version']}, {pool['num_threads']} threads"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    versions = [f"Python {platform.python_version()}"]
    versions += [f"{name} {version(name)}" for name in PACKAGES.split()]
    versions += [f"{name} {r_version(p)}" for name, p in R_PACKAGES.items() if r_version(p)]
    return [
        f"Hardware: {processor()}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}.",
        f"BLAS: {'; '.join(sorted(blas))}.",
        f"Versions: {', '.join(versions)}.",
    ]


def publish(timings: Iterable[Timing], names: Sequence[str]) -> None:
    """Update these timings, and keep the other named ones if this machine made them."""
    machine = describe_machine()
    stored = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    earlier = stored["timings"] if stored.get("machine") == machine else []
    by_name = {timing.name: timing for timing in [*(Timing(**t) for t in earlier), *timings]}
    kept = [by_name[name] for name in names if name in by_name]
    results = {"machine": machine, "timings": [timing._asdict() for timing in kept]}
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")
    opening, _, method = re.split(r"(?<=below\. -->)(.*)(?=<!-- )", PAGE.read_text(), flags=re.S)
    PAGE.write_text(f"{opening}\n\n{results_text(kept, machine)}\n\n{method}")
