"""Columns out of whatever holds them: dicts, pandas frames, Arrow tables, record arrays and Awkward arrays."""

import os
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hitweave._core import InputError

Array: TypeAlias = NDArray[Any]
Path: TypeAlias = str | os.PathLike[str]


def is_awkward(value: Any) -> bool:
    return type(value).__module__.startswith("awkward")


def is_on_device(column: Any) -> bool:
    """By DLPack's numbers for the host's memory, and for memory that CUDA or HIP has pinned there."""
    is_array = hasattr(column, "__dlpack_device__") and not type(column).__module__.startswith("pyarrow")
    return is_array and not is_awkward(column) and column.__dlpack_device__()[0] not in (1, 3, 11)


def on_host(column: Any) -> Any:
    """A NumPy copy of an array in device memory; anything else as it is."""
    if not is_on_device(column):
        return column
    return np.asarray(column.cpu() if hasattr(column, "cpu") else column.get())


def columns_of(table: Any) -> dict[str, Any]:
    """The columns by name, not yet converted. The fields of nested records become `outer.inner`."""
    if is_awkward(table):
        found = {}
        for field in table.fields:
            inner = columns_of(table[field]) if table[field].fields else {}
            found.update({f"{field}.{name}": column for name, column in inner.items()} or {field: table[field]})
        return found
    if hasattr(table, "__arrow_c_stream__") and not isinstance(table, Mapping) and not hasattr(table, "index"):
        return _columns_of_arrow(table)
    if hasattr(table, "column_names"):
        names = table.column_names
    elif isinstance(table, np.ndarray) and table.dtype.names:
        names = table.dtype.names
    elif isinstance(table, Mapping):
        names = list(table)
    elif hasattr(table, "columns"):
        names = list(table.columns)
    else:
        raise InputError(f"a table of named columns is needed, not {type(table).__name__}")
    require_distinct(names)
    found = {str(name): table[name] for name in names}
    levels = [name for name in getattr(getattr(table, "index", None), "names", ()) if name and name not in found]
    return found | {name: table.index.get_level_values(name) for name in levels}


def _columns_of_arrow(stream: Any) -> dict[str, Any]:
    import pyarrow as pa

    table = pa.table(stream)
    if not any(pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType) for kind in table.schema.types):
        require_distinct(table.column_names)
        return dict(zip(table.column_names, table.columns, strict=True))
    import awkward as ak

    return columns_of(ak.from_arrow(table))


def require_distinct(names: Sequence[Any], prefix: str = "") -> None:
    if len(set(names)) < len(names):
        raise InputError(f"{prefix}two columns have one name, among {', '.join(map(str, names))}")


def _is_whole(value: Any) -> bool:
    is_number = isinstance(value, int | np.integer) or (isinstance(value, Decimal) and value.is_finite())
    return bool(is_number and -(2**63) <= value < 2**63 and value == int(value))


def as_array(name: str, column: Any) -> Array:
    """One dimension of numbers in this machine's byte order. Missing values become NaN."""
    values = column.to_numpy() if is_awkward(column) else on_host(column)
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan) if np.ma.is_masked(values) else values.data
    array = np.asarray(values)
    if array.dtype.kind == "O" and array.ndim == 1 and all(map(_is_whole, array)):
        return np.array([int(value) for value in array], np.int64)
    if array.dtype.kind not in "iuf" or array.dtype.name in ("float16", "float128"):
        try:
            if array.dtype.kind not in "Obf":
                raise TypeError(f"it has {array.dtype.name}")
            array = array.astype(np.float64 if array.dtype.kind != "b" else np.uint8)
        except (TypeError, ValueError) as cause:
            raise InputError(f"column {name} must hold numbers: {cause}") from None
    if array.ndim != 1:
        raise InputError(f"column {name} has {array.ndim} dimensions, not 1")
    return np.require(array, array.dtype.newbyteorder("="), ["C", "A"])


def as_identifiers(name: str, column: Any) -> Array:
    """Event or run numbers, exactly. Text is read as numbers; floats that may have been rounded are refused."""
    values = column.to_numpy() if is_awkward(column) else column
    raw = np.asarray(values)
    if raw.dtype.kind in "OSUT" and raw.ndim == 1:
        try:
            values = np.array([int(own) if isinstance(own, str | bytes) else own for own in raw], object)
        except ValueError as cause:
            raise InputError(f"column {name} must hold whole numbers: {cause}") from None
    given = as_array(name, values)
    if given.dtype.kind == "i":
        return given.astype(np.int64, copy=False)
    with np.errstate(invalid="ignore"):
        numbers = given.astype(np.int64)
    if (wrong := numbers != given).any():
        raise InputError(f"{given[wrong][0]} is no {name} number")
    stored = raw.dtype if raw.dtype.kind == "f" and raw.itemsize < given.itemsize else given.dtype
    if stored.kind == "f" and (rounded := abs(given) >= 2.0 ** (np.finfo(stored).nmant + 1)).any():
        raise InputError(
            f"{name} is {numbers[rounded][0]}, where {stored} cannot tell one number from the next; use integers"
        )
    return numbers


def numeric_arrays(table: Any) -> list[tuple[str, Array]]:
    """All columns but those of text, which no detector reads."""
    arrays = []
    for name, column in columns_of(table).items():
        if not (len(column) > 0 and isinstance(next(iter(column)), str)):
            arrays.append((name, as_array(name, column)))
    return arrays
