#!/usr/bin/env python3
"""Draw the manual's pictures of the detectors from their built-in geometries.  usage: drawings.py [FOLDER]"""

import sys
from pathlib import Path

import hitweave
import matplotlib
import numpy as np
from hitweave import plots
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon, Rectangle
from numpy.typing import ArrayLike

AXIAL, STEREO, TRACK, FIELD, GREY = "#3b6fb6", "#e69f00", "#c1272d", "#e3f1e3", "0.55"
STRAW_RADIUS_CM = 0.5
DIPOLE_CM = (350, 600)  # where most of its field is


def views(*widths: float, height: float = 3.8) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(10, height), layout="constrained")
    return figure, list(figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0])


def point_at(axes: Axes, text: str, place: tuple[float, float], from_place: tuple[float, float]) -> None:
    axes.annotate(text, place, from_place, ha="center", va="center", arrowprops={"arrowstyle": "-", "lw": 0.6})


def tubes(axes: Axes, x: ArrayLike, y: ArrayLike, colour: str, width: float = 0.5) -> None:
    circles = [Circle(centre, STRAW_RADIUS_CM) for centre in zip(np.ravel(x), np.ravel(y), strict=True)]
    axes.add_collection(PatchCollection(circles, facecolors="none", edgecolors=colour, linewidths=width))


def arc(axes: Axes, angle: float, radius: float, length: float) -> None:
    """A track from the origin that turns left."""
    turn = angle + np.linspace(0, length / radius, 100)
    axes.plot(radius * (np.sin(turn) - np.sin(angle)), radius * (np.cos(angle) - np.cos(turn)), color=TRACK)


def straws() -> Figure:
    figure, (near, stand) = views(1, 1)
    x = np.concatenate([np.arange(4.0), np.arange(4) + 0.5])
    y = np.repeat([0, 0.866], 4)
    tubes(near, x, y, AXIAL, 1)
    near.plot(x, y, ".", color=AXIAL)
    start, slope = 1.3, 0.55
    near.plot(start + slope * np.array([-0.9, 1.8]), [-0.9, 1.8], color=TRACK)
    for wire_x, wire_y in zip(x, y, strict=True):
        if (radius := abs(start + slope * wire_y - wire_x) / np.hypot(1, slope)) < STRAW_RADIUS_CM:
            near.add_patch(Circle((wire_x, wire_y), radius, color=STEREO, alpha=0.5))
    point_at(near, "Wire", (3, 0), (3.3, -0.9))
    point_at(near, "Wall", (3.5, 1.37), (3.4, 1.8))
    point_at(near, "Drift circle", (1.35, 1.0), (0.6, 1.8))
    point_at(near, "Track", (0.9, -0.73), (0.2, -0.9))
    near.set(aspect="equal", xlim=(-0.6, 4.1), ylim=(-1.1, 2.1), title="A double layer, seen along its wires")
    near.axis("off")
    wires = hitweave.geometry("straws", channels=True)
    for layer in np.unique(wires["layer"]):
        own = np.flatnonzero(wires["layer"] == layer)[0]
        angle = (np.degrees(np.arctan2(wires["dir_x"][own], wires["dir_y"][own])) + 89) % 180 - 89
        stand.plot([-24, 24], [wires["z_cm"][own]] * 2, color=AXIAL if abs(angle) < 1 else STEREO)
        if layer % 2:
            stand.text(26, wires["z_cm"][own] + 0.4, f"Wires at {round(angle)}°", va="center")
    depth = wires["z_cm"].max()
    stand.plot([-8, 6], [-2, depth + 2], color=TRACK)
    stand.set(xlabel="x [cm]", ylabel="z [cm]", xlim=(-27, 46), title="The example stand")
    return figure


def draw_ft_chambers(axes: Axes) -> None:
    wires = hitweave.geometry("ft", channels=True)
    axes.axvspan(*DIPOLE_CM, color=FIELD)
    axes.axhline(0, color=GREY, lw=0.6, ls="--")
    for layer in np.unique(wires["layer_id"]):
        own = wires["layer_id"] == layer
        colour = AXIAL if abs(wires["dir_x"][own][0]) < 0.01 else STEREO
        axes.plot(wires["z_cm"][own][:2], [wires["x_cm"][own].min(), wires["x_cm"][own].max()], color=colour, lw=0.5)


def through_dipole(axes: Axes, start: tuple[float, float], slope: float, kick: float, colour: str = TRACK) -> None:
    z = np.arange(start[0], 680)
    slopes = slope + kick * np.clip((z - DIPOLE_CM[0]) / (DIPOLE_CM[1] - DIPOLE_CM[0]), 0, 1)
    axes.plot(z, start[1] + np.cumsum(slopes), color=colour)


