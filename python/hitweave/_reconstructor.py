"""Reconstruction."""

import os
import re
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hitweave import _core
from hitweave._columns import Array, Path, as_array
from hitweave._device import DeviceTables, Library, device_hits
from hitweave._health import Health, require_healthy
from hitweave._hits import Hits, as_hits, pass_on
from hitweave._settings import Carried, Settings, changes_carried, changes_of, flattened, overridden, with_used
from hitweave._tables import Provenance, Tables, numbered_on_host, read, repeated_on_host, with_keys


class Device(NamedTuple):
    """A device that can run the kernels. `problem` says why it cannot be used, and is empty if it can."""

    backend: str
    device: int
    name: str
    isa: str
    is_gpu: bool
    problem: str


def devices() -> list[Device]:
    """Every device of every back end."""
    return [Device(*own) for own in _core.devices()]


def _bytes_in(size: int | str) -> int:
    parts = re.fullmatch(r"(\d+)\s*(?:([kmgt])i?)?b?", str(size).strip().lower())
    if parts is None:
        raise _core.InputError(f"memory must be a size such as 2GB, not {size!r}")
    return int(parts[1]) << 10 * " kmgt".index(parts[2] or " ")


def table_names(tables: str | Sequence[str] | None) -> list[str]:
    """From a list, or from text as --tables takes it. None is all."""
    if isinstance(tables, str):
        return [name.strip() for name in tables.split(",")]
    return [] if tables is None else ["events", *tables]


def arrays_of(hits: Hits) -> list[tuple[str, Array]]:
    return [(name, as_array(name, column)) for name, column in hits.columns.items()]


