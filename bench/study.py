#!/usr/bin/env python3
"""Time every detector on every usable device, and write the tables of docs/performance.md.

Give one --program for each build: the default build has the CPU and CUDA, and each SYCL compiler
makes a build of its own. Every device's result is compared with the first device's.

    bench/study.py --program build/release/bin/hitweave --program build/sycl/bin/hitweave \\
        --sample ft=samples/mu3_p2.55 --json study.json --docs docs/performance.md
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Report = dict[str, Any]

BEGIN = "<!-- begin of what bench/study.py writes -->"
END = "<!-- end of what bench/study.py writes -->"


@dataclass(frozen=True)
class Device:
    program: str
    label: str
    flags: tuple[str, ...]
    scan: str = ""


def call(program: str, *arguments: str) -> str:
    # AdaptiveCpp prints its warnings on standard output, among the JSON.
    environment = {**os.environ, "ACPP_DEBUG_LEVEL": "0"}
    run = subprocess.run([program, *arguments], capture_output=True, text=True, check=False, env=environment)
    if run.returncode != 0:
        sys.exit(f"{program} {' '.join(arguments)} failed:\n{run.stdout}{run.stderr}")
    return run.stdout


def usable_devices(programs: list[str]) -> list[Device]:
    devices: dict[str, Device] = {}

    def add(device: Device) -> None:
        devices.setdefault(device.label, device)

    for program in programs:
        listed = [entry for entry in json.loads(call(program, "devices", "--json")) if entry["usable"]]
        instruction_sets = [entry["isa"] for entry in listed if entry["backend"] == "cpu"]
        for isa in instruction_sets:
            add(Device(program, f"cpu, {isa}, one thread", ("--backend", "cpu", "--isa", isa, "--threads", "1")))
        add(Device(program, "cpu, all threads", ("--backend", "cpu"), "threads"))
        for entry in listed:
            if entry["backend"] not in ("cpu", "check", "fpga"):
                flags = ("--backend", entry["backend"], "--device", str(entry["device"]))
                is_first_gpu = entry["is_gpu"] and not any(own.scan == "batch" for own in devices.values())
                add(Device(program, f"{entry['backend']}, {entry['name']}", flags, "batch" if is_first_gpu else ""))
    return list(devices.values())


def detectors_of(program: str) -> list[str]:
    names = re.search(r"One of: (.+)", call(program, "reco", "--help"))
    return names.group(1).strip().split(", ") if names else []


def study(detector: str, sample: str, devices: list[Device], seconds: float, scans: bool, scratch: Path) -> Report:
    runs = []
    for index, device in enumerate(devices):
        print(f"{detector}, {Path(sample).name}: {device.label}", file=sys.stderr)
        result = str(scratch / ("first.h5" if index == 0 else "other.h5"))
        call(device.program, "reco", detector, sample, "-o", result, *device.flags)
        comparison = [device.program, "compare", str(scratch / "first.h5"), result]
        same = subprocess.run(comparison, capture_output=True, check=False).returncode == 0
        bench = ("bench", detector, sample, "--json", "--seconds", str(seconds), *device.flags)
        run = {"label": device.label, "same_bits": same, "bench": json.loads(call(device.program, *bench))}
        if scans and device.scan:
            run[device.scan] = json.loads(call(device.program, *bench, "--scan", device.scan))
        runs.append(run)
    return {"detector": detector, "sample": Path(sample).name, "runs": runs}


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n"


def rate(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def speed(figures: Report, prefix: str = "") -> float:
    """A stream has no events, so its rates are in hits."""
    return float(figures[f"{prefix}events_per_s"] or figures[f"{prefix}hits_per_s"])


def as_markdown(report: Report) -> str:
    runs = report["runs"]
    first = runs[0]["bench"]
    text = f"### {report['detector']}, {report['sample']}, on {first['hardware']['host']}\n\n"
    threads = max(run["bench"]["threads"] for run in runs)
    unit = "hits" if first.get("stream") else "events"
    per_second = f"{unit.capitalize()}/s"
    size = "A stream" if first.get("stream") else f"{first['hits_per_event']:,.0f} hits an event"
    text += f"{size}; {threads} CPU threads.\n\n"
    rows = [
        [
            run["label"],
            rate(speed(run["bench"])),
            rate(speed(run["bench"], "device_")),
            rate(speed(run["bench"]) / speed(first)),
            "yes" if run["same_bits"] else "**no**",
        ]
        for run in runs
    ]
    text += table(["Device", f"{per_second}, host to host", "On the device", "Times the first", "Same bits"], rows)

    for scan in (run["threads"] for run in runs if "threads" in run):
        points = scan["points"]
        rates = [per_second, *(rate(speed(point)) for point in points)]
        speedups = ["Speedup", *(f"{point['speedup']:.1f}" for point in points)]
        text += table(["Threads", *(str(point["threads"]) for point in points)], [rates, speedups])
        if len(points) > 2:
            text += f"Amdahl's law fits these with a parallel fraction of {scan['parallel_fraction']:.4f}.\n\n"

    for run in (run for run in runs if "batch" in run):
        rows = [
            [
                f"{point['batch_' + unit]:,}",
                rate(speed(point)),
                f"{point['latency_ms']['p99']:.2f}",
                rate(speed(point, "back_to_back_")),
            ]
            for point in run["batch"]["points"]
        ]
        header = [f"Batch on {run['label']}", f"{per_second}, one at a time", "99 % within, ms", "Back to back"]
        text += table(header, rows)
    return text


def write_into(page: Path, tables: str) -> None:
    before, begin, rest = page.read_text().partition(BEGIN)
    _, end, after = rest.partition(END)
    if not begin or not end:
        sys.exit(f"{page} lacks the lines {BEGIN} and {END}")
    page.write_text(f"{before}{BEGIN}\n\n{tables}{END}{after}")


def measure(
    devices: list[Device], detectors: list[str], given: list[str], settings: list[str], seconds: float
) -> list[Report]:
    reports = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for detector in detectors:
            samples = [text.partition("=")[2] for text in given if text.startswith(f"{detector}=")]
            if not samples:
                samples = [str(scratch / "simulated")]
                call(devices[0].program, "simulate", detector, "-o", samples[0])
            flags = tuple(f"--set={text.partition(':')[2]}" for text in settings if text.startswith(f"{detector}:"))
            own = [replace(device, flags=device.flags + flags) for device in devices]
            reports += [study(detector, path, own, seconds, path == samples[0], scratch) for path in samples]
    return reports


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", action="append", help="a hitweave to run (default: every one under build/)")
    parser.add_argument(
        "--sample",
        action="append",
        default=[],
        metavar="DETECTOR=PATH",
        help="default: a simulated one; the scans use each detector's first",
    )
    parser.add_argument("--set", action="append", default=[], metavar="DETECTOR:KEY=VALUE", help="a setting")
    parser.add_argument("--only", action="append", metavar="DETECTOR", help="default: all of them")
    parser.add_argument(
        "--without", action="append", default=[], metavar="TEXT", help="devices with this in their name"
    )
    parser.add_argument("--no-scans", action="store_true", help="leave out the scans of threads and batch size")
    parser.add_argument("--seconds", type=float, default=5, help="for each measurement")
    parser.add_argument("--json", type=Path, help="keep all figures in this file")
    parser.add_argument(
        "--from-json", type=Path, nargs="+", help="take the figures from earlier runs, perhaps elsewhere"
    )
    parser.add_argument("--docs", type=Path, help="replace the tables in this page")
    arguments = parser.parse_args()

    builds = Path(__file__).resolve().parent.parent / "build"
    built = [builds / name / "bin/hitweave" for name in ("release", "hip", "sycl", "adaptivecpp", "alpaka")]
    programs = arguments.program or [str(path) for path in built if path.exists()]
    if arguments.from_json:
        reports = [report for path in arguments.from_json for report in json.loads(path.read_text())]
    elif not programs:
        parser.error("nothing is built; run make, or give --program")
    elif unknown := [text for text in arguments.sample if text.partition("=")[0] not in detectors_of(programs[0])]:
        parser.error(f"--sample takes DETECTOR=PATH, not {unknown[0]}")
    elif unknown := [text for text in arguments.set if text.partition(":")[0] not in detectors_of(programs[0])]:
        parser.error(f"--set takes DETECTOR:KEY=VALUE, not {unknown[0]}")
    else:
        devices = [own for own in usable_devices(programs) if not any(text in own.label for text in arguments.without)]
        devices = [replace(own, scan="") for own in devices] if arguments.no_scans else devices
        if not devices:
            parser.error("--without leaves no device")
        detectors = arguments.only or detectors_of(programs[0])
        reports = measure(devices, detectors, arguments.sample, arguments.set, arguments.seconds)

    tables = "".join(as_markdown(report) for report in reports)
    print(tables, end="")
    if arguments.json:
        arguments.json.write_text(json.dumps(reports, indent=1))
    if arguments.docs:
        write_into(arguments.docs, tables)
    return 0 if all(run["same_bits"] for report in reports for run in report["runs"]) else 1


if __name__ == "__main__":
    sys.exit(main())
