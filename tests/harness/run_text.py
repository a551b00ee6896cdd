"""Runs the `# RUN:` lines of one text test, in order, and stops at the first that fails.

Each is a bash command under errexit and pipefail; a backslash at its end continues it on the next RUN line. The
commands start in a fresh scratch folder. %s is the test file, %S its folder, %t the scratch folder, %root the
project, %build the build folder and %% a percent sign. tkc, python3, FileCheck, not and split-file are on PATH.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RUN_LINE = re.compile(r"\s*# RUN:(.*)")

# A sanitizer's report ends the program with a signal, which `not` does not take for an expected error.
SANITIZER_OPTIONS = {"ASAN_OPTIONS": "abort_on_error=1", "UBSAN_OPTIONS": "abort_on_error=1"}


def read_commands(test: Path) -> Iterator[tuple[int, str]]:
    """Gives each command with the line on which it ends."""
    command = ""
    for number, line in enumerate(test.read_text("utf-8", "replace").split("\n"), 1):
        if match := RUN_LINE.match(line):
            command += match[1].strip()
            if command.endswith("\\"):
                command = command[:-1]
            else:
                yield number, command
                command = ""
    if command:
        sys.exit(f"{test}: error: the last RUN line ends with a backslash")


def substitute(command: str, paths: dict[str, Path]) -> str:
    pattern = "%(%|(?:" + "|".join(paths) + r")\b)"
    return re.sub(pattern, lambda match: "%" if match[1] == "%" else shlex.quote(str(paths[match[1]])), command)


def make_environment(build: Path, tools: Path) -> dict[str, str]:
    environment = {"TKC_TEST_DEVICE": "cpu", **os.environ}
    folders = [build, tools, Path(sys.executable).parent, environment["PATH"]]
    environment["PATH"] = os.pathsep.join(map(str, folders))
    for name, options in SANITIZER_OPTIONS.items():
        environment[name] = f"{options}:{environment.get(name, '')}"
    return environment


def run_test(test: Path, build: Path, tools: Path, scratch: Path) -> None:
    commands = list(read_commands(test))
    if not commands:
        sys.exit(f"{test}: error: no RUN line")
    paths = {"root": ROOT, "build": build, "s": test, "S": test.parent, "t": scratch}
    environment = make_environment(build, tools) | {"TKC_CACHE_DIR": f"{scratch}/.cache"}
    for line, template in commands:
        command = substitute(template, paths)
        print(f"$ {command}", flush=True)
        shell = ["bash", "-e", "-o", "pipefail", "-c", command]
        status = subprocess.call(shell, cwd=scratch, env=environment, stdin=subprocess.DEVNULL)
        if status != 0:
            sys.exit(f"{test}:{line}: error: the command failed with status {status}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", type=Path)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the folder that holds tkc")
    parser.add_argument("--tools", type=Path, default=Path("/usr/lib/llvm-19/bin"), help="the one with FileCheck")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="tkc-test-") as scratch:
        run_test(arguments.test.resolve(), arguments.build.resolve(), arguments.tools.resolve(), Path(scratch))


if __name__ == "__main__":
    main()
