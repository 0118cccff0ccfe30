"""What was found, and how well."""

import textwrap

import numpy as np
from matplotlib.axes import Axes

from hitweave._columns import Array
from hitweave._core import InputError
from hitweave._labels import parameter_of
from hitweave._run import Run
from hitweave._samples import Figure as Measure
from hitweave._straws import STRAW_TRACKERS
from hitweave._tables import Table
from hitweave.plots import _velo
from hitweave.plots._any_detector import main_quantities
from hitweave.plots._bins import (
    FEWEST_IN_A_POINT,
    central_68,
    draw_points,
    edges_for,
    filled_bins,
    histogram,
    label_across,
)
from hitweave.plots._style import CHI2_LABEL, Figure, panels, styled, whole_ticks

TRACKERS = (*STRAW_TRACKERS, "tpc")  # whose columns are known here
LARGEST_CHI2 = 10


def _kinematics(detector: str, table: Table) -> dict[str, Array]:
    """Momentum and angle of tracks or particles, as far as the table has them."""
    if detector == "velo":
        return {"p [GeV/c]": table["p_gev"], "η": table["eta"]} if "eta" in table else {"η": _velo.eta_of(table)}
    if detector not in TRACKERS:
        return main_quantities(table, 2)
    if detector == "straws":
        return {"Slope dx/dz": table["tx"], "Slope dy/dz": table["ty"]}
    if detector == "ft":
        if "p_gev" in table:
            p, slope = table["p_gev"], np.hypot(table["tx"], table["ty"])
            return {"p [GeV/c]": p, "Polar angle [°]": np.degrees(np.arctan(slope))}
        pt = np.hypot(table["px_gev"], table["py_gev"])
        return {
            "p [GeV/c]": np.hypot(pt, table["pz_gev"]),
            "Polar angle [°]": np.degrees(np.arctan2(pt, table["pz_gev"])),
        }
    found = {"pT [GeV/c]": table["pt_gev"]} if "pt_gev" in table else {}
    if detector == "tpc":
        found["η"] = table["eta"] if "eta" in table else np.arcsinh(table["tan_lambda"])
    elif found and "pz_gev" in table:
        angle = np.degrees(np.arctan2(table["pt_gev"], table["pz_gev"]))
        is_measured = table["has_z"] != 0 if "has_z" in table else table["pz_gev"] != 0
        found["Polar angle [°]"] = np.where(is_measured, angle, np.nan)
    return found


def _share(axes: Axes, values: Array, is_true: Array, label: str, unit: str) -> None:
    """With Wilson's 68 % intervals."""
    log = "GeV" in label
    edges = edges_for(values, 12, log=log)
    bins = filled_bins(values, edges)
    total, count = np.array([len(own) for own in bins]), np.array([is_true[own].sum() for own in bins])
    share, centre = count / total, (count + 0.5) / (total + 1)
    half = np.sqrt(count * (1 - share) + 0.25) / (total + 1)
    draw_points(axes, values, bins, 100 * share, 100 * np.abs([share - centre + half, centre + half - share]))
    label_across(axes, label, values, edges, log=log)
    low, high = axes.get_ylim()
    axes.set(ylabel=unit, ylim=(min(low, 99), max(high, 1)))


def _shares(run: Run, name: str, table: Table, title: str) -> Figure:
    run.require_one_detector()
    if name not in run.evaluation.figures:
        raise InputError(f"the evaluation of {run.detector} has no {name}; `evaluate` gives its figures")
    measure: Measure = run.evaluation.figures[name]
    against = _kinematics(run.detector, table)
    if not run.is_stream:
        _, of_event, sizes = np.unique(table["event"], return_inverse=True, return_counts=True)
        against[f"{'Tracks' if table is run.found else 'Particles'} in the event"] = sizes[of_event]
    figure, axes = panels(max(len(against), 1))
    for own, (label, values) in zip(axes, against.items(), strict=False):
        _share(own, values[measure.rows], measure.samples, label, title)
    return figure


@styled
def efficiency(run: Run) -> Figure:
    """The share of findable particles that were found, against momentum, angle and multiplicity."""
    return _shares(run, "efficiency", run.evaluation.tables.get("particles", Table({})), "Efficiency [%]")


