import base64
import json
import re
from pathlib import Path

import hitweave
import numpy as np
import pandas as pd
import pytest
from hitweave import plots

FIELD = "--set=beam.momentum_gev=8.9"


@pytest.mark.parametrize(
    ("detector", "events", "sections"),
    [
        ("ft", 50, ["Efficiency", "Ghosts", "Momentum", "Pulls", "Residuals", "Layer efficiency"]),
        ("stt", 50, ["Efficiency", "Ghosts", "Momentum", "Pulls", "Residuals", "Layer efficiency"]),
        ("velo", 2, []),
        ("pf", 2, []),
        ("tpc", 2, ["Efficiency", "Ghosts", "Momentum", "Pulls", "Residuals"]),
    ],
)
def test_each_detector_gets_a_self_contained_page(detector, events, sections, command):
    command("simulate", detector, "-n", events, "-o", "sample")
    command("reco", detector, "sample", "-o", "out")
    command("report", "out", "--hits", "sample", "--truth", "sample", "-o", "report.html")
    page = Path("report.html").read_text()
    found = "Tracks" if sections else "Clusters"
    expected = ["Verdict", found, "Quality", *sections, "Occupancy", "Event displays", "Settings"]
    assert re.findall(r"<h2[^>]*>(.*?)</h2>", page) == expected
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert "0 look dead and 0 look hot" in page
    above_settings = re.sub(r"<[^>]*>", " ", page[page.index("</nav>") : page.rindex("<h2")])
    assert not re.findall(r"\b(?:n|pull)_\w+|\d\.\d{5,} ?%", above_settings)


def test_the_page_begins_with_the_verdict_its_causes_and_the_conditions(command):
    def top_of_page(*settings, code=0):
        command("reco", "ft", "sample", "-o", "out", *settings, code=code)
        command("report", "out", "--hits", "sample", "-o", "report.html")
        return Path("report.html").read_text().split("<h2")[1]

    command("simulate", "ft", "-n", 100, "-o", "sample")
    sound = top_of_page(FIELD, "--set=material.mass_gev=0.1056584")
    share = hitweave.read("out").health.figures["hits_on_tracks"]
    assert f"The run is healthy.</strong></p><p>{100 * share:.0f} % of the hits are on tracks." in sound
    assert "a dipole of 1.176 T m, for a beam of 8.9 GeV/c" in sound
    assert "<td>beam.momentum_gev</td><td>8.9</td>" in sound
    assert "<td>material.mass_gev</td><td>0.1056584</td>" in sound
    wrong = top_of_page("--set=field.dipole_tm=0", code=3)
    assert "The run is unhealthy" in wrong
    assert re.search(r"<li>[^<]*Likely causes[^<]*a wrong field", wrong)
    assert "health.check has turned the check off" in top_of_page("--set=health.check=false")


@pytest.mark.parametrize(("detector", "events"), [("ft", 50), ("stt", 50), ("velo", 2), ("pf", 2), ("tpc", 2)])
def test_a_detector_that_the_plots_do_not_know_gets_them_all(detector, events):
    sample = hitweave.simulate(detector, events)
    run = plots.Run(hitweave.reconstruct(detector, sample["hits"]), sample["hits"], sample)
    has_tracks = "efficiency" in run.evaluation.figures
    run.detector = "newcomer"
    assert len(plots.suspect_channels(run)["is_hot"]) == 0
    pictures = [plots.spectra, plots.multiplicity, plots.occupancy, plots.event_display]
    for draw in pictures + [plots.efficiency, plots.ghosts, plots.residuals] * has_tracks:
        assert all(axes.has_data() and axes.get_ylabel() + axes.get_xlabel() for axes in draw(run).axes), draw.__name__