def ft() -> Figure:
    figure, (above, front) = views(3, 1.2)
    draw_ft_chambers(above)
    through_dipole(above, (0, 0), 0.08, -0.75)
    through_dipole(above, (0, 0), 0.02, 0.3)
    for name, z, x in (("FT12", 318, 80), ("FT34", 430, 120), ("FT56", 630, 210)):
        above.text(z, x, name, ha="center")
    above.text(475, -200, "Dipole", ha="center")
    point_at(above, "Target", (0, 0), (40, -70))
    above.set(xlabel="z [cm]", ylabel="x [cm]", ylim=(-220, 240), title="From above")
    for degrees, colour in ((0, AXIAL), (5, STEREO), (-5, STEREO)):
        for x in range(-12, 13, 6):
            front.plot(x + np.tan(np.radians(degrees)) * np.array([-44, 20]), [-32, 32], color=colour, lw=0.8)
    front.plot(0, 12, "o", color=TRACK)
    point_at(front, "Axial", (-12, 32), (-12, 40))
    point_at(front, "Stereo, ±5°", (13.7, 32), (7, 40))
    front.set(xlabel="x [cm]", ylabel="y [cm]", ylim=(-35, 46), title="Some wires of a chamber")
    return figure


def stt() -> Figure:
    figure, (whole, near) = views(1, 1, height=5)
    wires = hitweave.geometry("stt", channels=True)
    x, y, is_skewed = wires["x_cm"], wires["y_cm"], np.abs(wires["dir_z"]) < 0.9999
    is_pivot = np.isin(wires["layer"], (1, 6, 17, 20))
    for axes, width in ((whole, 0.25), (near, 0.6)):
        tubes(axes, x[~is_skewed], y[~is_skewed], AXIAL, width)
        tubes(axes, x[is_skewed], y[is_skewed], STEREO, width)
        arc(axes, -0.35, 50, 44)
        axes.set(aspect="equal", xlabel="x [cm]", ylabel="y [cm]")
    arc(whole, 2.2, 16, 98)
    whole.set(xlim=(-43, 43), ylim=(-43, 43), title="Along the beam, with a track and a looper")
    near.plot(x[is_pivot], y[is_pivot], "o", color=AXIAL, ms=5)
    for name, place in (("Axial", 19.5), ("Skewed", 27.5), ("Axial", 36.5)):
        near.text(place, 9.5, name, ha="center", bbox={"color": "white", "pad": 2})
    near.set(xlim=(14, 42), ylim=(-14, 14), title="One sector, with its pivot layers filled")
    return figure


def panda() -> Figure:
    figure, (above,) = views(1)
    draw_ft_chambers(above)
    above.add_patch(Rectangle((-100, -90), 293, 180, color=FIELD))
    for low in (16, -41):
        above.add_patch(Rectangle((-40, low), 150, 25, color=AXIAL, alpha=0.5))
    above.plot([0, 130], [0, 6], color="black", ls=":")
    through_dipole(above, (130, 6), 0.03, 0.12)
    through_dipole(above, (130, 6), 0.12, -0.7)
    above.plot([0, 12], [0, -7], color="black", ls=":")
    above.plot([70, 12, 25], [-52, -7, -55], color=TRACK)
    point_at(above, "Straw Tube Tracker", (20, 35), (0, 130))
    point_at(above, "Forward Tracker", (318, 65), (270, 170))
    point_at(above, "An anti-Λ decays", (130, 6), (170, -130))
    point_at(above, "A Λ decays", (12, -7), (-20, -130))
    above.text(-95, 70, "Solenoid")
    above.text(475, -200, "Dipole", ha="center")
    above.set(xlabel="z [cm]", ylabel="x [cm]", ylim=(-220, 220), title="From above; the beam comes from the left")
    return figure


