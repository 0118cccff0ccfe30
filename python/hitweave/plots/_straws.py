"""The times, the resolution and the efficiency of straws."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from hitweave._columns import Array
from hitweave._core import InputError
from hitweave._run import Run
from hitweave._straws import STRAW_TRACKERS, drift_times, figures_of_calibration, has_drift_times, straw_radii
from hitweave.plots._bins import FEWEST_IN_A_POINT
from hitweave.plots._style import Figure, legend_above, panels, styled, whole_ticks

MICROMETRES = 1e4
WELL_INSIDE = 0.85  # of a straw's radius


def _residuals(run: Run, *, fired: bool = False, on_track: bool = False) -> dict[str, Array]:
    run.require_one_detector()
    if run.detector not in STRAW_TRACKERS:
        raise InputError(f"this is drawn for straw trackers, and not for {run.detector}")
    table = run.residuals
    kept = ((table["row"] >= 0) | (not fired)) & ((table["on_track"] != 0) | (not on_track))
    return {name: table[name][kept] for name in table if name not in ("event", "input", "run", "track")}


def _times(run: Run) -> Array:
    if not has_drift_times(run):
        raise InputError("this needs events whose hits have drift_time_ns")
    return drift_times(run)


def _density(axes: Axes, x: Array, y: Array, x_range: tuple[float, float], y_range: tuple[float, float]) -> None:
    counts, x_edges, y_edges = np.histogram2d(x, y, (120, 80), (x_range, y_range))
    norm = LogNorm(1, max(counts.max(), 2))
    axes.pcolormesh(x_edges, y_edges, np.ma.masked_equal(counts.T, 0), norm=norm, cmap="viridis", rasterized=True)


def _in_bins(places: Array, edges: Array, values: Array, least: int = 20) -> tuple[Array, list[Array]]:
    """The middles of the bins that have enough values, and those values."""
    bins = np.searchsorted(edges, places) - 1
    full = [own for own in range(len(edges) - 1) if np.count_nonzero(bins == own) >= least]
    return ((edges[1:] + edges[:-1]) / 2)[full], [values[bins == own] for own in full]


def _drift_range(times: Array) -> tuple[float, float]:
    """Half as much again on either side of the times of hits on tracks."""
    low, high = np.quantile(times, [0.001, 0.999]) if len(times) > 0 else (0.0, 1.0)
    margin = max(high - low, 1) / 2
    return float(low - margin), float(high + margin)


@styled
def drift_spectrum(run: Run) -> Figure:
    """The drift times, after each straw's offset has been subtracted, of all hits and of those on no track."""
    times = _times(run)
    used = np.zeros(len(times), bool)
    used[_residuals(run, fired=True, on_track=True)["row"]] = True
    # The residuals may be those of the first events only.
    seen = np.flatnonzero(used)[-1] + 1 if used.any() else len(times)
    times, used = times[:seen], used[:seen]
    edges = np.linspace(*_drift_range(times[used]), 161)
    figure, (axes,) = panels(1, 3.2)
    axes.stairs(np.histogram(times, edges)[0], edges, fill=True, alpha=0.8, label="All hits")
    axes.stairs(np.histogram(times[~used], edges)[0], edges, color="black", label="On no track")
    axes.set(xlabel="Drift time [ns]", ylabel="Hits")
    legend_above(axes)
    return figure


@styled
def radius_of_time(run: Run) -> Figure:
    """The distance of each track from the wire against the hit's drift time, with the r(t) that the run has used."""
    hits = _residuals(run, fired=True)
    times = _times(run)[hits["row"]]
    radii = straw_radii(run, hits["straw"])
    figure, (axes,) = panels(1, 4)
    low, high = _drift_range(times[hits["on_track"] != 0])
    span = (low + 0.2 * (high - low), high - 0.2 * (high - low))
    _density(axes, times, np.abs(hits["distance_cm"]), span, (0, 1.15 * radii.max(initial=0.1)))
    for index, radius in enumerate(np.unique(radii.round(2))):
        own = radii.round(2) == radius
        middles, values = _in_bins(times[own], np.linspace(*span, 61), hits["radius_cm"][own], least=3)
        axes.plot(middles, [part.mean() for part in values], color="red", lw=1, label=None if index else "r(t) in use")
        legend_above(axes)
    axes.set(xlabel="Drift time [ns]", ylabel="Track's distance from the wire [cm]")
    return figure


