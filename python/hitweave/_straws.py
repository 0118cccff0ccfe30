"""What the pictures of a straw tracker need besides its tracks."""

import os
from typing import Any

import numpy as np

from hitweave import _core
from hitweave._columns import Array, numeric_arrays
from hitweave._run import Run, look_up
from hitweave._tables import read

STRAW_TRACKERS = ("ft", "stt", "straws")


def has_drift_times(run: Run) -> bool:
    return "drift_time_ns" in run.hits and "radius_cm" not in run.hits and not run.is_stream


def drift_times(run: Run) -> Array:
    """Each hit's time, less its straw's offset."""
    times: Array = run.hits["drift_time_ns"].astype(np.float64)
    offsets = run.condition("drift.offsets")
    if offsets is None:
        return times
    shifted: Array = times - np.append(offsets["offset_ns"], 0)[look_up(offsets["straw"], run.hits["straw"])]
    return shifted


def straw_radii(run: Run, straws: Array) -> Array:
    if "radius_cm" in run.geometry:
        return run.geometry["radius_cm"][look_up(run.geometry["straw"], straws)]
    return np.full(len(straws), run.settings["straw.radius_cm"])


def folder_of_calibration(run: Run) -> str | None:
    """That of `hitweave calibrate` from which the run has its constants, if it is still there."""
    for key in ("drift.offsets", "alignment"):
        name = run.settings.get(key)
        folder = os.path.dirname(name) if isinstance(name, str) and name else ""
        if folder and all(os.path.exists(os.path.join(folder, own)) for own in ("layers.csv", "conditions.toml")):
            return folder
    return None


def figures_of_calibration(calibration: Any) -> dict[str, dict[str, Array]]:
    """From a `Calibration` or its folder."""
    tables = read(calibration) if isinstance(calibration, str | os.PathLike) else calibration.figures
    if "layers" not in tables or "residual_spectrum" not in tables:
        raise _core.InputError("this is no output of calibrate: it lacks the table layers or residual_spectrum")
    return {name: dict(numeric_arrays(tables[name])) for name in ("layers", "residual_spectrum")}
