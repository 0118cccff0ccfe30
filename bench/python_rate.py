#!/usr/bin/env python3
"""Compare the Python package's rate on the CPU with `hitweave bench`, on simulated events.

The two take turns, since a machine's load changes. Python gets a pandas frame of 64-bit columns, as read from a CSV
file, and a dict of arrays that have the library's own types.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

import hitweave

EVENTS = {"ft": 40_000, "stt": 20_000, "velo": 2_000, "pf": 400, "tpc": 300}
ROUNDS = 5


def python_rate(reconstructor: hitweave.Reconstructor, hits: Any) -> float:
    started = time.perf_counter()
    result = reconstructor(hits)
    return result["events"].rows / (time.perf_counter() - started)


def command_rate(detector: str, path: str) -> float:
    words = ["bench", detector, path, "--backend", "cpu", "--seconds", "0.6", "--json"]
    run = subprocess.run([sys.executable, "-m", "hitweave", *words], capture_output=True, check=True)
    return float(json.loads(run.stdout)["events_per_s"])


def main() -> None:
    print(f"{'':6}{'command':>12}{'dict':>8}{'frame':>8}")
    for detector in sys.argv[1:] or EVENTS:
        sample = hitweave.simulate(detector, EVENTS[detector])
        hits = sample["hits"]
        frame = hits.to_pandas().astype({name: f"{column.dtype.kind}8" for name, column in hits.items()})
        reconstructor = hitweave.Reconstructor(detector, backend="cpu")
        for _ in range(2):
            reconstructor(frame)
        with tempfile.TemporaryDirectory() as folder:
            sample.write(f"{folder}/hits.h5")
            rounds = []
            for _ in range(ROUNDS):
                rate = command_rate(detector, f"{folder}/hits.h5")
                rounds.append([rate, *(python_rate(reconstructor, own) / rate for own in (hits, frame))])
        rate, of_dict, of_frame = (statistics.median(own) for own in zip(*rounds, strict=True))
        print(f"{detector:6}{rate:12,.0f}{of_dict:8.0%}{of_frame:8.0%}", flush=True)


if __name__ == "__main__":
    main()