def velo() -> Figure:
    figure, (side, front, near) = views(2.4, 1.2, 1, height=3.2)
    sensors = hitweave.geometry("velo")
    outline = 0.055 * np.array([[0, 0], [768, 0], [768, 256], [0, 256]])
    for sensor in range(sensors.rows):
        rotation = np.array([[sensors[f"r_{row}{column}"][sensor] for column in "xy"] for row in "xy"])
        corners = outline @ rotation.T + [sensors["x_mm"][sensor], sensors["y_mm"][sensor]]
        colour = STEREO if sensor // 4 % 2 else AXIAL
        side.plot([sensors["z_mm"][sensor]] * 2, [corners[:, 0].min(), corners[:, 0].max()], color=colour, lw=0.8)
        if sensor < 8:
            front.add_patch(Polygon(corners, facecolor=colour, edgecolor="white", alpha=0.7))
    for slope in (-0.3, -0.05, 0.025, 0.11):
        side.plot([0, 800], [0, 800 * slope], color=TRACK, lw=0.8)
    side.plot([0, -320], [0, 40], color=TRACK, lw=0.8)
    side.set(xlabel="z [mm]", ylabel="x [mm]", ylim=(-58, 58), title="The 52 modules from above")
    front.set(aspect="equal", xlim=(-55, 55), ylim=(-55, 55), xlabel="x [mm]", ylabel="y [mm]", title="One station")
    for column, row in ((1, 2), (1, 3), (2, 3), (3, 4), (4, 0), (5, 6), (5, 7)):
        near.add_patch(Rectangle((column, row), 1, 1, color=AXIAL))
    for lines, end, step in ((near.axvline, 7, 2), (near.axhline, 9, 4)):
        for place in range(end):
            lines(place, color="0.8" if place % step else "black", lw=0.8)
    near.set(aspect="equal", xlim=(0, 6), ylim=(0, 8), xticks=[], yticks=[])
    near.set(title="Three clusters", xlabel="Black lines bound super-pixels")
    return figure


def pf() -> Figure:
    figure, (side, shared) = views(1.3, 1)
    cells = hitweave.geometry("pf", channels=True)
    own = (cells["iphi"] == 1) & (cells["ieta"] > 0)
    radii = np.hypot(cells["x_cm"], cells["y_cm"])
    dots = side.scatter(cells["z_cm"][own], radii[own], 14, cells["depth"][own], cmap="viridis")
    side.legend(*dots.legend_elements(), title="Depth", ncols=4, loc="lower right", bbox_to_anchor=(0.68, 0))
    side.plot([0, 170], [0, 290], color=TRACK, lw=0.8)
    side.text(200, 275, "Barrel")
    side.text(450, 290, "Endcap")
    side.set(xlabel="z [cm]", ylabel="Radius [cm]", xlim=(0, 560), ylim=(0, 315), title="The cells at one azimuth")
    cell = np.arange(10)
    first, second = 9 * np.exp(-((cell - 2.9) ** 2) / 3), 6 * np.exp(-((cell - 6.1) ** 2) / 3)
    shared.bar(cell, first, 0.95, color=AXIAL, label="First cluster")
    shared.bar(cell, second, 0.95, first, color=STEREO, label="Second cluster")
    for seed in (3, 6):
        shared.text(seed, first[seed] + second[seed] + 0.2, "Seed", ha="center")
    shared.legend(loc="upper right")
    shared.set(xlabel="Cell", ylabel="Energy [GeV]", ylim=(0, 11), title="Two showers share their cells")
    return figure


def tpc() -> Figure:
    figure, (front, side) = views(1, 1.2, height=4.4)
    rows = hitweave.geometry("tpc", channels=True)
    for sector in range(18):
        ends = np.outer(rows["half_width_cm"][::6], [-1j, 1j]) + rows["x_cm"][::6, None]
        ends = ends * np.exp(1j * np.radians(10 + 20 * sector))
        front.plot(ends.real.T, ends.imag.T, color=STEREO if sector == 0 else AXIAL, lw=0.4)
    arc(front, 0.6, 300, 265)
    point_at(front, "One sector", (240, 40), (250, 200))
    front.set(aspect="equal", xlabel="x [cm]", ylabel="y [cm]", xlim=(-270, 320), title="Every sixth pad row")
    inner, outer = rows["x_cm"][[0, -1]]
    for low in (inner, -outer):
        side.add_patch(Rectangle((-250, low), 500, outer - inner, color=FIELD))
        side.vlines([-250, 0, 250], low, low + outer - inner, [AXIAL, "black", AXIAL], lw=2)
    side.plot([0, 150], [0, outer], color=TRACK)
    for radius in (110, 160, 210):
        side.annotate("", (248, radius), (150 * radius / outer, radius), arrowprops={"arrowstyle": "->", "color": GREY})
    side.text(175, 120, "Drift", ha="center")
    point_at(side, "Central electrode", (0, -150), (-120, -30))
    point_at(side, "Pads", (250, -150), (190, -30))
    side.set(aspect="equal", xlabel="z [cm]", ylabel="y [cm]", title="From the side")
    return figure


def event() -> Figure:
    hits = hitweave.simulate("ft", 1, seed=4, settings={"simulate.particles": 5})["hits"]
    return plots.event_display(plots.Run(hitweave.reconstruct("ft", hits), hits))


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1] / "images"
    matplotlib.rcParams.update({"font.size": 9, "axes.titlesize": 10})
    for draw in (straws, ft, stt, panda, velo, pf, tpc, event):
        draw().savefig(folder / f"{draw.__name__}.png", dpi=100, metadata={"Software": None})


if __name__ == "__main__":
    main()
