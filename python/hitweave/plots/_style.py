"""Figures in one style, which leaves the user's own as it is."""

import io
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib.figure
import matplotlib.style
import mplhep
import numpy as np
from matplotlib.axes import Axes

from hitweave._columns import Array

Arguments = ParamSpec("Arguments")

SIZES = {
    "mathtext.fontset": "dejavusans",
    "font.size": 11,
    "axes.labelsize": 11,
    "axes.titlesize": 11,
    "xtick.labelsize": 10,
    "ytick.labelsize": 10,
    "legend.fontsize": 9,
    "axes.linewidth": 1,
    "lines.markersize": 4,
    "xtick.major.size": 6,
    "ytick.major.size": 6,
    "xtick.minor.size": 3,
    "ytick.minor.size": 3,
}


class Figure(matplotlib.figure.Figure):
    """It is not registered with pyplot, so it needs no closing, and shows itself in a notebook."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    @wraps(draw)
    def wrapper(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Figure:
        with matplotlib.style.context([mplhep.style.ROOT, SIZES]):
            figure = draw(*arguments, **keywords)
            figure.draw_without_rendering()  # ticks take their style when they are first drawn
            return figure

    return wrapper


def panels(count: int, height: float = 3.4, **options: Any) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(11, height), layout="constrained")
    return figure, list(figure.subplots(1, count, squeeze=False, **options)[0])


def edges_for(values: Array, count: int, *, log: bool = False) -> Array:
    """Bins from the least to the greatest finite value. Whole numbers get whole bins."""
    values = values[np.isfinite(values) & ((values > 0) | (not log))]
    if len(values) == 0:
        return np.array([1.0, 2.0])
    low, high = float(values.min()), float(values.max())
    if log:
        return np.geomspace(low * 0.99, high * 1.01, count + 1)
    if values.dtype.kind in "iu":
        step = np.ceil((high - low + 1) / count)
        return np.arange(low - 0.5, high + step, step)
    margin = 1e-3 * (high - low) or 0.5
    return np.linspace(low - margin, high + margin, count + 1)


def histogram(axes: Axes, values: Array, label: str, unit: str, *, log: bool = False) -> None:
    counts, edges = np.histogram(values[np.isfinite(values)], edges_for(values, 50, log=log))
    axes.stairs(counts, edges, fill=True, alpha=0.8)
    axes.set(xlabel=label, ylabel=unit, xscale="log" if log and edges[-1] > 20 * edges[0] else "linear")
