"""Runs the code blocks of the tutorials and the how-to as they stand."""

import json
import re
from pathlib import Path

import pytest


@pytest.fixture
def follow(source, command):
    def run(heading, page="tutorials.md"):
        section = (source / "docs" / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
        printed = ""
        for language, code in re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL):
            printed = command(*{"sh": ["-ec"], "python": ["-c"]}[language], code, program=language)
        return printed

    return run


def test_from_a_root_file_to_a_momentum_plot(follow):
    median = re.match(r"median momentum: (\S+) GeV/c", follow("From a ROOT file to a momentum plot"))[1]
    assert float(median) == pytest.approx(2 / (1 / 2 + 1 / 3), abs=0.05)  # the spectrum is flat in 1/p
    assert Path("momentum.png").read_bytes().startswith(b"\x89PNG")


def test_your_own_straw_geometry(follow):
    figures = json.JSONDecoder().raw_decode(follow("Your own straw geometry"))[0]
    assert figures["efficiency"] > 98
    assert figures["p_resolution"] < 1


def test_from_the_raw_stream_to_a_mass_peak(follow):
    count, mass = re.match(r"(\d+) anti-Lambdas at (\S+) MeV", follow("From the raw stream to a mass peak")).groups()
    assert int(count) > 200
    assert float(mass) == pytest.approx(1115.7, abs=0.6)
    assert Path("peak.png").read_bytes().startswith(b"\x89PNG")


def test_a_first_run_of_the_live_feed(follow):
    assert int(re.match(r"(\d+) tracks", follow("A first run", "live.md"))[1]) > 2000


def test_from_raw_times_to_resolution_and_efficiency(follow):
    printed = follow("From raw times to resolution and efficiency", "calibration.md")
    resolution, efficiency = re.match(r"resolution (\S+) um, efficiency (\S+) %", printed).groups()
    assert float(resolution) == pytest.approx(150, abs=8)  # as simulated
    assert float(efficiency) == pytest.approx(97, abs=0.4)
    headings = re.findall(r"<h2[^>]*>(.*?)</h2>", Path("report.html").read_text())
    assert headings[2:7] == ["Residuals", "Drift times", "Layer efficiency", "Occupancy", "Calibration"]
