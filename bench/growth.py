#!/usr/bin/env python3
"""Measure how time and memory grow with the occupancy and with the length of a file, from file to file on one thread.

bench/growth.py build/release/bin/hitweave
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

FACTOR = 10


@dataclass(frozen=True)
class Case:
    name: str
    events: int  # some 4 million hits, which fill every buffer
    occupancy: dict[str, float]
    fixed: tuple[str, ...] = ()
    suffix: str = ".h5"


CASES = (
    Case("ft", 40_000, {"particles": 3, "noise": 0.0005}),
    Case("stt", 70_000, {"particles": 2, "noise_hits": 1}),
    Case("stt stream", 70_000, {"particles": 2, "noise_hits": 1}, ("stream=true",)),
    Case("panda stream", 35_000, {"particles": 4}, ("stream=true",)),
    Case("velo", 1_500, {"clusters": 1900}, suffix=".mdf"),
    Case("pf", 450, {"particles": 700, "jets": 4}),
    Case("tpc", 450, {"scale": 1}),
)


@dataclass(frozen=True)
class Cost:
    hits: int
    flagged: int
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        flagged = f" ({self.flagged:,} flagged)" if self.flagged else ""
        return f"{1e9 * self.seconds / self.hits:,.0f} ns, {self.mebibytes:,.0f} MiB{flagged}"


def cost_of(program: str, case: Case, events: int, occupancy: int) -> Cost:
    detector = case.name.split()[0]
    settings = [*case.fixed, *(f"{key}={value * occupancy}" for key, value in case.occupancy.items())]
    with tempfile.TemporaryDirectory() as folder:
        sample, result = str(Path(folder, f"sample{case.suffix}")), str(Path(folder, "result.h5"))
        simulate = [program, "simulate", detector, "-n", str(events), "-o", sample]
        subprocess.run([*simulate, *(f"--set=simulate.{text}" for text in settings)], check=True)
        reco = [program, "reco", detector, sample, "-o", result, "--backend", "cpu", "--threads", "1"]
        with subprocess.Popen(reco, stderr=subprocess.PIPE, text=True) as job:
            said = job.stderr.read() if job.stderr else ""
            _, _, usage = os.wait4(job.pid, 0)
    summary = re.search(r"from (\d+) hits in .*, (\d+) flagged", said)
    if not summary:
        sys.exit(said)
    return Cost(int(summary[1]), int(summary[2]), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("--only", action="append", choices=[case.name for case in CASES], help="default: all of them")
    given = parser.parse_args()
    print(f"| Input | Hits | Usual | {FACTOR} times the length | {FACTOR} times the occupancy |\n|---|--:|--:|--:|--:|")
    for case in CASES:
        if given.only and case.name not in given.only:
            continue
        usual = cost_of(given.program, case, case.events, 1)
        longer = cost_of(given.program, case, case.events * FACTOR, 1)
        busier = cost_of(given.program, case, case.events // FACTOR, FACTOR)
        print(f"| {case.name} | {usual.hits / 1e6:.1f} million | {usual} | {longer} | {busier} |", flush=True)


if __name__ == "__main__":
    main()
