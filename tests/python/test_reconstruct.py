import gc
import json
import pickle
import threading
from functools import partial

import awkward as ak
import hitweave
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from same_tables import assert_same

SMALL = {
    "ft": (30, {}),
    "stt": (30, {}),
    "panda": (30, {}),
    "straws": (30, {}),
    "velo": (2, {"simulate.format": "table"}),
    "pf": (2, {"simulate.particles": 50}),
    "tpc": (2, {}),
}

FIELD = {"beam.momentum_gev": 8.9}
reconstruct_ft = partial(hitweave.reconstruct, "ft", settings=FIELD)


@pytest.fixture(scope="module")
def hits():
    table = hitweave.simulate("ft", 20)["hits"]
    return {name: table[name] for name in ("event", "straw", "radius_cm")}


def jagged(hits):
    counts = np.bincount(hits["event"])
    return {name: ak.unflatten(hits[name], counts) for name in ("straw", "radius_cm")}


def test_one_velo_reconstructor_gives_each_form_its_own_tables():
    positions = hitweave.simulate("velo", 3, settings={"simulate.format": "hits"})
    pixels = hitweave.simulate("velo", 3)
    reconstructor = hitweave.Reconstructor("velo")
    for _ in range(2):
        found = reconstructor.run(positions["hits"].to_pandas())
        assert list(found) == ["events", "tracks", "track_hits", "vertices"]
        assert list(reconstructor.run(pixels["hits"])) == ["events", "clusters"]
    assert hitweave.evaluate("velo", found, positions)["efficiency"] > 97
    chained = hitweave.reconstruct("velo", pixels["hits"], tables="clusters,tracks,track_hits")
    assert hitweave.evaluate("velo", chained, pixels)["efficiency"] > 97


@pytest.mark.parametrize("detector", hitweave.DETECTORS)
def test_python_and_the_command_agree(detector, command):
    events, settings = SMALL[detector]
    command("simulate", detector, "-n", events, "-o", "sample", *(f"--set={k}={v}" for k, v in settings.items()))
    command("reco", detector, "sample", "-o", "out.h5")
    sample = hitweave.simulate(detector, events, settings=settings)
    assert_same(sample, hitweave.read("sample"))
    result = hitweave.reconstruct(detector, sample["hits"])
    assert result[list(result)[1]].rows > 20
    assert_same(result, hitweave.read("out.h5"))
    figures = json.loads(command("evaluate", detector, "out.h5", "--truth", "sample", "--json"))
    figures = {name: own and pytest.approx(own, rel=1e-4, abs=1e-4) for name, own in figures.items()}
    assert hitweave.evaluate(detector, result, sample) == figures
    assert hitweave.evaluate(detector, "out.h5", "sample") == figures
    result.write("written")
    command("compare", "written", "out.h5")
    assert ak.sum(ak.num(result.to_awkward()[list(result)[1]])) == len(result.to_pandas()[list(result)[1]])


