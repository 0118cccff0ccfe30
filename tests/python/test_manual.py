"""Runs the manual's examples as they stand. CONTRIBUTING.md has the rules."""

import json
import re
import runpy
from pathlib import Path
from typing import NamedTuple

import hitweave
import pytest

SOURCE = Path(__file__).resolve().parents[2]
PAGES = {page.stem: page.read_text() for page in sorted([*SOURCE.glob("*.md"), *SOURCE.glob("docs/*.md")])}
BLOCK = re.compile(r"(?:<!-- (needs|tested by): (.+) -->\n)?```(\w*)\n((?:.*\n)*?)```")


class Block(NamedTuple):
    excuse: str
    reason: str
    language: str
    code: str


def blocks_in(text):
    return [Block(*found) for found in BLOCK.findall(text)]


def runs_here(block):
    return block.language in ("sh", "python") and not block.excuse


def section(page, heading):
    return PAGES[page].split(f"\n## {heading}\n")[1].split("\n## ")[0]


@pytest.fixture
def follow(command):
    """Returns what each block has printed."""

    def run(text):
        printed = []
        for block in filter(runs_here, blocks_in(text)):
            Path("example").write_text(block.code)
            printed.append(command(*["-e"] * (block.language == "sh"), "example", program=block.language))
        return printed

    return run


# The tests below run these, and also check what they print.
CHECKED = ("tutorials", "live", "calibration")


@pytest.mark.parametrize(
    "page", [name for name, text in PAGES.items() if name not in CHECKED and any(map(runs_here, blocks_in(text)))]
)
def test_the_examples_of_a_page_run(page, follow):
    assert not any("warning" in printed.lower() for printed in follow(PAGES[page]))


@pytest.mark.parametrize("page", PAGES)
def test_no_example_escapes_the_tests(page):
    def lines_of(text):
        return "\n".join(line.strip() for line in text.strip().splitlines())

    assert not re.search(r"\n\n {4}", BLOCK.sub("", PAGES[page])), "an indented block has no language"
    sources = [path for path in SOURCE.glob("examples/*/*") if path.suffix in (".cpp", ".cu", ".txt")]
    examples = [lines_of(path.read_text()) for path in sources]
    for block in blocks_in(PAGES[page]):
        assert block.language in ("sh", "python", "cpp", "cmake", "json", "text")
        if block.language in ("cpp", "cmake"):
            parts = [lines_of(part) for part in block.code.split("// ...")]
            assert any(all(part in example for part in parts) for example in examples), block.code
        if block.language == "json":
            json.loads(block.code)
        if block.excuse == "tested by":
            assert (SOURCE / block.reason).exists()


def test_the_named_targets_of_make_exist():
    targets = re.search(r"^\.PHONY: (.+)", (SOURCE / "Makefile").read_text(), re.MULTILINE)[1].split()
    named = {
        name for text in PAGES.values() for name in re.findall(r"(?:`|^)make ([a-z-]+)\b(?!=)", text, re.MULTILINE)
    }
    assert "test" in named
    assert named <= set(targets)


def test_the_reference_has_every_public_name():
    python, cpp = ((SOURCE / "docs/site" / name).read_text().split() for name in ("python.rst", "cpp.rst"))
    assert set(hitweave.__all__) - {"DETECTORS"} <= set(python)
    assert {header.name for header in SOURCE.glob("include/hitweave/*.h*")} <= set(cpp)


def test_the_examples_that_need_more_than_this_machine():
    needs = {block.reason for text in PAGES.values() for block in blocks_in(text) if block.excuse == "needs"}
    pytest.skip("the manual's examples that need " + ", or ".join(sorted(own.split(";")[0] for own in needs)))


def test_the_drawings_are_those_of_the_script(monkeypatch):
    monkeypatch.setattr("sys.argv", ["drawings.py", "."])
    runpy.run_path(str(SOURCE / "docs/site/drawings.py"), run_name="__main__")
    drawn = {path.name for path in Path().glob("*.png")}
    assert drawn == {path.name for path in SOURCE.glob("docs/images/*.png")} - {"speed.png", "pile_up.png"}


def test_from_a_root_file_to_a_momentum_plot(follow):
    printed = follow(section("tutorials", "From a ROOT file to a momentum plot"))
    median = re.match(r"median momentum: (\S+) GeV/c", printed[1])[1]
    assert float(median) == pytest.approx(2 / (1 / 2 + 1 / 3), abs=0.05)  # the spectrum is flat in 1/p
    assert Path("momentum.png").read_bytes().startswith(b"\x89PNG")
    assert Path("tracks.root").exists()


def test_your_own_straw_geometry(follow):
    figures = json.JSONDecoder().raw_decode(follow(section("tutorials", "Your own straw geometry"))[-1])[0]
    assert figures["efficiency"] > 98
    assert figures["p_resolution"] < 1


def test_from_the_raw_stream_to_a_mass_peak(follow):
    printed = follow(section("tutorials", "From the raw stream to a mass peak"))[-1]
    count, mass = re.match(r"(\d+) anti-Lambdas at (\S+) MeV", printed).groups()
    assert int(count) > 200
    assert float(mass) == pytest.approx(1115.7, abs=0.6)
    assert Path("peak.png").read_bytes().startswith(b"\x89PNG")


def test_the_live_feed(follow):
    replayed, produced, _keys = follow(PAGES["live"])
    tracks = int(re.match(r"(\d+) tracks", replayed)[1])
    assert tracks > 2000
    assert sum(map(int, re.findall(r"^(\d+) tracks", produced, re.MULTILINE))) == tracks


def test_from_raw_times_to_resolution_and_efficiency(follow):
    printed = follow(PAGES["calibration"])[-1]
    resolution, efficiency = re.match(r"resolution (\S+) um, efficiency (\S+) %", printed).groups()
    assert float(resolution) == pytest.approx(150, abs=8)  # as simulated
    assert float(efficiency) == pytest.approx(97, abs=0.4)
    headings = re.findall(r"<h2[^>]*>(.*?)</h2>", Path("report.html").read_text())
    assert headings[2:7] == ["Residuals", "Drift times", "Layer efficiency", "Occupancy", "Calibration"]
