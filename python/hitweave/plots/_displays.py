"""One event of each detector."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.colors import TABLEAU_COLORS, LogNorm

from hitweave._columns import Array
from hitweave._run import Run, look_up
from hitweave.plots import _any_detector, _velo
from hitweave.plots._style import Figure, panels, styled

STREAM_TRACKS = 12


def _colour(track: int) -> str:
    return list(TABLEAU_COLORS)[track % len(TABLEAU_COLORS)]


def _circles(axes: Axes, x: Array, y: Array, radii: Array | float, colour: str, width: float) -> None:
    sizes = 2 * np.broadcast_to(np.nan_to_num(radii).clip(0, 2), x.shape)
    axes.add_collection(
        EllipseCollection(
            sizes,
            sizes,
            np.zeros(len(x)),
            units="xy",
            offsets=np.column_stack([x, y]),
            offset_transform=axes.transData,
            facecolors="none",
            edgecolors=colour,
            linewidths=width,
        )
    )


def _tracks(run: Run, row: int) -> list[tuple[int, Array]]:
    """Each track's row, and those of its hits. Of a stream, only the first few."""
    tracks = np.arange(run.found_offsets[row], run.found_offsets[row + 1])[: STREAM_TRACKS if run.is_stream else None]
    bounds = np.searchsorted(run.track_of_used, [tracks, tracks + 1])
    return [(int(track), run.used[first:last]) for track, first, last in zip(tracks, *bounds, strict=True)]


def _draw_straws(axes: Axes, run: Run, hits: Array, across: str, up: str, shown: Array, colour: str) -> Array:
    """Drift circles, or whole straws where the radius is not known. Returns those straws' places in the geometry."""
    wires = look_up(run.geometry["straw"], run.hits["straw"][hits])
    kept = (wires >= 0) & shown[wires]
    radii = run.hits["radius_cm"][hits[kept]] if "radius_cm" in run.hits else run.settings["straw.radius_cm"]
    _circles(axes, run.geometry[across][wires[kept]], run.geometry[up][wires[kept]], radii, colour, 1)
    return wires[kept]


def _forward_tracker(run: Run, row: int) -> Figure:
    figure, (whole, near) = panels(2, 4.6, width_ratios=[2, 1])
    z, x, axial = run.geometry["z_cm"], run.geometry["x_cm"], np.abs(run.geometry["dir_x"]) < 0.01
    for layer in np.unique(z[axial]):
        whole.plot([layer, layer], [x[z == layer].min(), x[z == layer].max()], color="0.85", lw=0.6, zorder=0)
    front = axial & (z < z.min() + 20)
    _circles(near, z[front], x[front], run.settings["straw.radius_cm"], "0.85", 0.5)
    hits = np.arange(run.offsets[row], run.offsets[row + 1])[: 0 if run.is_stream else None]
    lit = _draw_straws(near, run, hits, "z_cm", "x_cm", axial, "0.4")
    whole.plot(z[lit], x[lit], ".", color="0.4", ms=3)
    tracks, ends = run.found, np.array([z.min() - 1.5, z[front].max() + 1.5])
    for index, (track, own) in enumerate(_tracks(run, row)):
        wires = _draw_straws(near, run, own, "z_cm", "x_cm", axial, _colour(index))
        wires = wires[np.argsort(z[wires])]
        label = f"{tracks['charge'][track] * tracks['p_gev'][track]:+.2f} GeV/c" if index < 10 else None
        whole.plot(z[wires], x[wires], "o-", color=_colour(index), ms=3, lw=1, label=label)
        near.plot(
            ends,
            tracks["x_cm"][track] + tracks["tx"][track] * (ends - tracks["z_cm"][track]),
            color=_colour(index),
            lw=1,
        )
        whole.legend(loc="upper left")
    first = run.found_offsets[row]
    centre = tracks["x_cm"][first] + 8 * tracks["tx"][first] if run.found_offsets[row + 1] > first else 0
    title = "The first tracks from above" if run.is_stream else "Axial layers from above"
    whole.set(xlabel="z [cm]", ylabel="x [cm]", title=title)
    near.set(xlabel="z [cm]", xlim=ends, ylim=(centre - 11, centre + 11), aspect="equal", title="Drift circles in FT1")
    return figure


