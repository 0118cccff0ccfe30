"""How often each channel fired, and which ones stand out from comparable channels."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hitweave._columns import Array
from hitweave._core import TPC_SECTORS, VELO_SHAPE, pf_current_id
from hitweave._run import Run, look_up
from hitweave._tables import Table

VELO_SENSORS, VELO_COLUMNS, VELO_ROWS = VELO_SHAPE


class Suspicion(NamedTuple):
    """For each channel. It `can_look_dead` if comparable channels have fired often enough."""

    dead: Array
    hot: Array
    can_look_dead: Array


class Occupancy(NamedTuple):
    """`names` has a mask's columns. `place` and `group` lay the channels out as a map."""

    names: dict[str, Array]
    counts: Array
    place: Array
    group: Array
    labels: tuple[str, str]
    suspicion: Suspicion


class Firings(NamedTuple):
    """For each channel. `steady` leaves out bursts, as from a particle that curls within one straw."""

    counts: Array
    steady: Array


def _judge(fired: Firings, low: Array, high: Array) -> Suspicion:
    """Hits come in groups along tracks, so the margins are far wider than Poisson's."""
    can_look_dead = low > 3 * (np.log(max(len(low), 1)) + 5)
    is_hot = fired.steady > 5 * high + 10 * np.sqrt(high) + 20
    return Suspicion(can_look_dead & (fired.counts == 0), is_hot, can_look_dead)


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


