"""Reconstruct many files on a Dask cluster, to exactly the result of one machine.

The workers need this package, and must see the inputs and the output's folder under the same paths as the caller.
"""

import asyncio
import hashlib
import json
import os
import re
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from distributed import Client, Future, KilledWorker, get_worker, wait
from distributed.comm import CommClosedError

from hitweave import _core
from hitweave._columns import Path as AnyPath
from hitweave._core import Error, InputError
from hitweave._health import Health, require_healthy
from hitweave._hits import pass_on
from hitweave._parts import Cutter, Part
from hitweave._reconstructor import Reconstructor, table_names
from hitweave._settings import Settings, changes_of, flattened, with_hashes, with_used
from hitweave._tables import read

__all__ = ["Summary", "reconstruct"]

# So many files keep any usual cluster busy, and are not worth reading twice to count their events.
ENOUGH_FILES = 256
PATIENCE_SECONDS = 2


class Summary(NamedTuple):
    """The counts of a finished job. `skipped` of its `parts` were there from an earlier run."""

    events: int
    flagged: int
    parts: int
    skipped: int


class _Job(NamedTuple):
    detector: str
    settings: dict[str, Any]
    options: dict[str, Any]
    conditions: str


_turn = threading.Lock()
_held: list[tuple[Any, Reconstructor]] = []


def _threads(job: _Job) -> int:
    return int(job.options.get("threads") or get_worker().state.nthreads)


def _run_part(job: _Job, path: str, digest: str, events: str, output: str) -> None:
    """A worker keeps one reconstructor, which gets all of its threads."""
    with _turn:
        if not _held or _held[0][0] != (job.conditions, job.options):
            _held.clear()
            options: dict[str, Any] = job.options | {"threads": _threads(job)}
            reconstructor = Reconstructor(job.detector, settings=job.settings, **options)
            _held.append(((job.conditions, job.options), reconstructor))
        # A worker that was given up for dead may have finished it after all.
        if not os.path.exists(output):
            _held[0][1]._run_files([path], output, events, False, [digest])


def _survey(job: _Job, path: str, counts_events: bool) -> tuple[str, int]:
    grouped = bool(job.settings.get("input.group_rows"))
    digest, events = _core.survey(job.detector, path, counts_events, grouped, _threads(job))
    return digest, max(events, 1) if counts_events else 1


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def _job_for(detector: str, settings: Settings | None, paths: list[str], options: dict[str, Any]) -> _Job:
    """Refuses bad settings before any worker starts. Workers then refuse a table that changes during the run."""
    flat = flattened(detector, settings)
    used, hashes, _ = _core.used_for(detector, changes_of(detector, flat), paths)
    flat = with_used(flat, used)
    files = _core.file_settings(detector)
    flat |= {
        key: os.path.abspath(flat[key]) for key in files if isinstance(flat.get(key), str | os.PathLike) and flat[key]
    }
    values = {key: own for key, own in (_core.settings(detector, "", [])[0] | flat).items() if key not in files}
    tables = sorted({"events", *names}) if (names := table_names(options.get("tables"))) else []
    return _Job(
        detector, with_hashes(flat, hashes), options, _digest(_core.version(), detector, values, hashes, *tables)
    )


