"""Arrow's IPC files, which are also called Feather, and its IPC streams."""

import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from hitweave._formats.batch_file import BatchFile
from hitweave._formats.columns import BLOCK_VALUES, RECORD_KEY, Batches, empty_batch

MOST_MAPPED_BYTES = 1 << 26


class Source:
    """The file is mapped into memory, so that its values are not copied on their way to the library."""

    def __init__(self, path: Path, table: str = "") -> None:
        with path.open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._is_stream = self._map[:6] != b"ARROW1" and path.suffix == ".arrows"
        self.empty = empty_batch(self._reader([]).schema)

    def _reader(self, fields: list[int]) -> Any:
        options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
        open_it = pa.ipc.open_stream if self._is_stream else pa.ipc.open_file
        return open_it(pa.BufferReader(pa.py_buffer(self._map)), options=options)

    def _is_packed(self) -> bool:
        """Arrow copies the fields that are chosen. That pays only if it spares unpacking the others."""
        reader, whole = self._reader([]), pa.py_buffer(self._map)
        if self._is_stream or reader.num_record_batches == 0:
            return True
        buffers = (own for column in reader.get_batch(0).columns for own in column.buffers() if own)
        return any(not 0 <= own.address - whole.address < whole.size for own in buffers)

    def _stored(self, fields: list[int]) -> Iterator[tuple[float, Any]]:
        reader = self._reader(fields if self._is_packed() else [])
        if self._is_stream:
            return ((0.0, batch) for batch in reader)
        count = reader.num_record_batches
        return (((index + 1) / count, reader.get_batch(index)) for index in range(count))

    def count_entries(self) -> int:
        return sum(batch.num_rows for _, _, batch in self.batches(self.empty.schema.names[:1], 0))

    def batches(self, fields: list[str], first: int) -> Batches:
        start = mapped = 0
        for share, stored in self._stored([self.empty.schema.get_field_index(name) for name in fields]):
            stored.validate()
            entry_bytes = max(stored.get_total_buffer_size() // max(stored.num_rows, 1), 1)
            step = max(16 * BLOCK_VALUES // entry_bytes, 1)
            for at in range(max(first - start, 0), stored.num_rows, step):
                batch = stored if at == 0 and step >= stored.num_rows else stored.slice(at, step)
                yield start + at, share, batch
                mapped += batch.num_rows * entry_bytes
                if mapped > MOST_MAPPED_BYTES:
                    # Pages that were read would count as this process's memory.
                    self._map.madvise(mmap.MADV_DONTNEED)
                    mapped = 0
            start += stored.num_rows

    def run_record(self) -> str:
        reader = self._reader([0])
        if self._is_stream or reader.num_record_batches == 0:
            return ""
        notes = reader.get_batch_with_custom_metadata(reader.num_record_batches - 1).custom_metadata
        return str((notes or {}).get(RECORD_KEY.encode(), b""), "utf-8")


def run_record(path: Path) -> str:
    return Source(path).run_record()


class File(BatchFile):
    def _new_writer(self, schema: Any) -> Any:
        return pa.ipc.new_file(self._file, schema)

    def _write_record(self, record: str) -> None:
        # The schema was written before the record was known, so a last batch without rows carries it.
        self._writer.write_batch(empty_batch(self._schema), custom_metadata={RECORD_KEY: record})
