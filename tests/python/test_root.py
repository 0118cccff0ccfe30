"""ROOT's files through the package, and in the build with ROOT, which `make test-root` names."""

import json
import os
from pathlib import Path

import awkward as ak
import hitweave
import numpy as np
import pandas as pd
import pytest
import uproot

PROGRAM = os.environ.get("HITWEAVE_WITH_ROOT")
FIELD = {"beam.momentum_gev": 8.9}


@pytest.fixture(params=["uproot", "ROOT"])
def with_root(request, command):
    if request.param == "ROOT" and not PROGRAM:
        pytest.skip("HITWEAVE_WITH_ROOT names no build with ROOT")
    how = {"program": PROGRAM, "env": {}} if request.param == "ROOT" else {}

    def run(*words, **options):
        field = {"ft": ["--set=beam.momentum_gev=8.9"], "pf": ["--set=thresholds=2023"]}.get(words[1], [])
        return command(*words, *(field if words[0] == "reco" else []), **how, **options)

    return run


@pytest.fixture
def hits():
    sample = hitweave.simulate("ft", 20)
    sample.write("sample")
    return {name: sample["hits"][name] for name in ("event", "straw", "radius_cm")}


def write_tree(path, name, branches):
    with uproot.recreate(path) as file:
        file.mktree(
            name,
            {key: ak.type(own).content if isinstance(own, ak.Array) else own.dtype for key, own in branches.items()},
        )
        file[name].extend(branches)


def jagged(hits):
    counts = np.bincount(hits["event"])
    return {
        "fTubeID": ak.unflatten(hits["straw"].astype(np.uint16), counts),
        "radius_mm": ak.unflatten(hits["radius_cm"].astype(np.float64) * 10, counts),
    }


@pytest.mark.parametrize("form", ["flat", "jagged", "jagged with numbers"])
def test_trees_are_read_and_written(form, hits, with_root):
    branches = {"flat": hits, "jagged": jagged(hits), "jagged with numbers": jagged(hits) | {"evt": np.arange(20)}}[
        form
    ]
    write_tree("hits.root", "run/any_name", branches)
    assert all(
        line.startswith("hitweave: ") for line in with_root("reco", "ft", "hits.root", "-o", "out.root").splitlines()
    )
    expected = hitweave.reconstruct("ft", hits, settings=FIELD)
    with uproot.open("out.root") as file:
        assert 'detector = "ft"' in file["run.toml"]
        for name, table in expected.items():
            assert file[name].keys() == list(table)
            for column, values in file[name].arrays(library="np").items():
                np.testing.assert_array_equal(values, table[column], strict=True)


def test_root_results_are_evaluated_merged_and_converted(hits, with_root):
    write_tree("hits.root", "hits", jagged(hits))
    with_root("reco", "ft", "sample", "-o", "whole")
    for name, events in (("a.root", ":7"), ("b.root", "7:")):
        with_root("reco", "ft", "hits.root", "-o", name, "--events", events)
    with_root("merge", "b.root", "a.root", "-o", "merged.root")
    with_root("compare", "whole", "merged.root")
    assert json.loads(with_root("evaluate", "ft", "merged.root", "--truth", "sample", "--json"))["efficiency"] > 95
    Path("notes.csv").write_text('n,note\n1,"=a, b"\n')
    with_root("convert", "notes.csv", "-o", "notes.root")
    with_root("compare", "notes.csv", "notes.root")
    assert hitweave.read("notes.root")["notes"]["note"].tolist() == ["=a, b"]
    write_tree("letters.root", "notes", {"n": np.array([1]), "note": ak.Array(["=a, b"])})
    with_root("compare", "notes.csv", "letters.root")


@pytest.mark.parametrize("name", ["ft", "stt", "stream", "velo", "pf", "tpc"])
def test_stored_results_open_whole(name, source, with_root):
    stored = source / "tests/stored/1"
    with_root("compare", stored / name, stored / f"{name}.root")


def test_a_newer_format_is_refused(with_root):
    write_tree("newer.root", "events", {"event": np.arange(2)})
    with uproot.update("newer.root") as file:
        file["run.toml"] = "format_version = 9"
    assert "has format version 9" in with_root("convert", "newer.root", "-o", "out", code=2)


