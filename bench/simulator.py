#!/usr/bin/env python3
"""Times `tkc run` of a 4096 x 4096 f32 softmax on the simulator, and compares its peak memory with the tensors' own.

The time is the whole command's, with its random input and its planning. The script fails if that is over 5 seconds.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
SIZE = 4096
TENSOR_BYTES = 2 * SIZE * SIZE * 4
TARGET_SECONDS = 5
RUNS = 3


def time_run(tkc: Path) -> float:
    source = FOLDER / "workloads" / "softmax_long_f32.tk"
    command = [str(tkc), "run", str(source), "-D", f"M={SIZE}", "-D", f"N={SIZE}", "--device", "cpu"]
    start = time.perf_counter()
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        sys.exit(f"{run.stderr}error: tkc failed with status {run.returncode}")
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tkc", type=Path, default=FOLDER.parent / "build" / "tkc", help="the command to time")
    tkc = parser.parse_args().tkc.resolve()
    if not tkc.is_file():
        parser.error(f"there is no {tkc}; scripts/run builds it")
    seconds = statistics.median(time_run(tkc) for _ in range(RUNS))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    print(f"time: {seconds:.2f} s, the median of {RUNS} runs")
    print(f"peak memory: {peak / 2**20:.0f} MiB, {peak / TENSOR_BYTES:.2f} times the tensors' {TENSOR_BYTES >> 20} MiB")
    if seconds > TARGET_SECONDS:
        sys.exit(f"error: that is over the target of {TARGET_SECONDS} s")


if __name__ == "__main__":
    main()
