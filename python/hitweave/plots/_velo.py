"""The VELO's clusters, tracks and vertices."""

from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from hitweave._columns import Array
from hitweave._core import InputError
from hitweave._run import Run
from hitweave.plots._bins import histogram
from hitweave.plots._style import CHI2_LABEL, Figure, panels, styled

DISPLACED_CHI2 = 25
OUTERMOST_MM = 52


def _of_event(run: Run, table: str, row: int) -> dict[str, Array]:
    counts = run.events[f"n_{table}"].astype(np.int64)
    first = counts[:row].sum()
    return {name: column[first : first + counts[row]] for name, column in run.result[table].items()}


def _clusters(run: Run, row: int) -> Figure:
    figure, (front, near) = panels(2, 5)
    found = {name: column[slice(*run.found_offsets[row : row + 2])] for name, column in run.found.items()}
    dots = front.scatter(found["x_mm"], found["y_mm"], 4, found["z_mm"], linewidths=0, rasterized=True)
    figure.colorbar(dots, label="z [mm]")
    front.set(xlabel="x [mm]", ylabel="y [mm]", aspect="equal", title="Clusters, along the beam")
    if len(found["size"]) == 0:
        return figure
    largest = np.argmax(found["size"])
    sensor, column, line = (int(found[name][largest]) for name in ("sensor", "col", "row"))
    pixels = {name: values[slice(*run.offsets[row : row + 2])] for name, values in run.hits.items()}
    edges = [np.arange(centre - 24.5, centre + 25) for centre in (column, line)]
    here = pixels["sensor"] == sensor
    lit = np.histogram2d(pixels["col"][here], pixels["row"][here], edges)[0].T > 0
    near.pcolormesh(edges[0], edges[1], lit, cmap="Blues", vmax=1.5, vmin=0, edgecolors="white", linewidth=0.2)
    near.plot(*(found[name][found["sensor"] == sensor] for name in ("col", "row")), "+", color="red", ms=9)
    near.set(
        xlabel="Column",
        ylabel="Row",
        xlim=edges[0][[0, -1]],
        ylim=edges[1][[0, -1]],
        aspect="equal",
        title=f"The largest cluster, on sensor {sensor}",
    )
    return figure


def _positions(run: Run, row: int) -> dict[str, Array] | None:
    """What `track_hits` refers to, if it is at hand."""
    if "x_mm" in run.hits:
        return {name: column[slice(*run.offsets[row : row + 2])] for name, column in run.hits.items()}
    return _of_event(run, "clusters", row) if "clusters" in run.result else None


def _draw_tracks(axes: Axes, tracks: dict[str, Array]) -> None:
    """Each from where it is nearest to the beam line, outward."""
    slopes = np.hypot(tracks["tx"], tracks["ty"]).clip(min=1e-3)
    steps = np.outer(np.where(tracks["is_backward"], -1, 1) * OUTERMOST_MM / slopes, np.linspace(0, 1, 20))
    x, y = (tracks[f"{axis}_mm"][:, None] + tracks[f"t{axis}"][:, None] * steps for axis in "xy")
    side = np.sign(x[:, -1:] + y[:, -1:])
    colours = colormaps["tab10"](tracks["vertex"] % 10)
    colours[(tracks["ip_chi2"] > DISPLACED_CHI2) | (tracks["vertex"] < 0)] = (0, 0, 0, 1)
    lines = np.stack([tracks["z_mm"][:, None] + steps, side * np.hypot(x, y)], axis=-1)
    axes.add_collection(LineCollection(list(lines), colors=colours, linewidths=0.4))


def _tracks(run: Run, row: int) -> Figure:
    figure = Figure(figsize=(11, 8), layout="constrained")
    whole, near = figure.subplots(2, 1, height_ratios=[3, 2])
    tracks = _of_event(run, "tracks", row)
    if (hits := _positions(run, row)) is not None:
        radii = np.copysign(np.hypot(hits["x_mm"], hits["y_mm"]), hits["x_mm"] + hits["y_mm"])
        whole.scatter(hits["z_mm"], radii, 3, "0.45", linewidths=0, zorder=3, rasterized=True)
    found = _of_event(run, "vertices", row)["z_mm"] if "vertices" in run.result else np.empty(0)
    for axes in (whole, near):
        _draw_tracks(axes, tracks)
        axes.plot(found, np.zeros(len(found)), "o", color="black", markerfacecolor="white", ms=5, zorder=4)
        axes.set(xlabel="z [mm]", ylabel="Radius, signed by side [mm]")
    whole.set(xlim=(-320, 780), ylim=(-OUTERMOST_MM, OUTERMOST_MM))
    whole.set(title="Tracks have their vertex's colour, and displaced ones are black")
    span = (found.min() - 15, found.max() + 15) if len(found) > 0 else (-150, 150)
    near.set(xlim=span, ylim=(-1.5, 1.5), title="Near the beam line")
    return figure


def event_display(run: Run, row: int) -> Figure:
    return _tracks(run, row) if run.found_name == "tracks" else _clusters(run, row)


def quantities(run: Run) -> dict[str, Array]:
    found = run.found
    if run.found_name == "clusters":
        # Retina clusters have no size.
        sizes = {"Pixels in the cluster": found["size"]} if found["size"].any() else {}
        return sizes | {"Radius [mm]": np.hypot(found["x_mm"], found["y_mm"]), "z [mm]": found["z_mm"]}
    return {
        "η": eta_of(found),
        "Hits on the track": found["n_hits"],
        CHI2_LABEL: found["chi2"] / (2.0 * found["n_hits"] - 4),
        "log10 of the χ² to its vertex": np.log10(found["ip_chi2"].clip(1e-3, 1e6)),
    }


def eta_of(tracks: Mapping[str, Array]) -> Array:
    slopes = np.hypot(tracks["tx"], tracks["ty"]).clip(min=1e-3)
    eta: Array = np.where(tracks["is_backward"], -1, 1) * np.arcsinh(1 / slopes)
    return eta


@styled
def vertices(run: Run) -> Figure:
    """The places, sizes and errors of the primary vertices. A cross marks the beam line that was set."""
    if run.detector != "velo" or "vertices" not in run.result:
        raise InputError("this needs a result of velo with the table vertices")
    found = run.result["vertices"]
    figure, (along, across, sizes, errors) = panels(4, 3)
    histogram(along, found["z_mm"], "z [mm]", "Vertices")
    across.plot(found["x_mm"], found["y_mm"], ".", ms=2, rasterized=True)
    across.plot(run.settings["beam.x_mm"], run.settings["beam.y_mm"], "+", color="red", ms=14)
    across.set(xlabel="x [mm]", ylabel="y [mm]")
    across.locator_params(nbins=3)
    histogram(sizes, found["n_tracks"], "Tracks in the vertex", "Vertices")
    histogram(errors, 1e3 * found["z_error_mm"], "Error in z [µm]", "Vertices")
    return figure