@pytest.mark.parametrize("branch", ["", "STTSortedHits."])
def test_slices_of_time_are_one_stream(branch, with_root):
    sample = hitweave.simulate("stt", 200, settings={"simulate.stream": True})
    stream = sample["hits"]
    counts = np.bincount((stream["time_ns"] // 50).astype(int).clip(0))
    columns = {"fTubeID": stream["straw"], "fIsochrone": np.zeros(stream.rows), "fTimeStamp": stream["time_ns"]}
    write_tree("sliced.root", "pndsim", {branch + name: ak.unflatten(own, counts) for name, own in columns.items()})
    with_root("reco", "stt", "sliced.root", "-o", "out", "--set", "field.bz_t=2")
    hitweave.reconstruct("stt", stream).write("expected")
    with_root("compare", "out", "expected")


def test_a_time_based_production_gives_collisions(with_root):
    hits = hitweave.simulate("panda", 200, settings={"simulate.stream": True, "simulate.t0_efficiency": 0})["hits"]
    branches, kept = {}, hits["channel"] < 65535
    for branch, first in (("FTSSortedHits.", 0), ("STTSortedHits.", 32768)):
        own = kept & (hits["channel"] // 32768 == first // 32768)
        counts = np.bincount((hits["time_ns"][own] // 50).astype(int).clip(0), minlength=400)
        columns = {"fTubeID": hits["channel"][own] - first, "fTimeStamp": hits["time_ns"][own]}
        branches |= {branch + name: ak.unflatten(column, counts) for name, column in columns.items()}
    write_tree("digi.root", "pndsim", branches)
    settings = {"beam.momentum_gev": 8.9}
    forward = hits["channel"] < 32768
    for detector, given, table in (
        ("panda", {"channel": hits["channel"][kept], "time_ns": hits["time_ns"][kept]}, "v0s"),
        ("ft", {"straw": hits["channel"][forward], "time_ns": hits["time_ns"][forward]}, "tracks"),
    ):
        with_root("reco", detector, "digi.root", "-o", detector, "--set", "beam.momentum_gev=8.9")
        expected = hitweave.reconstruct(detector, given, settings=settings)[table]
        assert expected.rows > 50
        assert np.array_equal(hitweave.read(detector)[table]["chi2"].astype(np.float32), expected["chi2"])


def test_a_branch_run_tells_events_apart(hits, with_root):
    write_tree("runs.root", "hits", jagged(hits) | {"event": np.arange(20) % 10, "run": np.arange(20) // 10})
    with_root("reco", "ft", "runs.root", "-o", "out")
    assert hitweave.read("out")["events"]["run"].tolist() == [0] * 10 + [1] * 10


def test_broken_trees_name_their_fault(hits, with_root, request):
    branches = jagged(hits)
    write_tree("uneven.root", "hits", branches | {"fTubeID": branches["fTubeID"][:, 1:]})
    assert "entry 0: radius_cm has" in with_root("reco", "ft", "uneven.root", "-o", "out.root", code=2)
    write_tree("hits.root", "hits", branches)
    assert 'no column detid; the columns are "nfTubeID"' in with_root(
        "reco", "pf", "hits.root", "-o", "out.root", code=2
    )
    whole = Path("hits.root").read_bytes()
    Path("cut.root").write_bytes(whole[: len(whole) // 2])
    assert "truncated" in with_root("reco", "ft", "cut.root", "-o", "out.root", code=2)
    basket = int(uproot.open("hits.root:hits")["radius_mm"].member("fBasketSeek")[0])
    Path("corrupt.root").write_bytes(whole[: basket + 200] + b"\xff" * 300 + whole[basket + 500 :])
    faults = {"ROOT": "entry 0 cannot be read", "uproot": "cannot read corrupt.root as ROOT"}
    fault = faults[request.node.callspec.params["with_root"]]
    assert fault in with_root("reco", "ft", "corrupt.root", "-o", "out.root", code=2)
    assert not Path("out.root").exists()


def test_pandaroot_files_give_the_figures_of_their_tables(samples, with_root):
    folder = samples / "ft/pandaroot_llbar"
    said = with_root("reco", "ft", folder / "digi.root", "-o", "tracks.root")
    assert "a dipole of 1.176 T m" in said
    assert "the run is healthy" in said
    assert "in another order" in with_root("evaluate", "ft", "tracks.root", "--truth", folder, code=2)
    with_root("reco", "ft", folder, "-o", "tables")
    figures = json.loads(with_root("evaluate", "ft", "tracks.root", "--truth", folder / "sim.root", "--json"))
    assert figures == pytest.approx(
        json.loads(with_root("evaluate", "ft", "tables", "--truth", folder, "--json")), abs=0.02
    )
    assert figures["found"] == 22

    arrays = uproot.open(folder / "digi.root")["cbmsim"].arrays(["FTSHit.fTubeID", "FTSHit.fIsochrone"])
    written = pd.DataFrame(uproot.open("tracks.root:tracks").arrays(library="np"))
    pd.testing.assert_frame_equal(hitweave.reconstruct("ft", arrays, settings=FIELD)["tracks"].to_pandas(), written)

    other = samples / "ft/pandaroot_lowfield"
    assert "same production" in with_root("evaluate", "ft", "tracks.root", "--truth", other / "sim.root", code=2)
    with_root("reco", "stt", other / "digi.root", "-o", "stt.root", "--set", "field.bz_t=1")
    figures = json.loads(with_root("evaluate", "stt", "stt.root", "--truth", other / "sim.root", "--json"))
    assert figures["efficiency"] > 90
    assert figures["right_charge"] > 90
