"""Settings as Python values."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from hitweave import _core
from hitweave._columns import Array, numeric_arrays

Value: TypeAlias = bool | int | float | str
Settings: TypeAlias = Mapping[str, Any]
Changes: TypeAlias = tuple[dict[str, Value], dict[str, Sequence[tuple[str, Array]]]]


def default_settings(detector: str) -> dict[str, Value]:
    """Every setting with its default. The command `hitweave settings` explains them."""
    return _core.settings(detector, "", [])


def flattened(detector: str, settings: Settings | None, prefix: str = "") -> dict[str, Any]:
    """Groups may be nested dicts, as TOML gives them."""
    flat: dict[str, Any] = {}
    for name, value in (settings or {}).items():
        key = f"{prefix}{name}"
        if isinstance(value, Mapping) and key not in _core.file_settings(detector):
            flat |= flattened(detector, value, key + ".")
        else:
            flat[key] = value.item() if isinstance(value, np.generic) else value
    return flat


def changes_of(detector: str, settings: Settings | None) -> Changes:
    """The plain values, and the tables that stand in for files."""
    changes: Changes = ({}, {})
    for key, value in flattened(detector, settings).items():
        if isinstance(value, bool | int | float | str | os.PathLike):
            changes[0][key] = os.fspath(value) if isinstance(value, os.PathLike) else value
        elif key in _core.file_settings(detector):
            changes[1][key] = numeric_arrays(value)
        else:
            raise _core.InputError(f"{key} must be a single number, text or flag, not {type(value).__name__}")
    return changes
