"""HDF5 from pandas, or with filters such as LZF and Blosc, through h5py.

pandas' own reader is not used: it unpickles parts of a file, which lets the file run any code.
"""

import io
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import hdf5plugin  # noqa: F401 (importing it adds the filters)
import numpy as np
import pyarrow as pa

from hitweave._columns import Array
from hitweave._core import InputError
from hitweave._formats.columns import BLOCK_VALUES, Batches

MOST_CHUNK_BYTES = 256 << 20


class Stored(NamedTuple):
    """`pick` takes a column out of some rows of its dataset. It is None for what is no plain column."""

    dataset: Any
    pick: Callable[[Array], Array] | None


class _PlainUnpickler(pickle.Unpickler):
    """Makes lists, dicts, numbers and text, and nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError(name)


def _attribute(node: Any, name: str, default: Any = None) -> Any:
    value = node.attrs.get(name, default)
    if not isinstance(value, bytes):
        return value
    try:
        return _PlainUnpickler(io.BytesIO(value), encoding="utf-8").load() if value.endswith(b".") else value.decode()
    except pickle.UnpicklingError:
        return default


def _part(*keys: Any) -> Callable[[Array], Array]:
    def pick(rows: Array) -> Array:
        for key in keys:
            rows = rows[key]
        return rows

    return pick


def _level(values: Array) -> Callable[[Array], Array]:
    return lambda codes: values[codes] if codes.min(initial=0) >= 0 else np.where(codes < 0, np.nan, values[codes])


def _fixed_frame(group: Any) -> Iterator[tuple[Any, Stored]]:
    for block in range(group.attrs["nblocks"]):
        values = group[f"block{block}_values"]
        if "shape" in values.attrs:
            raise ValueError("the frame has no rows")
        is_plain = values.ndim == 2 and "value_type" not in values.attrs
        for place, name in enumerate(group[f"block{block}_items"][:]):
            yield name, Stored(values, _part(np.s_[:, place]) if is_plain else None)
    if _attribute(group, "axis1_variety") == "multi":
        levels = [group[f"axis1_level{level}"] for level in range(group.attrs["axis1_nlevels"])]
        index = [(own, Stored(group[f"axis1_label{place}"], _level(own[:]))) for place, own in enumerate(levels)]
    else:
        index = [(group["axis1"], Stored(group["axis1"], _part()))]
    for node, stored in index:
        if (name := _attribute(node, "name")) and _attribute(node, "kind") in ("integer", "float"):
            yield name, stored


def _table_frame(group: Any) -> Iterator[tuple[Any, Stored]]:
    table = group["table"]
    for member in _attribute(group, "values_cols"):
        # Categories are stored as codes, and dates as counts of a unit.
        kind = _attribute(table, f"{member}_dtype", "")
        is_plain = _attribute(table, f"{member}_meta") != "category" and not kind.startswith(("date", "time"))
        for place, name in enumerate(_attribute(table, f"{member}_kind")):
            keys = (member, np.s_[:, place]) if table.dtype[member].shape else (member,)
            yield name, Stored(table, _part(*keys) if is_plain else None)
    name = _attribute(group, "info", {}).get("index", {}).get("index_name")
    if name and _attribute(table, "index_kind") in ("integer", "float"):
        yield name, Stored(table, _part("index"))


def _columns_in(node: Any) -> Iterator[tuple[Any, Stored]]:
    frame = _attribute(node, "pandas_type")
    if frame in ("frame", "frame_table"):
        return _fixed_frame(node) if frame == "frame" else _table_frame(node)
    if frame is not None:
        raise ValueError(f"it holds a {frame} of pandas, and no frame")
    if isinstance(node, h5py.Dataset):
        return ((name, Stored(node, None if node.dtype[name].shape else _part(name))) for name in node.dtype.names)
    children = ((name, node[name]) for name in node if isinstance(node.get(name, getlink=True), h5py.HardLink))
    datasets = ((name, own) for name, own in children if isinstance(own, h5py.Dataset) and not own.dtype.names)
    return ((name, Stored(own, _part() if own.ndim == 1 else None)) for name, own in datasets)


def _as_arrow(values: Array) -> Any:
    if values.dtype.kind in "SO":
        return pa.array([own.decode(errors="replace") for own in values], pa.string())
    is_number = values.dtype.kind in "biuf"
    return pa.array(values.astype(values.dtype.newbyteorder("="))) if is_number else pa.nulls(len(values), pa.binary())


class Source:
    def __init__(self, path: Path, table: str) -> None:
        self._path = path
        # Each dataset keeps its last chunk, as in the compiled reader.
        self._file = h5py.File(path, "r", rdcc_nbytes=MOST_CHUNK_BYTES, rdcc_nslots=1)
        found = [
            (own.decode() if isinstance(own, bytes) else str(own), at) for own, at in _columns_in(self._file[table])
        ]
        self._columns = dict(found)
        self.empty = self._read([name for name, _ in found], 0, 0)

    def _read(self, fields: list[str], start: int, stop: int) -> Any:
        rows: dict[str, Array] = {}
        arrays = []
        for dataset, pick in map(self._columns.__getitem__, fields):
            if pick is not None and dataset.name not in rows:
                rows[dataset.name] = dataset[start:stop]
            arrays.append(pa.nulls(0, pa.binary()) if pick is None else _as_arrow(pick(rows[dataset.name])))
        return pa.RecordBatch.from_arrays(arrays, names=fields)

    def batches(self, fields: list[str], first: int) -> Batches:
        entries, *others = {len(self._columns[name].dataset) for name in fields}
        if others:
            raise InputError(f"{self._path}: the columns differ in length")
        for start in range(first, entries, BLOCK_VALUES):
            stop = min(start + BLOCK_VALUES, entries)
            yield start, stop / entries, self._read(fields, start, stop)