@styled
def residuals_by_radius(run: Run) -> Figure:
    """The residuals and their width against the track's distance from the wire."""
    hits = _residuals(run, fired=True)
    reach = float(straw_radii(run, hits["straw"]).max(initial=0.1))
    used = hits["on_track"] != 0
    sigma = MICROMETRES * float(np.median(hits["sigma_cm"][used])) if used.any() else 100
    figure, (left, right) = panels(2, 3.8)
    residual = MICROMETRES * hits["residual_cm"]
    _density(left, hits["distance_cm"], residual, (-reach, reach), (-6 * sigma, 6 * sigma))
    middles, values = _in_bins(hits["distance_cm"][used], np.linspace(-reach, reach, 41), residual[used])
    left.plot(middles, [np.median(part) for part in values], ".", color="red", label="Median")
    left.set(xlabel="Track's distance from the wire [cm]", ylabel="Residual [µm]")
    legend_above(left)
    places, edges = np.abs(hits["distance_cm"][used]), np.linspace(0, reach, 13)
    middles, values = _in_bins(places, edges, residual[used])
    right.plot(middles, [np.quantile(np.abs(part), 0.6827) for part in values], "o", label="Measured")
    middles, values = _in_bins(places, edges, MICROMETRES * hits["sigma_cm"][used])
    right.plot(middles, [np.median(part) for part in values], label="Expected from the errors")
    right.set(xlabel="Distance from the wire [cm]", ylabel="Width of the residuals [µm]", ylim=(0, 2 * sigma))
    legend_above(right)
    return figure


@styled
def layer_efficiency(run: Run) -> Figure:
    """The share of straws that fire when a track crosses them, by layer and by the track's distance from the wire."""
    crossed = _residuals(run)
    share = np.abs(crossed["distance_cm"]) / straw_radii(run, crossed["straw"])
    layers, of_row = np.unique(crossed["layer"], return_inverse=True)
    inside = share < WELL_INSIDE
    counts = np.bincount(of_row[inside], minlength=len(layers))
    is_shown = counts >= np.clip(counts.max(initial=0) // 2, 1, FEWEST_IN_A_POINT)
    figure, (left, right) = panels(2)
    for label, has_hit in ("Fired", crossed["hit"] >= 0), ("Fired, and fits the track", crossed["on_track"] != 0):
        found = np.bincount(of_row[inside], has_hit[inside], len(layers))
        efficiency = found[is_shown] / counts[is_shown]
        error = np.sqrt(efficiency * (1 - efficiency) / counts[is_shown])
        left.errorbar(layers[is_shown], 100 * efficiency, 100 * error, fmt="o")
        middles, values = _in_bins(share, np.linspace(0, 1, 21), has_hit)
        right.plot(middles, [100 * part.mean() for part in values], "o", label=label)
    left.set(xlabel="Layer", ylabel="Efficiency [%]")
    whole_ticks(left.xaxis)
    right.set(xlabel="Distance from the wire / radius of the straw", ylabel="Efficiency [%]")
    legend_above(right)
    return figure


@styled
def calibration(found: Any) -> Figure:
    """The residuals before and after a calibration. `found` is what `calibrate` returns, or its folder."""
    tables = figures_of_calibration(found)
    layers, spectrum = tables["layers"], tables["residual_spectrum"]
    figure, (left, right) = panels(2, 3.6)
    for when, aside in ("before", -0.12), ("after", 0.12):
        middle, width = (MICROMETRES * layers[f"{name}_{when}_cm"] for name in ("median", "width"))
        left.errorbar(layers["layer"] + aside, middle, width, fmt="o")
        right.step(MICROMETRES * spectrum["residual_cm"], spectrum[when], where="mid", label=when.capitalize())
    left.set(xlabel="Layer", ylabel="Median and central 68 % [µm]")
    whole_ticks(left.xaxis)
    right.set(xlabel="Residual [µm]", ylabel="Hits")
    legend_above(right)
    return figure