@styled
def ghosts(run: Run) -> Figure:
    """The share of tracks that match no particle, against momentum, angle and multiplicity."""
    return _shares(run, "ghosts", run.found, "Ghosts [%]")


def momentum_figure(run: Run) -> str | None:
    """The name of the resolution of p or of pT, if the evaluation has one."""
    figures = run.evaluation.figures
    return next((name for name in figures if len(figures[name].true_momenta_gev) > 0), None)


@styled
def momentum_resolution(run: Run) -> Figure:
    """The resolution and the bias of the fitted momentum, against the true one. In a solenoid it is that of pT."""
    run.require_one_detector()
    if (name := momentum_figure(run)) is None:
        raise InputError("the truth has no momenta to compare with")
    measure, symbol = run.evaluation.figures[name], "pT" if name.startswith("pt") else "p"
    momenta = measure.true_momenta_gev
    edges = edges_for(momenta, 12, log=True)
    bins = filled_bins(momenta, edges, 2 * FEWEST_IN_A_POINT)
    low, bias, high = central_68([100 * (measure.samples[own] - 1) for own in bins])
    width = (high - low) / 2
    # For a Gaussian, these are the statistical errors of such a width and of a median.
    scale = width / np.sqrt([len(own) for own in bins])
    figure, (left, right) = panels(2)
    draw_points(left, momenta, bins, width, 0.96 * scale)
    draw_points(right, momenta, bins, bias, 1.25 * scale)
    right.axhline(0, color="0.5", lw=0.8)
    left.set(ylabel=f"Resolution of {symbol} [%]", ylim=(0, None))
    right.set(ylabel=f"Bias of {symbol} [%]")
    for axes in (left, right):
        label_across(axes, f"True {symbol} [GeV/c]", momenta, edges, log=True)
    return figure


@styled
def pulls(run: Run) -> Figure:
    """The differences between fitted and true parameters, divided by their errors, beside a Gaussian of width 1."""
    measures = {name: own for name, own in run.evaluation.figures.items() if name.startswith("pull") and own.value}
    if not measures:
        raise InputError("the truth has no parameters to compare with")
    figure, axes = panels(len(measures), 2.8)
    edges, fine = np.linspace(-5, 5, 41), np.linspace(-5, 5, 200)
    for own, (name, measure) in zip(axes, measures.items(), strict=True):
        own.stairs(np.histogram(measure.samples, edges)[0], edges, fill=True, alpha=0.8)
        own.plot(fine, len(measure.samples) * 0.25 * np.exp(-(fine**2) / 2) / np.sqrt(2 * np.pi), color="black", lw=1)
        own.set(xlabel=textwrap.fill(f"Pull of {parameter_of(name)}", 24), title=f"Width {measure.value:.2f}")
        whole_ticks(own.yaxis)
    return figure


@styled
def spectra(run: Run) -> Figure:
    """The main quantities of the tracks, clusters or collisions."""
    found = run.found
    if run.detector == "velo":
        shown = _velo.quantities(run)
    elif run.detector == "pf":
        shown = {"Energy [GeV]": found["energy_gev"], "η": found["eta"], "Cells in the cluster": found["n_hits"]}
    elif run.detector == "panda":
        shown = {"FT tracks": found["n_ft_tracks"], "STT tracks": found["n_stt_tracks"]}
        shown |= {"Error of t0 [ns]": found["sigma_t0_ns"]} if run.is_stream else {}
    elif run.detector not in TRACKERS:
        shown = main_quantities(found)
    else:
        # Without a field there are no momenta.
        shown = {
            label: own for label, own in _kinematics(run.detector, found).items() if "GeV" not in label or own.any()
        }
        shown |= {"Hits on the track": found["n_hits"], CHI2_LABEL: found["chi2"] / np.maximum(found["ndf"], 1)}
    figure, axes = panels(len(shown), 3)
    for own, (label, values) in zip(axes, shown.items(), strict=True):
        most = LARGEST_CHI2 if label == CHI2_LABEL else np.inf
        histogram(own, values, label, run.found_name.capitalize(), log="GeV" in label, most=most)
    return figure
