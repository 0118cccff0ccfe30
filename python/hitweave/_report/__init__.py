"""One self-contained HTML page about a result."""

import os
from collections.abc import Sequence

from hitweave import _core, plots
from hitweave._core import InputError
from hitweave._labels import DETECTORS
from hitweave._report import html
from hitweave._report.sections import mask_text, sections_of
from hitweave._run import Run
from hitweave._straws import folder_of_calibration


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
    title = f"{DETECTORS.get(run.detector, run.detector)}: {result}"
    page = html.page(title, sections_of(run, events, calibration), f"This page was made by hitweave {_core.version()}.")
    _core.write_for_report(output, True, inputs, force, page.encode(errors="replace"))
    if mask_output:
        _core.write_for_report(mask_output, False, inputs, force, mask_text(plots.suspect_channels(run)).encode())
