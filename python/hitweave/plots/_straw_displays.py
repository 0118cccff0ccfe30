"""One event of each straw tracker."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import TABLEAU_COLORS

from hitweave._columns import Array
from hitweave._run import Run, look_up
from hitweave._tables import Table
from hitweave.plots._style import Figure, legend_beside, panels

STREAM_TRACKS = 10
MOST_IN_LEGEND = len(TABLEAU_COLORS)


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


def _draw_ft_layers(above: Axes, side: Axes, wires: Table) -> None:
    for axes, across, reach in ((above, "x_cm", 0), (side, "y_cm", wires["half_length_cm"])):
        low, high = wires[across] - reach, wires[across] + reach
        layers = [(z, wires["z_cm"] == z) for z in np.unique(wires["z_cm"])]
        lines = [[(z, low[own].min()), (z, high[own].max())] for z, own in layers]
        axes.add_collection(LineCollection(lines, colors="0.85", linewidths=0.6, zorder=0))


def _height_of(tracks: Table, track: int, z: Array) -> Array:
    """The cubic through the fitted states at both ends. The dipole hardly bends a track in y."""
    start, length = tracks["z_cm"][track], tracks["z_exit_cm"][track] - tracks["z_cm"][track]
    rise = tracks["y_exit_cm"][track] - tracks["y_cm"][track]
    first, last, part = length * tracks["ty"][track], length * tracks["ty_exit"][track], (z - start) / length
    y: Array = tracks["y_cm"][track] + part * (
        first + part * (3 * rise - 2 * first - last + part * (first + last - 2 * rise))
    )
    return y


def forward_tracker(run: Run, row: int) -> Figure:
    figure = Figure(figsize=(11, 6.2), layout="constrained")
    views = figure.subplot_mosaic("AN;SN", width_ratios=[3, 1], height_ratios=[3, 2])
    above, side, near = (views[name] for name in "ASN")
    side.sharex(above)
    _draw_ft_layers(above, side, run.geometry)
    z, x, axial = run.geometry["z_cm"], run.geometry["x_cm"], np.abs(run.geometry["dir_x"]) < 0.01
    front = axial & (z < z.min() + 20)
    _circles(near, z[front], x[front], run.settings["straw.radius_cm"], "0.85", 0.5)
    hits = np.arange(run.offsets[row], run.offsets[row + 1])[: 0 if run.is_stream else None]
    lit = _draw_straws(near, run, hits, "z_cm", "x_cm", axial, "0.4")
    above.plot(z[lit], x[lit], ".", color="0.4", ms=3)
    tracks, ends = run.found, np.array([z.min() - 1.5, z[front].max() + 1.5])
    for index, (track, own) in enumerate(_tracks(run, row)):
        colour = _colour(index)
        wires = _draw_straws(near, run, own, "z_cm", "x_cm", axial, colour)
        wires = wires[np.argsort(z[wires])]
        above.plot(z[wires], x[wires], "o-", color=colour, ms=3, lw=1)
        line = tracks["x_cm"][track] + tracks["tx"][track] * (ends - tracks["z_cm"][track])
        momentum = f"{tracks['charge'][track] * tracks['p_gev'][track]:+.2f} GeV/c"
        near.plot(ends, line, color=colour, lw=1, label=momentum if index < MOST_IN_LEGEND else None)
        crossed = look_up(run.geometry["straw"], run.hits["straw"][own])
        path = np.linspace(z[crossed].min(initial=tracks["z_exit_cm"][track]), tracks["z_exit_cm"][track], 50)
        stereo = z[crossed[~axial[crossed]]]
        side.plot(path, _height_of(tracks, track, path), color=colour, lw=1)
        side.plot(stereo, _height_of(tracks, track, stereo), "o", color=colour, ms=3)
    legend_beside(figure, "Charge times p")
    first = run.found_offsets[row]
    centre = tracks["x_cm"][first] + 8 * tracks["tx"][first] if run.found_offsets[row + 1] > first else 0
    above.set(ylabel="x [cm]", title="From above, with the hits in axial layers")
    side.set(xlabel="z [cm]", ylabel="y [cm]", title="From the side, with a dot for each hit in a stereo layer")
    side.autoscale_view()
    near.set(xlabel="z [cm]", ylabel="x [cm]", xlim=ends, ylim=(centre - 16, centre + 16), aspect="equal")
    near.set_title("Drift circles in FT1")
    return figure


def straw_tube_tracker(run: Run, row: int) -> Figure:
    figure, (axes,) = panels(1, 8)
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
            momentum = f"{run.found['charge'][track] * run.found['pt_gev'][track]:+.2f} GeV/c"
            label = momentum if index < MOST_IN_LEGEND else None
            axes.plot(*arc[:, start : close[-1]], color=_colour(index), lw=0.8, label=label)
    legend_beside(figure, "Charge times pT")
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


def planes_of_straws(run: Run, row: int) -> Figure:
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
