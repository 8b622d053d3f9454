"""Time linreg beside its peers, and print the jobs that lose the most time first."""

from __future__ import annotations

import argparse
import gc
import re
import sys
import time
import traceback
import warnings

import matplotlib

from benchmarks import cases, report  # noqa: F401  (importing cases registers them)
from benchmarks.harness import CASES, run


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regex for the names of jobs")
    parser.add_argument("--targets", action="store_true", help="only the jobs that have a target")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    mode.add_argument("--shrink", type=int, default=1, help="divide large sizes, for a quick check")
    return parser.parse_args()


def main() -> None:
    options = parse()
    chosen = [case for case in CASES if re.search(options.filter, case.name)]
    chosen = [case for case in chosen if case.target or case.budget or not options.targets]
    if not chosen:
        sys.exit(f"No job matches {options.filter!r}. A name reads like {CASES[0].name!r}.")
    matplotlib.use("agg")
    # Otherwise every collection, during a timing or between two, walks all the peers' modules.
    gc.freeze()
    timings, failed = [], []
    for count, case in enumerate(chosen, 1):
        start = time.perf_counter()
        try:
            with warnings.catch_warnings(action="ignore"):
                timings.append(run(case, options.shrink))
        except Exception:
            # One broken job should not cost the rest of the run.
            traceback.print_exc()
            failed.append(case.name)
        spent = time.perf_counter() - start
        print(f"[{count}/{len(chosen)}] {case.name}: {spent:.1f} s", file=sys.stderr)
    print(report.table(report.ranked(timings)))
    if options.write:
        report.publish(timings, [case.name for case in CASES if case.name not in failed])
    if failed:
        sys.exit("These jobs failed, or their answers disagree: " + "; ".join(failed))


if __name__ == "__main__":
    main()