@pytest.mark.parametrize(
    ("form", "tables"), [("hits", []), ("mdf", ["--tables=clusters,tracks,track_hits,vertices"]), ("mdf", None)]
)
def test_velo_tracks_get_their_display_and_their_vertices(form, tables, command):
    command("simulate", "velo", "-n", 3, "-o", "sample", f"--set=simulate.format={form}")
    command("reco", "velo", "sample", "-o", "out", *(["--tables=tracks,vertices"] if tables is None else tables))
    command("report", "out", "--hits", "sample", "--truth", "sample", "-o", "report.html")
    headings = re.findall(r"<h2[^>]*>(.*?)</h2>", Path("report.html").read_text())
    assert "Vertices" in headings
    assert ("Efficiency" in headings) == (tables is not None)
    run = plots.Run("out", "sample")
    near = plots.event_display(run, 0).axes[1]
    assert len(near.collections[0].get_segments()) == run.events["n_tracks"][0]
    assert len(near.lines[0].get_xdata()) == run.events["n_vertices"][0]


def test_a_result_with_chosen_tables_gets_the_pictures_that_they_allow(command):
    for detector in ("ft", "stt", "tpc"):
        command("simulate", detector, "-n", 3, "-o", "sample")
        command("reco", detector, "sample", "-o", "out", "--tables", "tracks")
        command("report", "out", "--hits", "sample", "-o", "report.html")
        assert "Residuals" not in Path("report.html").read_text()
    command("reco", "tpc", "sample", "-o", "out", "--tables", "events")
    assert "add it to --tables" in command("report", "out", "--hits", "sample", "-o", "report.html", code=2)


def test_dead_and_hot_straws_become_a_mask_and_names_stay_text(command):
    hits = hitweave.simulate("ft", 6000)["hits"].to_pandas()
    dead = int(hits["straw"].value_counts().index[40])
    noise = pd.DataFrame({"event": np.arange(0, 6000, 2), "straw": 9000, "radius_cm": 0.2})
    bad = pd.DataFrame({"event": [3], "straw": [0], "radius_cm": [0.1]})
    pd.concat([hits[hits["straw"] != dead], noise, bad]).sort_values("event").to_csv("hits.csv", index=False)
    name = "<script>&$x^"
    command("reco", "ft", "hits.csv", "-o", name, FIELD)
    command("report", name, "--hits", "hits.csv", "-o", "report.html", "--mask-output", "mask.csv", "--event", 3)
    mask = pd.read_csv("mask.csv")
    assert dict(zip(mask["straw"], mask["is_hot"], strict=True)) == {dead: 0, 9000: 1}
    page = Path("report.html").read_text()
    assert "<script>" not in page
    assert "<td>3</td><td>bad hits set aside</td>" in page
    assert base64.b64encode(Path("mask.csv").read_bytes()).decode() in page
    masked = hitweave.reconstruct("ft", "hits.csv", settings={"beam.momentum_gev": 8.9, "mask": "mask.csv"})
    assert masked["events"]["n_masked"].sum() >= 3000


@pytest.mark.parametrize(
    ("detector", "events", "dead", "hot"),
    [
        ("velo", 20, {"sensor": 60}, {"sensor": 5, "col": 100, "row": 7}),
        ("tpc", 30, {"sector": 3, "row": 40}, {"sector": 20, "row": 0, "x_cm": 85.2, "y_cm": 1, "z_cm": -9}),
    ],
)
def test_other_detectors_name_their_suspects(detector, events, dead, hot):
    settings = {"simulate.scale": 3} if detector == "tpc" else {}
    hits = hitweave.simulate(detector, events, settings=settings)["hits"].to_pandas()
    hits = hits[~(hits[list(dead)] == pd.Series(dead)).all(axis=1)]
    hits = pd.concat([hits, pd.DataFrame({"event": np.arange(events).repeat(40)} | hot)])
    stated = {"input.group_rows": True} | ({"field.bz_t": -0.5} if detector == "tpc" else {})
    result = hitweave.reconstruct(detector, hits, settings=stated)
    suspects = pd.DataFrame(plots.suspect_channels(plots.Run(result, hits)))
    assert suspects[list(dead)].to_dict("records") == [dead, {key: hot[key] for key in dead}]
    assert suspects["is_hot"].tolist() == [0, 1]
    assert hitweave.reconstruct(detector, hits, settings=stated | {"mask": suspects})["events"]["n_masked"].all()


