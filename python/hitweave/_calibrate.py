"""Calibration and alignment of straw trackers."""

import os
from typing import Any, NamedTuple

import numpy as np

from hitweave import _core
from hitweave._columns import Path
from hitweave._reconstructor import Reconstructor, arrays_of
from hitweave._settings import Settings
from hitweave._tables import Table, Tables


class Calibration(NamedTuple):
    """What `calibrate` has found.

    `settings` are all that `reconstruct` then needs, with the constants as tables. The tables of `figures` show how
    well they fit, and `summary` has the lines that the command prints.
    """

    settings: dict[str, Any]
    figures: Tables
    summary: list[str]


def calibrate(
    detector: str,
    hits: Any,
    output: Path | None = None,
    *,
    settings: Settings | None = None,
    force: bool = False,
    **options: Any,
) -> Calibration:
    """Find the bad straws, the times, the resolution and the alignment of "straws", "ft" or "stt" from raw hits.

    With `output` it also writes the folder of `hitweave calibrate`. Hits that cannot give sound constants raise
    `InputError`, which names the cause. `Reconstructor` describes the hits and the options.
    """
    tracker = Reconstructor(detector, settings=settings, tables=_core.tables_for_calibration(detector), **options)
    own = tracker._as_hits(hits)
    tracker._adopt(own.carried)
    values, constants, figures, summary = tracker._engine.calibrate(
        np.ascontiguousarray(own.offsets, np.uint32),
        arrays_of(own),
        "" if output is None else os.fspath(output),
        [own.source] if own.source else [],
        force,
    )
    found: dict[str, Any] = values | {key: Table(columns) for key, columns in constants.items()}
    return Calibration(found, Tables(figures), summary)
