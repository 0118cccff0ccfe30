"""Chosen tables, several devices, and arrays in device memory."""

import sys
import types

import hitweave
import numpy as np
import pytest

FIELD = {"field.dipole_tm": 1.176}


def assert_same(table, expected):
    assert list(table) == list(expected)
    for name, column in table.to_pandas().items():
        assert column.dtype == expected[name].dtype, name
        assert np.array_equal(column, expected[name], equal_nan=True), name


@pytest.fixture(scope="module")
def hits():
    sample = hitweave.simulate("ft", 200, settings=FIELD)["hits"]
    return {name: sample[name] for name in ("event", "straw", "radius_cm")}


@pytest.fixture(scope="module")
def whole(hits):
    return hitweave.reconstruct("ft", hits, settings=FIELD, backend="cpu")


@pytest.mark.parametrize("table", ["events", "tracks", "track_hits"])
def test_only_the_chosen_tables_are_there_with_their_keys(hits, whole, table, tmp_path):
    result = hitweave.reconstruct("ft", hits, settings=FIELD, tables=[table])
    assert set(result) == {"events", table}
    assert_same(result[table], whole[table])
    assert result.health == whole.health
    result.write(tmp_path / "out.h5")
    assert set(hitweave.read(tmp_path / "out.h5")) == {"events", table}


def test_tables_and_devices_are_lists_or_the_commands_text(hits, whole):
    for device in ([0, 0], "0,0", "all", np.int64(0)):
        result = hitweave.reconstruct("ft", hits, settings=FIELD, device=device, tables="tracks, events")
        assert_same(result["tracks"], whole["tracks"])
    assert result.to_awkward().tracks.p_gev[0, 0] == whole["tracks"]["p_gev"][0]
    with pytest.raises(hitweave.InputError, match="choose from events, tracks, track_hits"):
        hitweave.Reconstructor("ft", settings=FIELD, tables=["vertices"])


def test_a_stream_numbers_its_tracks_without_their_table():
    stream = hitweave.simulate("stt", 600, settings={"simulate.stream": True})["hits"]
    expected = hitweave.reconstruct("stt", stream)["track_hits"]["track"]
    reconstructor = hitweave.Reconstructor("stt", settings={"field.bz_t": 2.0}, tables=["track_hits"])
    halves = zip(*(np.array_split(stream[name], 2) for name in ("straw", "time_ns")), strict=True)
    results = [reconstructor.push({"straw": straw, "time_ns": time}) for straw, time in halves]
    results.append(reconstructor.finish())
    assert np.array_equal(np.concatenate([own["track_hits"]["track"] for own in results]), expected)


def stand_in():
    """NumPy arrays that claim to be on a GPU, in a module like CuPy. The CPU back end reads them in place."""
    module = types.ModuleType("standin")

    class Array(np.ndarray):
        __module__ = "standin"

        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, stream=None):
            return np.asarray(self).__dlpack__()

        def get(self):
            return np.array(self)

    def on_device(function):
        def call(*arguments, **keywords):
            found = function(*arguments, **keywords)
            return tuple(own.view(Array) for own in found) if isinstance(found, tuple) else found.view(Array)

        return call

    for name in ("asarray", "ascontiguousarray", "arange", "cumsum", "searchsorted", "where", "from_dlpack"):
        setattr(module, name, on_device(getattr(np, name)))
    for name in ("int32", "int64", "uint32", "float32", "float64"):
        setattr(module, name, getattr(np, name))
    module.cuda = types.SimpleNamespace(get_current_stream=lambda: types.SimpleNamespace(ptr=0))
    return module


@pytest.fixture(params=["standin", "cupy", "torch"])
def card(request, monkeypatch):
    """How an array gets onto the device, and the back end that reads it there."""
    if request.param == "standin":
        monkeypatch.setitem(sys.modules, "standin", stand_in())
        return sys.modules["standin"].asarray, "cpu"
    if not any(own.backend == "cuda" and not own.problem for own in hitweave.devices()):
        pytest.skip(f"{request.param} needs a GPU")
    library = pytest.importorskip(request.param)
    return (library.asarray if request.param == "cupy" else lambda own: library.tensor(own, device="cuda")), "cuda"


def test_arrays_on_the_device_give_a_result_that_stays_there(hits, whole, card, tmp_path):
    put, backend = card
    given = {name: put(own) for name, own in hits.items()}
    result = hitweave.reconstruct("ft", given, settings=FIELD, backend=backend)
    assert result.health == whole.health
    for name, table in whole.items():
        assert all(type(column) is type(given["straw"]) for column in result[name].values())
        assert_same(result[name], table)
    result.write(tmp_path / "out")
    assert hitweave.read(tmp_path / "out").health.verdict == "healthy"


def test_device_arrays_may_have_other_types_units_and_offsets_of_their_own(hits, card):
    put, backend = card
    reconstructor = hitweave.Reconstructor("ft", settings=FIELD, backend=backend, tables=["tracks"])
    straws = hits["straw"].astype(np.int64)
    straws[5] += 2**32
    columns = {"tube_id": straws, "radius_mm": hits["radius_cm"].astype(np.float64) * 10}
    expected = reconstructor.run(columns | {"event": hits["event"]})
    assert expected["events"]["n_unknown_straw"].sum() == 1

    numbers, starts = np.unique(hits["event"], return_index=True)
    with_gaps = {name: put(np.repeat(own, 2))[::2] for name, own in columns.items()}
    results = [reconstructor.run(hitweave.Hits(with_gaps, put(np.append(starts, len(straws))), numbers)) for _ in "ab"]
    momenta = results[0]["tracks"]["p_gev"]
    assert_same(results[1]["tracks"], expected["tracks"])
    # A column keeps its memory from later batches when its result is gone.
    del results
    reconstructor.run({name: put(own[::-1].copy()) for name, own in hits.items()})["tracks"]["p_gev"]
    assert momenta.tolist() == expected["tracks"]["p_gev"].tolist()


def test_mistakes_in_device_arrays_are_named(hits, card):
    put, backend = card
    reconstructor = hitweave.Reconstructor("ft", settings=FIELD, backend=backend)
    given = {name: put(own) for name, own in hits.items()}
    for change, message in [
        ({"straw": hits["straw"]}, "straw is in host memory"),
        ({"straw": put(hits["straw"].astype(np.float32))}, "must have an integer type"),
        ({"straw": put(hits["straw"][1:])}, "differ in length"),
        ({"event": put(hits["event"] % 7)}, "has rows in two places"),
        ({"radius_cm": put(hits["radius_cm"] * 1000)}, "millimetres"),
    ]:
        with pytest.raises(hitweave.InputError, match=message):
            reconstructor.run(given | change)["tracks"]
    with pytest.raises(hitweave.InputError, match="must begin at 0"):
        reconstructor.run(hitweave.Hits(given, put(np.array([0, 9, 3])), np.arange(2)))["tracks"]
    with pytest.raises(hitweave.InputError, match="a stream is cut"):
        stream = {"straw": given["straw"], "time_ns": put(np.zeros(len(hits["straw"])))}
        hitweave.reconstruct("stt", stream, settings={"field.bz_t": 2.0}, backend=backend)
