#!/usr/bin/env python3
"""Time the whole command, from an HDF5 file to another, beside a plain copy of as many bytes. Needs h5py.

The sample's hits are repeated to make a long file; an MDF file stays MDF. Other flags go to `reco`.

    bench/file_rate.py build/release/bin/hitweave ft SAMPLE --folder /dev/shm --backend cuda
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

HIT_COLUMNS = {
    "int64": ("event",),
    "int32": ("straw", "detid", "sector", "row"),
    "float32": ("radius_cm", "energy_gev", "x_cm", "y_cm", "z_cm"),
}
CHUNK_ROWS = 1 << 15
PAUSE_NS = 2400


def repeat_table(short: Path, long: Path, size: float, has_checksums: bool) -> None:
    with h5py.File(short) as source, h5py.File(long, "w") as target:
        hits = source["hits"]
        columns = {
            name: hits[name][:].astype(kind) for kind, own in HIT_COLUMNS.items() for name in own if name in hits
        }
        if "event" not in hits:
            columns = {"straw": columns["straw"], "time_ns": hits["time_ns"][:]}
        copies = max(round(size / sum(values.nbytes for values in columns.values())), 1)
        for name, values in columns.items():
            repeated = np.tile(values, (copies, 1))
            if name in ("event", "time_ns"):
                repeated += np.arange(copies)[:, None] * (np.ptp(values) + (1 if name == "event" else PAUSE_NS))
            chunks = (min(CHUNK_ROWS, repeated.size),) if has_checksums else None
            target.create_dataset(f"hits/{name}", data=repeated.ravel(), chunks=chunks, fletcher32=has_checksums)


def seconds_to_copy(source: Path, target: Path, size: int) -> float:
    """Reads all of `source`, and writes `size` bytes through to the disk."""
    block = bytearray(1 << 18)
    started = time.perf_counter()
    with source.open("rb", buffering=0) as reader, target.open("wb", buffering=0) as writer:
        while reader.readinto(block):
            pass
        for _ in range(size // len(block)):
            writer.write(block)
        os.fsync(writer.fileno())
    return time.perf_counter() - started


def time_to_read(program: str, source: Path) -> str:
    """By the program `hdf5_read` beside `hitweave`, where that was built."""
    reader = Path(program).with_name("hdf5_read")
    if source.suffix != ".h5" or not reader.exists():
        return ""
    return f", and H5Dread alone {subprocess.check_output([reader, source], text=True).strip()} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("detector")
    parser.add_argument("sample", type=Path)
    parser.add_argument("--gigabytes", type=float, default=2, help="of input (default: 2)")
    parser.add_argument("--folder", help="for both files (default: the temporary one)")
    parser.add_argument("--plain", action="store_true", help="an input without chunks and checksums, as h5py writes it")
    given, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory(dir=given.folder) as folder:
        hits, result = Path(folder, "hits.h5"), Path(folder, "result.h5")
        if given.sample.suffix == ".mdf":
            hits = hits.with_suffix(".mdf")
            hits.write_bytes(
                given.sample.read_bytes() * max(round(1e9 * given.gigabytes / given.sample.stat().st_size), 1)
            )
        else:
            sample = Path(folder, "sample.h5")
            subprocess.run([given.program, "convert", given.sample, "-o", sample], check=True, capture_output=True)
            repeat_table(sample, hits, 1e9 * given.gigabytes, not given.plain)
            if not any(flag.startswith("--config") for flag in flags):
                flags += ["--config", str(sample)]  # for its field
        os.sync()
        reco = [given.program, "reco", given.detector, str(hits), "-o", str(result), *flags]
        said = subprocess.run(reco, capture_output=True, text=True, check=False).stderr
        summary = re.search(r"from (\d+) hits in (\d+) events?, .* in ([\d.]+) s", said)
        if not summary:
            sys.exit(said)
        n_hits, n_events, seconds = map(float, summary.groups())
        written = result.stat().st_size
        result.unlink()
        print(
            f"{given.detector}: {hits.stat().st_size / 1e9:.2f} GB to {written / 1e9:.2f} GB in {seconds:.2f} s, "
            f"{n_events / seconds:,.0f} events/s, {n_hits / seconds:,.0f} hits/s; "
            f"a plain copy takes {seconds_to_copy(hits, result, written):.2f} s" + time_to_read(given.program, hits)
        )


if __name__ == "__main__":
    main()