def _straw_tube_tracker(run: Run, row: int) -> Figure:
    figure, (axes,) = panels(1, 9)
    x, y, skewed = run.geometry["x_cm"], run.geometry["y_cm"], np.abs(run.geometry["dir_z"]) < 0.9999
    _circles(axes, x[~skewed], y[~skewed], run.settings["straw.radius_cm"], "0.88", 0.4)
    _circles(axes, x[skewed], y[skewed], run.settings["straw.radius_cm"], "#dce8f5", 0.4)
    tracks = _tracks(run, row)
    everywhere = np.ones(len(x), bool)
    if not run.is_stream:
        _draw_straws(axes, run, np.arange(run.offsets[row], run.offsets[row + 1]), "x_cm", "y_cm", everywhere, "0.4")
    for index, (track, own) in enumerate(tracks):
        wires = _draw_straws(axes, run, own, "x_cm", "y_cm", everywhere, _colour(index))
        phi, d0, curvature = (float(run.found[name][track]) for name in ("phi_rad", "d0_cm", "curvature_per_cm"))
        path = np.linspace(-1, 1, 2000) * min(np.pi / max(abs(curvature), 1e-9), 120)
        chord, heading = path * np.sinc(curvature * path / (2 * np.pi)), phi + curvature * path / 2
        arc = np.array([chord * np.cos(heading) - d0 * np.sin(phi), chord * np.sin(heading) + d0 * np.cos(phi)])
        arc += [[run.settings["beam.x_cm"]], [run.settings["beam.y_cm"]]]
        off_wires = np.hypot(arc[0, :, None] - x[wires], arc[1, :, None] - y[wires]).min(axis=1, initial=np.inf)
        close = np.flatnonzero(
            off_wires < 1 if len(wires) > 0 else (path > 0) & (np.hypot(*arc) < np.hypot(x, y).max())
        )
        if len(close) > 0:
            start = min(close[0], len(path) // 2) if run.found["vertex"][track] > 0 else close[0]
            label = f"pT {run.found['charge'][track] * run.found['pt_gev'][track]:+.2f} GeV/c" if index < 12 else None
            axes.plot(*arc[:, start : close[-1]], color=_colour(index), lw=0.8, label=label)
            axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    reach = 1.05 * np.hypot(x, y).max()
    title = f"The first {len(tracks)} tracks" if run.is_stream else "Along the beam; skewed straws at their centres"
    axes.set(xlabel="x [cm]", ylabel="y [cm]", xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal", title=title)
    return figure


def _views(directions: Array, most: int = 4) -> list[Array]:
    """The straws of each of the commonest directions of the wires."""
    left, views = np.ones(len(directions), bool), []
    while left.any():
        views.append(left & (np.abs(directions @ directions[np.argmax(left)]) > np.cos(0.02)))
        left &= ~views[-1]
    return sorted(views, key=lambda view: -np.count_nonzero(view))[:most]


def _planes_of_straws(run: Run, row: int) -> Figure:
    wires, tracks = run.geometry, run.found
    centres = np.column_stack([wires[f"{axis}_cm"] for axis in "xyz"])
    directions = np.column_stack([wires.get(f"dir_{axis}", np.zeros(wires.rows)) for axis in "xyz"])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    middles = np.array([centres[wires["layer"] == layer].mean(axis=0) for layer in np.unique(wires["layer"])])
    depth_axis = middles[np.argmax(np.linalg.norm(middles - middles[0], axis=1))] - middles[0]
    hits = np.arange(run.offsets[row], run.offsets[row + 1])
    lit = look_up(wires["straw"], run.hits["straw"][hits])
    views = _views(directions)
    figure, all_axes = panels(len(views), 4.6)
    for axes, view in zip(all_axes, views, strict=True):
        along = directions[np.argmax(view)]
        across = np.cross(along, depth_axis) / np.linalg.norm(np.cross(along, depth_axis))
        frame = np.array([across, np.cross(across, along)])
        u, depth = frame @ centres.T
        axes.plot(u[view], depth[view], ".", color="0.88", ms=2)
        axes.plot(u[lit[(lit >= 0) & view[lit]]], depth[lit[(lit >= 0) & view[lit]]], ".", color="0.3", ms=5)
        ends = np.array([depth.min(), depth.max()])
        for index, (track, own) in enumerate(_tracks(run, row)):
            used = look_up(wires["straw"], run.hits["straw"][own])
            axes.plot(u[used[view[used]]], depth[used[view[used]]], "o", color=_colour(index), ms=4)
            start = frame @ [tracks[f"{axis}_cm"][track] for axis in "xyz"]
            heading = frame @ [tracks["tx"][track], tracks["ty"][track], 1]
            axes.plot(start[0] + (ends - start[1]) * heading[0] / heading[1], ends, color=_colour(index), lw=0.8)
        title = "Wires along ({:.2f}, {:.2f}, {:.2f})".format(*along.round(2) + 0)
        axes.set(xlabel="Across the wires [cm]", xlim=(u[view].min() - 1, u[view].max() + 1), title=title)
    all_axes[0].set(ylabel="Across the planes [cm]")
    return figure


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
    figure.colorbar(mesh, label="Energy of a tower, all depths [GeV]")
    found = {
        name: run.found[name][slice(*run.found_offsets[row : row + 2])] for name in ("eta", "phi_rad", "energy_gev")
    }
    axes.scatter(
        found["eta"], found["phi_rad"], 8 * np.sqrt(found["energy_gev"]), facecolors="none", edgecolors="black", lw=0.6
    )
    axes.set(xlabel="η", ylabel="φ [rad]", title="Towers, and clusters as circles")
    return figure


OWN_DISPLAYS = {
    "ft": _forward_tracker,
    "stt": _straw_tube_tracker,
    "straws": _planes_of_straws,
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
    figure.suptitle(f"Event {run.events['event'][row]}: {run.events['n_hits'][row]:,} hits, {count:,} {run.found_name}")
    return figure