def test_tracks_without_a_dip_have_no_polar_angle():
    sample = hitweave.simulate("stt", 200, settings={"simulate.min_angle_deg": 9.0, "simulate.max_angle_deg": 14.0})
    result = hitweave.reconstruct("stt", sample["hits"])
    assert 0.05 < result["tracks"]["has_z"].mean() < 0.95
    angles = plots.spectra(plots.Run(result, sample["hits"])).axes[1]
    beyond = int(angles.get_title("right").partition(" ")[0] or 0)
    assert angles.patches[0].get_data().values.sum() + beyond == result["tracks"]["has_z"].sum()


def test_the_efficiency_plot_shows_the_figure_of_evaluate():
    sample = hitweave.simulate("stt", 200, settings={"simulate.efficiency": 0.6})
    result = hitweave.reconstruct("stt", sample["hits"])
    by_multiplicity = plots.efficiency(plots.Run(result, sample["hits"], sample)).axes[-1]
    expected = hitweave.evaluate("stt", result, sample)["efficiency"]
    assert expected < 99
    assert by_multiplicity.lines[0].get_ydata()[-1] == pytest.approx(expected, abs=1)


def test_streams_several_inputs_and_empty_results_are_drawn(command):
    command("simulate", "stt", "-n", 80, "-o", "stream", "--set", "simulate.stream=true")
    command("reco", "stt", "stream", "-o", "out")
    command("report", "out", "--hits", "stream", "--truth", "stream", "-o", "stream.html")
    Path("one.csv").write_text("event,straw,radius_cm\n5,1,0.1\n")
    Path("none.csv").write_text("event,straw,radius_cm\n")
    for inputs in (["one.csv", "none.csv"], ["none.csv"]):
        command("reco", "ft", *inputs, "-o", "out", FIELD)
        command("report", "out", "--hits", *inputs, "-o", "report.html")
        assert f"<td>{len(inputs) - 1}</td>" in Path("report.html").read_text()


def test_wrong_hits_and_overwriting_are_refused(command):
    for seed in (1, 2):
        command("simulate", "ft", "-n", 5, "--seed", seed, "-o", seed)
    command("reco", "ft", "1", "-o", "out")
    assert "are these its hits" in command("report", "out", "--hits", "2", "-o", "report.html", code=2)
    assert "overwrite the input" in command(
        "report", "out", "--hits", "1", "-o", "page.html", "--mask-output", "out/tracks.csv", code=2
    )
    assert "no event 77" in command("report", "out", "--hits", "1", "-o", "report.html", "--event", 77, code=2)
    assert not Path("report.html").exists()


def test_the_compiled_command_hands_report_to_python(command, source):
    program = source / "build/release/bin/hitweave"
    if not program.exists():
        pytest.skip("`make` has not built the command")
    assert "--mask-output" in command("report", "--help", program=program)
    assert "pip install" in command("report", program=program, env={"PATH": ""}, code=2)


def test_a_scan_is_plotted(command):
    command("simulate", "ft", "-n", 5, "-o", "sample")
    text = command("bench", "ft", "sample", "--scan", "batch", "--batch", 100, "--seconds", 0, "--json")
    report = json.JSONDecoder().raw_decode(text)[0]
    one_at_a_time, back_to_back = plots.scan(report).axes[0].lines
    assert one_at_a_time.get_xdata().tolist() == [1, 10, 100]
    assert back_to_back.get_ydata().tolist() == [point["back_to_back_events_per_s"] for point in report["points"]]
