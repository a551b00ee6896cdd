#!/usr/bin/env python3
"""Compares the benchmark's results with targets.toml, and fails if a workload misses its target.

Example: tkc bench --json bench/workloads/*.tk | bench/targets.py
"""

import argparse
import json
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Workload:
    """One entry of targets.toml, which describes the fields."""

    name: str
    kernels: int
    small: dict[str, int]
    ratio: float = 0
    microseconds: float = 0
    traffic: float = 1

    @property
    def file(self) -> Path:
        return FOLDER / "workloads" / f"{self.name}.tk"

    @property
    def small_options(self) -> list[str]:
        return [word for name, size in self.small.items() for word in ("-D", f"{name}={size}")]


def load_workloads() -> dict[str, Workload]:
    entries = tomllib.loads((FOLDER / "targets.toml").read_text("utf-8"))
    return {name: Workload(name, **fields) for name, fields in entries.items()}


def is_met(workload: Workload, result: dict[str, Any]) -> bool:
    limit = workload.microseconds or workload.ratio * result["floor_microseconds"]
    return bool(result["microseconds"] <= limit and result["kernels"] <= workload.kernels)


def format_row(workload: Workload, result: dict[str, Any]) -> str:
    time, floor = result["microseconds"], result["floor_microseconds"]
    kernels = f"{result['kernels']} of {workload.kernels}"
    target = f"{workload.microseconds:g} us" if workload.microseconds else f"{workload.ratio:.2f}"
    verdict = "met" if is_met(workload, result) else "MISSED"
    return f"{workload.name:20} {kernels:>8} {time:10.1f} {floor:8.1f} {time / floor:8.3f} {target:>7}  {verdict}"


def compare(report: dict[str, Any]) -> bool:
    """Prints the table, and tells whether every workload in it meets its target."""
    workloads = load_workloads()
    if unknown := [result["name"] for result in report["workloads"] if result["name"] not in workloads]:
        sys.exit(f"error: targets.toml has no entry for {', '.join(unknown)}")
    rows = [(workloads[result["name"]], result) for result in report["workloads"]]
    print(f"{report['device']}, copying at {report['copy_rate_gb_s']:.0f} GB/s")
    print(f"{'workload':20} {'kernels':>8} {'us':>10} {'floor':>8} {'ratio':>8} {'target':>7}")
    for workload, result in rows:
        print(format_row(workload, result))
    return all(is_met(workload, result) for workload, result in rows)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    try:
        report = json.load(sys.stdin)
    except ValueError:
        sys.exit("error: standard input is not the output of `tkc bench --json`")
    if not compare(report):
        sys.exit("error: a workload missed its target")


if __name__ == "__main__":
    main()
