"""Hits grouped into events."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hitweave import _core
from hitweave._columns import Array, Path, as_array, as_identifiers, columns_of, is_awkward
from hitweave._core import InputError
from hitweave._settings import Carried, carried_by_file

PANDAROOT_PREFIXES = {"ft": "FTS", "stt": "STT"}
KEYS = ("event", "run")
STAMPS = "timestamp_ns"
TELLING_ROWS = 1 << 14


@dataclass(frozen=True)
class Hits:
    """The hits of many events, as flat columns.

    Event `events[i]` has the rows from `offsets[i]` up to `offsets[i + 1]`. A stream has no offsets.

    Row `offsets[i] + hit` is what `hit` means in a result. `labels` go into its `events` table, and `runs` tell apart
    events of one number. Hits from a file know its name, its hash, and the conditions of its sample.
    """

    columns: dict[str, Array]
    offsets: Array
    events: Array
    labels: dict[str, Array] = field(default_factory=dict)
    runs: Array | None = None
    carried: Carried = field(default_factory=dict)
    source: str = ""
    hash: str = ""

    @property
    def is_stream(self) -> bool:
        """Whether these are hits in the order of time, without events."""
        return len(self.offsets) == 0

    @property
    def keys(self) -> dict[str, Array]:
        return {"event": self.events} | ({} if self.runs is None else {"run": self.runs})


def pass_on(notices: Iterable[str]) -> None:
    for notice in notices:
        warnings.warn(notice, stacklevel=3)


def read_hits(detector: str, path: Path, *, group_rows: bool = False, threads: int = 0) -> Hits:
    """Read any input of the `hitweave reco` command, whole. `group_rows` is the setting `input.group_rows`."""
    name = os.fspath(path)
    tables, digest, notices = _core.read_hits(detector, name, group_rows, threads)
    pass_on(notices)
    return replace(hits_in(tables), carried=carried_by_file(name), source=os.path.abspath(name), hash=digest)


def hits_in(tables: dict[str, dict[str, Array]]) -> Hits:
    """From what the library's readers give."""
    labels = dict(tables["events"])
    events, runs = labels.pop("event"), labels.pop("run", None)
    return Hits(tables["hits"], tables["offsets"]["offsets"], events, labels, runs)


def carried_by(hits: Any) -> Carried:
    """A pandas frame has it among its `attrs`."""
    if isinstance(hits, str | os.PathLike):
        return carried_by_file(os.fspath(hits))
    attributes = getattr(hits, "attrs", None)
    carried: Carried = attributes.get("hitweave", {}) if isinstance(attributes, dict) else getattr(hits, "carried", {})
    return carried


def as_hits(detector: str, hits: Any, group_rows: bool = False, threads: int = 0) -> Hits:
    if isinstance(hits, Hits):
        return hits
    if isinstance(hits, str | os.PathLike):
        return read_hits(detector, hits, group_rows=group_rows, threads=threads)
    wanted, factors = _wanted_columns(detector, columns_of(hits))
    if len({len(column) for column in wanted.values()}) > 1:
        raise InputError("the columns differ in length: " + ", ".join(f"{n} {len(c)}" for n, c in wanted.items()))
    is_jagged = any(map(_is_jagged, wanted.values()))
    grouped = _from_jagged(wanted, group_rows) if is_jagged else _from_flat(wanted, group_rows)
    for name, factor in factors.items():
        if factor != 1 and name in grouped.columns:
            grouped.columns[name] = grouped.columns[name].astype(np.float64) * factor
    if STAMPS in grouped.columns:
        grouped = _without_stamps(grouped, may_be_stream=is_jagged and _core.takes_streams(detector))
    return replace(grouped, carried=carried_by(hits), source=getattr(hits, "read_from", ""))


def _wanted_columns(detector: str, columns: dict[str, Any]) -> tuple[dict[str, Any], dict[str, float]]:
    """The columns under the library's names, and the factors to its units."""
    prefix = PANDAROOT_PREFIXES.get(detector)
    paths = [path for path in columns if f"{prefix}SortedHits." in path]
    is_time_based = bool(paths)
    paths = [path for path in paths if not path.endswith("fIsochrone")]
    paths = paths or [path for path in columns if f"{prefix}Hit." in path] or list(columns)
    names = [path.rpartition(".")[2] for path in paths]
    counts_entries = not is_time_based and any(_is_jagged(columns[path]) for path in paths)
    try:
        found = _core.find_columns(detector, names)
    except InputError:
        if not counts_entries:
            raise
        found = []
    if counts_entries and not any(name == "event" for _, name, *_ in found):
        found = _core.find_columns(detector, [*names, "event"])
    wanted = {name: columns[paths[place]] for place, name, *_ in found if place < len(paths)}
    for name in ("run", STAMPS):
        # As in files, these two are passed over if they hold no numbers.
        if name in wanted and not _is_jagged(wanted[name]) and not _begins_with_a_number(wanted[name]):
            del wanted[name]
    return wanted, {name: factor for _, name, factor, _ in found}


