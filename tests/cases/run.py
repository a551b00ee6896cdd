"""Runs the cases: faults that fusing compilers are known for, each reduced to a small input with the right answer.

In a case, `# in NAME = VALUE` is an argument for `tkc run`, and `# out NAME = VALUE` a result. The result must have
that shape; integers must be exact, and floats within a relative 1e-5, with NaN, infinities and a written -0.0 as they
stand. Each case runs fused and unfused, and with --check, which holds the reference evaluator to the answer too.
"""

import argparse
import ast
import json
import math
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TOLERANCE = 1e-5
TIMEOUT_SECONDS = 300
ANNOTATION = re.compile(r"^# (in|out) (\w+) = (.*)$", re.MULTILINE)
STRUCT_CODES = {"b1": "?", "i1": "b", "u1": "B", "i2": "h", "i4": "i", "u4": "I", "i8": "q"}
STRUCT_CODES |= {"f2": "e", "f4": "f", "f8": "d"}


@dataclass
class Tensor:
    shape: tuple[int, ...]
    elements: list[int | float]


def tensor_of(item: object) -> Tensor:
    if isinstance(item, int | float):
        return Tensor((), [item])
    if not isinstance(item, list):
        raise TypeError(f"{item!r} is neither a number nor a list")
    parts = [tensor_of(part) for part in item]
    inner = parts[0].shape if parts else ()
    return Tensor((len(parts), *inner), [element for part in parts for element in part.elements])


def parse_literal(text: str) -> Tensor:
    for ours, theirs in {"nan": "NaN", "inf": "Infinity", "True": "true", "False": "false"}.items():
        text = text.replace(ours, theirs)
    return tensor_of(json.loads(text))


def read_npy(path: Path) -> Tensor:
    """Reads what tkc writes: version 1, little-endian and row-major."""
    data = path.read_bytes()
    start = 10 + int.from_bytes(data[8:10], "little")
    header = ast.literal_eval(data[10:start].decode("ascii"))
    layout = f"<{math.prod(header['shape'])}{STRUCT_CODES[header['descr'][1:]]}"
    return Tensor(header["shape"], list(struct.unpack(layout, data[start:])))


def matches(actual: float, expected: float) -> bool:
    if math.isnan(expected):
        return math.isnan(actual)
    if expected == 0 and math.copysign(1, expected) < 0:
        return actual == 0 and math.copysign(1, actual) < 0
    if isinstance(actual, int) or math.isinf(expected):
        return actual == expected
    return abs(actual - expected) <= TOLERANCE * abs(expected)


def compare(name: str, actual: Tensor, expected: Tensor) -> Iterator[str]:
    if actual.shape != expected.shape:
        yield f"{name} has shape {list(actual.shape)} and should have {list(expected.shape)}"
    elif not all(map(matches, actual.elements, expected.elements)):
        yield f"{name} is {actual.elements} and should be {expected.elements}"


def find_faults(tkc: str, case: Path, options: list[str], scratch: Path) -> Iterator[str]:
    annotations = ANNOTATION.findall(case.read_text("utf-8"))
    inputs = [f"{name}={value}" for kind, name, value in annotations if kind == "in"]
    outputs = {name: parse_literal(value) for kind, name, value in annotations if kind == "out"}
    if not outputs:
        yield "it has no `# out` line"
    command = [tkc, "run", str(case), *inputs, *options, "--check", "-o", str(scratch)]
    try:
        run = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        yield f"tkc ran for more than {TIMEOUT_SECONDS} seconds"
        return
    if run.returncode != 0:
        yield f"tkc ended with status {run.returncode}\n{run.stderr.rstrip()}"
        return
    for name, expected in outputs.items():
        path = scratch / f"{name}.npy"
        yield from compare(name, read_npy(path), expected) if path.exists() else [f"there is no result {name}"]


def passes(tkc: str, case: Path, options: list[str]) -> bool:
    with tempfile.TemporaryDirectory(prefix="tkc-case-") as scratch:
        faults = list(find_faults(tkc, case, options, Path(scratch)))
    for fault in faults:
        print(f"{case} ({' '.join(options)}): {fault}", flush=True)
    return not faults


def options_from_environment() -> list[str]:
    settings = {"--backend": os.environ.get("TKC_TEST_BACKEND"), "--arch": os.environ.get("TKC_TEST_ARCH")}
    return [f"{option}={value}" for option, value in settings.items() if value]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tkc", required=True, help="the command to test")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("files", nargs="*", type=Path, help="by default, every case beside this script")
    arguments = parser.parse_args()
    cases = arguments.files or sorted(Path(__file__).parent.glob("*.tk"))
    device = ["--device", arguments.device] + (["--sanitize"] if arguments.device == "cpu" else [])
    options = device + options_from_environment()
    with tempfile.TemporaryDirectory(prefix="tkc-cache-") as cache:
        os.environ["TKC_CACHE_DIR"] = cache
        outcomes = [passes(arguments.tkc, case, options + fusion) for case in cases for fusion in ([], ["--no-fuse"])]
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return 0 if outcomes and all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
