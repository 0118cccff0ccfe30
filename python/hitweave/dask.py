"""Reconstruct many files on a Dask cluster, to exactly the result of one machine.

The workers need this package, and must see the inputs and the output's folder under the same paths as the caller.
"""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from distributed import Client, as_completed, get_worker

from hitweave import _core
from hitweave._columns import Path as AnyPath
from hitweave._core import Error, InputError
from hitweave._reconstructor import Reconstructor
from hitweave._settings import Settings, Value, changes_of

__all__ = ["Summary", "reconstruct"]

PARTS_PER_WORKER = 4


class Summary(NamedTuple):
    """`skipped` of the `parts` were there from an earlier run."""

    events: int
    flagged: int
    parts: int
    skipped: int


class _Job(NamedTuple):
    detector: str
    settings: dict[str, Value]
    options: dict[str, Any]
    conditions: str


_turn = threading.Lock()
_held: list[tuple[_Job, Reconstructor]] = []


def _run_part(job: _Job, path: str, events: str, output: str) -> None:
    """A worker keeps one reconstructor, which gets all of its threads."""
    with _turn:
        if not _held or _held[0][0] != job:
            _held.clear()
            options = {"threads": get_worker().state.nthreads} | job.options
            _held.append((job, Reconstructor(job.detector, settings=job.settings, **options)))
        # A worker that was given up for dead may have finished it after all.
        if not os.path.exists(output):
            _held[0][1].run_files(path, output, events)


def _count_events(detector: str, path: str) -> int:
    return _core.count_events(detector, path)


def _stamp(path: str) -> list[tuple[str, int, int]]:
    if not os.path.exists(path):
        raise InputError(f"there is no {path}")
    files = sorted(Path(path).rglob("*")) if os.path.isdir(path) else [Path(path)]
    is_input = (".csv", ".gz", ".mdf", ".bin", ".dump")
    files = [own for own in files if own == Path(path) or own.suffix in is_input]
    return [(str(own), own.stat().st_size, own.stat().st_mtime_ns) for own in files]


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def _plan(client: Client, detector: str, paths: list[str], events_per_part: int | None) -> list[tuple[str, str]]:
    wanted = PARTS_PER_WORKER * max(len(client.nthreads()), 1)
    if events_per_part is None and len(paths) >= wanted:
        return [(path, "") for path in paths]
    counts = client.gather([client.submit(_count_events, detector, path, pure=False) for path in paths])
    size = events_per_part or max(-(-sum(counts) // wanted), 1)
    parts = []
    for path, count in zip(paths, counts, strict=True):
        starts = range(0, max(count, 1), size)
        parts += [(path, f"{first}:{first + size if first != starts[-1] else ''}") for first in starts]
    return parts


def reconstruct(
    detector: str,
    inputs: AnyPath | Sequence[AnyPath],
    output: AnyPath,
    *,
    scheduler: str | Client | None = None,
    settings: Settings | None = None,
    events_per_part: int | None = None,
    gzip: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> Summary:
    """Do what `hitweave reco` does, on the workers of `scheduler`: an address, a client, or else the current client.

    Files are cut into parts of `events_per_part`; by default only if they are too few to keep the workers busy.
    The parts stay in the folder `OUTPUT.parts`, and a rerun with the same inputs and settings skips the finished ones.
    `progress` is called with the number of those and of all. `options` go to each worker's `Reconstructor`.
    """
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = [os.path.abspath(path) for path in given]
    if not paths or len(set(paths)) < len(paths):
        raise InputError("give at least one input, and each only once")
    if events_per_part is not None and events_per_part < 1:
        raise InputError("events_per_part must be positive")
    values, tables = changes_of(detector, settings)
    if tables:
        raise InputError(f"workers take {', '.join(tables)} as a file, not as a table")
    files = {key: os.path.abspath(str(values[key])) for key in _core.file_settings(detector) if values.get(key)}
    values = _core.settings(detector, "", []) | values | files
    _core.geometry(detector, (values, {}), False)  # refuses bad settings before any worker starts
    conditions = _digest(_core.version(), detector, values, [_stamp(path) for path in files.values()])
    target = os.path.abspath(output)
    folder = Path(target + ".parts", _digest(conditions, [_stamp(path) for path in paths], events_per_part))
    _core.check_output(target, [*paths, *files.values()])

    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(scheduler)) if isinstance(scheduler, str) else scheduler
            client = client or Client.current()
        except (OSError, ValueError) as cause:
            raise Error(f"no Dask scheduler answers: {cause}") from None

        # The plan is kept, as a rerun may have other workers.
        if not (folder / "plan.json").exists():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "plan.new").write_text(json.dumps(_plan(client, detector, paths, events_per_part)))
            (folder / "plan.new").rename(folder / "plan.json")
        plan = json.loads((folder / "plan.json").read_text())
        parts = [str(folder / f"{index}.h5") for index in range(len(plan))]
        job = _Job(detector, values, options, conditions)
        futures = [
            client.submit(_run_part, job, path, events, part, pure=False)
            for (path, events), part in zip(plan, parts, strict=True)
            if not os.path.exists(part)
        ]
        stack.callback(client.cancel, futures)
        skipped = len(parts) - len(futures)
        for done, future in enumerate(as_completed(futures), skipped + 1):
            future.result()
            if progress is not None:
                progress(done, len(parts))

    for abandoned in folder.glob(".*.partial-*"):
        abandoned.unlink(missing_ok=True)
    return Summary(*_core.merge(parts, target, gzip), len(parts), skipped)