class _Cluster:
    """Waits for tasks, and says so when there is no worker to do them."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.running: set[Future[Any]] = set()
        self._last_seen_workers = time.monotonic()
        self._has_warned = False

    def workers(self) -> int:
        count = len(self.client.nthreads())
        if count > 0:
            self._last_seen_workers, self._has_warned = time.monotonic(), False
        elif not self._has_warned and time.monotonic() - self._last_seen_workers > PATIENCE_SECONDS:
            self._has_warned = True
            warnings.warn(
                f"the scheduler at {self.client.scheduler.address} has no workers; waiting for one", stacklevel=2
            )
        return max(count, 1)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        future: Future[Any] = self.client.submit(function, *arguments, pure=False)
        self.running.add(future)
        return future

    def finish_some(self) -> int:
        """How many tasks have ended within a moment. A failed one raises."""
        with suppress(asyncio.TimeoutError):
            wait(list(self.running), timeout=0.5, return_when="FIRST_COMPLETED")
        done = {future for future in self.running if future.done()}
        self.running -= done
        for future in done:
            future.result()
        return len(done)

    def cancel(self) -> None:
        if self.running and self.client.status == "running":
            with suppress(OSError):
                self.client.cancel(list(self.running))


def _finished_parts(folder: Path, cutter: Cutter) -> list[Part]:
    parts = []
    for file in sorted(folder.glob("*.h5")):
        if not (numbers := re.fullmatch(r"(\d+)-(\d+)-(\d+)", file.stem)):
            continue
        try:
            _core.read_record(str(file))
        except InputError:
            file.unlink()  # it was cut short, and is done again
            continue
        if cutter.accept(part := Part(*map(int, numbers.groups()))):
            parts.append(part)
    return parts


def _run_parts(
    cluster: _Cluster,
    job: _Job,
    paths: list[str],
    target: str,
    events_per_part: int | None,
    progress: Callable[[int, int], None] | None,
) -> tuple[list[Path], int]:
    """The files of all parts, and how many were there before."""
    surveys = [
        cluster.submit(_survey, job, path, events_per_part is not None or len(paths) < ENOUGH_FILES) for path in paths
    ]
    while cluster.running:
        cluster.workers()
        cluster.finish_some()
    digests, counts = zip(*cluster.client.gather(surveys), strict=True)
    folder = Path(target + ".parts", _digest(job.conditions, paths, digests, events_per_part))
    folder.mkdir(parents=True, exist_ok=True)
    cutter = Cutter(list(counts), events_per_part)
    parts = _finished_parts(folder, cutter)
    done = skipped = len(parts)
    while cutter.left or cluster.running:
        workers = cluster.workers()
        while cutter.left and len(cluster.running) < 2 * workers:
            parts.append(part := cutter.next_part(workers))
            events = f"{part.first}:{part.last if part.last < counts[part.input] else ''}"
            cluster.submit(_run_part, job, paths[part.input], digests[part.input], events, str(folder / part.file_name))
        for _ in range(cluster.finish_some()):
            done += 1
            if progress is not None:
                progress(done, len(parts) + cutter.parts_left())
    for abandoned in folder.glob(".*.partial-*"):
        abandoned.unlink(missing_ok=True)
    return [folder / part.file_name for part in sorted(parts)], skipped


def reconstruct(
    detector: str,
    inputs: AnyPath | Sequence[AnyPath],
    output: AnyPath,
    *,
    scheduler: str | Client | None = None,
    settings: Settings | None = None,
    events_per_part: int | None = None,
    gzip: bool = False,
    force: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> Summary:
    """Do what `hitweave reco` does, on the workers of `scheduler`: an address, a client, or else the current client.

    Files are cut into parts of `events_per_part`, or else into parts that suit the workers as they come and go.
    The parts stay in the folder `OUTPUT.parts`, and a rerun with the same inputs and settings skips the finished ones.
    `progress` is called with the number of those and of all. `options` go to each worker's `Reconstructor`.
    The whole run is judged, not its parts: if it is unhealthy, it is written and raises `HealthError`.
    """
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    paths = [os.path.abspath(path) for path in given]
    if not paths or len(set(map(os.path.realpath, paths))) < len(paths):
        raise InputError("give at least one input, and each only once")
    for path in paths:
        if not os.path.exists(path):
            raise InputError(f"there is no {path}")
    if events_per_part is not None and events_per_part < 1:
        raise InputError("events_per_part must be positive")
    job = _job_for(detector, settings, paths, options)
    target = os.path.abspath(output)
    files = [own for key in _core.file_settings(detector) if isinstance(own := job.settings.get(key), str)]
    _core.check_result(detector, target, [*paths, *files], table_names(options.get("tables")), gzip, force)

    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(scheduler)) if isinstance(scheduler, str) else scheduler
            cluster = _Cluster(client or Client.current())
        except (OSError, ValueError) as cause:
            raise Error(f"no Dask scheduler answers: {cause}") from None
        stack.callback(cluster.cancel)
        try:
            parts, skipped = _run_parts(cluster, job, paths, target, events_per_part, progress)
        except KilledWorker as cause:
            raise Error(f"a part has ended every worker that took it: {cause}") from None
        except Error:
            raise
        except Exception as cause:
            if cluster.client.status == "running" and not isinstance(cause, CancelledError | CommClosedError):
                raise
            raise Error("the Dask scheduler is gone. The finished parts are kept, and a rerun skips them") from None

    events, flagged, health, notices = _core.merge([str(part) for part in parts], target, gzip, force, False, True)
    pass_on(notices)
    require_healthy(Health(*health), partial(read, target))
    return Summary(events, flagged, len(parts), skipped)
