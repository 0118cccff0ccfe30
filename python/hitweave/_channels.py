"""How often each channel fired, and which ones stand out from their like."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hitweave._columns import Array
from hitweave._core import TPC_SECTORS, VELO_SHAPE, pf_current_id
from hitweave._run import Run, look_up
from hitweave._tables import Table

VELO_SENSORS, VELO_COLUMNS, VELO_ROWS = VELO_SHAPE


class Occupancy(NamedTuple):
    """`names` has a mask's columns. `place` and `group` lay the channels out as a map."""

    names: dict[str, Array]
    counts: Array
    place: Array
    group: Array
    labels: tuple[str, str]
    dead: Array
    hot: Array


def _judge(counts: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Hits come in bunches, along tracks, so the margins are far wider than Poisson's."""
    enough = 3 * (np.log(max(len(counts), 1)) + 5)
    return (counts == 0) & (low > enough), counts > 5 * high + 10 * np.sqrt(high) + 20


def _beside(counts: Array, groups: Array, places: Array, reach: int = 12) -> tuple[Array, Array]:
    """The lesser and the greater of what is usual on either side of each channel, within its group."""
    low, high = np.zeros(len(counts)), np.zeros(len(counts))
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        members = members[np.argsort(places[members], kind="stable")]
        windows = sliding_window_view(np.pad(counts[members], reach, mode="reflect"), reach)
        usual = np.quantile(windows, 0.7, axis=1)
        sides = usual[: len(members)], usual[reach + 1 :]
        low[members], high[members] = np.minimum(*sides), np.maximum(*sides)
    return low, high


def _around(counts: Array, groups: Array) -> tuple[Array, Array]:
    """The same where all channels of a group are alike."""
    usual = np.zeros(len(counts))
    for group in np.unique(groups):
        usual[groups == group] = np.median(counts[groups == group])
    return usual, usual


def _count(ids: Array, fired: Array) -> Array:
    places = look_up(ids, fired)
    return np.bincount(places[places >= 0], minlength=len(ids))


def _ranks(groups: Array, order_by: Array) -> Array:
    order = np.lexsort((order_by, groups))
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def _along_rows(wires: Table) -> Array:
    """For each straw, the coordinate in which those of its layer differ most."""
    centres = np.column_stack([wires[name] for name in ("x_cm", "y_cm", "z_cm")])
    places = np.zeros(wires.rows)
    for layer in np.unique(wires["layer"]):
        own = centres[wires["layer"] == layer]
        places[wires["layer"] == layer] = own[:, np.argmax(np.ptp(own, axis=0))]
    return places


def _straws(run: Run) -> Occupancy:
    wires = run.geometry
    counts = _count(wires["straw"], run.hits["straw"])
    if run.detector == "ft":
        # The straws above and below the beam's hole share their x.
        layer = wires["layer_id"]
        place = _ranks(layer, wires["x_cm"].round(1))
        half = np.where(wires["half_length_cm"] < 0.9 * _around(wires["half_length_cm"], layer)[0], 1, 0)
        like = layer * 3 + half * (1 + (wires["y_cm"] > 0))
    elif run.detector == "straws":
        layer = like = wires["layer"]
        place = _ranks(layer, _along_rows(wires))
    else:
        layer = like = wires["layer"]
        place = _ranks(layer, np.arctan2(wires["y_cm"], wires["x_cm"]))
    # Short straws fire less.
    share = wires["half_length_cm"] / _around(wires["half_length_cm"], like)[0]
    low, high = _beside(counts / share, like, place)
    dead, hot = _judge(counts, low * share, high * np.maximum(share, 1))
    return Occupancy({"straw": wires["straw"]}, counts, place, layer, ("Straw within its layer", "Layer"), dead, hot)


def _modules(run: Run) -> Occupancy:
    module = np.arange(VELO_SENSORS // 4)
    counts = _count(module, run.hits["module"])
    dead, hot = _judge(counts, *_beside(counts, module % 2, module, reach=3))
    return Occupancy({"module": module}, counts, module // 2, module % 2, ("Station", "Side"), dead, hot)


def _sensors(run: Run) -> Occupancy:
    if "sensor" not in run.hits:
        return _modules(run)
    sensor = np.arange(VELO_SENSORS)
    counts = _count(sensor, run.hits["sensor"])
    dead, _ = _judge(counts, *_beside(counts, sensor % 8, sensor, reach=3))
    whole = np.full(VELO_SENSORS, -1)
    names = {"sensor": sensor, "col": whole, "row": whole}
    return Occupancy(names, counts, sensor // 4, sensor % 4, ("Module", "Sensor within it"), dead, np.zeros_like(dead))


def _cells(run: Run) -> Occupancy:
    cells = run.geometry
    ids, places = np.unique(run.hits["detid"][run.hits["energy_gev"] > 0.5].astype(np.int64), return_inverse=True)
    renewed = np.array([pf_current_id(int(own)) for own in ids], np.int64)
    counts = _count(cells["detid"], np.where(look_up(cells["detid"], ids) >= 0, ids, renewed)[places])
    ring = (cells["ieta"] * 8 + cells["depth"]) * 4 + cells["subdet"]
    dead, hot = _judge(counts, *_around(counts, ring))
    labels = ("ieta; rechits over 0.5 GeV, all depths", "iphi")
    return Occupancy({"detid": cells["detid"]}, counts, cells["ieta"], cells["iphi"], labels, dead, hot)


def _pad_rows(run: Run) -> Occupancy:
    rows = run.geometry.rows
    sector, row = np.divmod(np.arange(TPC_SECTORS * rows), rows)
    fired = run.hits["sector"].astype(np.int64) * 1000 + run.hits["row"].clip(-1, rows)
    counts = _count(sector * 1000 + row, fired)
    dead, hot = _judge(counts, *_around(counts, row * 2 + sector // 18))
    return Occupancy({"sector": sector, "row": row}, counts, row, sector, ("Pad row", "Sector"), dead, hot)


def _any_channels(run: Run) -> Occupancy:
    """By the hits' first two columns of whole numbers. Without a geometry, only channels that fired are known."""
    names = [name for name, column in run.hits.items() if column.dtype.kind in "iu"][:2]
    fired = [run.hits[name].astype(np.int64) for name in names] or [np.zeros(run.offsets[-1], np.int64)]
    channels, counts = np.unique(fired, axis=1, return_counts=True)
    ranks = [np.unique(own, return_inverse=True)[1] for own in channels]
    place, group = ranks[-1], ranks[0] * (len(ranks) - 1)
    if len(ranks) == 1:
        group, place = np.divmod(place, max(int(np.sqrt(4 * len(counts))), 1))
    labels = [f"{name}, counting those that fired" for name in names[::-1]] + ["Row of channels"] * 2
    dead, hot = _judge(counts, *_beside(counts, group, place))
    return Occupancy(dict(zip(names, channels, strict=False)), counts, place, group, (labels[0], labels[1]), dead, hot)


OWN_OCCUPANCY = {"ft": _straws, "stt": _straws, "straws": _straws, "velo": _sensors, "pf": _cells, "tpc": _pad_rows}


def occupancy_of(run: Run) -> Occupancy:
    run.require_one_detector()
    return OWN_OCCUPANCY.get(run.detector, _any_channels)(run)


def _hot_pixels(run: Run) -> dict[str, Array]:
    """A pixel is lit in far under 1 % of events, even next to the beam."""
    pixels = np.stack([run.hits[name].astype(np.int64) for name in ("sensor", "col", "row")])
    inside = ((pixels >= 0) & (pixels < np.array(VELO_SHAPE)[:, None])).all(axis=0)
    flat, counts = np.unique(np.ravel_multi_index(tuple(pixels[:, inside]), VELO_SHAPE), return_counts=True)
    sensors = flat // (VELO_COLUMNS * VELO_ROWS)
    usual = 20 * np.bincount(sensors, counts, VELO_SENSORS)[sensors] / (VELO_COLUMNS * VELO_ROWS)
    _, hot = _judge(counts, usual, usual)
    return dict(zip(("sensor", "col", "row"), np.unravel_index(flat[hot], VELO_SHAPE), strict=True))


def suspect_channels(run: Run) -> dict[str, Array]:
    """Channels that never fired though their like often did, or that fired five times as often.

    The table can be the setting `mask`. Its column `is_hot` tells the two kinds apart.
    """
    own = occupancy_of(run)
    suspect = own.dead | own.hot
    table = {name: column[suspect] for name, column in own.names.items()} | {
        "is_hot": own.hot[suspect].astype(np.uint8)
    }
    if OWN_OCCUPANCY.get(run.detector) is not _sensors or "sensor" not in run.hits:
        return table
    pixels = _hot_pixels(run)
    pixels["is_hot"] = np.ones(len(pixels["sensor"]), np.uint8)
    return {name: np.concatenate([column, pixels[name]]) for name, column in table.items()}
