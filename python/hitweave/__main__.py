"""The `hitweave` command. All but `report`, `replay` and --scheduler is the C++ program's."""

import argparse
import os
import signal
import sys
import time
import warnings

from hitweave import _core
from hitweave._health import HealthError
from hitweave._settings import changes_of, flattened, with_hashes

UNHEALTHY = 3
WORKERS_OPTIONS = ("backend", "device", "isa", "memory", "tables")


def say(message: str) -> None:
    print(f"hitweave: {message}", file=sys.stderr)


def report(words: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="hitweave report", description="Draw a result as one HTML page")
    parser.add_argument("result", help="what `reco` wrote")
    parser.add_argument("--hits", nargs="+", required=True, metavar="INPUT", help="what it read")
    parser.add_argument("--truth", metavar="SAMPLE", help="adds efficiency, ghosts and pulls")
    parser.add_argument("-o", "--output", required=True, help="the page")
    parser.add_argument("--mask-output", metavar="FILE", help="write the suspect channels as a file for --mask")
    parser.add_argument("--event", type=int, action="append", metavar="NUMBER", help="display this event")
    parser.add_argument("--geometry", metavar="FILE", help="where the run's geometry is now, if it has moved")
    parser.add_argument("--calibration", metavar="FOLDER", help="what `calibrate` wrote, if the run does not name it")
    parser.add_argument("--force", action="store_true", help="replace a file that is no earlier report")
    given = parser.parse_args(words)
    from hitweave._report import write_report

    write_report(
        given.result,
        given.hits,
        given.output,
        truth=given.truth,
        events=given.event,
        mask_output=given.mask_output,
        geometry=given.geometry,
        calibration=given.calibration,
        force=given.force,
    )
    return 0


def replay(words: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="hitweave replay", description="Send a file to `hitweave serve`")
    parser.add_argument("input", help="anything that `reco` reads for the server's detector")
    parser.add_argument("--to", default="tcp://127.0.0.1:5555", metavar="ADDRESS", help="default: %(default)s")
    parser.add_argument("--rate", type=float, help="events a second, or hits of a stream (default: all that it takes)")
    parser.add_argument("--batch", type=int, metavar="N", help="of those in a message (default: a millisecond's)")
    parser.add_argument("--source", metavar="NAME", help="go on where an earlier replay of this name has stopped")
    parser.add_argument("--keys", metavar="FOLDER", help="with server.public and this client's secret key")
    parser.add_argument("--key", default="client", metavar="NAME", help="this client's key (default: client)")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="fail if the server pushes back for so long")
    given = parser.parse_args(words)
    from hitweave import live

    path = "/dev/stdin" if given.input == "-" else given.input
    with live.Producer(
        given.to, source=given.source, keys=given.keys, key=given.key, timeout=given.timeout
    ) as producer:
        started = time.monotonic()
        sent = live.replay(path, producer, rate=given.rate, batch=given.batch)
    say(f"sent {sent} {'events' if producer.events_taken else 'hits'} in {time.monotonic() - started:.2f} s")
    return 0


def reco_on_cluster(words: list[str]) -> int:
    """The C++ parser has checked these words."""
    parser = argparse.ArgumentParser(prog="hitweave reco")
    parser.add_argument("detector")
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("-o", "--output")
    parser.add_argument("--set", action="append", default=[])
    for name in ("scheduler", "config", "geometry", "mask", "events", "batch", *WORKERS_OPTIONS):
        parser.add_argument(f"--{name}")
    for name in ("threads", "events-per-part"):
        parser.add_argument(f"--{name}", type=int)
    for name in ("gzip", "strict", "force"):
        parser.add_argument(f"--{name}", action="store_true")
    given = parser.parse_intermixed_args(words)
    if given.events or given.batch:
        raise _core.InputError("--scheduler chooses its own ranges and batches; leave out --events and --batch")
    from hitweave import dask

    progress = _core.Progress()

    def show(done: int, parts: int) -> None:
        progress.update(done, done / parts, "parts")
        if done == parts:
            progress.clear()

    files = [f"{key}={path}" for key in ("geometry", "mask") if (path := getattr(given, key))]
    options = {key: own for key in ("threads", *WORKERS_OPTIONS) if (own := getattr(given, key))}
    settings = flattened(
        given.detector, with_hashes(*_core.settings(given.detector, given.config or "", files + given.set))
    )
    if condition := _core.used_for(given.detector, changes_of(given.detector, settings), given.inputs)[2]:
        say(condition)
    try:
        summary = dask.reconstruct(
            given.detector,
            given.inputs,
            given.output,
            scheduler=given.scheduler,
            settings=settings,
            events_per_part=given.events_per_part,
            gzip=given.gzip,
            force=given.force,
            progress=show,
            **options,
        )
        say(
            f"{summary.events} events, {summary.flagged} flagged; {summary.skipped} of {summary.parts} parts were there"
        )
        code = 1 if given.strict and summary.flagged > 0 else 0
    except HealthError:
        code = UNHEALTHY
    say(f"the parts stay in {os.path.abspath(given.output)}.parts for a rerun, and may be removed")
    for line in _core.describe_health(given.output):
        say(line)
    return code


def main() -> int:
    words = sys.argv[1:]
    handlers = {number: signal.signal(number, signal.SIG_DFL) for number in (signal.SIGINT, signal.SIGPIPE)}
    code = _core.run_command([os.fsencode(word) for word in ("hitweave", *words)])
    if code is not None:
        return code
    for number, handler in handlers.items():
        signal.signal(number, handler)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    warnings.showwarning = lambda message, *_, **__: say(str(message))
    try:
        return {"report": report, "replay": replay}.get(words[0], reco_on_cluster)(words[1:])
    except (_core.Error, OSError) as error:
        say(f"error: {error}")
        return 2 if isinstance(error, _core.InputError) else 1
    except KeyboardInterrupt:
        say("error: interrupted")
        return 1


if __name__ == "__main__":
    sys.exit(main())
