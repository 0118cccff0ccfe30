#!/usr/bin/env python3
"""Count the instructions that each detector's kernels spend on a seeded sample, and compare with the recorded counts.

Unlike a time, a count does not depend on the machine or its load. It does depend on the compiler. Valgrind counts the
AVX2 kernels on one thread, without the reading and writing of files.

    bench/instructions.py build/release/bin/hitweave             exits with 1 if a count has grown
    bench/instructions.py build/release/bin/hitweave --record    accepts the present counts
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

SEED = 2027


@dataclass(frozen=True)
class Case:
    name: str
    events: int
    simulate: tuple[str, ...] = ()
    reco: tuple[str, ...] = ()
    suffix: str = ".h5"


STREAM = ("--set", "simulate.stream=true")
CASES = (
    Case("ft", 1000),
    Case("ft stream", 500, STREAM),
    Case("stt", 1000),
    Case("stt stream", 1000, STREAM),
    Case("panda stream", 400, STREAM),
    Case("straws", 1000),
    Case("velo clusters", 50, suffix=".mdf"),
    Case("velo tracks", 50, reco=("--tables", "tracks,vertices"), suffix=".mdf"),
    Case("pf", 10, reco=("--set", "max_iterations=5")),
    Case("tpc", 4),
)


def run(*command: str) -> None:
    job = subprocess.run(command, capture_output=True, text=True, check=False)
    if job.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{job.stderr}")


def kernels_in(profile: str) -> Counter[str]:
    """The instructions of each kernel, from Cachegrind's list of functions and their lines."""
    kernels: Counter[str] = Counter()
    for function in profile.split("\nfn=")[1:]:
        name, *lines = function.splitlines()
        if re.match(r"void hitweave::on_avx2::run_(teams|lanes)<", name):
            own = re.findall(r"(\w+::)on_avx2::(\w+)", name.replace("hitweave::on_avx2", ""))
            kernel = "".join(own[0]) if own else "shared"
            kernels[kernel] += sum(int(line.split()[1]) for line in lines if line[:1].isdigit())
    return kernels


def count(program: str, case: Case) -> Counter[str]:
    detector = case.name.split()[0]
    with tempfile.TemporaryDirectory() as folder:
        sample, result, profile = (str(Path(folder, name)) for name in (f"sample{case.suffix}", "out.h5", "profile"))
        run(program, "simulate", detector, "-n", str(case.events), "--seed", str(SEED), "-o", sample, *case.simulate)
        counter = ("valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={profile}")
        device = ("--backend", "cpu", "--isa", "avx2", "--threads", "1")
        run(*counter, program, "reco", detector, sample, "-o", result, *device, *case.reco)
        kernels = kernels_in(Path(profile).read_text())
    if not kernels:
        sys.exit(f"{program} has no names for its kernels; it must not be stripped")
    return kernels


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", help="a hitweave with AVX2 kernels")
    parser.add_argument("--only", action="append", choices=[case.name for case in CASES], help="default: all")
    parser.add_argument("--kernels", action="store_true", help="give each kernel's count too")
    parser.add_argument("--counts", type=Path, default=Path(__file__).with_suffix(".json"), help="the recorded ones")
    parser.add_argument("--record", action="store_true", help="write the present counts there")
    parser.add_argument("--tolerance", type=float, default=2, help="the growth that passes, in per cent (default: 2)")
    arguments = parser.parse_args()
    if not shutil.which("valgrind"):
        parser.error("this needs valgrind")

    recorded = json.loads(arguments.counts.read_text()) if arguments.counts.exists() else {}
    grown = []
    print(f"{'Instructions an event':<26}{'now':>12}{'recorded':>12}{'change':>10}")
    for case in (own for own in CASES if own.name in (arguments.only or [own.name])):
        kernels = count(arguments.program, case)
        now = round(kernels.total() / case.events)
        before = recorded.get(case.name)
        change = 100 * (now / before - 1) if before else 0
        print(f"{case.name:<26}{now:>12,}" + (f"{before:>12,}{change:>+8.1f} %" if before else ""), flush=True)
        for kernel, instructions in kernels.most_common() if arguments.kernels else ():
            print(f"  {kernel:<24}{instructions / case.events:>12,.0f}")
        if arguments.record:
            recorded[case.name] = now
        elif not before or change > arguments.tolerance:
            grown.append(case.name)

    if arguments.record:
        arguments.counts.write_text(json.dumps(recorded, indent=2) + "\n")
    if grown:
        print(f"These have grown, or have no record: {', '.join(grown)}", file=sys.stderr)
    return 1 if grown else 0


if __name__ == "__main__":
    sys.exit(main())
