"""No call destroys a file, and none gives wrong physics in silence."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from decimal import Decimal
from functools import partial
from pathlib import Path

import awkward as ak
import hitweave
import hitweave.plots
import numpy as np
import pandas as pd
import pytest

FIELD = {"beam.momentum_gev": 8.9}
reconstruct_ft = partial(hitweave.reconstruct, "ft", settings=FIELD)


@pytest.fixture(scope="module")
def sample():
    return hitweave.simulate("ft", 30)


@pytest.fixture
def bare(sample):
    return pd.DataFrame({name: sample["hits"][name] for name in ("event", "straw", "radius_cm")})


def test_the_field_is_stated_or_carried_by_a_sample(bare):
    for settings in (None, hitweave.default_settings("ft")):
        with pytest.raises(hitweave.InputError, match="the field must be stated"):
            hitweave.reconstruct("ft", bare, settings=settings)
    reconstructor = hitweave.Reconstructor("ft")
    for dipole in (0.5, 2.0):
        own = hitweave.simulate("ft", 5, settings={"field.dipole_tm": dipole})
        own.write("sample")
        for hits in (own["hits"], own["hits"].to_pandas(), "sample/hits.csv", hitweave.read("sample")["hits"]):
            assert reconstructor(hits).settings["field.dipole_tm"] == dipole
    with pytest.raises(hitweave.InputError, match="the field must be stated"):
        reconstructor(bare)
    reconstructor.set_settings({"field.dipole_tm": 0.3})
    reconstructor.set_settings(FIELD)
    assert reconstructor(bare).settings["field.dipole_tm"] == 1.176


def test_an_unhealthy_run_raises_with_its_result_but_not_in_a_trigger(sample):
    sample.write("sample")
    off = {"field.scale": 0}
    reconstructor = hitweave.Reconstructor("ft", settings=off)
    assert reconstructor(sample["hits"]).health.figures["hits_on_tracks"] < 0.2
    calls = (
        partial(hitweave.reconstruct, "ft", sample["hits"], settings=off),
        partial(reconstructor.run_files, "sample", "out.h5"),
        partial(hitweave.merge, ["out.h5"], "merged"),
    )
    for call in calls:
        with pytest.raises(hitweave.HealthError, match="a wrong field") as caught:
            call()
        result = pickle.loads(pickle.dumps(caught.value)).result
        assert result["events"].rows == 30
        assert result.health.verdict == "unhealthy"
    hitweave.reconstruct("ft", sample["hits"], settings=off | {"health.check": False})


def test_writing_spares_inputs_and_what_is_not_its_own(sample, command):
    sample.write("hits.h5")
    os.symlink("hits.h5", "link.h5")
    before = Path("hits.h5").read_bytes()
    read = hitweave.read("hits.h5")
    for tables in (read, hitweave.reconstruct("ft", "hits.h5"), hitweave.reconstruct("ft", read["hits"])):
        for name in ("hits.h5", "link.h5"):
            with pytest.raises(hitweave.InputError, match="would overwrite the input"):
                tables.write(name, force=True)
    result = hitweave.reconstruct("ft", sample["hits"])
    with pytest.raises(hitweave.InputError, match="force"):
        result.write("hits.h5")
    with pytest.raises(hitweave.InputError, match="names a format"):
        result.write("out.npz")
    assert Path("hits.h5").read_bytes() == before
    for _ in range(2):
        result.write("out.h5")
    Path("notes.html").write_text("mine")
    assert "--force" in command("report", "out.h5", "--hits", "hits.h5", "-o", "notes.html", code=2)
    assert "names a format" in command("report", "out.h5", "--hits", "hits.h5", "-o", "page.pdf", code=2)


def test_a_table_given_in_python_is_recorded_by_its_hash(bare, command):
    reconstruct_ft(bare, settings=FIELD | {"mask": {"straw": [40]}}).write("out")
    bare.to_csv("hits.csv", index=False)
    assert "as a table in memory" in command("reco", "ft", "hits.csv", "--config", "out", "-o", "again", code=2)
    Path("mask.csv").write_text("straw\n40\n")
    command("reco", "ft", "hits.csv", "--config", "out", "--mask", "mask.csv", "-o", "again")
    first, again = hitweave.read("out"), hitweave.read("again")
    assert first.provenance.table_hashes == again.provenance.table_hashes != {}
    assert len(first.provenance.input_hashes[0]) == 32
    Path("mask.csv").write_text("straw\n41\n")
    with pytest.raises(hitweave.InputError, match="has changed"):
        reconstruct_ft(bare, settings=again.settings)


@pytest.mark.parametrize("kind", [int, Decimal, str])
def test_large_event_numbers_are_exact(kind, bare):
    numbers = np.array([kind(2**60 + int(event)) for event in bare["event"]], object)
    assert reconstruct_ft(bare.assign(event=numbers))["events"]["event"].tolist() == [2**60 + n for n in range(30)]


@pytest.mark.parametrize(("kind", "first"), [(np.float32, 2**24), (np.float64, 2**53)])
def test_rounded_event_numbers_are_refused(kind, first, bare):
    with pytest.raises(hitweave.InputError, match="cannot tell one number from the next"):
        reconstruct_ft(bare.assign(event=(bare["event"] + first).astype(kind)))


def test_rows_are_grouped_by_run_or_on_purpose(bare):
    expected = reconstruct_ft(bare)["tracks"]["p_gev"]
    two_runs = bare.assign(event=bare["event"] % 15, run=bare["event"] // 15)
    result = reconstruct_ft(two_runs)
    np.testing.assert_array_equal(result["tracks"]["p_gev"], expected)
    assert set(result["track_hits"]["run"]) == {0, 1}
    assert hitweave.plots.Run(result, two_runs).offsets[-1] == len(bare)
    scattered = bare.iloc[np.argsort(bare.groupby("event").cumcount(), kind="stable")]
    for hits in (two_runs.drop(columns="run"), scattered):
        with pytest.raises(hitweave.InputError, match="input.group_rows"):
            reconstruct_ft(hits)
    grouped = reconstruct_ft(scattered, settings=FIELD | {"input.group_rows": True})
    np.testing.assert_array_equal(grouped["tracks"]["p_gev"], expected)


def test_evaluate_refuses_the_same_hits_in_another_order(sample, bare):
    with pytest.raises(hitweave.InputError, match="in another order"):
        hitweave.evaluate("ft", reconstruct_ft(bare.sort_values(["event", "radius_cm"])), sample)


def test_streams_in_slices_or_with_other_clocks():
    stream = hitweave.simulate("stt", 200, settings={"simulate.stream": True})["hits"]
    straws, times = stream["straw"], stream["time_ns"].round().clip(0)
    run = partial(hitweave.reconstruct, "stt", settings=FIELD)
    expected = run({"straw": straws, "time_ns": times})["tracks"]["t0_ns"]

    entries = (times // 50).astype(int)
    flat = {"fTubeID": straws, "fIsochrone": np.zeros(len(times)), "fTimeStamp": times}
    for prefix in ("", "STTSortedHits."):
        sliced = ak.Array({prefix + name: ak.unflatten(own, np.bincount(entries)) for name, own in flat.items()})
        np.testing.assert_array_equal(run(sliced)["tracks"]["t0_ns"], expected)
    with pytest.raises(hitweave.InputError, match="slices of one stream"):
        run(flat | {"event": entries})

    origin = 1_790_000_000 * 10**9
    with pytest.warns(UserWarning, match="counts from the stamp"):
        result = run({"straw": straws, "time_ns": times.astype(np.int64) + origin})
    np.testing.assert_array_equal(result["tracks"]["t0_ns"], expected)
    assert result.time_origin_ns == origin
    with pytest.warns(UserWarning, match=f"restarts at row {len(times)}"):
        assert run({"straw": np.tile(straws, 2), "time_ns": np.tile(times, 2)})["tracks"].rows == 2 * len(expected)
    with pytest.raises(hitweave.InputError, match="float32 is too coarse"):
        run({"straw": straws, "time_ns": (times + 1e9).astype(np.float32)})


def test_ctrl_c_stops_a_long_job_and_leaves_nothing(request):
    # A shell starts its background jobs with SIGINT ignored.
    request.addfinalizer(
        partial(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
    )
    hitweave.simulate("ft", 20000).write("hits.h5")
    reconstructor = hitweave.Reconstructor("ft", backend="cpu", isa="scalar", threads=1, settings=FIELD)
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        reconstructor.run_files(["hits.h5"] * 50, "out.h5")
    assert os.listdir() == ["hits.h5"]
    assert reconstructor.run_files("hits.h5", "out.h5", ":100").verdict == "healthy"


def test_one_thread_means_that_no_other_is_started():
    hitweave.simulate("ft", 3000).write("sample")
    script = """
import hitweave, os
before = len(os.listdir("/proc/self/task"))
reconstructor = hitweave.Reconstructor("ft", backend="cpu", threads=1)
reconstructor.run_files("sample", "out")
reconstructor.run("sample")
print(len(os.listdir("/proc/self/task")) - before)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "0"
