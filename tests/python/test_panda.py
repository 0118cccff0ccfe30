"""Both trackers together, and the Forward Tracker's stream."""

from pathlib import Path

import awkward as ak
import hitweave
import numpy as np
import pytest
from hitweave import plots

STREAM = {"simulate.stream": True}


@pytest.fixture(scope="module")
def stream():
    return hitweave.simulate("panda", 600, settings=STREAM | {"simulate.lambdas": 0.5})


@pytest.fixture(scope="module")
def whole(stream):
    return hitweave.reconstruct("panda", stream["hits"])


def test_pushed_pieces_number_their_rows_as_the_whole_does(stream, whole):
    reconstructor = hitweave.Reconstructor("panda", settings={"field.dipole_tm": 1.176, "field.bz_t": 2})
    hits = stream["hits"]
    pieces = [
        reconstructor.push({name: hits[name][first : first + 9000] for name in ("channel", "time_ns")})
        for first in range(0, hits.rows, 9000)
    ] + [reconstructor.finish()]
    assert sum(piece["v0s"].rows > 0 for piece in pieces) > 2
    for name in set(whole) - {"events"}:
        for column, values in whole[name].items():
            assert np.array_equal(np.concatenate([piece[name][column] for piece in pieces]), values), (name, column)


def test_the_compact_form(stream):
    hits = stream["hits"]
    ticks = np.round(hits["time_ns"] * 16).astype(np.uint32)
    settings = {"beam.momentum_gev": 8.9}
    plain = hitweave.reconstruct("panda", {"channel": hits["channel"], "time_ns": ticks / 16}, settings=settings)
    compact = {"channel": hits["channel"].astype(np.uint16), "tick": ticks}
    result = hitweave.reconstruct("panda", compact, settings=settings)
    assert plain["v0s"].rows > 100
    assert np.array_equal(result["v0s"]["mass_lambda_gev"], plain["v0s"]["mass_lambda_gev"])
    assert np.array_equal(plots.Run(result, compact).hit_times_ns, ticks / 16)


def test_events_nest_and_evaluate():
    sample = hitweave.simulate("panda", 100, settings={"simulate.lambdas": 1})
    result = hitweave.reconstruct("panda", sample["hits"])
    events = result.to_awkward()
    assert ak.all(ak.num(events.v0s) == events.n_v0s)
    assert ak.all(ak.num(events.ft_tracks.ft_track_hits, axis=2) == events.ft_tracks.n_hits)
    assert hitweave.evaluate("panda", result, sample)["antilambda_efficiency"] > 90


def test_a_trackers_view_names_its_own_hits(stream, whole):
    run = plots.Run(whole, stream["hits"], stream)
    for name in ("ft", "stt"):
        tracker = run.tracker(name)
        rows = whole[f"{name}_track_hits"]["hit"]
        assert len(rows) > 1000
        assert np.array_equal(tracker.hit_times_ns[tracker.used], stream["hits"]["time_ns"][rows])
        assert tracker.evaluation.figures["efficiency"].value > 85
    with pytest.raises(hitweave.InputError, match="one tracker at a time"):
        plots.efficiency(run)


def test_the_mass_plot_peaks_at_the_lambda(stream, whole):
    counts, edges, _ = plots.masses(plots.Run(whole, stream["hits"])).axes[0].patches[1].get_data()
    assert edges[np.argmax(counts)] == pytest.approx(1115, abs=2.5)


@pytest.mark.parametrize(
    ("detector", "is_stream", "headings"),
    [
        ("panda", "true", ["A microsecond", "Masses", "Lambdas", "FT: Efficiency", "STT: Residuals"]),
        ("panda", "false", ["Masses", "FT: Event displays", "STT: Occupancy"]),
        ("ft", "true", ["A microsecond", "Efficiency", "Event displays"]),
    ],
)
def test_reports(command, detector, is_stream, headings):
    command("simulate", detector, "-n", "200", "-o", "sample", "--set", f"simulate.stream={is_stream}")
    command("reco", detector, "sample", "-o", "out.h5")
    command("report", "out.h5", "--hits", "sample", "--truth", "sample", "-o", "page.html")
    page = Path("page.html").read_text()
    for heading in headings:
        assert f">{heading}</h2>" in page
