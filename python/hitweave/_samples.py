"""Simulation, evaluation and geometry."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hitweave import _core
from hitweave._columns import Array, numeric_arrays
from hitweave._hits import carried_by
from hitweave._settings import (
    RecordedPath,
    Settings,
    as_carried,
    changes_carried,
    changes_of,
    flattened,
    overridden,
    with_used,
)
from hitweave._tables import Provenance, Table, Tables, read


def simulate(detector: str, events: int = 1000, *, seed: int = 1, settings: Settings | None = None) -> Tables:
    """Make the table `hits` and its truth, as `hitweave simulate` does for this seed."""
    if events < 0 or seed < 0:
        raise _core.InputError("the number of events and the seed must not be negative")
    flat = flattened(detector, settings)
    tables, (used, hashes, _) = _core.simulate(detector, changes_of(detector, flat), events, seed)
    sample = Tables(tables, detector, with_used(flat, used))
    sample.provenance = Provenance(table_hashes=hashes)
    if used:
        sample["hits"].carried = as_carried(detector, used, {key: hashes[key] for key in used if key in hashes})
    return sample


def geometry(detector: str, *, channels: bool = False, field: bool = False, settings: Settings | None = None) -> Table:
    """The table that `hitweave geometry` writes. An edited one can be the setting `geometry`, or else `field.map`."""
    changes = changes_of(detector, flattened(detector, settings))
    return Table(_core.geometry(detector, changes, channels, field)["geometry"])


class Figure(NamedTuple):
    value: float | None
    unit: str
    samples: Array
    rows: Array
    true_momenta_gev: Array


class Evaluation(NamedTuple):
    figures: dict[str, Figure]
    tables: dict[str, Table]  # the sample's particles


def as_result(result: Any) -> Tables:
    if isinstance(result, str | os.PathLike):
        if not os.path.exists(result):
            raise _core.InputError(f"there is no {os.fspath(result)}")
        return read(result)
    return (
        result if isinstance(result, Tables) else Tables({name: dict(numeric_arrays(result[name])) for name in result})
    )


def settings_for_viewing(result: Tables, settings: Settings | None, detector: str) -> dict[str, Any]:
    """Only the geometry has to be as it was in the run; but some evaluations repeat the run."""
    repeats_run = _core.evaluation_repeats_run(detector)
    recorded = {
        key: str(value)
        if isinstance(value, RecordedPath) and not key.endswith("geometry") and not repeats_run
        else value
        for key, value in flattened(detector, result.settings).items()
    }
    return overridden(recorded, flattened(detector, settings))


def evaluate_in_detail(detector: str, result: Tables, truth: Any, settings: Settings | None = None) -> Evaluation:
    if result.detector not in ("", detector):
        raise _core.InputError(f"this is a result of {result.detector}, not of {detector}")
    changes = changes_of(detector, settings_for_viewing(result, settings, detector))
    found = {name: numeric_arrays(table) for name, table in result.items()}
    sample: Any
    if isinstance(truth, str | os.PathLike):
        sample = os.fspath(truth)
    elif isinstance(truth, Mapping) and "hits" in truth:
        sample = {name: numeric_arrays(table) for name, table in truth.items()}
    else:
        sample = {"hits": numeric_arrays(truth)}
    hits = truth["hits"] if isinstance(truth, Mapping) and "hits" in truth else truth
    carried = changes_carried(detector, carried_by(hits) if _core.evaluation_repeats_run(detector) else {})
    figures, tables = _core.evaluate(
        detector, changes, {**found}, sample, result.source, result.provenance.hit_order, carried
    )
    return Evaluation(
        {
            name: Figure(value, unit, np.array(own), np.array(rows, np.int64), np.array(momenta))
            for name, value, unit, own, rows, momenta in figures
        },
        {name: Table(own) for name, own in tables.items()},
    )


def evaluate(detector: str, result: Any, truth: Any, *, settings: Settings | None = None) -> dict[str, float | None]:
    """The figures of `hitweave evaluate`. The result and the sample may each be tables or a path."""
    figures = evaluate_in_detail(detector, as_result(result), truth, settings).figures
    return {name: own.value if own.unit or own.value is None else int(own.value) for name, own in figures.items()}
