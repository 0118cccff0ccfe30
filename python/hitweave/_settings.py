"""Settings as Python values."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from hitweave import _core
from hitweave._columns import Array, numeric_arrays

Value: TypeAlias = bool | int | float | str
Settings: TypeAlias = Mapping[str, Any]
Changes: TypeAlias = tuple[list[tuple[str, Value | Sequence[tuple[str, Array]]]], dict[str, str]]

# The field or the thresholds that hits bring from their sample: `detector`, `settings` and `hashes`.
# It is plain enough for JSON, which pandas asks of a frame's `attrs`.
Carried: TypeAlias = dict[str, Any]


class RecordedPath(str):
    """The name of a file among a record's settings. A run refuses the file unless its table still has this `hash`."""

    hash = ""


def default_settings(detector: str) -> dict[str, Value | None]:
    """Every setting with its default, or with None if it has none. The command `hitweave settings` explains them."""
    return _core.settings(detector, "", [])[0]


def with_hashes(values: Settings, hashes: Mapping[str, str]) -> dict[str, Any]:
    settings = dict(values)
    for key, digest in hashes.items():
        if isinstance(name := settings.get(key, ""), str):
            settings[key] = RecordedPath(name)
            settings[key].hash = digest
    return settings


def flattened(detector: str, settings: Settings | None, prefix: str = "") -> dict[str, Any]:
    """Groups may be nested dicts, as TOML gives them. The keys come in the order in which a TOML file's apply."""
    flat: dict[str, Any] = {}
    for name, value in (settings or {}).items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping) and key not in _core.file_settings(detector):
            flat |= flattened(detector, value, key + ".")
        else:
            flat[key] = value.item() if isinstance(value, np.generic) else value
    return {key: flat[key] for key in sorted(flat)}


def overridden(earlier: Settings, later: Settings) -> dict[str, Any]:
    """The later ones come last, so that a new beam momentum takes back an earlier field."""
    return {key: value for key, value in earlier.items() if key not in later} | dict(later)


def changes_of(detector: str, flat: Settings) -> Changes:
    """The plain values and the tables that stand in for files. None leaves a setting as it is by default."""
    changes: Changes = ([], {key: value.hash for key, value in flat.items() if isinstance(value, RecordedPath)})
    for key, value in flat.items():
        if isinstance(value, bool | int | float | str | os.PathLike):
            changes[0].append((key, os.fspath(value) if isinstance(value, os.PathLike) else value))
        elif value is not None and key in _core.file_settings(detector):
            changes[0].append((key, numeric_arrays(value)))
        elif value is not None:
            raise _core.InputError(f"{key} must be a single number, text or flag, not {type(value).__name__}")
    return changes


def with_used(flat: Settings, used: Settings) -> dict[str, Any]:
    """The settings with the field or the thresholds that a run has used. A table among them stays."""
    stated = {key: value for key, value in used.items() if key in flat or value not in (None, "")}
    return dict(flat) | {
        key: own for key, own in stated.items() if own != "" or isinstance(flat[key], str | os.PathLike)
    }


def as_carried(detector: str, values: Settings, hashes: Mapping[str, str]) -> Carried:
    return {"detector": detector, "settings": dict(values), "hashes": dict(hashes)} if detector else {}


def carried_by_file(path: str) -> Carried:
    detector, (values, hashes) = _core.carried_by(path)
    return as_carried(detector, values, hashes)


def changes_carried(detector: str, carried: Carried) -> Changes:
    if carried.get("detector") != detector:
        return [], {}
    return changes_of(detector, flattened(detector, with_hashes(carried["settings"], carried["hashes"])))
