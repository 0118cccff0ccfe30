"""The formats that come through the package. Each must give the result of the plain table."""

import lzma
import os
import pickle
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import awkward as ak
import duckdb
import h5py
import hdf5plugin
import hitweave
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pytest
import uproot
from same_tables import assert_same

FIELD = {"beam.momentum_gev": 8.9}
SET_FIELD = "--set=beam.momentum_gev=8.9"


@pytest.fixture(scope="module")
def frame():
    return hitweave.simulate("ft", 30)["hits"].to_pandas()[["event", "straw", "radius_cm"]].copy()


@pytest.fixture(scope="module")
def expected(frame):
    return hitweave.reconstruct("ft", frame, settings=FIELD)


@pytest.fixture
def plain(source):
    program = source / "build/release/bin/hitweave"
    if not program.exists():
        pytest.skip("the plain command is not built")
    return program


def table_of(frame):
    return pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()


def jagged(frame):
    return {name: ak.unflatten(frame[name].to_numpy(), np.bincount(frame["event"])) for name in ("straw", "radius_cm")}


def write_h5(path, frame, group="hits", **options):
    with h5py.File(path, "w") as file:
        for name in frame:
            file.create_dataset(f"{group}/{name}", data=frame[name].to_numpy(), **options)


def write_records(path, frame):
    with h5py.File(path, "w") as file:
        file.create_dataset("a/b", data=frame.to_records(index=False), compression="lzf")


