"""The formats whose libraries live in Python, as the compiled library calls for them (see src/io/package.hpp).

Each library is imported when a file needs it.
"""

import importlib
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from hitweave._core import Error, InputError

MODULES = {"Parquet": "parquet", "Arrow": "arrow", "ROOT": "root", "HDF5": "hdf5", "packed text": "packed"}
MOST_BATCHES_BEHIND = 2


def _module(kind: str) -> Any:
    return importlib.import_module(f"{__name__}.{MODULES[kind]}")


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[Any]:
    """These libraries raise nearly anything for a broken file."""
    module = _module(kind)
    try:
        yield module
    except (Error, ImportError):
        raise
    except Exception as cause:
        raise InputError(f"cannot read {path} as {kind}: {' '.join(str(cause).split()) or repr(cause)}") from None


class BlockTable:
    """`columns` has each one's name, its type, and whether an entry has an array of it."""

    def __init__(self, path: Path, kind: str, table: str) -> None:
        from hitweave._formats.columns import Columns

        self._path, self._kind = path, kind
        with _reading(path, kind) as module:
            self._source = module.Source(path, table)
            self._columns = Columns(self._source.empty, path)
        self.columns = self._columns.described

    def count_entries(self) -> int:
        with _reading(self._path, self._kind):
            return int(self._source.count_entries())

    def blocks(self, wanted: list[int], first: int) -> Iterator[tuple[int, int, float, list[Any]]]:
        with _reading(self._path, self._kind):
            for start, share, batch in self._source.batches(self._columns.fields_of(wanted), first):
                yield start, batch.num_rows, share, self._columns.values_in(batch, wanted)


class Unpacker:
    def __init__(self, path: Path) -> None:
        self._path, self.share_read = path, 0.0
        with _reading(path, "packed text") as module:
            self._file = path.open("rb")
            self._unpacked = module.unpacked(self._file, path.suffix)

    def read(self, count: int) -> bytes:
        with _reading(self._path, "packed text"):
            data: bytes = self._unpacked.read(count)
            if self._file.seekable():
                self.share_read = self._file.tell() / max(self._path.stat().st_size, 1)
            return data


def run_record(path: Path, kind: str) -> str:
    with _reading(path, kind) as module:
        return str(module.run_record(path))


def root_tables(path: Path) -> list[str]:
    with _reading(path, "ROOT") as module:
        return list(module.tables(path))


def has_pandaroot_branch(path: Path, branch: str) -> bool:
    with _reading(path, "ROOT") as module:
        return bool(module.has_pandaroot_branch(path, branch))


class _Writing(NamedTuple):
    file: Any
    thread: ThreadPoolExecutor
    pending: "deque[Future[None]]"

    def catch_up(self, most_behind: int) -> None:
        while len(self.pending) > most_behind:
            self.pending.popleft().result()


class Writer:
    """With an ending, `place` is a folder that gets a file for each table, and the record as `run.toml`."""

    def __init__(self, place: Path, shown_as: Path, kind: str, ending: str) -> None:
        self._place, self._shown_as, self._ending = place, shown_as, ending
        self._open = _module(kind).File
        self._files: dict[Path, _Writing] = {}

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as cause:
            raise Error(f"cannot write {self._shown_as}: {cause.strerror or cause}") from None

    def _file_of(self, table: str) -> _Writing:
        path = self._place / (table + self._ending) if self._ending else self._place
        if path not in self._files:
            self._files[path] = _Writing(self._open(path), ThreadPoolExecutor(1), deque())
        return self._files[path]

    def append(self, table: str, columns: dict[str, Any]) -> None:
        with self._writing():
            writing = self._file_of(table)
            writing.catch_up(0)
            writing.file.append(table, columns)

    def append_soon(self, table: str, columns: dict[str, Any]) -> None:
        """For columns that own their memory. Each file is written by a thread of its own, a few batches behind."""
        with self._writing():
            writing = self._file_of(table)
            writing.catch_up(MOST_BATCHES_BEHIND)
            writing.pending.append(writing.thread.submit(writing.file.append, table, columns))

    def stop(self) -> None:
        for writing in self._files.values():
            writing.thread.shutdown(cancel_futures=True)

    def finish(self, record: str) -> None:
        with self._writing():
            for writing in self._files.values():
                writing.catch_up(0)
                writing.file.close("" if self._ending else record)
            if self._ending:
                (self._place / "run.toml").write_text(record, "utf-8")
