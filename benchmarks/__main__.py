"""Time linreg beside its peers, and print the rows with the worst ratio to a target first."""

from __future__ import annotations

import argparse
import gc
import re
import sys
import time
import traceback
import warnings

import matplotlib

from benchmarks import cases, data, grid, report  # noqa: F401  (importing cases registers them)
from benchmarks.harness import CASES


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regex for row or area names")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    mode.add_argument("--shrink", type=int, default=1, help="divide large sizes, for a quick check")
    return parser.parse_args()


def main() -> None:
    options = parse()
    chosen = [c for c in CASES if re.search(options.filter, f"{c.area}: {c.name}", re.IGNORECASE)]
    if not chosen:
        sys.exit(f"No row matches {options.filter!r}. docs/benchmarks.md lists their names.")
    data.shrink = options.shrink
    matplotlib.use("agg")
    # Otherwise every collection, during a timing or between two, walks all the peers' modules.
    gc.freeze()
    results, failed = {}, []
    for count, case in enumerate(chosen, 1):
        start = time.perf_counter()
        try:
            with warnings.catch_warnings(action="ignore"):
                results[case.name] = case.run()
        except Exception:
            # One broken peer should not cost the rest of a long run.
            traceback.print_exc()
        if case.name not in results or results[case.name].fault:
            failed.append(case.name)
        spent = time.perf_counter() - start
        print(f"[{count}/{len(chosen)}] {case.name}: {spent:.1f} s", file=sys.stderr)
    print(report.as_text(results))
    if options.write:
        report.publish(results)
    if failed:
        sys.exit("These rows failed, or their answers disagree: " + "; ".join(failed))


if __name__ == "__main__":
    main()
