"""The top of the page: whether the run can be trusted, and under which conditions it was made."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hitweave import _core
from hitweave._labels import COUNTS, HEALTH, as_sentence_begins, in_words
from hitweave._report import html
from hitweave._run import Run
from hitweave._settings import default_settings

HEADLINES = {
    "healthy": "The run is healthy.",
    "unhealthy": "The run is unhealthy, so do not use its results.",
    "unjudged": "The run was not judged.",
}
BLIND_SPOTS = dict.fromkeys(("ft", "stt", "panda", "tpc"), "A field of the wrong size or sign would fit as well.") | {
    "pf": "Wrong thresholds would not show."
}


def sentence(text: str) -> str:
    return as_sentence_begins(text).removesuffix(".") + "."


def _shares_on_tracks(run: Run) -> Iterator[str]:
    figures = run.result.health.figures
    for tracker in map(run.tracker, run.trackers) if run.trackers else [run]:
        share = figures.get(f"{tracker.detector}_hits_on_tracks" if run.trackers else "hits_on_tracks")
        # Results of version 0.1 have no verdict.
        if share is None and tracker.found_name == "tracks" and not figures and tracker.events["n_hits"].any():
            share = float(tracker.found["n_hits"].sum() / tracker.events["n_hits"].sum())
        if share is not None:
            hits = f"{tracker.detector.upper()}'s hits" if run.trackers else "hits"
            yield f"{100 * share:.0f} % of the {hits} are on tracks."


def _reason(run: Run) -> str:
    health = run.result.health
    if health.verdict == "unhealthy":
        return "These are the signs, with their likely causes:"
    if health.verdict == "unjudged" and not run.settings["health.check"]:
        return "The setting health.check has turned the check off."
    if health.verdict == "unjudged":
        return (
            "It has too few hits for a verdict."
            if run.result.provenance.health_counts
            else "Its record has no verdict."
        )
    checked = "The tracks fit as they should" if health.figures else "Most hits have known channels and sound values"
    return f"{checked}. {BLIND_SPOTS.get(run.detector, '')}"


def _shown(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _stated(run: Run) -> dict[str, Any]:
    return {key: own for key, own in run.settings.items() if own is not None and not key.startswith("simulate.")}


def _conditions(run: Run) -> str:
    defaults = default_settings(run.detector)
    changed = [(key, _shown(own)) for key, own in _stated(run).items() if own != defaults.get(key)]
    try:
        summary = html.paragraph(sentence(line)) if (line := run.condition_in_words()) else ""
    except _core.InputError as cause:
        summary = html.paragraph(f"The run could not be repeated today: {cause}")
    return (
        summary + html.table(changed) + html.paragraph(f"All {'other ' * bool(changed)}settings have their defaults.")
    )


def _counts(run: Run) -> str:
    """Counts of faults are left out while they are 0."""
    sums = {name: int(column.sum()) for name, column in run.events.items() if name.startswith("n_")}
    rows = (
        []
        if run.is_stream
        else [("Events", run.events.rows), ("Flagged events", np.count_nonzero(run.events["status"]))]
    )
    rows += [
        (in_words(name, COUNTS), own) for name, own in sums.items() if own or name in ("n_hits", f"n_{run.found_name}")
    ]
    return html.table((name, f"{count:,}") for name, count in rows)


def verdict(run: Run) -> str:
    health = run.result.health
    text = html.paragraph(" ".join([*_shares_on_tracks(run), _reason(run)]))
    text += html.bullets([sentence(finding) for finding in health.findings])
    checks = html.table((in_words(name, HEALTH), f"{100 * share:.0f} %") for name, share in health.figures.items())
    notices = html.bullets([sentence(notice) for notice in run.result.provenance.notices])
    blocks = {"Conditions": _conditions(run), "Checks": checks, "Counts": _counts(run), "Notices": notices}
    return html.banner(health.verdict, HEADLINES[health.verdict], text) + html.columns(blocks)


def all_settings(run: Run) -> str:
    meanings = _core.setting_help(run.detector)
    rows = ((key, _shown(own), meanings.get(key, "")) for key, own in _stated(run).items())
    return html.table(rows, ["Setting", "Value", "Meaning"])
