"""One self-contained HTML page about a result."""

import base64
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np

from hitweave import _core, plots
from hitweave._columns import Array
from hitweave._core import InputError
from hitweave._run import Run
from hitweave._samples import Figure as Measure
from hitweave._straws import STRAW_TRACKERS, folder_of_calibration, has_drift_times
from hitweave._tables import read
from hitweave.plots._quality import has_residuals
from hitweave.plots._style import Figure

MOST_ROWS = 50
MOST_COLUMNS = 12
STATUS_BITS = {1: "bad hits set aside", 2: "too many hits", 4: "too complex", 8: "corrupt raw data"}
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 76em; margin: 2em auto; padding: 0 1em; color: #1b1b1b }
h2 { margin-top: 1.8em; border-bottom: 1px solid #ccc } img { max-width: 100% } p { color: #444 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums } nav a { margin-right: 1em }
th, td { padding: .15em 1.6em .15em 0; text-align: left; border-bottom: 1px solid #eee; overflow-wrap: anywhere }
"""


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _table(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    def line(tag: str, cells: Iterable[Any]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{line('th', header) if header else ''}{''.join(line('td', row) for row in rows)}</table>"


def _first_rows(columns: Mapping[str, Array | list[str]]) -> str:
    count = len(next(iter(columns.values())))
    more = _paragraph(f"These are the first {MOST_ROWS} of {count:,}.") if count > MOST_ROWS else ""
    return _table(list(columns), zip(*(column[:MOST_ROWS] for column in columns.values()), strict=True)) + more


def _data_link(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _image(figure: Figure, description: str) -> str:
    return f'<img alt="{escape(description)}" src="{_data_link("image/png", figure._repr_png_())}">'


def _picture(draw: Callable[[Any], Figure], shown: Run | str) -> str:
    caption = (draw.__doc__ or "").strip()
    return _paragraph(caption) + _image(draw(shown), caption)


def _figures(figures: Mapping[str, Measure]) -> str:
    rows = [
        (name, f"{own.value:,.4g} {own.unit}" if own.unit else f"{own.value:,.0f}")
        for name, own in figures.items()
        if own.value is not None
    ]
    return _table([], rows)


def _quality(run: Run) -> dict[str, str]:
    if run.truth is None:
        return {"Quality": _paragraph("Give --truth for efficiency, ghosts and pulls.")}
    figures = run.evaluation.figures
    sections = {"Quality": _figures(figures)}
    if "efficiency" in figures and "ghosts" in figures:
        sections |= {"Efficiency": _picture(plots.efficiency, run), "Ghosts": _picture(plots.ghosts, run)}
    if any(name.startswith("pull") and own.value for name, own in figures.items()):
        sections["Pulls"] = _picture(plots.pulls, run)
    return sections


def _flagged(run: Run) -> str:
    status = run.events["status"]
    if not status.any():
        return _paragraph("None.")
    columns: dict[str, Array | list[str]] = {name: column[status != 0] for name, column in run.events.items()}
    columns["status"] = [
        ", ".join(text for bit, text in STATUS_BITS.items() if own & bit) for own in status[status != 0]
    ]
    return _first_rows(columns)


def _mask_text(suspects: Mapping[str, Array]) -> str:
    return "".join(",".join(map(str, row)) + "\n" for row in [suspects, *zip(*suspects.values(), strict=True)])


def _occupancy(run: Run) -> str:
    suspects = plots.suspect_channels(run)
    hot = int(suspects["is_hot"].sum())
    text = _picture(plots.occupancy, run) + _paragraph(
        f"{len(suspects['is_hot']) - hot} channels look dead and {hot} hot. "
        "A channel can look dead only where its neighbours have some 40 hits or more."
    )
    if len(suspects["is_hot"]) == 0:
        return text
    link = f'<a download="mask.csv" href="{_data_link("text/csv", _mask_text(suspects).encode())}">'
    return f"{text}<p>{link}Save them as a file for --mask</a></p>{_first_rows(suspects)}"


def _displays(run: Run, events: Sequence[int] | None) -> str:
    typical, busiest = run.events["event"][[run.row_of(None), int(np.argmax(run.events["n_hits"]))]]
    shown = dict.fromkeys(events or (typical, busiest))
    return "".join(_image(plots.event_display(run, own), f"Event {own}") for own in shown)


def _of_straws(run: Run) -> dict[str, str]:
    try:
        sections = {"Residuals": _picture(plots.residuals, run) + _picture(plots.residuals_by_radius, run)}
        if has_drift_times(run):
            sections["Drift times"] = _picture(plots.drift_spectrum, run) + _picture(plots.radius_of_time, run)
    except InputError as cause:
        return {"Residuals": _paragraph(f"These need the run's conditions, which cannot be had: {cause}")}
    return sections | {"Layer efficiency": _picture(plots.layer_efficiency, run)}


def _calibration(folder: str) -> str:
    picture = _picture(plots.calibration, folder)
    return "".join(_paragraph(f"{line[:1].upper()}{line[1:]}.") for line in read(folder).provenance.notices) + picture


def _of_one_detector(run: Run) -> dict[str, str]:
    sections = _quality(run)
    if run.detector == "velo" and "vertices" in run.result:
        sections["Vertices"] = _picture(plots.vertices, run)
    if has_residuals(run) and run.detector in STRAW_TRACKERS:
        sections |= _of_straws(run)
    elif has_residuals(run):
        sections["Residuals"] = _picture(plots.residuals, run)
    return sections | {"Occupancy": _occupancy(run)}


def _of_chain(run: Run, events: Sequence[int] | None) -> dict[str, str]:
    sections = {}
    if "v0s" in run.result:
        sections["Masses"] = _picture(plots.masses, run)
    if run.truth is not None:
        sections["Lambdas"] = _figures({name: own for name, own in run.evaluation.figures.items() if "lambda" in name})
    for tracker in map(run.tracker, run.trackers):
        if len(tracker.hits["straw"]) > 0:
            own = {"Tracks": _picture(plots.spectra, tracker)} | _of_one_detector(tracker)
            own["Event displays"] = _displays(tracker, events)
            sections |= {f"{tracker.detector.upper()}: {heading}": text for heading, text in own.items()}
    return sections


def _page(run: Run, name: str, events: Sequence[int] | None, calibration: str | None) -> str:
    counts = {name: f"{int(column.sum()):,}" for name, column in run.events.items() if name.startswith("n_")}
    totals = {"events": f"{run.events.rows:,}", "flagged": f"{np.count_nonzero(run.events['status']):,}"} | counts
    is_wide = len(totals) > MOST_COLUMNS
    sections = {"Summary": _table([], totals.items()) if is_wide else _table(list(totals), [totals.values()])}
    sections["Summary"] += _paragraph(
        " ".join([f"The run is {run.result.health.verdict}.", *run.result.health.findings])
    )
    if run.events.rows > 0:
        sections["Summary"] += _picture(plots.spectra, run) + (
            "" if run.is_stream else _picture(plots.multiplicity, run)
        )
        if run.is_stream:
            sections["A microsecond"] = _picture(plots.stream_display, run)
        sections |= _of_chain(run, events) if run.detector == "panda" else _of_one_detector(run)
        if calibration:
            sections["Calibration"] = _calibration(calibration)
        sections["Flagged events"] = _flagged(run)
        if run.detector != "panda":
            sections["Event displays"] = _displays(run, events)
    stated = [own for own in run.settings.items() if own[1] is not None and not own[0].startswith("simulate.")]
    sections["Settings"] = _table([], stated)
    title = escape(f"{run.detector}: {name}")
    links = "".join(f'<a href="#s{index}">{heading}</a>' for index, heading in enumerate(sections))
    body = "".join(f'<h2 id="s{index}">{heading}</h2>{text}' for index, (heading, text) in enumerate(sections.items()))
    return (
        f'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{title}</title><style>{STYLE}</style><h1>{title}</h1><nav>{links}</nav>{body}"
        f"{_paragraph(f'hitweave {_core.version()}')}</html>\n"
    )


def write_report(
    result: str,
    hits: list[str],
    output: str,
    *,
    truth: str | None = None,
    events: Sequence[int] | None = None,
    mask_output: str | None = None,
    geometry: str | None = None,
    calibration: str | None = None,
    force: bool = False,
) -> None:
    run = Run(result, hits, truth, settings={"geometry": geometry} if geometry else None)
    files = [run.settings[key] for key in _core.file_settings(run.detector)]
    calibration = calibration or folder_of_calibration(run)
    inputs = [str(path) for path in (result, *hits, truth, calibration, *files) if path]
    if mask_output and os.path.realpath(mask_output) == os.path.realpath(output):
        raise InputError("the page and the mask need different names")
    if mask_output and run.detector == "panda":
        raise InputError(
            "panda has two masks, ft.mask and stt.mask; leave out --mask-output, and save them from the page"
        )
    _core.write_for_report(output, True, inputs, force, None)
    if mask_output:
        _core.write_for_report(mask_output, False, inputs, force, None)
    _core.write_for_report(
        output, True, inputs, force, _page(run, result, events, calibration).encode(errors="replace")
    )
    if mask_output:
        _core.write_for_report(mask_output, False, inputs, force, _mask_text(plots.suspect_channels(run)).encode())