def _begins_with_a_number(column: Any) -> bool:
    try:
        return not np.isnan(float(str(next(iter(column), 0))))
    except ValueError:
        return False


def _without_stamps(hits: Hits, may_be_stream: bool) -> Hits:
    """Time stamps in events only show whether those are collisions."""
    stamps = hits.columns.pop(STAMPS)
    entries = np.searchsorted(hits.offsets, np.arange(min(len(stamps), TELLING_ROWS)), "right").astype(np.int64)
    if not _core.are_time_slices(entries, stamps[:TELLING_ROWS].astype(np.float64)):
        return hits
    if may_be_stream:
        names = {name: hits.columns[name] for name in ("straw", "channel") if name in hits.columns}
        return _stream(names | {"time_ns": stamps})
    raise InputError(
        "by their time stamps, these events are slices of one stream and not collisions, so tracks would be cut apart. "
        "Without its column event, the table is read as a stream"
    )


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


def _stream(columns: dict[str, Array]) -> Hits:
    return Hits(columns, np.empty(0, np.uint32), np.zeros(1, np.int64))


def _first_repeated(keys: dict[str, Array]) -> int | None:
    """The number of an event that is there twice."""
    events = keys["event"]
    if (events[1:] > events[:-1]).all():
        return None
    order = np.lexsort(list(keys.values()))
    same = np.logical_and.reduce([own[order][1:] == own[order][:-1] for own in keys.values()])
    return int(events[order][np.argmax(same)]) if same.any() else None


def require_distinct(keys: dict[str, Array], remedy: str) -> None:
    if (repeated := _first_repeated(keys)) is not None:
        raise InputError(
            f"event {repeated} has rows in two places. If these are two events, tell them apart with a column run. "
            f"If they are one, {remedy}"
        )


def _from_flat(wanted: dict[str, Any], group_rows: bool) -> Hits:
    columns = {name: as_array(name, column) for name, column in wanted.items() if name not in KEYS}
    if "event" not in wanted:
        return _stream(columns)
    of_row = {name: as_identifiers(name, wanted[name]) for name in KEYS if name in wanted}
    if group_rows:
        # The sort is stable, and so keeps the order within an event, which `hit` refers to.
        order = np.lexsort(list(of_row.values()))
        return _from_flat({name: column[order] for name, column in (columns | of_row).items()}, False)
    changes = of_row["event"][1:] != of_row["event"][:-1]
    if "run" in of_row:
        changes |= of_row["run"][1:] != of_row["run"][:-1]
    ends = np.flatnonzero(changes) + 1
    ends = np.append(ends, len(of_row["event"])) if len(of_row["event"]) > 0 else ends
    keys = {name: own[ends - 1] for name, own in of_row.items()}
    require_distinct(keys, "set input.group_rows to True")
    return Hits(columns, _offsets(ends), keys["event"], runs=keys.get("run"))


def _from_jagged(wanted: dict[str, Any], group_rows: bool) -> Hits:
    import awkward as ak

    def as_awkward(column: Any) -> Any:
        if is_awkward(column):
            return column
        return ak.from_arrow(column) if type(column).__module__.startswith("pyarrow") else ak.from_iter(column)

    arrays = {name: as_awkward(own) if _is_jagged(own) else own for name, own in wanted.items()}
    sizes = {name: ak.fill_none(ak.num(own), 0).to_numpy() for name, own in arrays.items() if _is_jagged(own)}
    first, counts = next(iter(sizes.items()))
    for name, own in sizes.items():
        if (own != counts).any():
            raise InputError(f"in entry {np.argmax(own != counts)}, {name} and {first} differ in length")
    if "run" in sizes and "event" not in sizes:
        arrays["run"] = ak.fill_none(ak.firsts(arrays["run"]), -1)
        del sizes["run"]
    keys = {"event": np.arange(len(counts))}
    if "event" not in sizes:
        keys |= {name: as_identifiers(name, arrays.pop(name)) for name in KEYS if name in arrays}
    if (repeated := _first_repeated(keys)) is not None:
        raise InputError(
            f"two entries have the event number {repeated}; add a field run, or leave out event to count by entry"
        )
    columns = {
        name: as_array(name, ak.flatten(own)) if name in sizes else np.repeat(as_array(name, own), counts)
        for name, own in arrays.items()
    }
    is_stream = bool({"time_ns", "tick"} & set(columns) and {"straw", "channel"} & set(columns))
    if "event" in columns or is_stream:
        return _from_flat(columns, group_rows)
    return Hits(columns, _offsets(np.cumsum(counts)), keys["event"], runs=keys.get("run"))
