#!/usr/bin/env python3
"""Time the whole command, from file to file, beside a plain copy of as many bytes. Needs h5py and PyArrow.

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
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
from numpy.typing import NDArray

HIT_COLUMNS = {
    "int64": ("event",),
    "int32": ("straw", "detid", "sector", "row"),
    "float32": ("radius_cm", "energy_gev", "x_cm", "y_cm", "z_cm"),
}
CHUNK_ROWS = 1 << 15
PAUSE_NS = 2400


def write_table(columns: dict[str, NDArray[Any]], path: Path, is_packed: bool) -> None:
    if path.suffix == ".arrow":
        pyarrow.feather.write_feather(pa.table(columns), path, "lz4" if is_packed else "uncompressed")
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(pa.table(columns), path)
    else:
        with h5py.File(path, "w") as target:
            for name, values in columns.items():
                chunks = (min(CHUNK_ROWS, values.size),) if is_packed else None
                target.create_dataset(f"hits/{name}", data=values, chunks=chunks, fletcher32=is_packed)


def repeated_table(short: Path, size: float) -> dict[str, NDArray[Any]]:
    with h5py.File(short) as source:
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
            columns[name] = repeated.ravel()
    return columns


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
    parser.add_argument("--plain", action="store_true", help="HDF5 without chunks and checksums, or Arrow without LZ4")
    parser.add_argument("--format", choices=["h5", "arrow", "parquet"], default="h5", help="of both files")
    given, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory(dir=given.folder) as folder:
        hits, result = Path(folder, f"hits.{given.format}"), Path(folder, f"result.{given.format}")
        if given.sample.suffix == ".mdf":
            hits = hits.with_suffix(".mdf")
            hits.write_bytes(
                given.sample.read_bytes() * max(round(1e9 * given.gigabytes / given.sample.stat().st_size), 1)
            )
        else:
            sample = Path(folder, "sample.h5")
            subprocess.run([given.program, "convert", given.sample, "-o", sample], check=True, capture_output=True)
            write_table(repeated_table(sample, 1e9 * given.gigabytes), hits, not given.plain)
            if not any(flag.startswith("--config") for flag in flags):
                flags += ["--config", str(sample)]  # for its field
        os.sync()
        reco = [given.program, "reco", given.detector, str(hits), "-o", str(result), *flags]
        started = time.perf_counter()
        said = subprocess.run(reco, capture_output=True, text=True, check=False).stderr
        in_all = time.perf_counter() - started
        summary = re.search(r"from (\d+) hits in (\d+) events?, .* in ([\d.]+) s", said)
        if not summary:
            sys.exit(said)
        n_hits, n_events, seconds = map(float, summary.groups())
        files = list(result.iterdir()) if result.is_dir() else [result]
        written = sum(file.stat().st_size for file in files)
        for file in files:
            file.unlink()
        print(
            f"{given.detector}: {hits.stat().st_size / 1e9:.2f} GB to {written / 1e9:.2f} GB in {seconds:.2f} s "
            f"({in_all:.2f} with the start), "
            f"{n_events / seconds:,.0f} events/s, {n_hits / seconds:,.0f} hits/s; "
            f"a plain copy takes {seconds_to_copy(hits, files[0], written):.2f} s" + time_to_read(given.program, hits)
        )


if __name__ == "__main__":
    main()