def _moments(run: Run) -> Array:
    """For each hit its event, or its microsecond of a stream."""
    if run.is_stream:
        return np.unique(run.hit_times_ns // 1000, return_inverse=True)[1]
    return np.repeat(np.arange(run.events.rows), np.diff(run.offsets))


def _count(ids: Array, fired: Array, moments: Array, *, fires_once: bool = False) -> Firings:
    """A burst is a channel's busiest moment. If it `fires_once`, a burst is all but its first hit of each moment."""
    places, span = look_up(ids, fired), int(moments.max(initial=0)) + 1
    pairs, hits = np.unique(places[places >= 0] * span + moments[places >= 0], return_counts=True)
    counts = np.bincount(pairs // span, hits, len(ids)).astype(np.int64)
    if fires_once:
        return Firings(counts, np.bincount(pairs // span, minlength=len(ids)))
    busiest = np.zeros(len(ids), np.int64)
    np.maximum.at(busiest, pairs // span, hits)
    return Firings(counts, counts - busiest)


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
    fired = _count(wires["straw"], run.hits["straw"], _moments(run), fires_once=not run.is_stream)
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
    low, high = _beside(fired.steady / share, like, place)
    suspicion = _judge(fired, low * share, high * np.maximum(share, 1))
    return Occupancy(
        {"straw": wires["straw"]}, fired.counts, place, layer, ("Straw within its layer", "Layer"), suspicion
    )


def _modules(run: Run) -> Occupancy:
    module = np.arange(VELO_SENSORS // 4)
    fired = _count(module, run.hits["module"], _moments(run))
    suspicion = _judge(fired, *_beside(fired.counts, module % 2, module, reach=3))
    return Occupancy({"module": module}, fired.counts, module // 2, module % 2, ("Station", "Side"), suspicion)


def _sensors(run: Run) -> Occupancy:
    if "sensor" not in run.hits:
        return _modules(run)
    sensor = np.arange(VELO_SENSORS)
    fired = _count(sensor, run.hits["sensor"], _moments(run))
    suspicion = _judge(fired, *_beside(fired.counts, sensor % 8, sensor, reach=3))
    whole = np.full(VELO_SENSORS, -1)
    names = {"sensor": sensor, "col": whole, "row": whole}
    labels = ("Module", "Sensor")
    return Occupancy(
        names, fired.counts, sensor // 4, sensor % 4, labels, suspicion._replace(hot=np.zeros(VELO_SENSORS, bool))
    )


def _cells(run: Run) -> Occupancy:
    cells, is_lit = run.geometry, run.hits["energy_gev"] > 0.5
    ids, places = np.unique(run.hits["detid"][is_lit].astype(np.int64), return_inverse=True)
    renewed = np.array([pf_current_id(int(own)) for own in ids], np.int64)
    known = np.where(look_up(cells["detid"], ids) >= 0, ids, renewed)
    fired = _count(cells["detid"], known[places], _moments(run)[is_lit])
    ring = (cells["ieta"] * 8 + cells["depth"]) * 4 + cells["subdet"]
    suspicion = _judge(fired, *_around(fired.counts, ring))
    labels = ("Ring (ieta)", "Sector (iphi)")
    return Occupancy({"detid": cells["detid"]}, fired.counts, cells["ieta"], cells["iphi"], labels, suspicion)


def _pad_rows(run: Run) -> Occupancy:
    rows = run.geometry.rows
    sector, row = np.divmod(np.arange(TPC_SECTORS * rows), rows)
    lit = run.hits["sector"].astype(np.int64) * 1000 + run.hits["row"].clip(-1, rows)
    fired = _count(sector * 1000 + row, lit, _moments(run))
    suspicion = _judge(fired, *_around(fired.counts, row * 2 + sector // 18))
    return Occupancy({"sector": sector, "row": row}, fired.counts, row, sector, ("Pad row", "Sector"), suspicion)


def _any_channels(run: Run) -> Occupancy:
    """By the hits' first two columns of whole numbers. Without a geometry, only channels that fired are known."""
    names = [name for name, column in run.hits.items() if column.dtype.kind in "iu"][:2]
    lit = [run.hits[name].astype(np.int64) for name in names] or [np.zeros(run.offsets[-1], np.int64)]
    channels, of_hit, counts = np.unique(lit, axis=1, return_inverse=True, return_counts=True)
    fired = _count(np.arange(len(counts)), of_hit.ravel(), _moments(run))
    ranks = [np.unique(own, return_inverse=True)[1] for own in channels]
    place, group = ranks[-1], ranks[0] * (len(ranks) - 1)
    if len(ranks) == 1:
        group, place = np.divmod(place, max(int(np.sqrt(4 * len(counts))), 1))
    labels = [f"{name}, counting those that fired" for name in names[::-1]] + ["Row of channels"] * 2
    suspicion = _judge(fired, *_beside(counts, group, place))
    return Occupancy(dict(zip(names, channels, strict=False)), counts, place, group, (labels[0], labels[1]), suspicion)


OWN_OCCUPANCY = {"ft": _straws, "stt": _straws, "straws": _straws, "velo": _sensors, "pf": _cells, "tpc": _pad_rows}


def occupancy_of(run: Run) -> Occupancy:
    run.require_one_detector()
    return OWN_OCCUPANCY.get(run.detector, _any_channels)(run)


def _hot_pixels(run: Run) -> dict[str, Array]:
    """A pixel is lit in far under 1 % of events, even next to the beam."""
    pixels = np.stack([run.hits[name].astype(np.int64) for name in ("sensor", "col", "row")])
    inside = ((pixels >= 0) & (pixels < np.array(VELO_SHAPE)[:, None])).all(axis=0)
    lit = np.ravel_multi_index(tuple(pixels[:, inside]), VELO_SHAPE)
    flat = np.unique(lit)
    fired = _count(flat, lit, _moments(run)[inside])
    sensors = flat // (VELO_COLUMNS * VELO_ROWS)
    usual = 20 * np.bincount(sensors, fired.counts, VELO_SENSORS)[sensors] / (VELO_COLUMNS * VELO_ROWS)
    hot = _judge(fired, usual, usual).hot
    return dict(zip(("sensor", "col", "row"), np.unravel_index(flat[hot], VELO_SHAPE), strict=True))


def suspects_in(run: Run) -> tuple[dict[str, Array], bool]:
    """The suspect channels, and whether the run is long enough to show most dead ones."""
    own = occupancy_of(run)
    dead, hot, can_look_dead = own.suspicion
    table = {name: column[dead | hot] for name, column in (own.names | {"is_hot": hot.astype(np.uint8)}).items()}
    if run.detector == "velo" and "sensor" in run.hits:
        pixels = _hot_pixels(run)
        pixels["is_hot"] = np.ones(len(pixels["sensor"]), np.uint8)
        table = {name: np.concatenate([column, pixels[name]]) for name, column in table.items()}
    return table, bool(2 * np.count_nonzero(can_look_dead) > len(can_look_dead))


def suspect_channels(run: Run) -> dict[str, Array]:
    """Channels that never fired although comparable ones often did, or that fired five times as often as those.

    The table can be the setting `mask`. Its column `is_hot` tells the two kinds apart.
    """
    return suspects_in(run)[0]
