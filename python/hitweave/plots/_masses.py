"""The masses of two-track vertices."""

import numpy as np

from hitweave._core import InputError
from hitweave._run import Run
from hitweave.plots._style import Figure, legend_above, panels, styled

# Masses in MeV, from the Particle Data Group's Review of Particle Physics.
HYPOTHESES = {
    "antilambda": (r"$\bar{p}\,\pi^+$", 1115.683),
    "lambda": (r"$p\,\pi^-$", 1115.683),
    "kshort": (r"$\pi^+\pi^-$", 497.611),
}
HALF_RANGE_MEV = 36
DISPLACED_SIGMAS = 3


@styled
def masses(run: Run) -> Figure:
    """The masses of two-track vertices as anti-Lambdas, Lambdas and K-shorts."""
    if "v0s" not in run.result:
        raise InputError("this result has no table v0s")
    v0s = run.result["v0s"]
    is_displaced = v0s["flight_cm"] > DISPLACED_SIGMAS * v0s["sigma_flight_cm"]
    figure, axes = panels(len(HYPOTHESES))
    for own, (name, (daughters, known)) in zip(axes, HYPOTHESES.items(), strict=True):
        edges, mass = known + np.linspace(-HALF_RANGE_MEV, HALF_RANGE_MEV, 49), 1e3 * v0s[f"mass_{name}_gev"]
        own.stairs(np.histogram(mass, edges)[0], edges, color="0.4", label="All")
        label = "Away from the target"
        own.stairs(np.histogram(mass[is_displaced], edges)[0], edges, fill=True, alpha=0.8, label=label)
        own.axvline(known, color="black", ls=":", lw=1)
        own.set(xlabel=f"Mass of {daughters} [MeV]", ylabel="Vertices")
    legend_above(axes[0])
    return figure
