"""Run clang-tidy on everything that some builds compile as C++, as the first of them does that has the file.

Kernel sources are compiled once for each target. Checking them for the SIMD and the checking target
covers both kinds of lanes and both kinds of team.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

REPEATED_TARGETS = ("HITWEAVE_TARGET_SCALAR", "HITWEAVE_TARGET_AVX512", "HITWEAVE_TARGET_CUDA")
GCC_ONLY_FLAGS = r" -fno-(split-paths|thread-jumps)"


def sources_of(entry: dict[str, str]) -> set[Path]:
    """A folder that is compiled as one unit is checked as one, so that its headers are gone through only once."""
    unit = Path(entry["file"])
    if unit.parent.name != "Unity":
        return {unit}
    return {Path(part) for part in re.findall(r'#include "(.+)"', unit.read_text())}


def main(builds: list[Path], only: Path) -> int:
    commands: list[dict[str, str]] = []
    for build in builds:
        known = {source for entry in commands for source in sources_of(entry)}
        commands += [
            entry
            for entry in json.loads((build / "compile_commands.json").read_text())
            if not any(target in entry["command"] for target in REPEATED_TARGETS)
            and any(source.is_relative_to(only) for source in sources_of(entry))
            and any(not source.is_relative_to(build.parent.resolve()) for source in sources_of(entry) - known)
        ]
    for entry in commands:
        entry["command"] = re.sub(GCC_ONLY_FLAGS, "", entry["command"])
    database = builds[0] / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(commands))

    def check(file: str) -> bool:
        command = ["clang-tidy", "-p", str(database), "--quiet", "--extra-arg=-Wno-unknown-warning-option", file]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode != 0:
            print(run.stdout or run.stderr, flush=True)
        return run.returncode == 0

    files = sorted({entry["file"] for entry in commands})
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = sum(pool.map(check, files))
    print(f"clang-tidy: {clean} of {len(files)} units are clean")
    return 0 if clean == len(files) else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=Path)
    parser.add_argument("--only", type=Path, default=Path(), help="check only the sources in this folder")
    given = parser.parse_args()
    sys.exit(main(given.builds, given.only.resolve()))
