"""Reconstruction."""

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hitweave import _core
from hitweave._columns import Array, Path, as_array
from hitweave._hits import Hits, as_hits
from hitweave._settings import Settings, changes_of, flattened
from hitweave._tables import Tables, with_keys


class Device(NamedTuple):
    """`problem` says why it cannot be used, and is empty if it can."""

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


def _arrays_of(hits: Hits) -> list[tuple[str, Array]]:
    return [(name, as_array(name, column)) for name, column in hits.columns.items()]


class Reconstructor:
    """Reconstructs batch after batch with the same buffers, and without holding the GIL.

    `settings` are those of `hitweave settings`. One that names a file, such as `mask`, may be a table instead.
    The other arguments are the command's flags, and change no result.
    """

    def __init__(
        self,
        detector: str,
        *,
        backend: str = "auto",
        settings: Settings | None = None,
        device: int = 0,
        threads: int = 0,
        isa: str = "auto",
        memory: int | str = 0,
    ) -> None:
        self.detector = detector
        self._settings = flattened(detector, settings)
        changes = changes_of(detector, settings)
        self._engine = _core.Engine(detector, changes, backend, device, threads, isa, _bytes_in(memory))
        self._tracks_pushed = 0

    def __repr__(self) -> str:
        return f"<Reconstructor for {self.detector}, using {self._engine.device()}>"

    def run(self, hits: Any) -> Tables:
        """Reconstruct a dict of arrays, a pandas frame, an Arrow table, an Awkward array, or a file.

        Flat tables need a column `event`, unless they are a stream. In jagged ones each entry is an event.
        The result is yours to keep.
        """
        own = as_hits(self.detector, hits)
        found = self._engine.run(np.ascontiguousarray(own.offsets, np.uint32), _arrays_of(own))
        found["events"] |= own.labels
        return self._result(found, own.events, 0 if own.is_stream else None)

    __call__ = run

    def run_files(self, inputs: Path | Sequence[Path], output: Path, events: str = "") -> None:
        """Go from file to file in bounded memory, as `hitweave reco` does. `events` is a range such as "100:200"."""
        paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        self._engine.run_files([os.fspath(path) for path in paths], os.fspath(output), events)

    def push(self, hits: Any) -> Tables:
        """Take the next piece of a stream, and return the tracks that no later hit can change."""
        own = as_hits(self.detector, hits)
        if not own.is_stream:
            raise _core.InputError("push takes a stream, which has times and no column event")
        # An error ends the stream.
        before, self._tracks_pushed = self._tracks_pushed, 0
        result = self._result(self._engine.push(_arrays_of(own)), own.events, before)
        self._tracks_pushed = before + result["tracks"].rows
        return result

    def finish(self) -> Tables:
        """End the stream, and return the tracks that were left."""
        before, self._tracks_pushed = self._tracks_pushed, 0
        return self._result(self._engine.finish(), np.zeros(1, np.int64), before)

    def set_settings(self, settings: Settings) -> None:
        """Change some settings for the following batches. After a failure the old ones still hold."""
        changed = self._settings | flattened(self.detector, settings)
        self._engine.set_conditions(changes_of(self.detector, changed))
        self._settings = changed

    def _result(self, found: dict[str, dict[str, Array]], events: Array, first_of_stream: int | None) -> Tables:
        return Tables(with_keys(self.detector, found, events, first_of_stream), self.detector, self._settings)


def reconstruct(
    detector: str, hits: Any, *, backend: str = "auto", settings: Settings | None = None, **options: Any
) -> Tables:
    """Turn hits into tables, as in `reconstruct("ft", frame)["tracks"]["p_gev"]`.

    `Reconstructor` describes the arguments, and is faster for more than one batch.
    """
    return Reconstructor(detector, backend=backend, settings=settings, **options).run(hits)
