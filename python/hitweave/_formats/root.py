"""ROOT's TTrees and RNTuples, through uproot."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import awkward as ak
import pyarrow as pa
import uproot
from uproot.interpretation.numerical import Numerical

from hitweave._core import InputError
from hitweave._formats.columns import RECORD_KEY, Batches

CLASSES = ["TTree", "TNtuple*", "ROOT::RNTuple", "ROOT::Experimental::RNTuple"]
PANDAROOT_TREES = ("pndsim", "cbmsim")
BLOCK_SIZE = "4 MB"


def _open(path: Path) -> Any:
    # Given a name, uproot would take parts of it for an address or for an object within the file.
    file = uproot.open(path.open("rb"), array_cache=None, use_threads=False)
    if file.file.fEND > path.stat().st_size or file.fSeekKeys == 0:
        raise InputError(f"{path} is a truncated or corrupt ROOT file: it is cut short, or was not closed")
    return file


def _tables_in(file: Any) -> list[str]:
    return sorted(set(file.keys(filter_classname=CLASSES, cycle=False)))


def _pandaroot_tree(file: Any, branch: str) -> Any:
    """PandaRoot's tree, if it has this branch or branches BRANCH.MEMBER."""
    for tree in (file[name] for name in PANDAROOT_TREES if name in _tables_in(file)):
        if any(name == branch or name.startswith(f"{branch}.") for name in tree.keys(recursive=False)):
            return tree
    return None


def tables(path: Path) -> list[str]:
    with _open(path) as file:
        if not (names := _tables_in(file)):
            raise InputError(f"{path} holds no TTree or RNTuple")
        return names


def has_pandaroot_branch(path: Path, branch: str) -> bool:
    with _open(path) as file:
        return _pandaroot_tree(file, branch) is not None


def run_record(path: Path) -> str:
    with _open(path) as file:
        return str(file[RECORD_KEY]) if file.keys(filter_name=RECORD_KEY, filter_classname="TObjString") else ""


def _holds_plain_values(branch: Any) -> bool:
    kind = branch.interpretation
    is_numeric = isinstance(kind.content if isinstance(kind, uproot.AsJagged) else kind, Numerical)
    return not branch.branches and (is_numeric or isinstance(kind, uproot.AsStrings))


def _as_batch(arrays: dict[str, Any]) -> Any:
    return pa.record_batch({name: ak.to_arrow(own, extensionarray=False) for name, own in arrays.items()})


class Source:
    def __init__(self, path: Path, table: str) -> None:
        file = _open(path)
        names = _tables_in(file)
        self._table: Any = None if table in names else _pandaroot_tree(file, table)
        prefix = "" if self._table is None else f"{table}."
        if self._table is None and table not in names and len(names) != 1:
            raise InputError(f"{path} has no TTree or RNTuple {table!r}; it has {', '.join(names) or 'none'}")
        if self._table is None:
            self._table = file[table if table in names else names[0]]
        self._is_tree = isinstance(self._table, uproot.TTree)
        if self._is_tree:
            within = (own for own in self._table.values(recursive=True) if own.name.startswith(prefix))
            self._branches = {own.name: own for own in within if _holds_plain_values(own)}
            self.empty = self._read(list(self._branches), 0, 0)
        else:
            fields = [name for name in self._table.keys(recursive=False) if f"{name}.".startswith(prefix)]
            self.empty = self._read(fields, 0, 0)

    def _read(self, fields: list[str], start: int, stop: int) -> Any:
        if self._is_tree:
            return _as_batch({name: self._branches[name].array(entry_start=start, entry_stop=stop) for name in fields})
        return _as_batch({name: self._table[name].array(entry_start=start, entry_stop=stop) for name in fields})

    def _bounds(self, fields: list[str]) -> list[int]:
        """Blocks end where baskets or clusters do, which are unpacked whole."""
        if not self._is_tree:
            return [*(cluster.num_first_entry for cluster in self._table.cluster_summaries), self.count_entries()]
        step = self._table.num_entries_for(BLOCK_SIZE, filter_branch=lambda branch: branch.name in fields)
        bounds = [0]
        for end in self._branches[fields[-1]].entry_offsets[:-1]:
            if end >= bounds[-1] + step:
                bounds.append(int(end))
        return [*bounds, self.count_entries()]

    def count_entries(self) -> int:
        return int(self._table.num_entries)

    def batches(self, fields: list[str], first: int) -> Batches:
        for start, stop in pairwise(self._bounds(fields) if self.count_entries() > 0 else []):
            if stop > max(start, first):
                yield start, stop / self.count_entries(), self._read(fields, start, stop)


class File:
    """A flat TTree for each table, which every version of ROOT reads."""

    def __init__(self, path: Path) -> None:
        self._bytes = path.open("w+b")
        self._file = uproot.recreate(self._bytes)
        self._trees: dict[str, Any] = {}

    def append(self, table: str, columns: dict[str, Any]) -> None:
        if table not in self._trees:
            if unfit := [name for name in columns if set(name) & set("/:[].")]:
                raise InputError(f"a ROOT branch cannot be named {unfit[0]!r}, with one of / : [ ] .")
            types = {name: "string" if isinstance(own, list) else own.dtype for name, own in columns.items()}
            self._trees[table] = self._file.mktree(table, types, title=table)
        if len(next(iter(columns.values()))) > 0:
            self._trees[table].extend(
                {name: ak.Array(own) if isinstance(own, list) else own for name, own in columns.items()}
            )

    def close(self, record: str) -> None:
        self._file[RECORD_KEY] = record
        self._file.close()
        self._bytes.close()
