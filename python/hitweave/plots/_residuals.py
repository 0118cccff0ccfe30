"""How far the hits lie from their tracks, layer by layer."""

import numpy as np
from matplotlib.axes import Axes

from hitweave._columns import Array
from hitweave._core import TPC_DOUBLING_DRIFT_CM, TPC_DRIFT_CM, InputError
from hitweave._run import Run
from hitweave._straws import STRAW_TRACKERS
from hitweave._tables import numbered_on_host
from hitweave.plots._bins import central_68
from hitweave.plots._style import Figure, styled, whole_ticks

MICROMETRES = {"cm": 1e4, "mm": 1e3}
LAYER_LABELS = dict.fromkeys(STRAW_TRACKERS, "Layer") | {"tpc": "Pad row"}
FEWEST_IN_A_LAYER = 5


def _hit_errors(run: Run) -> dict[str, Array]:
    """Each used hit's own resolution, by residual column. Where that is not known, the residuals' own width serves."""
    if run.detector != "tpc":
        found = {name: own for name, own in run.result["track_hits"].items() if name.startswith("residual")}
        return {name: np.full(len(own), np.std(own) or 1) for name, own in found.items()}
    diffusion = np.sqrt(1 + (TPC_DRIFT_CM - np.abs(run.hits["z_cm"][run.used])).clip(0) / TPC_DOUBLING_DRIFT_CM)
    return {f"residual_{axis}_cm": run.settings[f"clusters.sigma_{axis}_cm"] * diffusion for axis in "yz"}


def has_residuals(run: Run) -> bool:
    return "residuals" in run.result or any(name.startswith("residual") for name in run.result.get("track_hits", ()))


def _residuals_by_layer(run: Run) -> tuple[Array, dict[str, tuple[Array, Array]]]:
    """The layer of each hit, and each kind of residual with its errors. A layer that is far off has few on tracks."""
    if run.detector in STRAW_TRACKERS:
        own = {name: run.residuals[name][run.residuals["hit"] >= 0] for name in ("layer", "residual_cm", "sigma_cm")}
        return own["layer"], {"residual_cm": (own["residual_cm"], own["sigma_cm"])}
    layers = (
        run.hits["row"][run.used] if run.detector == "tpc" else numbered_on_host(run.found["n_hits"].astype(np.int64))
    )
    return layers, {name: (run.result["track_hits"][name], errors) for name, errors in _hit_errors(run).items()}


def _draw_band(axes: Axes, layers: Array, values: Array, least_reach: float) -> None:
    order = np.argsort(layers, kind="stable")
    present, starts, counts = np.unique(layers[order], return_index=True, return_counts=True)
    is_shown = counts >= min(FEWEST_IN_A_LAYER, counts.max(initial=0))
    parts = np.split(values[order], starts[1:])
    low, middle, high = central_68([parts[place] for place in np.flatnonzero(is_shown)])
    axes.bar(present[is_shown], high - low, 1, low, alpha=0.35, linewidth=0)
    axes.plot(present[is_shown], middle, ".")
    axes.axhline(0, color="0.5", lw=0.8)
    reach = 1.15 * max(np.abs([low, high]).max(initial=0), least_reach)
    axes.set_ylim(-reach, reach)
    whole_ticks(axes.xaxis)


@styled
def residuals(run: Run) -> Figure:
    """For each layer, the median and the central 68 % of the residuals; and the same divided by their errors."""
    run.require_one_detector()
    if not has_residuals(run):
        raise InputError("this result has no table track_hits with residuals")
    layers, kinds = _residuals_by_layer(run)
    across = LAYER_LABELS.get(run.detector, "Place on the track")
    figure = Figure(figsize=(11, 0.6 + 2.6 * len(kinds)), layout="constrained")
    rows = figure.subplots(len(kinds), 2, squeeze=False)
    for (raw, scaled), (column, (values, errors)) in zip(rows, kinds.items(), strict=True):
        name, _, unit = column.rpartition("_")
        name = name.replace("_", " in ").capitalize()
        _draw_band(raw, layers, MICROMETRES.get(unit, 1) * values, 1e-3)
        _draw_band(scaled, layers, values / errors, 1.3)
        raw.set(xlabel=across, ylabel=f"{name} [µm]")
        scaled.set(xlabel=across, ylabel=f"{name} / {'its error' if run.detector in LAYER_LABELS else 'RMS'}")
        for level in (-1, 1):
            scaled.axhline(level, color="0.3", lw=0.8, ls="--")
    return figure
