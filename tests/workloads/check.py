"""check.py TKC NAME: runs one of the benchmark's workloads at its small sizes against the reference evaluator.

At full size it must also compile to a cubin, and to no more kernels than its target if it is held to that.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from targets import Workload, load_workloads


def check_answer(tkc: str, workload: Workload) -> None:
    device = os.environ.get("TKC_TEST_DEVICE", "cpu")
    options = ["--sanitize"] if device == "cpu" else ["--device", device]
    subprocess.run([tkc, "run", workload.file, "--check", *options, *workload.small_options], check=True)


def check_kernel_count(tkc: str, workload: Workload) -> None:
    count = len(json.loads(subprocess.check_output([tkc, "explain", workload.file, "--json"]))["kernels"])
    assert 1 <= count <= workload.kernels, f"{count} kernels, and the target is {workload.kernels}"


def check_cubin(tkc: str, workload: Workload) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cubin = Path(scratch, "kernels.cubin")
        subprocess.run([tkc, workload.file, "-o", cubin], check=True)
        assert cubin.read_bytes().startswith(b"\x7fELF"), "the cubin is no ELF file"


if __name__ == "__main__":
    tkc, name = sys.argv[1:]
    workload = load_workloads()[name]
    check_answer(tkc, workload)
    check_cubin(tkc, workload)
    if workload.held:
        check_kernel_count(tkc, workload)
