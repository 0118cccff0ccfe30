"""Hits and results in a GPU's memory, as the arrays of CuPy or PyTorch. They pass through DLPack without a copy."""

import sys
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np

from hitweave import _core
from hitweave._columns import columns_of, is_on_device, on_host
from hitweave._core import InputError
from hitweave._health import Health
from hitweave._hits import KEYS, STAMPS, Hits, carried_by, require_distinct
from hitweave._tables import Provenance, Table, Tables, with_keys

LEGACY_DEFAULT_STREAM = 1  # DLPack's name for CUDA's stream 0
ROCM = 10


class Library:
    """The little that CuPy and PyTorch spell differently, for arrays like `model` and on its card."""

    def __init__(self, model: Any) -> None:
        name = type(model).__module__.partition(".")[0]
        self.module: Any = sys.modules[name]
        if not hasattr(self.module, "cuda"):
            raise InputError(f"arrays in device memory must be CuPy's or PyTorch's, not those of {name}")
        self._is_torch = name == "torch"
        self._place = {"device": model.device} if self._is_torch else {}
        self.device: tuple[int, int] = model.__dlpack_device__()
        cuda = self.module.cuda
        self.stream = int(
            cuda.current_stream(model.device).cuda_stream if self._is_torch else cuda.get_current_stream().ptr
        )

    def array(self, values: Any, dtype: str) -> Any:
        """Contiguous and on the card; a copy only where that takes one."""
        own = self.module.asarray(values, dtype=getattr(self.module, dtype), **self._place)
        return own.contiguous() if self._is_torch else self.module.ascontiguousarray(own)

    def capsule(self, array: Any) -> Any:
        return array.__dlpack__(stream=self.stream or (0 if self.device[0] == ROCM else LEGACY_DEFAULT_STREAM))

    def _parents(self, counts: Any) -> tuple[Any, Any]:
        """For each row that the counts divide, its parent's row; and where each parent's rows end."""
        ends = self.module.cumsum(counts, 0, dtype=self.module.int64)
        rows = self.module.arange(int(ends[-1]) if len(ends) > 0 else 0, **self._place)
        return self.module.searchsorted(ends, rows, side="right"), ends

    def repeated(self, values: Any, counts: Any) -> Any:
        return values[self._parents(counts)[0]]

    def numbered(self, counts: Any) -> Any:
        parents, ends = self._parents(counts)
        return self.array(self.module.arange(len(parents), **self._place) - (ends - counts)[parents], "int32")


def _type_of(array: Any) -> str:
    return str(array.dtype).removeprefix("torch.")


def _converted(library: Library, name: str, column: Any, wanted: str, factor: float) -> Any:
    """By the rules for files, but a column of whole numbers has to have an integer type."""
    given = _type_of(column)
    if column.ndim != 1:
        raise InputError(f"column {name} has {column.ndim} dimensions, not 1")
    if wanted.startswith("float"):
        return library.array(column if factor == 1 else library.array(column, "float64") * factor, wanted)
    if "int" not in given:
        raise InputError(f"in device memory, column {name} must have an integer type, not {given}")
    if (given, wanted) == ("int32", "uint32"):
        return library.array(column, given).view(library.module.uint32)
    if given != wanted and wanted == "int32":
        column = library.array(column, "int64")
        column = library.module.where((column >= -(2**31)) & (column < 2**31), column, -1)
    return library.array(column, wanted)


def _grouped(library: Library, columns: dict[str, Any], of_row: dict[str, Any]) -> Hits:
    """The events' bounds are found on the card. Only their numbers come to the host, to be checked."""
    rows = len(of_row["event"])
    changes = of_row["event"][1:] != of_row["event"][:-1]
    if "run" in of_row:
        changes |= of_row["run"][1:] != of_row["run"][:-1]
    ends = on_host(library.module.where(changes)[0]) + 1
    offsets = library.array(np.concatenate([[0], ends, [rows] * (rows > 0)]).astype(np.int64), "int64")
    keys = {name: own[offsets[:-1]] for name, own in of_row.items()}
    require_distinct({name: on_host(own) for name, own in keys.items()}, "sort the rows by event")
    return Hits(columns, offsets, keys["event"], runs=keys.get("run"))


