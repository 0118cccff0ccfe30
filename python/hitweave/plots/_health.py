"""The state of the detector and of the run."""

import numpy as np
from matplotlib.colors import LogNorm

from hitweave._channels import occupancy_of
from hitweave._run import Run
from hitweave.plots._bins import histogram
from hitweave.plots._style import Figure, colour_bar, legend_above, panels, styled, whole_ticks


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
    colour_bar(figure, mesh, "Hits")
    for chosen, marker, name in ((own.suspicion.dead, "x", "Looks dead"), (own.suspicion.hot, "o", "Looks hot")):
        if chosen.any():
            axes.plot(own.place[chosen], own.group[chosen], marker, color="red", fillstyle="none", ms=8, label=name)
            legend_above(axes)
    axes.set(xlabel=own.labels[0], ylabel=own.labels[1])
    whole_ticks(axes.xaxis)
    whole_ticks(axes.yaxis)
    return figure


@styled
def multiplicity(run: Run) -> Figure:
    """The number of hits in each event, and that of tracks or clusters."""
    figure, (hits, found) = panels(2, 3)
    histogram(hits, run.events["n_hits"], "Hits in the event", "Events")
    histogram(found, np.diff(run.found_offsets), f"{run.found_name.capitalize()} in the event", "Events")
    return figure
