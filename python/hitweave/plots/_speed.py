"""The scans of `hitweave bench`."""

import json
import os
from pathlib import Path
from typing import Any

from hitweave._core import InputError
from hitweave.plots._style import Figure, panels, styled


@styled
def scan(*reports: Any) -> Figure:
    """Rate and latency from `hitweave bench --json --scan batch|threads`, each given as its path or parsed."""
    parsed = [json.loads(Path(own).read_text()) if isinstance(own, str | os.PathLike) else own for own in reports]
    kinds = {(own.get("scan"), own.get("stream", False)) for own in parsed}
    if len(kinds) != 1 or not parsed[0].get("scan"):
        raise InputError("give the JSON of `hitweave bench --scan`, all of one kind")
    unit = "hits" if parsed[0].get("stream") else "events"
    by_threads = parsed[0]["scan"] == "threads"
    figure, (rate, latency) = panels(2, 3.8)
    for report in parsed:
        points = report["points"]
        sizes = [point["threads" if by_threads else f"batch_{unit}"] for point in points]
        label = f"{report['detector']}: {report['backend']} on {report['hardware']['device']}".replace("$", r"\$")
        (line,) = rate.plot(sizes, [point[f"{unit}_per_s"] for point in points], "o-", label=label)
        if (key := f"back_to_back_{unit}_per_s") in points[0]:
            rate.plot(sizes, [point[key] for point in points], "s--", color=line.get_color(), label="back to back")
        latency.plot(sizes, [point["latency_ms"]["p99"] for point in points], "o-")
    scale = "linear" if by_threads else "log"
    for axes, name in ((rate, f"{unit.capitalize()}/s, host to host"), (latency, "99 % of batches within [ms]")):
        axes.set(
            xlabel="Threads" if by_threads else f"{unit.capitalize()} in a batch",
            ylabel=name,
            xscale=scale,
            yscale=scale,
        )
    figure.legend(loc="outside upper left", ncols=2)
    return figure
