"""A file of one table that pyarrow writes, batch by batch."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import pyarrow as pa

from hitweave._formats.columns import batch_of


class BatchFile(ABC):
    """The first batch gives the schema, even if it has no rows."""

    def __init__(self, path: Path) -> None:
        self._file = pa.OSFile(os.fsencode(path), "wb")
        self._writer: Any = None

    @abstractmethod
    def _new_writer(self, schema: Any) -> Any: ...

    @abstractmethod
    def _write_record(self, record: str) -> None: ...

    def append(self, table: str, columns: dict[str, Any]) -> None:
        batch = batch_of(columns)
        if self._writer is None:
            self._schema = batch.schema
            self._writer = self._new_writer(batch.schema)
        if batch.num_rows > 0:
            self._writer.write_batch(batch)

    def close(self, record: str) -> None:
        if record:
            self._write_record(record)
        self._writer.close()
        self._file.close()
