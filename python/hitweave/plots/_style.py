"""Figures in one style, which leaves the user's own as it is."""

import io
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import matplotlib.figure
import matplotlib.style
import mplhep
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import QuadMesh
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, NullLocator, StrMethodFormatter

Arguments = ParamSpec("Arguments")

CHI2_LABEL = "χ² per degree of freedom"
MOST_IN_A_ROW = 5
SIZES = {
    "mathtext.fontset": "dejavusans",
    "font.size": 11,
    "axes.labelsize": 11,
    "axes.titlesize": 11,
    "xtick.labelsize": 10,
    "ytick.labelsize": 10,
    "legend.fontsize": 9,
    "axes.formatter.limits": (-4, 6),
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


def panels(count: int, height: float = 3.4) -> tuple[Figure, list[Axes]]:
    """Side by side, or in several rows if they are many."""
    rows = (count - 1) // MOST_IN_A_ROW + 1
    figure = Figure(figsize=(11, rows * height), layout="constrained")
    grid = figure.add_gridspec(rows, (count - 1) // rows + 1, wspace=0.05)
    return figure, [figure.add_subplot(grid[place]) for place in range(count)]


def legend_above(axes: Axes) -> None:
    """Outside the frame, where it hides nothing."""
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0.1, columnspacing=1.2)


def legend_beside(figure: Figure, title: str) -> None:
    """In a strip of its own, as the layout leaves too little room beside axes of a fixed shape."""
    if any(axes.get_legend_handles_labels()[0] for axes in figure.axes):
        figure.set_layout_engine("constrained", rect=(0, 0, 0.86, 1))
        figure.legend(loc="center right", title=title, title_fontsize=9)


def whole_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_minor_locator(NullLocator())


def plain_log_ticks(axis: Axis, low: float, high: float) -> None:
    """Few enough labels not to touch, written as 0.2 and not as a power of ten."""
    decades = np.log10(high / low)
    if decades < 0.8:
        axis.set_major_locator(MaxNLocator(4))
    else:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 1.5 else (1, 3) if decades < 2.2 else (1,)))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())


def colour_bar(figure: Figure, mesh: QuadMesh, label: str) -> None:
    axis = figure.colorbar(mesh, label=label, pad=0.01).ax.yaxis
    plain_log_ticks(axis, *mesh.get_clim())