FORMS = {
    "frame": lambda own: pd.DataFrame(own).astype({"straw": "Int64", "radius_cm": "float64"}).assign(note="text"),
    "indexed frame": lambda own: pd.DataFrame(own).set_index("event"),
    "arrow": lambda own: pa.concat_tables([pa.table(own).slice(0, 100), pa.table(own).slice(100)]),
    "lists": lambda own: {name: column.tolist() for name, column in own.items()},
    "records": lambda own: pd.DataFrame(own).to_records(index=False),
    "big-endian": lambda own: {name: column.astype(column.dtype.newbyteorder(">")) for name, column in own.items()},
    "other names": lambda own: {
        "Evt": own["event"],
        "Tube ID": own["straw"],
        "radius_mm": own["radius_cm"].astype(float) * 10,
    },
    "flat awkward": ak.zip,
    "lists of records": lambda own: ak.zip(jagged(own)),
    "records of lists": lambda own: ak.Array(jagged(own)),
    "dict of jagged": jagged,
    "arrow lists": lambda own: pa.table({name: column.tolist() for name, column in jagged(own).items()}),
    "pandaroot": lambda own: ak.Array(
        {
            "FTSHit.fTubeID": jagged(own)["straw"],
            "FTSHit.fIsochrone": jagged(own)["radius_cm"],
            "STTHit.fTubeID": jagged(own)["straw"],
        }
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_container_gives_the_same_result(form, hits):
    assert_same(reconstruct_ft(FORMS[form](hits)), reconstruct_ft(hits))


def test_jagged_input_keeps_empty_events_and_its_own_numbers(hits):
    entries = ak.zip(jagged(hits))[:2]
    entries = ak.concatenate([entries[:1, :0], entries])
    result = reconstruct_ft(ak.Array({"event": [70, 50, 90], "hits": entries}))
    assert result["events"]["event"].tolist() == [70, 50, 90]
    nested = result.to_awkward()
    assert ak.num(nested.tracks).tolist() == [0, *result["events"]["n_tracks"][1:]]
    assert ak.all(nested.tracks.track_hits.event == nested.event)
    assert reconstruct_ft({name: [] for name in hits})["tracks"]["track"].size == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda own: {"event": own["event"], "straw": own["straw"]}, "no column radius_cm"),
        (lambda own: own | {"straw": own["straw"][1:]}, "differ in length"),
        (lambda own: own | {"straw": own["straw"] + 0.5}, "row 0 of column straw"),
        (lambda own: own | {"straw": ["a"] * len(own["straw"])}, "must hold numbers"),
        (lambda own: own | {"event": own["event"] + np.nan}, "no event number"),
        (lambda own: own | {"radius_cm": own["radius_cm"] * 100}, "millimetres"),
        (lambda own: jagged(own) | {"straw": jagged(own)["straw"][:, 1:]}, "in entry 0"),
        (lambda own: own["straw"], "named columns"),
    ],
)
def test_bad_input_names_its_cause(change, message, hits):
    with pytest.raises(hitweave.InputError, match=message):
        reconstruct_ft(change(hits))


def test_missing_and_oversized_values_are_set_aside(hits):
    frame = pd.DataFrame(hits).astype({"straw": "Int64"})
    frame.loc[0, "straw"] = pd.NA
    frame.loc[1, "straw"] = 2**32 + 40
    assert reconstruct_ft(frame)["events"]["n_unknown_straw"][0] == 2


def test_results_outlive_later_runs_and_their_reconstructor(hits):
    reconstructor = hitweave.Reconstructor("ft", settings=FIELD, threads=1, memory="64MB")
    first = reconstructor(hits)
    expected = pickle.loads(pickle.dumps(first))
    reconstructor.set_settings({"field": {"scale": -1}})
    with pytest.raises(ValueError, match="the nearest is field.scale"):
        reconstructor.set_settings({"field.scal": 1})
    for _ in range(3):
        assert reconstructor(hits)["tracks"]["charge"][0] == -expected["tracks"]["charge"][0]
    reconstructor.set_settings({"mask": pd.DataFrame({"straw": hits["straw"][:1]})})
    assert reconstructor(hits)["events"]["n_masked"][0] == 1
    del reconstructor
    gc.collect()
    assert_same(first, expected)


def test_threads_may_share_a_reconstructor(hits):
    reconstructor = hitweave.Reconstructor("ft", settings=FIELD)
    results = []
    threads = [threading.Thread(target=lambda: results.extend(reconstructor(hits) for _ in range(5))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(results) == 20
    for result in results:
        assert_same(result, results[0])


def test_a_stream_in_pieces_gives_the_tracks_of_the_whole():
    stream = hitweave.simulate("stt", 1200, settings={"simulate.stream": True})["hits"].to_pandas()
    reconstructor = hitweave.Reconstructor("stt")
    whole = reconstructor(stream)
    pieces = [reconstructor.push(stream[first : first + 20000]) for first in range(0, len(stream), 20000)]
    assert sum(piece["tracks"].rows for piece in pieces) > 0
    pieces.append(reconstructor.finish())
    for table in ("tracks", "track_hits"):
        joined = pd.concat([piece[table].to_pandas() for piece in pieces], ignore_index=True)
        pd.testing.assert_frame_equal(joined, whole[table].to_pandas())


def test_raw_files_are_read_with_their_labels(command):
    command("simulate", "velo", "-n", 2, "-o", "events.mdf")
    command("reco", "velo", "events.mdf", "-o", "out")
    assert_same(hitweave.reconstruct("velo", "events.mdf"), hitweave.read("out"))
