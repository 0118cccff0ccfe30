"""Tables of NumPy columns."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hitweave import _core
from hitweave._columns import Array, Path, as_array, on_host
from hitweave._health import Health, require_healthy
from hitweave._hits import pass_on
from hitweave._settings import Carried, Settings, carried_by_file, changes_of, flattened, with_hashes


class Table(Mapping[str, Array]):
    """Columns by name. A key such as `event`, which only repeats another table's, is made when it is first read.

    A sample's hits have its field or thresholds in `carried`, and hand them on to their pandas frame.
    """

    def __init__(self, columns: Mapping[str, Array | Callable[[], Array]]) -> None:
        self._columns = dict(columns)
        self.carried: Carried = {}
        self.read_from = ""

    def __getitem__(self, name: str) -> Array:
        if name not in self._columns:
            raise KeyError(f"there is no column {name}; the columns are {', '.join(self)}")
        column = self._columns[name]
        self._columns[name] = values = column() if callable(column) else column
        return values

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Table of {self.rows} rows: {', '.join(self)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self._on_host(),), {"carried": self.carried, "read_from": self.read_from}

    @property
    def rows(self) -> int:
        """The number of rows."""
        return len(self[next(reversed(self._columns))]) if self._columns else 0

    def _on_host(self) -> dict[str, Array]:
        return {name: on_host(column) for name, column in self.items()}

    def to_pandas(self) -> Any:
        """A pandas frame."""
        import pandas as pd

        frame = pd.DataFrame(self._on_host())
        if self.carried:
            frame.attrs["hitweave"] = self.carried
        return frame

    def to_arrow(self) -> Any:
        """A PyArrow table, which shares the columns' memory."""
        import pyarrow as pa

        return pa.table(self._on_host())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Arrow's C stream interface, by which Polars and DuckDB take the table."""
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def to_awkward(self) -> Any:
        """A flat Awkward array of records."""
        import awkward as ak

        return ak.zip(self._on_host())


class Provenance(NamedTuple):
    """What a record says of how tables were made, besides the settings."""

    inputs: Sequence[str] = ()
    input_hashes: Sequence[str] = ()
    table_hashes: dict[str, str] = {}  # noqa: RUF012 (never changed)
    hit_order: Sequence[int] = ()
    health_counts: dict[str, int] = {}  # noqa: RUF012
    time_origins_ns: Sequence[int] = ()
    notices: Sequence[str] = ()


class Tables(Mapping[str, Table]):
    """A result or a sample: tables by name, with the columns of the command's files.

    `detector` and `settings` say how it was made, and `source` from which file, where that is known.
    A result has its `health`.
    """

    def __init__(
        self, tables: Mapping[str, Any], detector: str = "", settings: Settings | None = None, source: str = ""
    ) -> None:
        self._tables = {name: own if isinstance(own, Table) else Table(own) for name, own in tables.items()}
        self.detector = detector
        self.settings = dict(settings or {})
        self.source = source
        self.health = Health("unjudged", {}, [])
        self.provenance = Provenance()

    @property
    def time_origin_ns(self) -> int:
        """The stamp from which a stream's `t0_ns` counts. It is 0 unless the stamps are too large for float64."""
        return next(iter(self.provenance.time_origins_ns), 0)

    def __getitem__(self, name: str) -> Table:
        if name not in self._tables:
            raise KeyError(f"there is no table {name}; the tables are {', '.join(self)}")
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return f"<Tables: {', '.join(f'{name} ({table.rows} rows)' for name, table in self.items())}>"

    def to_pandas(self) -> dict[str, Any]:
        """A pandas frame for each table."""
        return {name: table.to_pandas() for name, table in self.items()}

    def to_awkward(self) -> Any:
        """One Awkward array with a record for each event: `events.tracks.p_gev`, `events.tracks.track_hits.hit`.

        A sample gives a flat array for each of its tables instead.
        """
        import awkward as ak

        if "events" not in self or not self.detector:
            return {name: table.to_awkward() for name, table in self.items()}
        fields: dict[str, dict[str, Any]] = {name: table._on_host() for name, table in self.items()}
        for name, parent, count_column, _, _ in reversed(_core.nesting(self.detector)[1:]):
            if name not in self:
                continue
            if parent not in self:
                raise _core.InputError(f"{name} can be nested only in {parent}, which this result lacks")
            rows = ak.zip(fields[name], depth_limit=1)
            counts = fields[parent][count_column].astype(np.int64)
            fields[parent][name] = ak.unflatten(rows, counts)
        return ak.zip(fields["events"], depth_limit=1)

    def write(self, path: Path, *, force: bool = False) -> None:
        """Write as the command does: in the format that the name's ending asks for, or else as a folder of CSV tables.

        Without `force` it replaces only what `write` wrote for such tables. It never replaces what they were read from.
        """
        tables = [(name, [(key, as_array(key, own[key])) for key in own]) for name, own in self.items()]
        changes = changes_of(self.detector, flattened(self.detector, self.settings)) if self.detector else ([], {})
        inputs = [self.source, *self.provenance.inputs, *(table.read_from for table in self.values())]
        _core.write(os.fspath(path), tables, self.detector, changes, self.provenance, inputs, force)


