"""One event of each detector."""

import numpy as np
from matplotlib.colors import LogNorm

from hitweave._run import Run, look_up
from hitweave.plots import _any_detector, _straw_displays, _velo
from hitweave.plots._style import Figure, colour_bar, panels, styled


def _time_projection_chamber(run: Run, row: int) -> Figure:
    figure, (front, side) = panels(2, 5.4)
    first, last = run.offsets[row : row + 2]
    own = {name: column[first:last] for name, column in run.hits.items()}
    turned = (own["x_cm"] + 1j * own["y_cm"]) * np.exp(1j * np.radians(10 + 20 * (own["sector"] % 18)))
    rows = slice(*np.searchsorted(run.track_of_used, run.found_offsets[row : row + 2]))
    used, colours = run.used[rows] - first, run.track_of_used[rows] % 10
    size = float(np.clip(3e4 / max(last - first, 1), 0.02, 2))
    for axes, across, up in (
        (front, turned.real, turned.imag),
        (side, own["z_cm"], np.copysign(np.abs(turned), turned.imag)),
    ):
        axes.scatter(across, up, size, "0.8", linewidths=0, rasterized=True)
        axes.scatter(across[used], up[used], size, colours, cmap="tab10", vmin=0, vmax=9, linewidths=0, rasterized=True)
        axes.set(xlim=(-260, 260), ylim=(-260, 260), aspect="equal")
    front.set(xlabel="x [cm]", ylabel="y [cm]", title="Along the beam; grey clusters are on no track")
    side.set(xlabel="z [cm]", ylabel="Radius, with the sign of y [cm]", title="From the side")
    return figure


def _calorimeter(run: Run, row: int) -> Figure:
    figure, (axes,) = panels(1, 5.4)
    cells, rows = run.geometry, slice(*run.offsets[row : row + 2])
    places = look_up(cells["detid"], run.hits["detid"][rows])
    known = (places >= 0) & (np.abs(run.hits["energy_gev"][rows]) < 1e6)
    eta = np.arcsinh(cells["z_cm"] / np.hypot(cells["x_cm"], cells["y_cm"]))
    rings, ring_of = np.unique(cells["ieta"], return_inverse=True)
    centres = np.bincount(ring_of, eta) / np.bincount(ring_of)
    towers = np.zeros((72, len(rings)))
    ring, sector = ring_of[places[known]], (cells["iphi"][places[known]] + 35) % 72
    energy = run.hits["energy_gev"][rows][known]
    np.add.at(towers, (sector, ring), energy)
    wide = np.abs(rings[ring]) > 20
    np.add.at(towers, ((sector[wide] + 1) % 72, ring[wide]), energy[wide])
    phi = np.radians(np.arange(72) * 5 - 177.5)
    norm = LogNorm(0.1, max(towers.max(), 1))
    mesh = axes.pcolormesh(centres, phi, np.ma.masked_less(towers, 0.1), norm=norm, cmap="YlOrRd", shading="nearest")
    colour_bar(figure, mesh, "Energy of a tower, all depths [GeV]")
    found = {
        name: run.found[name][slice(*run.found_offsets[row : row + 2])] for name in ("eta", "phi_rad", "energy_gev")
    }
    axes.scatter(
        found["eta"], found["phi_rad"], 8 * np.sqrt(found["energy_gev"]), facecolors="none", edgecolors="black", lw=0.6
    )
    axes.set(xlabel="η", ylabel="φ [rad]", title="Towers, and clusters as circles")
    return figure


OWN_DISPLAYS = {
    "ft": _straw_displays.forward_tracker,
    "stt": _straw_displays.straw_tube_tracker,
    "straws": _straw_displays.planes_of_straws,
    "velo": _velo.event_display,
    "pf": _calorimeter,
    "tpc": _time_projection_chamber,
}


@styled
def event_display(run: Run, event: int | None = None) -> Figure:
    """The hits of the event with this number, with its tracks or clusters. The default is a typical one."""
    run.require_one_detector()
    row = run.row_of(event)
    figure = OWN_DISPLAYS.get(run.detector, _any_detector.event_display)(run, row)
    count = run.found_offsets[row + 1] - run.found_offsets[row]
    found = run.found_name.removesuffix("s" if count == 1 else "")
    name = "The stream" if run.is_stream else f"Event {run.events['event'][row]}"
    figure.suptitle(f"{name}: {run.events['n_hits'][row]:,} hits, {count:,} {found}")
    return figure