def write_rntuple(path, arrays):
    with uproot.recreate(path) as file:
        count = len(next(iter(arrays.values())))
        file.mkrntuple("hits", {name: own[: count // 2] for name, own in arrays.items()})
        file["hits"].extend({name: own[count // 2 :] for name, own in arrays.items()})


def write_stream(path, frame):
    with pa.ipc.new_stream(path, table_of(frame).schema) as writer:
        writer.write_table(table_of(frame), 500)


def two_members(pack, frame):
    text = frame.to_csv(index=False).encode()
    return [bytes(pack(part)) for part in (text[:5000], text[5000:])]


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def oddly_typed(frame):
    events = pa.array([Decimal(int(own)) for own in frame["event"]], pa.decimal128(20, 0))
    straws = pa.array(frame["straw"].astype(np.uint64)).dictionary_encode()
    when = pa.array(np.zeros(len(frame), "datetime64[ms]"))
    return pa.table({"Event": events, "when": when, "fTubeID": straws, "radius_cm": frame["radius_cm"]})


WRITERS = {
    "a.parquet": lambda path, frame: frame.to_parquet(path, row_group_size=700),
    "indexed.parquet": lambda path, frame: frame.set_index("event").to_parquet(path),
    "parquet without an ending": lambda path, frame: frame.to_parquet(path),
    "polars.parquet": lambda path, frame: pl.from_pandas(frame).write_parquet(path),
    "lists.parquet": lambda path, frame: ak.to_parquet(ak.Array(jagged(frame)), path, row_group_size=7),
    "records.parquet": lambda path, frame: ak.to_parquet(ak.zip(jagged(frame)), path),
    "a.feather": lambda path, frame: feather.write_feather(frame, path, chunksize=999),
    "plain.arrow": lambda path, frame: feather.write_feather(frame, path, compression="uncompressed"),
    "odd.arrow": lambda path, frame: feather.write_feather(oddly_typed(frame), path),
    "awkward.arrow": lambda path, frame: feather.write_feather(ak.to_arrow_table(ak.Array(jagged(frame))), path),
    "a.arrows": write_stream,
    "a.csv.xz": lambda path, frame: Path(path).write_bytes(bytes(4).join(two_members(lzma.compress, frame))),
    "a.csv.zst": lambda path, frame: Path(path).write_bytes(b"".join(two_members(zstd, frame))),
    "fixed.h5": lambda path, frame: frame.assign(note="text").to_hdf(path, key="df"),
    "fixed, indexed.h5": lambda path, frame: frame.set_index("event").to_hdf(path, key="a/df"),
    "fixed, two levels.h5": lambda path, frame: frame.set_index(["event", "straw"]).to_hdf(path, key="df"),
    "table.h5": lambda path, frame: frame.assign(note="a").to_hdf(
        path, key="df", format="table", complib="blosc", complevel=5
    ),
    "table, indexed.h5": lambda path, frame: frame.set_index("event").to_hdf(path, key="df", format="table"),
    "table, two levels.h5": lambda path, frame: frame.set_index(["event", "straw"]).to_hdf(
        path, key="df", format="table"
    ),
    "lzf.h5": lambda path, frame: write_h5(path, frame, compression="lzf"),
    "zstd.h5": lambda path, frame: write_h5(path, frame, "run1/ft/hits", **hdf5plugin.Zstd()),
    "records.h5": write_records,
    "nested.h5": lambda path, frame: write_h5(path, frame, "run1/ft/hits"),
    "flat.root": lambda path, frame: write_rntuple(path, {name: frame[name].to_numpy() for name in frame}),
    "a:b.root": lambda path, frame: write_rntuple(Path(path), jagged(frame)),
}


def run_files(path, output="out.h5", events=""):
    hitweave.Reconstructor("ft", settings=FIELD).run_files(path, output, events)
    return hitweave.read(output)


@pytest.mark.filterwarnings("ignore::pandas.errors.PerformanceWarning")
@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_plain_result(name, frame, expected):
    WRITERS[name](name, frame)
    assert_same(run_files(name), expected)
    assert run_files(name, events="16:23")["events"]["event"].tolist() == list(range(16, 23))


@pytest.mark.parametrize(
    "name", ["a.parquet", "a.feather", "a.arrows", "a.csv.xz", "a.csv.zst", "table.h5", "flat.root"]
)
def test_a_truncated_file_is_refused(name, frame):
    WRITERS[name](name, frame)
    Path(name).write_bytes(Path(name).read_bytes()[:-700])
    with pytest.raises(hitweave.InputError, match=name):
        run_files(name)
    assert os.listdir() == [name]


@pytest.mark.parametrize(("name", "pack"), [("a.csv.xz", lzma.compress), ("a.csv.zst", zstd)])
def test_a_corrupt_second_member_is_refused(name, pack, frame):
    first, second = two_members(pack, frame)
    Path(name).write_bytes(first + b"junk" + second[4:])
    with pytest.raises(hitweave.InputError, match=f"cannot read {name}"):
        run_files(name)


def test_missing_and_rounded_values(frame):
    def written(**columns):
        pq.write_table(pa.table(dict(frame.items()) | columns), "hits.parquet")
        return "hits.parquet"

    lacks = np.arange(len(frame)) == 5
    events = run_files(written(radius_cm=pa.array(frame["radius_cm"].to_numpy(), mask=lacks)))["events"]
    assert events["n_bad_value"].sum() == 1
    events = run_files(written(straw=pa.array(frame["straw"].to_numpy(), mask=lacks)))["events"]
    assert events["n_unknown_straw"].sum() == 1
    assert run_files(written(event=frame["event"] + 2**60))["events"]["event"][1] == 2**60 + 1
    for event, message in (
        (pa.array(frame["event"].to_numpy(), mask=lacks), "row 5: event is nan"),
        ((frame["event"] + 2**25).astype(np.float32), "float32 cannot tell"),
        (frame["event"].astype(np.uint64) + np.uint64(2**63), "too large"),
        (frame["event"].astype(str), "does not hold plain numbers"),
    ):
        with pytest.raises(hitweave.InputError, match=message):
            run_files(written(event=event))


def test_a_frame_of_pandas_runs_no_code_and_gives_no_codes(frame, expected):
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    frame.to_hdf("trap.h5", key="hits", format="table")
    with h5py.File("trap.h5", "a") as file:
        file["hits"].attrs["info"] = np.bytes_(pickle.dumps(Trap(), 0))
    assert_same(run_files("trap.h5"), expected)
    assert not Path("sprung").exists()
    frame.astype({"straw": "category"}).to_hdf("categories.h5", key="hits", format="table")
    with pytest.raises(hitweave.InputError, match="straw does not hold plain numbers"):
        run_files("categories.h5")


@pytest.mark.parametrize("ending", [".parquet", ".arrow", ".feather", ".root"])
def test_results_are_written_read_merged_and_replaced(ending, frame, expected, command):
    frame.to_parquet("hits.parquet")
    for name, events in (("a", ":11"), ("b", "11:"), ("b", "11:"), ("none", "30:")):
        command("reco", "ft", "hits.parquet", "-o", name + ending, "--events", events, SET_FIELD)
    hitweave.merge(["b" + ending, "a" + ending], "out" + ending)
    assert_same(hitweave.read("out" + ending), expected)
    assert hitweave.read("none" + ending)["tracks"].rows == 0
    assert hitweave.read("out" + ending).settings["beam.momentum_gev"] == 8.9
    if ending != ".root":
        tracks = (pd.read_parquet if ending == ".parquet" else pd.read_feather)(f"out{ending}/tracks{ending}")
        pd.testing.assert_frame_equal(tracks, expected["tracks"].to_pandas())
    assert "would overwrite the input" in command("convert", "hits.parquet", "-o", "hits.parquet", "--force", code=2)


@pytest.mark.parametrize("ending", [".parquet", ".arrow"])
def test_samples_and_single_tables_carry_their_record(ending, command):
    command("simulate", "ft", "-n", 30, "-o", "sample" + ending)
    command("convert", f"sample{ending}/hits{ending}", "-o", "alone" + ending)
    command("convert", f"sample{ending}/hits{ending}", "-o", "alone" + ending)
    assert Path("alone" + ending).is_file()
    assert "a dipole of" in command("reco", "ft", "alone" + ending, "-o", "out")
    assert "efficiency" in command("evaluate", "ft", "out", "--truth", "sample" + ending)
    Path("notes.csv").write_text('n,note\n1,"=a, b"\n')
    command("convert", "notes.csv", "-o", "notes" + ending)
    assert hitweave.read("notes" + ending)["notes"]["note"].tolist() == ["=a, b"]
    feather.write_feather(pa.table({"a": [1]}), "mine" + ending)
    assert "--force" in command("convert", "notes.csv", "-o", "mine" + ending, code=2)


def test_a_users_copy_in_a_result_stays(frame, command):
    frame.to_csv("hits.csv")
    command("reco", "ft", "hits.csv", "-o", "out", SET_FIELD)
    pd.read_csv("out/tracks.csv").to_parquet("out/tracks.parquet")
    Path("out/tracks.csv").unlink()
    command("reco", "ft", "hits.csv", "-o", "out", SET_FIELD)
    assert {"tracks.csv", "tracks.parquet"} <= set(os.listdir("out"))


@pytest.mark.parametrize("ending", [".parquet", ".arrow"])
def test_memory_does_not_grow_with_the_file(ending):
    def peak_bytes(rows):
        columns = {"event": np.arange(rows) // 100, "straw": np.ones(rows, np.int32), "radius_cm": np.zeros(rows, "f")}
        hitweave.Tables({"hits": columns}).write(f"{rows}{ending}")
        script = f"""
import hitweave, re
print(hitweave._core.survey("ft", "{rows}{ending}", True, False, 2)[1])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])"""
        events, peak = map(int, subprocess.check_output([sys.executable, "-c", script]).split())
        assert events == rows // 100
        return 1024 * peak

    assert peak_bytes(30_000_000) - peak_bytes(8_000_000) < 60e6  # the larger has 350 MB more


def test_arrow_tables_go_in_and_come_out_without_a_copy(frame, expected):
    for hits in (
        table_of(frame),
        table_of(frame).to_reader(),
        pl.from_pandas(frame),
        duckdb.from_df(frame),
        ak.to_arrow_table(ak.Array(jagged(frame))),
        ak.to_arrow_table(ak.zip(jagged(frame))),
        ak.to_arrow_table(ak.zip({name: frame[name].to_numpy() for name in frame})),
    ):
        assert_same(hitweave.reconstruct("ft", hits, settings=FIELD), expected)
    tracks = expected["tracks"]
    assert np.shares_memory(pa.table(tracks)["p_gev"].chunk(0).to_numpy(), tracks["p_gev"])
    assert np.shares_memory(pl.DataFrame(tracks)["p_gev"].to_numpy(), tracks["p_gev"])
    assert duckdb.sql("select count(*), max(p_gev) from tracks").fetchall() == [(tracks.rows, tracks["p_gev"].max())]


@pytest.mark.parametrize("name", ["a.parquet", "a.feather", "a.csv.xz", "a.csv.zst", "table.h5", "lzf.h5", "flat.root"])
def test_the_plain_command_names_the_package(name, frame, plain, command):
    WRITERS[name](name, frame)
    assert "Python package" in command("reco", "ft", name, "-o", "out", SET_FIELD, program=plain, code=2)


def test_a_root_file_without_root_says_how_to_get_it(plain, command):
    uproot.recreate("hits.root").close()
    text = command("reco", "ft", "hits.root", "-o", "out", program=plain, code=2)
    assert "make root" in text or "has no TTree" in text


def test_the_reference_files(samples):
    cases = samples / "cases"
    clean = run_files(cases / "ft_hits.csv")
    for name in ("pandas_fixed", "pandas_table", "lzf", "nested"):
        assert_same(run_files(cases / f"hdf5/{name}.h5"), clean)
    assert_same(run_files(cases / "rntuple.root"), run_files(cases / "hdf5/plain.h5"))
