"""What can be drawn of any detector from its columns' names and types alone."""

from collections.abc import Mapping

import numpy as np

from hitweave._columns import Array
from hitweave._labels import axis_label
from hitweave._run import Run
from hitweave.plots._style import Figure, panels

KEYS = ("event", "input", "run", "track")
ERRORS = ("sigma_", "cov_", "corr_")


def main_quantities(table: Mapping[str, Array], most: int = 4) -> dict[str, Array]:
    """The first columns that are no keys and no errors, and that vary; measurements before counts."""
    names = [
        name for name in table if name not in KEYS and not name.startswith(ERRORS) and table[name].dtype.kind != "O"
    ]
    names.sort(key=lambda name: (len(np.unique(table[name][:1000])) < 2, table[name].dtype.kind != "f"))
    return {axis_label(name): table[name] for name in names[:most]}


def event_display(run: Run, row: int) -> Figure:
    """The hits by their position or else their first columns, coloured by track; and what was found."""
    figure, (left, right) = panels(2, 4.6)
    first, last = run.offsets[row : row + 2]
    places = [name for name in run.hits if name.endswith(("_cm", "_mm"))]
    names = places[-2:] if len(places) > 1 else list(run.hits)
    across = run.hits[names[0]][first:last]
    up = run.hits[names[1]][first:last] if len(names) > 1 else np.arange(last - first)
    left.scatter(across, up, 6, "0.7", linewidths=0, rasterized=True)
    rows = slice(*np.searchsorted(run.track_of_used, run.found_offsets[row : row + 2]))
    used, colours = run.used[rows] - first, run.track_of_used[rows] % 10
    left.scatter(across[used], up[used], 8, colours, cmap="tab10", vmin=0, vmax=9, linewidths=0, rasterized=True)
    left.set(xlabel=axis_label(names[0]), ylabel=axis_label(names[1]) if len(names) > 1 else "Hit", title="Hits")
    shown = [
        (label, own[slice(*run.found_offsets[row : row + 2])]) for label, own in main_quantities(run.found, 2).items()
    ]
    right.plot(shown[0][1], shown[-1][1], "o")
    right.set(xlabel=shown[0][0], ylabel=shown[-1][0], title=run.found_name.capitalize())
    return figure
