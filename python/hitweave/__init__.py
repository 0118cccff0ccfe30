"""Online reconstruction for particle physics, with the same bits on CPUs and GPUs.

`reconstruct` turns hits into tables, and `simulate` makes hits to try it on.
`hitweave.plots` draws results, `hitweave.dask` spreads files over many machines, and `hitweave.live` talks to a server.
"""

from hitweave import _core
from hitweave._calibrate import Calibration, calibrate
from hitweave._core import Error, InputError
from hitweave._extrapolate import extrapolate
from hitweave._health import Health, HealthError
from hitweave._hits import Hits, read_hits
from hitweave._reconstructor import Device, Reconstructor, devices, reconstruct
from hitweave._samples import evaluate, geometry, simulate
from hitweave._settings import default_settings
from hitweave._tables import Table, Tables, merge, read

__version__ = _core.version()
DETECTORS = tuple(_core.detectors())

__all__ = [
    "DETECTORS",
    "Calibration",
    "Device",
    "Error",
    "Health",
    "HealthError",
    "Hits",
    "InputError",
    "Reconstructor",
    "Table",
    "Tables",
    "calibrate",
    "default_settings",
    "devices",
    "evaluate",
    "extrapolate",
    "geometry",
    "merge",
    "read",
    "read_hits",
    "reconstruct",
    "simulate",
]
