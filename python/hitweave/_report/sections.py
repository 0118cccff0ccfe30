"""The sections of the page, by their headings."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from hitweave import plots
from hitweave._channels import suspects_in
from hitweave._columns import Array
from hitweave._core import InputError
from hitweave._labels import COUNTS, in_words
from hitweave._report import figures, html
from hitweave._report.captions import caption
from hitweave._report.verdict import all_settings, sentence, verdict
from hitweave._run import Run
from hitweave._straws import STRAW_TRACKERS, has_drift_times
from hitweave._tables import read
from hitweave.plots._quality import momentum_figure
from hitweave.plots._residuals import has_residuals
from hitweave.plots._style import Figure

MOST_ROWS = 50
STATUS_BITS = {1: "bad hits set aside", 2: "too many hits", 4: "too complex", 8: "corrupt raw data"}
CHANNELS = dict.fromkeys(STRAW_TRACKERS, "straws") | {"velo": "channels", "pf": "cells", "tpc": "pad rows"}
CHANNEL_COLUMNS = {"col": "Column", "detid": "Cell"}


def _picture(draw: Callable[[Run], Figure], run: Run) -> str:
    return html.picture(draw(run), caption(draw.__name__, run), draw.__doc__ or "")


def _first_rows(columns: Mapping[str, Array | list[str]]) -> str:
    count = len(next(iter(columns.values())))
    more = html.paragraph(f"These are the first {MOST_ROWS} of {count:,}.") if count > MOST_ROWS else ""
    return html.table(zip(*(column[:MOST_ROWS] for column in columns.values()), strict=True), list(columns)) + more


def _quality(run: Run) -> dict[str, str]:
    if run.truth is None:
        return {}
    measures = run.evaluation.figures
    sections = {"Quality": figures.table_of(measures)}
    if "efficiency" in measures and "ghosts" in measures:
        sections |= {"Efficiency": _picture(plots.efficiency, run), "Ghosts": _picture(plots.ghosts, run)}
    if momentum_figure(run):
        sections["Momentum"] = _picture(plots.momentum_resolution, run)
    if any(name.startswith("pull") and own.value for name, own in measures.items()):
        sections["Pulls"] = _picture(plots.pulls, run)
    return sections


def _flagged(run: Run) -> dict[str, str]:
    status = run.events["status"]
    if not status.any():
        return {}
    causes = [", ".join(text for bit, text in STATUS_BITS.items() if own & bit) for own in status[status != 0]]
    flagged = {name: column[status != 0] for name, column in run.events.items()}
    keys = {name.capitalize(): flagged[name] for name in ("input", "run", "event") if name in flagged}
    counts = {in_words(name, COUNTS): own for name, own in flagged.items() if name.startswith("n_") and own.any()}
    return {"Flagged events": _first_rows({**keys, "Cause": causes, **counts})}


def mask_text(suspects: Mapping[str, Array]) -> str:
    return "".join(",".join(map(str, row)) + "\n" for row in [suspects, *zip(*suspects.values(), strict=True)])


def _occupancy(run: Run) -> str:
    suspects, can_tell_dead = suspects_in(run)
    hot, channels = suspects["is_hot"] != 0, CHANNELS.get(run.detector, "channels")
    finding = f"Of the {channels}, {np.count_nonzero(~hot)} look dead and {np.count_nonzero(hot)} look hot."
    if not can_tell_dead:
        finding += " The run has too few hits to show most dead ones."
    text = _picture(plots.occupancy, run) + html.paragraph(finding)
    if len(hot) == 0:
        return text
    names = {
        in_words(name, CHANNEL_COLUMNS): np.where(own < 0, "all", own.astype(str))
        for name, own in suspects.items()
        if name != "is_hot"
    }
    link = html.download("mask.csv", mask_text(suspects), "Save them as a file for --mask")
    return text + link + _first_rows(names | {"Looks": np.where(hot, "hot", "dead")})


def _displays(run: Run, events: Sequence[int] | None) -> str:
    typical, busiest = run.events["event"][[run.row_of(None), int(np.argmax(run.events["n_hits"]))]]
    remarks = {busiest: "This is the busiest event.", typical: "This is a typical event."}
    if events or run.is_stream:
        remarks = {typical: "These are the first tracks of the stream."} if run.is_stream else {}
    text = ""
    for event in dict.fromkeys(events or (typical, busiest)):
        # The first caption serves for all.
        words = f"{remarks.get(event, '')} {'' if text else caption('event_display', run)}"
        text += html.picture(plots.event_display(run, event), words.strip(), f"Event {event}")
    return text


def _of_straws(run: Run) -> dict[str, str]:
    try:
        sections = {"Residuals": _picture(plots.residuals, run) + _picture(plots.residuals_by_radius, run)}
        if has_drift_times(run):
            sections["Drift times"] = _picture(plots.drift_spectrum, run) + _picture(plots.radius_of_time, run)
    except InputError as cause:
        return {"Residuals": html.paragraph(f"These need the run's conditions, which cannot be loaded: {cause}")}
    return sections | {"Layer efficiency": _picture(plots.layer_efficiency, run)}


def _calibration(run: Run, folder: str) -> str:
    picture = html.picture(plots.calibration(folder), caption("calibration", run))
    return html.bullets([sentence(line) for line in read(folder).provenance.notices]) + picture


def _of_one_detector(run: Run) -> dict[str, str]:
    sections = _quality(run)
    if run.detector == "velo" and "vertices" in run.result:
        sections["Vertices"] = _picture(plots.vertices, run)
    if has_residuals(run) and run.detector in STRAW_TRACKERS:
        sections |= _of_straws(run)
    elif has_residuals(run):
        sections["Residuals"] = _picture(plots.residuals, run)
    return sections | {"Occupancy": _occupancy(run)}


def _of_both_trackers(run: Run, events: Sequence[int] | None) -> dict[str, str]:
    sections = {}
    if "v0s" in run.result:
        sections["Masses"] = _picture(plots.masses, run)
    if run.truth is not None:
        lambdas = {name: own for name, own in run.evaluation.figures.items() if "lambda" in name}
        sections["Lambdas"] = figures.table_of(lambdas)
    for tracker in map(run.tracker, run.trackers):
        if len(tracker.hits["straw"]) > 0:
            own = {"Tracks": _picture(plots.spectra, tracker)} | _of_one_detector(tracker)
            own["Event displays"] = _displays(tracker, events)
            sections |= {f"{tracker.detector.upper()}: {heading}": text for heading, text in own.items()}
    return sections


def sections_of(run: Run, events: Sequence[int] | None, calibration: str | None) -> dict[str, str]:
    sections = {"Verdict": verdict(run)}
    if run.events.rows > 0:
        found = run.found_name.capitalize()
        sections[found] = _picture(plots.spectra, run)
        if run.is_stream:
            sections["A microsecond"] = _picture(plots.stream_display, run)
        else:
            sections[found] += _picture(plots.multiplicity, run)
        sections |= _of_both_trackers(run, events) if run.detector == "panda" else _of_one_detector(run)
        if calibration:
            sections["Calibration"] = _calibration(run, calibration)
        sections |= _flagged(run)
        if run.detector != "panda":
            sections["Event displays"] = _displays(run, events)
    return sections | {"Settings": all_settings(run)}
