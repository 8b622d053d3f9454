"""Read or fit Parquet files in a process whose memory is capped. Needs Linux.

Usage: python -m benchmarks.capped {read,fit} CAP_IN_BYTES FILE...
A cap of 0 is none. It prints the seconds, the peak resident bytes and the answer, as JSON.
"""

from __future__ import annotations

import json
import re
import resource
import sys
import time
from pathlib import Path


def limit_memory(cap: int) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    try:
        bytearray(cap)
    except MemoryError:
        return
    sys.exit("This system does not enforce the cap on memory.")


def main() -> None:
    job, cap, files = sys.argv[1], int(sys.argv[2]), sys.argv[3:]
    if cap:
        limit_memory(cap)

    import dask.dataframe as dd

    import linreg

    def work(frame: dd.DataFrame) -> list[float]:
        if job == "fit":
            return linreg.ols("y ~ .", frame).coef.tolist()
        # Dask would answer len(frame) from the files' metadata, and read no column.
        return frame.map_partitions(lambda part: part.shape[0]).compute().tolist()

    work(dd.read_parquet(files[:1]))
    start = time.perf_counter()
    answer = work(dd.read_parquet(files))
    seconds = time.perf_counter() - start
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    print(json.dumps([seconds, 1024 * int(kilobytes), answer]))


if __name__ == "__main__":
    main()