class Reconstructor:
    """Reconstructs batch after batch with the same buffers, and without holding the GIL.

    `settings` are those of `hitweave settings`. One that names a file, such as `mask`, may be a table instead.
    They must state the field, or the thresholds of `pf`, unless the hits are a sample's and carry them.
    The other arguments are the command's flags, and change no value in a result: `device` may be a list or "all", and
    `tables` names the only ones to make besides `events`. Threads that share it take turns.
    """

    def __init__(
        self,
        detector: str,
        *,
        backend: str = "auto",
        settings: Settings | None = None,
        device: int | str | Sequence[int] = 0,
        threads: int = 0,
        isa: str = "auto",
        memory: int | str = 0,
        tables: str | Sequence[str] | None = None,
    ) -> None:
        self.detector = detector
        self._settings = flattened(detector, settings)
        self._threads = threads
        changes = changes_of(detector, self._settings)
        indices = ",".join(map(str, np.atleast_1d(device)))
        options = _core.Options(backend, indices, threads, isa, _bytes_in(memory), table_names(tables))
        self._engine = _core.Engine(detector, changes, options)
        self._failures_told = 0
        self._turn = threading.RLock()
        self._stream_counts: dict[str, int] | None = None  # None outside a stream
        self._stream_notices: list[str] = []
        self._note_conditions(None)

    def __repr__(self) -> str:
        return f"<Reconstructor for {self.detector}, using {self._engine.device()}>"

    def run(self, hits: Any) -> Tables:
        """Reconstruct a dict of arrays, a pandas frame, an Arrow table, an Awkward array, or a file.

        Flat tables need a column `event`, unless they are a stream. In jagged ones each entry is an event.
        The result is yours to keep. Its `health` says whether the conditions fit; this call does not raise for that.

        Arrays of CuPy or PyTorch on a GPU stay there, and so does their result. The work goes on that library's current
        stream, and this call does not wait for it.
        """
        if (on_device := device_hits(self.detector, hits)) is not None:
            return self._enqueue(*on_device)
        own = self._as_hits(hits)
        with self._turn:
            self._adopt(own.carried)
            found = self._engine.run(np.ascontiguousarray(own.offsets, np.uint32), arrays_of(own))
            result = self._result(found, own, {} if own.is_stream else None)
        pass_on(result.provenance.notices)
        return result

    __call__ = run

    def run_files(
        self, inputs: Path | Sequence[Path], output: Path, events: str = "", *, force: bool = False
    ) -> Health:
        """Go from file to file in bounded memory, as `hitweave reco` does. `events` is a range such as "100:200".

        An unhealthy run is written too, and then raises `HealthError`.
        """
        paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        health, notices = self._run_files([os.fspath(path) for path in paths], os.fspath(output), events, force, [])
        pass_on(notices)
        require_healthy(health, partial(read, os.path.abspath(output)))
        return health

    def push(self, hits: Any) -> Tables:
        """Take the next hits of a stream, and return the tracks that no later hit can change."""
        own = self._as_hits(hits)
        if not own.is_stream:
            raise _core.InputError("push takes a stream, which has times and no column event")
        with self._turn:
            if self._stream_counts is None:
                self._adopt(own.carried)
                self._stream_notices = []
            before, self._stream_counts = self._stream_counts or {}, None
            try:
                result = self._stream_result(self._engine.push(arrays_of(own)), before)
            except BaseException:
                self._engine.abandon_stream()
                raise
            counts = {name: int(own.sum()) for name, own in result["events"].items() if name.startswith("n_")}
            self._stream_counts = {name: before.get(name, 0) + count for name, count in counts.items()}
            return result

    def finish(self) -> Tables:
        """End the stream, and return the tracks that were left."""
        with self._turn:
            before, self._stream_counts = self._stream_counts or {}, None
            return self._stream_result(self._engine.finish(), before)

    def set_settings(self, settings: Settings) -> None:
        """Change some settings for the following batches. After a failure the old ones still hold."""
        with self._turn:
            changed = overridden(self._settings, flattened(self.detector, settings))
            self._engine.set_conditions(changes_of(self.detector, changed))
            self._settings = changed
            self._note_conditions(None)

    def _as_hits(self, hits: Any) -> Hits:
        return as_hits(self.detector, hits, bool(self._settings.get("input.group_rows")), self._threads)

    def _note_conditions(self, adopted: Carried | None) -> None:
        self._adopted = adopted
        values, self._table_hashes, _ = self._engine.used()
        self._used = with_used(self._settings, values)

    def _adopt(self, carried: Carried) -> None:
        if carried != self._adopted and self._engine.needs_carried():
            self._engine.adopt(changes_carried(self.detector, carried))
            self._note_conditions(carried)

    def _enqueue(self, hits: Hits, library: Library) -> Tables:
        with self._turn:
            self._adopt(hits.carried)
            columns = [(name, library.capsule(column)) for name, column in hits.columns.items()]
            found = self._engine.enqueue(library.capsule(hits.offsets), columns, library.stream)
            shell = Tables({}, self.detector, self._used)
            shell.provenance = Provenance(table_hashes=self._table_hashes)
            return DeviceTables(found, hits, library, self._engine.asked(), shell)

    def _run_files(
        self, inputs: list[str], output: str, events: str, force: bool, hashes: list[str]
    ) -> tuple[Health, list[str]]:
        with self._turn:
            self._adopted = None
            health, notices = self._engine.run_files(inputs, output, events, force, hashes)
            self._failures_told = len(self._engine.device_failures())
        return Health(*health), notices

    def _result(self, found: "_core.Found", hits: Hits, counts_before: dict[str, int] | None) -> Tables:
        tables, health, counts, hit_order, origin, notices = found
        tables["events"] |= hits.labels
        keyed = with_keys(
            self.detector, tables, hits.keys, self._engine.asked(), repeated_on_host, numbered_on_host, counts_before
        )
        result = Tables(keyed, self.detector, self._used, hits.source)
        failures = self._engine.device_failures()
        pass_on(failures[self._failures_told :])
        self._failures_told = len(failures)
        result.health = Health(*health)
        inputs, hashes = ([hits.source], [hits.hash]) if hits.hash else ([], [])
        result.provenance = Provenance(inputs, hashes, self._table_hashes, hit_order, counts)
        if hits.is_stream:
            result.provenance = result.provenance._replace(time_origins_ns=[origin] if origin else [], notices=notices)
        return result

    def _stream_result(self, found: "_core.Found", counts_before: dict[str, int]) -> Tables:
        result = self._result(found, Hits({}, np.empty(0, np.uint32), np.zeros(1, np.int64)), counts_before)
        pass_on(notice for notice in result.provenance.notices if notice not in self._stream_notices)
        self._stream_notices = list(result.provenance.notices)
        return result


def reconstruct(
    detector: str, hits: Any, *, backend: str = "auto", settings: Settings | None = None, **options: Any
) -> Tables:
    """Turn hits into tables, as in `reconstruct("ft", frame, settings={"beam.momentum_gev": 8.9})["tracks"]["p_gev"]`.

    If the conditions do not fit the hits, this raises `HealthError`, which holds the result.
    `Reconstructor` describes the arguments, and is faster for more than one batch.
    """
    reconstructor = Reconstructor(detector, backend=backend, settings=settings, **options)
    if (on_device := device_hits(detector, hits)) is not None:
        result = reconstructor._enqueue(*on_device)
    else:
        own = reconstructor._as_hits(hits)
        if not own.hash:
            offsets = ("offsets", np.ascontiguousarray(own.offsets, np.uint32))
            own = replace(own, hash=_core.hash_of_arrays([offsets, *arrays_of(own)]))
        result = reconstructor.run(own)
    require_healthy(result.health, result)
    return result
