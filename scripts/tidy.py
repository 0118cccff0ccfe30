"""Run clang-tidy on everything that some builds compile as C++, as the first of them does that has the file.

Kernel sources are compiled once for each target. Checking them for the SIMD and the checking target
covers both kinds of lanes and both kinds of team.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

REPEATED_TARGETS = ("HITWEAVE_TARGET_SCALAR", "HITWEAVE_TARGET_AVX512", "HITWEAVE_TARGET_CUDA")
GCC_ONLY_FLAGS = r" -fno-(split-paths|thread-jumps)"


def main(builds: list[Path]) -> int:
    commands: list[dict[str, str]] = []
    for build in builds:
        known = {entry["file"] for entry in commands}
        commands += [
            entry
            for entry in json.loads((build / "compile_commands.json").read_text())
            if not any(target in entry["command"] for target in REPEATED_TARGETS)
            and not Path(entry["file"]).is_relative_to(build.parent.resolve())
            and entry["file"] not in known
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
    print(f"clang-tidy: {clean} of {len(files)} files are clean")
    return 0 if clean == len(files) else 1


if __name__ == "__main__":
    sys.exit(main([Path(name) for name in sys.argv[1:]]))
