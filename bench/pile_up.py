"""Efficiency and ghosts of the trackers against the rate of collisions, alone and together.

    python bench/pile_up.py PICTURE.png STREAM...

Each STREAM is a folder with `ft`, `stt` and `t0_candidates.csv`, and with their truth, for a beam of 8.9 GeV/c.
"""

import sys
from pathlib import Path

import hitweave
import numpy as np
from matplotlib.figure import Figure

SETTINGS = {"beam.momentum_gev": 8.9}
MEASURES = {"efficiency": "Efficiency [%]", "ghosts": "Ghosts [%]"}
Figures = dict[str, float | None]


def rate_mhz(stream: Path) -> float:
    """Collisions without a hit have a number too."""
    particles = hitweave.read(stream / "stt")["particles"]
    return float(1e3 * np.ptp(particles["collision"]) / np.ptp(particles["t0_ns"]))


def figures_of(detector: str, sample: Path) -> Figures:
    result = hitweave.Reconstructor(detector, settings=SETTINGS).run(sample)
    return hitweave.evaluate(detector, result, sample)


def main(picture: str, *folders: str) -> None:
    streams = sorted(map(Path, folders), key=rate_mhz)
    rates = [rate_mhz(stream) for stream in streams]
    together = [figures_of("panda", stream) for stream in streams]
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = figure.subplots(1, len(MEASURES))
    print(f"{'MHz':28}", *(f"{rate:6.1f}" for rate in rates))
    for tracker, colour in (("ft", "C0"), ("stt", "C1")):
        alone = [figures_of(tracker, stream / tracker) for stream in streams]
        for axes, (measure, label) in zip(panels, MEASURES.items(), strict=True):
            for name, style, values in (
                (f"{tracker} alone", "o--", [own[measure] for own in alone]),
                (f"{tracker} in panda", "s-", [own[f"{tracker}_{measure}"] for own in together]),
            ):
                axes.plot(rates, values, style, color=colour, label=name, markersize=4)
                print(f"{name + ', ' + measure:28}", *(f"{value:6.1f}" for value in values))
            axes.set(xlabel="Mean rate of collisions [MHz]", ylabel=label)
            axes.grid(True, alpha=0.3)
    panels[0].legend()
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    main(*sys.argv[1:])
