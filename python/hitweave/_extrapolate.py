"""Tracks carried to a plane."""

from typing import Any

from hitweave import _core
from hitweave._columns import numeric_arrays, on_host
from hitweave._samples import as_result
from hitweave._settings import Settings, changes_of, flattened, overridden
from hitweave._tables import Table

KEYS = ("run", "event", "track")


def extrapolate(result: Any, *, z_cm: float, settings: Settings | None = None) -> Table:
    """Carry the tracks of `ft` or `stt` through the field and the material to the plane at `z_cm`.

    The result is tables or a path, and brings its own conditions; `settings` change those. The table has a row for each
    track, with the state and its errors in the columns of `ft`'s tracks, and `path_cm`. Where `reached` is 0, these
    are NaN.
    """
    found = as_result(result)
    if not found.detector or "tracks" not in found:
        raise _core.InputError("extrapolate needs a result of reconstruct or read that has the table tracks")
    flat = overridden(flattened(found.detector, found.settings), flattened(found.detector, settings))
    tracks = {name: on_host(column) for name, column in found["tracks"].items()}
    keys = {name: tracks.pop(name) for name in KEYS if name in tracks}
    there = _core.extrapolate(found.detector, changes_of(found.detector, flat), numeric_arrays(tracks), float(z_cm))
    return Table(keys | there["extrapolated"])
