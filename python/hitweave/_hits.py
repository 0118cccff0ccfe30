"""Hits grouped into events."""

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hitweave import _core
from hitweave._columns import Array, Path, as_array, columns_of, is_awkward
from hitweave._core import InputError

PANDAROOT_BRANCHES = {"ft": "FTSHit.", "stt": "STTHit."}


@dataclass(frozen=True)
class Hits:
    """Event `events[i]` has the rows from `offsets[i]` up to `offsets[i + 1]`. A stream has no offsets.

    Row `offsets[i] + hit` is what `hit` means in a result. `labels` go into its `events` table.
    """

    columns: dict[str, Array]
    offsets: Array
    events: Array
    labels: dict[str, Array] = field(default_factory=dict)

    @property
    def is_stream(self) -> bool:
        return len(self.offsets) == 0


def read_hits(detector: str, path: Path) -> Hits:
    """Read any input of the `hitweave reco` command, whole."""
    tables = _core.read_hits(detector, os.fspath(path))
    events = tables["events"].pop("event")
    return Hits(tables["hits"], tables["offsets"]["offsets"], events, tables["events"])


def as_hits(detector: str, hits: Any) -> Hits:
    if isinstance(hits, Hits):
        return hits
    if isinstance(hits, str | os.PathLike):
        return read_hits(detector, hits)
    columns = columns_of(hits)
    prefix = PANDAROOT_BRANCHES.get(detector, "")
    paths = [path for path in columns if prefix and prefix in path] or list(columns)
    names = [path.rpartition(".")[2] for path in paths]
    is_jagged = any(_is_jagged(columns[path]) for path in paths)
    try:
        found = _core.find_columns(detector, names)
    except InputError:
        if not is_jagged:
            raise
        found = []
    if is_jagged and not any(name == "event" for _, name, _ in found):
        found = _core.find_columns(detector, [*names, "event"])
    wanted = {name: columns[paths[place]] for place, name, _ in found if place < len(paths)}
    if len({len(column) for column in wanted.values()}) > 1:
        raise InputError("the columns differ in length: " + ", ".join(f"{n} {len(c)}" for n, c in wanted.items()))
    grouped = _from_jagged(wanted) if any(map(_is_jagged, wanted.values())) else _from_flat(wanted)
    for _, name, factor in found:
        if factor != 1:
            grouped.columns[name] = grouped.columns[name].astype(np.float64) * factor
    return grouped


def _is_jagged(column: Any) -> bool:
    if is_awkward(column):
        return bool(column.ndim > 1)
    if isinstance(column, np.ndarray) and column.dtype.kind != "O":
        return column.ndim > 1
    first = next(iter(column), None) if hasattr(column, "__len__") else None
    return hasattr(first, "__len__") and not isinstance(first, str | bytes)


def _offsets(ends: Array) -> Array:
    if len(ends) > 0 and ends[-1] >= 2**32:
        raise InputError(f"{ends[-1]} hits are too many for one call; the limit is 2^32")
    return np.concatenate([[0], ends]).astype(np.uint32)


def _event_numbers(column: Any) -> Array:
    given = as_array("event", column)
    with np.errstate(invalid="ignore"):
        numbers = given.astype(np.int64, copy=False)
    if given.dtype.kind != "i" and (numbers != given).any():
        raise InputError(f"{given[numbers != given][0]} is no event number")
    return numbers


def _from_flat(wanted: dict[str, Any]) -> Hits:
    columns = {name: as_array(name, column) for name, column in wanted.items() if name != "event"}
    if "event" not in wanted:
        return Hits(columns, np.empty(0, np.uint32), np.zeros(1, np.int64))
    numbers = _event_numbers(wanted["event"])
    ends = np.flatnonzero(numbers[1:] != numbers[:-1]) + 1
    ends = np.append(ends, len(numbers)) if len(numbers) > 0 else ends
    events = numbers[ends - 1]
    if not (events[1:] > events[:-1]).all() and len(np.unique(events)) < len(events):
        # An event's rows are scattered. A stable sort keeps their order, which `hit` refers to.
        order = np.argsort(numbers, kind="stable")
        return _from_flat({name: column[order] for name, column in (columns | {"event": numbers}).items()})
    return Hits(columns, _offsets(ends), events)


def _from_jagged(wanted: dict[str, Any]) -> Hits:
    import awkward as ak

    def as_awkward(column: Any) -> Any:
        if is_awkward(column):
            return column
        return ak.from_arrow(column) if type(column).__module__.startswith("pyarrow") else ak.from_iter(column)

    arrays = {name: as_awkward(column) for name, column in wanted.items()}
    sizes = {name: ak.fill_none(ak.num(own), 0).to_numpy() for name, own in arrays.items() if own.ndim > 1}
    first, counts = next(iter(sizes.items()))
    for name, own in sizes.items():
        if (own != counts).any():
            raise InputError(f"in entry {np.argmax(own != counts)}, {name} and {first} differ in length")
    events = np.arange(len(counts))
    if "event" in arrays and "event" not in sizes:
        events = _event_numbers(arrays.pop("event"))
        if len(np.unique(events)) < len(events):
            raise InputError("two entries have one event number; leave out that field to count by entry")
    columns = {
        name: as_array(name, ak.flatten(own)) if name in sizes else np.repeat(as_array(name, own), counts)
        for name, own in arrays.items()
    }
    return _from_flat(columns) if "event" in columns else Hits(columns, _offsets(np.cumsum(counts)), events)
