"""A stretch of a stream, along its time."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import TABLEAU_COLORS, to_rgba_array

from hitweave._columns import Array
from hitweave._core import PANDA_CANDIDATE_CHANNEL, InputError
from hitweave._run import Run, look_up
from hitweave.plots._style import Figure, styled

COLOURS = to_rgba_array([name for name in TABLEAU_COLORS if name != "tab:gray"])


def _within(times: Array, span: tuple[float, float]) -> Array:
    return np.flatnonzero((times >= span[0]) & (times <= span[1]))


def _draw_hits(axes: Axes, run: Run, span: tuple[float, float]) -> None:
    layers = run.geometry["layer_id" if run.detector == "ft" else "layer"]

    def places(rows: Array) -> tuple[Array, Array]:
        wires = look_up(run.geometry["straw"], run.hits["straw"][rows])
        return run.hit_times_ns[rows] - span[0], np.where(wires >= 0, layers[wires], np.nan)

    axes.scatter(*places(_within(run.hit_times_ns, span)), 7, "0.75", linewidths=0)
    shown = _within(run.hit_times_ns[run.used], span)
    colours = COLOURS[run.found["collision"][run.track_of_used[shown]] % len(COLOURS)]
    axes.scatter(*places(run.used[shown]), 9, colours, linewidths=0)
    axes.set(ylabel=f"{run.detector.upper()} layer")


def _draw_times(axes: Axes, run: Run, span: tuple[float, float]) -> None:
    shown = _within(run.found["t0_ns"], span)
    times, colours = run.found["t0_ns"][shown] - span[0], COLOURS[run.found["collision"][shown] % len(COLOURS)]
    axes.scatter(times, np.ones(len(times)), 150, colours, marker="|")
    labels = {1: "t0"}
    if run.detector == "panda":
        candidates = run.hit_times_ns[run.hits["channel"] == PANDA_CANDIDATE_CHANNEL]
        times = candidates[_within(candidates, span)] - span[0]
        axes.plot(times, np.zeros(len(times)), "^", color="black")
        labels[0] = "Candidates"
    axes.set(ylim=(-0.7, 1.7), xlim=(0, span[1] - span[0]), xlabel=f"Time after {span[0]:,.0f} ns [ns]")
    axes.set_yticks(list(labels), list(labels.values()))
    axes.tick_params(axis="y", which="minor", left=False, right=False)


@styled
def stream_display(run: Run, from_ns: float | None = None, length_ns: float = 1000) -> Figure:
    """A stretch of the stream. Each collision has a colour, and its hits follow its t0. Grey hits are on no track."""
    if not run.is_stream:
        raise InputError("this result is of events, not of a stream; draw one with event_display")
    if from_ns is None:
        from_ns = float(run.found["t0_ns"][run.found.rows // 2]) // 100 * 100 if run.found.rows > 0 else 0
    trackers = [run.tracker(name) for name in run.trackers] if run.detector == "panda" else [run]
    figure = Figure(figsize=(11, 1.3 + 2.6 * len(trackers)), layout="constrained")
    heights = [4] * len(trackers) + [1]
    *upper, lowest = figure.subplots(len(heights), 1, sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    span = (from_ns, from_ns + length_ns)
    for axes, tracker in zip(upper, trackers, strict=True):
        _draw_hits(axes, tracker, span)
    _draw_times(lowest, run, span)
    return figure
