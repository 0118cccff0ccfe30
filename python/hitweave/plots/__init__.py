"""The pictures of `hitweave report`, for notebooks. Each function returns a matplotlib figure.

A `Run` joins a result with its hits, and with its truth if there is any. Most functions take one.
"""

from hitweave._channels import suspect_channels
from hitweave._run import Run
from hitweave.plots._displays import event_display
from hitweave.plots._health import multiplicity, occupancy
from hitweave.plots._masses import masses
from hitweave.plots._quality import efficiency, ghosts, momentum_resolution, pulls, spectra
from hitweave.plots._residuals import residuals
from hitweave.plots._speed import scan
from hitweave.plots._straws import calibration, drift_spectrum, layer_efficiency, radius_of_time, residuals_by_radius
from hitweave.plots._stream import stream_display
from hitweave.plots._velo import vertices

__all__ = [
    "Run",
    "calibration",
    "drift_spectrum",
    "efficiency",
    "event_display",
    "ghosts",
    "layer_efficiency",
    "masses",
    "momentum_resolution",
    "multiplicity",
    "occupancy",
    "pulls",
    "radius_of_time",
    "residuals",
    "residuals_by_radius",
    "scan",
    "spectra",
    "stream_display",
    "suspect_channels",
    "vertices",
]