def read(path: Path) -> Tables:
    """Read a result, a sample or a single table, in any format of the command."""
    name = os.fspath(path)
    columns = _core.read(name)
    detector, (values, hashes), health, recorded = _core.read_record(name)
    provenance = Provenance(*recorded)
    tables = Tables(columns, detector, with_hashes(values, hashes), next(iter(provenance.inputs), ""))
    tables.health, tables.provenance = Health(*health), provenance
    for table in tables.values():
        table.read_from = os.path.abspath(name)
    if "hits" in tables:
        tables["hits"].carried = carried_by_file(name)
    return tables


def merge(parts: Sequence[Path], output: Path, *, force: bool = False, allow_gaps: bool = False) -> None:
    """Join the results of batch jobs, as `hitweave merge` does.

    If the whole is unhealthy, it is written and raises `HealthError`.
    """
    names = [os.fspath(part) for part in parts]
    _, _, health, notices = _core.merge(names, os.fspath(output), False, force, allow_gaps, False)
    pass_on(notices)
    require_healthy(Health(*health), partial(read, os.path.abspath(output)))


def repeated_on_host(values: Array, counts: Array) -> Array:
    return np.repeat(values, counts.astype(np.int64))


def numbered_on_host(counts: Array) -> Array:
    within = np.arange(counts.sum(dtype=np.int64)) - np.repeat(np.cumsum(counts, dtype=np.int64) - counts, counts)
    return within.astype(np.int32)


def _numbered_in_stream(first: int, counts: Array) -> Array:
    return np.arange(first, first + counts.sum(dtype=np.int64))


def with_keys(
    detector: str,
    found: Mapping[str, Mapping[str, Any]],
    event_keys: Mapping[str, Any],
    asked: Collection[str],
    repeated: Callable[[Any, Any], Any],
    numbered: Callable[[Any], Any],
    counts_before: Mapping[str, int] | None = None,
) -> dict[str, Table]:
    """The tables that were asked for, each with the keys of the rows above it before its columns.

    A stream has `counts_before`: what the columns of `events` have counted in its earlier results.
    """

    def later(make: Callable[..., Any], parent: Table, *columns: str) -> Callable[[], Any]:
        return lambda: make(*(parent[name] for name in columns))

    tables = {"events": Table({**event_keys, **found["events"]})}
    keys = {"events": list(event_keys)}
    for name, parent, count_column, index_column, first_is_key in _core.nesting(detector)[1:]:
        if name not in found:
            continue
        own = {key: later(repeated, tables[parent], key, count_column) for key in keys[parent]}
        if index_column and counts_before is not None:
            numbered_on = partial(_numbered_in_stream, counts_before.get(count_column, 0))
            own[index_column] = later(numbered_on, tables[parent], count_column)
        elif index_column:
            own[index_column] = later(numbered, tables[parent], count_column)
        keys[name] = [*own, *list(found[name])[: int(first_is_key)]]
        tables[name] = Table({**own, **found[name]})
    return {name: table for name, table in tables.items() if name in asked}
