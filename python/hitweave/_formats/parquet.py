"""Parquet files."""

import os
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from hitweave._formats.batch_file import BatchFile
from hitweave._formats.columns import BLOCK_VALUES, RECORD_KEY, Batches, empty_batch


def _open(path: Path) -> Any:
    file = pa.OSFile(os.fsencode(path))
    return pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True)


def run_record(path: Path) -> str:
    return str((_open(path).metadata.metadata or {}).get(RECORD_KEY.encode(), b""), "utf-8")


class Source:
    def __init__(self, path: Path, table: str) -> None:
        self._file = _open(path)
        self.empty = empty_batch(self._file.schema_arrow)

    def count_entries(self) -> int:
        return int(self._file.metadata.num_rows)

    def batches(self, fields: list[str], first: int) -> Batches:
        start, entries = 0, self.count_entries()
        for index in range(self._file.num_row_groups):
            group = self._file.metadata.row_group(index)
            if start + group.num_rows <= first or group.num_rows == 0:
                start += group.num_rows
                continue
            values = max(group.column(column).num_values for column in range(group.num_columns))
            step = max(BLOCK_VALUES * group.num_rows // max(values, 1), 1)
            for batch in self._file.iter_batches(step, [index], fields, use_threads=False):
                yield start, (start + batch.num_rows) / entries, batch
                start += batch.num_rows


class File(BatchFile):
    def _new_writer(self, schema: Any) -> Any:
        # Measured numbers seldom repeat, and a dictionary of them would only cost time.
        repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
        return pq.ParquetWriter(self._file, schema, use_dictionary=repeating, write_page_checksum=True)

    def _write_record(self, record: str) -> None:
        self._writer.add_key_value_metadata({RECORD_KEY: record})