def device_hits(detector: str, hits: Any) -> tuple[Hits, Library] | None:
    """Nothing for hits on the host."""
    given = hits.columns if isinstance(hits, Hits) else hits
    if not isinstance(given, Mapping) or not any(map(is_on_device, given.values())):
        return None
    arrays = [own for own in columns_of(given).items() if given is hits or own[0] not in KEYS]
    library = Library(next(column for _, column in arrays if is_on_device(column)))
    is_grouped = isinstance(hits, Hits) and not hits.is_stream
    found = _core.find_columns(detector, [name for name, _ in arrays] + ["event"] * is_grouped)
    if not any(name == "event" for _, name, _, _ in found):
        raise InputError("a stream is cut by its time stamps on the host, so it has to be given in host memory")
    columns = {}
    for place, name, factor, kind in found:
        if place < len(arrays) and name != STAMPS:
            if not is_on_device(arrays[place][1]):
                raise InputError(f"column {name} is in host memory, and others are on the device")
            columns[name] = _converted(library, name, arrays[place][1], kind, factor)
    if len({len(column) for column in columns.values()}) > 1:
        raise InputError("the columns differ in length: " + ", ".join(f"{n} {len(c)}" for n, c in columns.items()))
    keys = {name: columns.pop(name) for name in KEYS if name in columns}
    own = hits if is_grouped else _grouped(library, columns, keys)
    offsets = (
        own.offsets if _type_of(own.offsets) == "uint32" else _converted(library, "offsets", own.offsets, "int32", 1)
    )
    if len(own.events) != len(offsets) - 1:
        raise InputError(f"{len(offsets)} offsets need {len(offsets) - 1} event numbers, not {len(own.events)}")
    offsets = library.array(offsets, _type_of(offsets))
    return Hits(columns, offsets, own.events, own.labels, own.runs, carried_by(hits)), library


class _Exported:
    """One column for `from_dlpack`. Its work has ended, so it is ready on any stream."""

    def __init__(self, capsule: Callable[[], Any], device: tuple[int, int]) -> None:
        self._capsule, self._device = capsule, device

    def __dlpack__(self, **_: Any) -> Any:
        return self._capsule()

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device


class DeviceTables(Tables):
    """A result whose columns are arrays on the card. The first look at it waits for the work."""

    def __init__(
        self, result: _core.DeviceResult, hits: Hits, library: Library, asked: Collection[str], shell: Tables
    ) -> None:
        self._result, self._hits, self._library, self._asked, self._shell = result, hits, library, asked, shell
        self.detector, self.settings, self.source = shell.detector, shell.settings, shell.source

    @cached_property
    def _finished(self) -> "_core.Finished":
        return self._result.finish()

    @cached_property
    def health(self) -> Health:  # type: ignore[override]
        return Health(*self._finished[1])

    @cached_property
    def provenance(self) -> Provenance:  # type: ignore[override]
        return self._shell.provenance._replace(health_counts=self._finished[2])

    @cached_property
    def _tables(self) -> dict[str, Table]:  # type: ignore[override]
        # These must not refer back to this result, whose memory is wanted again as soon as it is dropped.
        result, library = self._result, self._library

        def column(table: str, name: str, rows: int) -> Any:
            return library.module.from_dlpack(_Exported(partial(result.column, table, name, rows), library.device))

        found = {
            table: {name: partial(column, table, name, rows) for name in names}
            for table, (rows, names) in self._finished[0].items()
        }
        for name, labels in self._hits.labels.items():
            found["events"][name] = partial(library.array, labels, _type_of(labels))
        keys = {name: partial(library.array, own, "int64") for name, own in self._hits.keys.items()}
        return with_keys(self.detector, found, keys, self._asked, library.repeated, library.numbered)
