"""The state of the detector and of the run."""

import numpy as np
from matplotlib.colors import LogNorm

from hitweave._channels import occupancy_of
from hitweave._run import Run
from hitweave.plots._style import Figure, histogram, panels, styled


@styled
def occupancy(run: Run) -> Figure:
    """Hits in each channel, with the suspected dead and hot ones marked."""
    own = occupancy_of(run)
    figure, (axes,) = panels(1, 2.6 if run.detector == "velo" else 4.2)
    edges = [
        np.arange(axis.min(initial=axis.max(initial=0)) - 0.5, axis.max(initial=0) + 1)
        for axis in (own.place, own.group)
    ]
    counts = np.histogram2d(own.place, own.group, edges, weights=own.counts)[0].T
    norm = LogNorm(max(counts[counts > 0].min(initial=counts.max()), 1), max(counts.max(), 2))
    mesh = axes.pcolormesh(
        edges[0], edges[1], np.ma.masked_equal(counts, 0), norm=norm, cmap="viridis", rasterized=True
    )
    figure.colorbar(mesh, label="Hits")
    for chosen, marker, name in ((own.dead, "x", "dead"), (own.hot, "o", "hot")):
        if chosen.any():
            axes.plot(own.place[chosen], own.group[chosen], marker, color="red", fillstyle="none", ms=8, label=name)
            axes.legend(frameon=True)
    axes.set(xlabel=own.labels[0], ylabel=own.labels[1])
    return figure


@styled
def multiplicity(run: Run) -> Figure:
    """Hits, and tracks or clusters, in each event."""
    figure, (hits, found) = panels(2, 3)
    histogram(hits, run.events["n_hits"], "Hits", "Events")
    histogram(found, np.diff(run.found_offsets), run.found_name.capitalize(), "Events")
    return figure
