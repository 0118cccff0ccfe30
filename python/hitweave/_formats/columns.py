"""Between Arrow's record batches, in which every format arrives, and the library's plain columns."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from hitweave._columns import Array, require_distinct
from hitweave._core import InputError

RECORD_KEY = "run.toml"
BLOCK_VALUES = 1 << 18

# Each batch comes with the number of its first entry, and the share of the file that has been read.
Batches: TypeAlias = Iterator[tuple[int, float, Any]]
Leaf: TypeAlias = tuple[str, Any, Array | None]

LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)
TEXTS = (pa.string(), pa.large_string(), pa.string_view())
WIDENED = {pa.bool_(): pa.uint8(), pa.uint64(): pa.int64(), pa.float16(): pa.float32(), pa.null(): pa.float64()}


def leaves(name: str, column: Any, offsets: Array | None = None) -> Iterator[Leaf]:
    """Takes records and one level of lists apart. A list that is missing counts as empty."""
    if isinstance(column, pa.ExtensionArray):
        yield from leaves(name, column.storage, offsets)
    elif isinstance(column, pa.DictionaryArray):
        yield from leaves(name, column.dictionary_decode(), offsets)
    elif isinstance(column, pa.StructArray):
        for field, child in zip(column.type, column.flatten(), strict=True):
            yield from leaves(f"{name}.{field.name}", child, offsets)
    elif isinstance(column.type, LISTS) and offsets is None:
        import pyarrow.compute as pc

        ends = np.cumsum(pc.list_value_length(column).fill_null(0).to_numpy(), dtype=np.int64)
        yield from leaves(name, column.flatten(), np.append(np.int64(0), ends))
    else:
        yield name, column, offsets


def read_as(kind: Any) -> Any:
    """The type of the library's that holds this one, or None."""
    if pa.types.is_decimal(kind):
        return pa.int64() if kind.scale == 0 else pa.float64()
    if isinstance(kind, pa.BaseExtensionType) or pa.types.is_nested(kind):
        return None
    if kind in TEXTS:
        return pa.string()
    return WIDENED.get(kind, kind if pa.types.is_integer(kind) or pa.types.is_floating(kind) else None)


def _as_arrow(values: Array | list[str]) -> Any:
    # pa.array and to_numpy would import pandas, which takes longer than many a job.
    if isinstance(values, list):
        return pa.array(values, pa.string())
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def _as_numpy(values: Any, kind: np.dtype[Any]) -> Array:
    """Of values of which none is missing."""
    if len(values) == 0:
        return np.empty(0, kind)
    array = np.frombuffer(values.buffers()[1], kind, len(values), values.offset * kind.itemsize)
    return array if array.flags.aligned else array.copy()


def _name_of(kind: Any) -> str:
    return "" if kind is None else {pa.float32(): "float32", pa.float64(): "float64"}.get(kind, str(kind))


def batch_of(columns: dict[str, Any]) -> Any:
    """Of NumPy's arrays, which are not copied, and lists of text."""
    return pa.RecordBatch.from_arrays(list(map(_as_arrow, columns.values())), names=list(columns))


class Columns:
    """The leaves of a table's fields, as columns."""

    def __init__(self, empty: Any, path: Path) -> None:
        self._path = path
        require_distinct(empty.schema.names, f"{path}: ")
        self._places = []
        found = []
        for field, column in zip(empty.schema.names, empty.columns, strict=True):
            for place, (name, values, offsets) in enumerate(leaves(field, column)):
                self._places.append((field, place))
                is_plain = name == field and offsets is None
                found.append((name, name if is_plain else name.rpartition(".")[2], values.type, offsets is not None))
        self._as_they_are = {
            field.name: np.dtype(_name_of(field.type))
            for field in empty.schema
            if field.type not in TEXTS and read_as(field.type) == field.type
        }
        uses = Counter(short for _, short, _, _ in found)
        self._types = [read_as(kind) for _, _, kind, _ in found]
        self.described = [
            (short if uses[short] == 1 else name, _name_of(kind), is_array)
            for (name, short, _, is_array), kind in zip(found, self._types, strict=True)
        ]

    def fields_of(self, wanted: list[int]) -> list[str]:
        return list(dict.fromkeys(self._places[column][0] for column in wanted))

    def values_in(self, batch: Any, wanted: list[int]) -> list[tuple[Any, Array | None]]:
        """For each column its values, and the offsets of the entries among them."""
        taken_apart: dict[str, list[Leaf]] = {}
        found: list[tuple[Any, Array | None]] = []
        for column in wanted:
            field, place = self._places[column]
            values = batch.column(field)
            # A GPU's rate is bound by this loop, so the usual column goes straight through.
            if (kind := self._as_they_are.get(field)) is not None and values.null_count == 0:
                found.append((_as_numpy(values, kind), None))
                continue
            if field not in taken_apart:
                values.validate(full=True)  # Arrow trusts a file's offsets otherwise
                taken_apart[field] = list(leaves(field, values))
            name, values, offsets = taken_apart[field][place]
            found.append((self._values(name, values, self._types[column]), offsets))
        return found

    def _values(self, name: str, values: Any, kind: Any) -> Any:
        if kind == pa.string():
            return [text or "" for text in values.to_pylist()]
        try:
            values = values if values.type == kind else values.cast(kind)
            # What is missing becomes NaN. The cast fails where that would round whole numbers.
            values = values.cast(pa.float64()) if values.null_count > 0 else values
        except pa.ArrowInvalid as cause:
            raise InputError(f"{self._path}: column {name} has numbers that are too large: {cause}") from None
        if values.null_count > 0:
            return values.to_numpy(zero_copy_only=False)
        return _as_numpy(values, np.dtype(_name_of(values.type)))


def empty_batch(schema: Any) -> Any:
    return pa.RecordBatch.from_arrays([pa.nulls(0, field.type) for field in schema], names=schema.names)
