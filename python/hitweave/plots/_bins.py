"""Bins that suit their values: no outlier sets an axis, and no point stands for a handful of tracks."""

import numpy as np
from matplotlib.axes import Axes

from hitweave._columns import Array
from hitweave.plots._style import plain_log_ticks, whole_ticks

FEWEST_IN_A_POINT = 25


def bulk_of(values: Array) -> tuple[float, float]:
    """The range of all values but the outliers, which lie far beyond the central 98 %."""
    low, high = np.quantile(values, 0.01, method="higher"), np.quantile(values, 0.99, method="lower")
    leeway = (0.25 + 10 / len(values)) * (float(high) - float(low))
    if leeway <= 0:
        return float(values.min()), float(values.max())
    inside = values[(values >= low - leeway) & (values <= high + leeway)]
    return float(inside.min()), float(inside.max())


def edges_for(values: Array, count: int, *, log: bool = False) -> Array:
    """Bins over the bulk of the finite values. Whole numbers get whole bins."""
    values = values[np.isfinite(values) & ((values > 0) | (not log))]
    if len(values) == 0:
        return np.array([1.0, 2.0])
    if log:
        low, high = np.exp(bulk_of(np.log(values)))
        return np.geomspace(low * 0.99, high * 1.01, count + 1)
    low, high = bulk_of(values)
    if values.dtype.kind in "iu":
        step = np.ceil((high - low + 1) / count)
        return np.arange(low - 0.5, high + step, step)
    margin = 1e-3 * (high - low) or 0.5
    return np.linspace(low - margin, high + margin, count + 1)


def label_across(axes: Axes, label: str, values: Array, edges: Array, *, log: bool) -> None:
    axes.set_xlabel(label)
    if log and edges[-1] > 10 * edges[0]:
        axes.set_xscale("log")
        plain_log_ticks(axes.xaxis, edges[0], edges[-1])
    elif values.dtype.kind in "iu":
        whole_ticks(axes.xaxis)


def histogram(axes: Axes, values: Array, label: str, unit: str, *, log: bool = False, most: float = np.inf) -> None:
    """Values above `most` are left out like outliers, and the title counts both."""
    values = values[np.isfinite(values)]
    count = int(np.clip(2.5 * np.sqrt(len(values)), 8, 50))
    counts, edges = np.histogram(values, edges_for(values[values <= most], count, log=log))
    axes.stairs(counts, edges, fill=True, alpha=0.8)
    label_across(axes, label, values, edges, log=log)
    axes.set_ylabel(unit)
    whole_ticks(axes.yaxis)
    if beyond := len(values) - counts.sum():
        axes.set_title(f"{beyond:,} beyond the axis", loc="right", fontsize=9, color="0.35")


def filled_bins(values: Array, edges: Array, fewest: int = FEWEST_IN_A_POINT) -> list[Array]:
    """The places of the values in each bin. A bin with too few is joined with the next, and outliers with the last."""
    places = np.flatnonzero(np.isfinite(values))
    places = places[np.argsort(values[places], kind="stable")]
    cuts = [0]
    for cut in np.searchsorted(values[places], edges[1:-1]):
        if min(cut - cuts[-1], len(places) - cut) >= fewest:
            cuts.append(int(cut))
    return np.split(places, cuts[1:]) if len(places) > 0 else []


def draw_points(axes: Axes, values: Array, bins: list[Array], heights: Array, errors: Array) -> None:
    """Each at the median of its bin, with a bar over nine tenths of the bin's values."""
    low, middle, high = np.reshape([np.quantile(values[own], [0.05, 0.5, 0.95]) for own in bins], (-1, 3)).T
    axes.errorbar(middle, heights, errors, [middle - low, high - middle], fmt="o", elinewidth=1)


def central_68(parts: list[Array]) -> Array:
    """The lower ends of the parts' central 68 %, their medians, and the upper ends."""
    return np.reshape([np.quantile(part, [0.1587, 0.5, 0.8413]) for part in parts], (-1, 3)).T
