"""What was found, and how well."""

import numpy as np
from matplotlib.axes import Axes

from hitweave._columns import Array
from hitweave._core import TPC_DOUBLING_DRIFT_CM, TPC_DRIFT_CM, InputError
from hitweave._run import Run
from hitweave._samples import Figure as Measure
from hitweave._straws import STRAW_TRACKERS
from hitweave._tables import Table, numbered_on_host
from hitweave.plots import _velo
from hitweave.plots._any_detector import main_quantities
from hitweave.plots._style import Figure, edges_for, histogram, panels, styled

TRACKERS = (*STRAW_TRACKERS, "tpc")  # whose columns are known here
MICROMETRES = {"cm": 1e4, "mm": 1e3}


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
    values, is_true = values[np.isfinite(values)], is_true[np.isfinite(values)]
    edges = edges_for(values, 12, log=log)
    total, count = np.histogram(values, edges)[0], np.histogram(values, edges, weights=is_true)[0]
    middles, total, count = ((edges[1:] + edges[:-1]) / 2)[total > 0], total[total > 0], count[total > 0]
    share, centre = count / total, (count + 0.5) / (total + 1)
    half = np.sqrt(count * (1 - share) + 0.25) / (total + 1)
    errors = np.abs([share - centre + half, centre + half - share])
    axes.errorbar(middles, 100 * share, 100 * errors, fmt="o")
    axes.set(xlabel=label, ylabel=unit, xscale="log" if log and edges[-1] > 20 * edges[0] else "linear")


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
    """The share of tracks that are no one particle's, against the same."""
    return _shares(run, "ghosts", run.found, "Ghosts [%]")


@styled
def pulls(run: Run) -> Figure:
    """The fitted parameters less the true ones, over their errors, beside a unit Gaussian."""
    measures = {name: own for name, own in run.evaluation.figures.items() if name.startswith("pull") and own.value}
    if not measures:
        raise InputError("the truth has no parameters to compare with")
    figure, axes = panels(len(measures), 2.8)
    edges, fine = np.linspace(-5, 5, 41), np.linspace(-5, 5, 200)
    for own, (name, measure) in zip(axes, measures.items(), strict=True):
        own.stairs(np.histogram(measure.samples, edges)[0], edges, fill=True, alpha=0.8)
        own.plot(fine, len(measure.samples) * 0.25 * np.exp(-(fine**2) / 2) / np.sqrt(2 * np.pi), color="black", lw=1)
        own.set(xlabel=name.replace("pull_", "Pull of "), title=f"width {measure.value:.2f}")
    return figure


def _hit_errors(run: Run) -> dict[str, Array]:
    """Each used hit's own resolution, by residual column. Where that is not known, the residuals' own width serves."""
    if run.detector != "tpc":
        found = {name: own for name, own in run.result["track_hits"].items() if name.startswith("residual")}
        return {name: np.full(len(own), np.std(own) or 1) for name, own in found.items()}
    diffusion = np.sqrt(1 + (TPC_DRIFT_CM - np.abs(run.hits["z_cm"][run.used])).clip(0) / TPC_DOUBLING_DRIFT_CM)
    return {f"residual_{axis}_cm": run.settings[f"clusters.sigma_{axis}_cm"] * diffusion for axis in "yz"}


def has_residuals(run: Run) -> bool:
    return "residuals" in run.result or any(name.startswith("residual") for name in run.result.get("track_hits", ()))


def _residuals_by_layer(run: Run) -> tuple[Array, dict[str, tuple[Array, Array]]]:
    """The layer of each hit, and each kind of residual with its errors. A layer that is far off has few on tracks."""
    if run.detector in STRAW_TRACKERS:
        own = {name: run.residuals[name][run.residuals["hit"] >= 0] for name in ("layer", "residual_cm", "sigma_cm")}
        return own["layer"], {"residual_cm": (own["residual_cm"], own["sigma_cm"])}
    layers = (
        run.hits["row"][run.used] if run.detector == "tpc" else numbered_on_host(run.found["n_hits"].astype(np.int64))
    )
    return layers, {name: (run.result["track_hits"][name], errors) for name, errors in _hit_errors(run).items()}


@styled
def residuals(run: Run) -> Figure:
    """For each layer, the median and the central 68 % of the residuals, and of those over their errors."""
    run.require_one_detector()
    if not has_residuals(run):
        raise InputError("this result has no table track_hits with residuals")
    layers, kinds = _residuals_by_layer(run)
    order = np.argsort(layers, kind="stable")
    present, starts = np.unique(layers[order], return_index=True)
    figure, (raw, scaled) = panels(2)
    for name, (values, errors) in kinds.items() if len(layers) > 0 else ():
        for axes, own in ((raw, MICROMETRES.get(name.rpartition("_")[2], 1) * values), (scaled, values / errors)):
            low, middle, high = np.transpose(
                [np.quantile(part, [0.16, 0.5, 0.84]) for part in np.split(own[order], starts[1:])]
            )
            axes.fill_between(present, low, high, step="mid", alpha=0.35, linewidth=0)
            axes.plot(present, middle, ".", label=name.rpartition("_")[0].replace("_", " in "))
        if len(kinds) > 1:
            raw.legend()
    label = (dict.fromkeys(STRAW_TRACKERS, "Layer") | {"tpc": "Pad row"}).get(run.detector, "Place on the track")
    raw.set(xlabel=label, ylabel="Residual [µm]")
    scaled.set(xlabel=label, ylabel="Pull: residual / its error" if run.detector in TRACKERS else "Residual / RMS")
    return figure


@styled
def spectra(run: Run) -> Figure:
    """The main quantities of the tracks, clusters or collisions."""
    found = run.found
    if run.detector == "velo":
        shown = _velo.quantities(run)
    elif run.detector == "pf":
        shown = {"Energy [GeV]": found["energy_gev"], "η": found["eta"], "Cells": found["n_hits"]}
    elif run.detector == "panda":
        shown = {"FT tracks": found["n_ft_tracks"], "STT tracks": found["n_stt_tracks"]}
        shown |= {"Error of t0 [ns]": found["sigma_t0_ns"]} if run.is_stream else {}
    elif run.detector not in TRACKERS:
        shown = main_quantities(found)
    else:
        shown = _kinematics(run.detector, found)
        shown |= {"Hits": found["n_hits"], "χ² / ndf": (found["chi2"] / np.maximum(found["ndf"], 1)).clip(max=10)}
    figure, axes = panels(len(shown), 3)
    for own, (label, values) in zip(axes, shown.items(), strict=True):
        histogram(own, values, label, run.found_name.capitalize(), log="GeV" in label)
    return figure
