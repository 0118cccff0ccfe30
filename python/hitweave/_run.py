"""A result beside the hits that it was made from."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from hitweave import _core
from hitweave._columns import Array
from hitweave._core import InputError
from hitweave._hits import Hits, as_hits
from hitweave._reconstructor import Reconstructor
from hitweave._samples import Evaluation, as_result, evaluate_in_detail, geometry, settings_for_viewing
from hitweave._settings import Settings, changes_of, default_settings, flattened, overridden
from hitweave._tables import Table, Tables

Value = TypeVar("Value")

MOST_HITS_AGAIN = 1 << 21
FIRST_CHANNELS = {"ft": 0, "stt": _core.PANDA_FIRST_STT_CHANNEL}
END_CHANNELS = {"ft": _core.PANDA_FIRST_STT_CHANNEL, "stt": _core.PANDA_CANDIDATE_CHANNEL}


def look_up(keys: Array, wanted: Array) -> Array:
    """The place of each wanted value among the keys, or -1."""
    if len(keys) == 0:
        return np.full(len(wanted), -1)
    order = np.argsort(keys, kind="stable")
    places = order[np.searchsorted(keys, wanted, sorter=order).clip(max=len(keys) - 1)]
    return np.where(keys[places] == wanted, places, -1)


def _decoded(hits: Hits) -> Hits:
    if "raw_word" not in hits.columns:
        return hits
    events = [_core.pixels_of(words)["pixels"] for words in np.split(hits.columns["raw_word"], hits.offsets[1:-1])]
    columns = {name: np.concatenate([event[name] for event in events]) for name in events[0]}
    return Hits(columns, np.cumsum([0, *(len(event["sensor"]) for event in events)]), hits.events)


class Run:
    """What the plots draw. The result, the hits and the truth may each be tables or a path.

    For a result of several inputs, `hits` is a list of them. `settings` override those that the result records.
    """

    def __init__(self, result: Any, hits: Any, truth: Any = None, *, settings: Settings | None = None) -> None:
        self.result = as_result(result)
        self.detector = self.result.detector
        if not self.detector or "events" not in self.result:
            raise InputError("this is no result of a reconstruction: it names no detector, or has no table events")
        # The detector's first table under `events`, such as `tracks`.
        self.found_name, _, self._found_count, _, _ = _core.nesting(self.detector)[1]
        if "tracks" in self.result:
            self.found_name, self._found_count = "tracks", "n_tracks"
        if self.found_name not in self.result:
            raise InputError(f"the result has no table {self.found_name}, which the plots draw; add it to --tables")
        self.settings = overridden(
            default_settings(self.detector), settings_for_viewing(self.result, settings, self.detector)
        )
        self._run_settings = overridden(self.result.settings, flattened(self.detector, settings))
        self.truth = truth
        self.events = self.result["events"]
        grouped = self.settings["input.group_rows"]
        self._join([as_hits(self.detector, own, grouped) for own in (hits if isinstance(hits, list) else [hits])])

    def _join(self, inputs: list[Hits]) -> None:
        """Keeps the hits of the result's events, in its order."""
        of_input = self.events["input"] if "input" in self.events else np.zeros(self.events.rows, np.int32)
        if of_input.max(initial=0) >= len(inputs):
            raise InputError(f"the result has {of_input.max() + 1} inputs; give the hits of all, in their order")
        self.is_stream = inputs[0].is_stream
        self.is_raw = "raw_word" in inputs[0].columns
        pieces, sizes = [], []
        for index, given in enumerate(map(_decoded, inputs)):
            rows = len(next(iter(given.columns.values()), ()))
            offsets = np.array([0, rows]) if given.is_stream else given.offsets.astype(np.int64)
            numbers, claimed = (self.events[name][of_input == index] for name in ("event", "n_hits"))
            places = look_up(given.events, numbers)
            if given.runs is not None and "run" in self.events:
                pairs = [np.append(given.runs, self.events["run"][of_input == index]), np.append(given.events, numbers)]
                ids = np.unique(pairs, axis=1, return_inverse=True)[1].ravel()
                places = look_up(*np.split(ids, [len(given.events)]))
            counts = np.append(np.diff(offsets), 0)[places]
            wrong = (places < 0) & (claimed > 0) if self.is_raw or self.is_stream else counts != claimed
            if wrong.any():
                raise InputError(f"event {numbers[wrong][0]} has other hits in the result; are these its hits?")
            taken = np.arange(counts.sum()) + np.repeat(offsets[places] - np.cumsum(counts) + counts, counts)
            pieces.append({name: column[taken] for name, column in given.columns.items()})
            sizes.append(counts)
        self.hits = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
        self.offsets = np.cumsum(np.concatenate([[0], *sizes]), dtype=np.int64)

    @property
    def trackers(self) -> list[str]:
        """The names of the trackers whose tracks a `panda` result has."""
        return [name for name in FIRST_CHANNELS if self.detector == "panda" and f"{name}_tracks" in self.result]

    def tracker(self, name: str) -> "Run":
        """The tracks and hits of "ft" or "stt" in a `panda` result, to be drawn like that tracker's own."""
        if name not in self.trackers:
            raise InputError(f"this result of {self.detector} has no table {name}_tracks")
        return self._trackers[name]

    @cached_property
    def _trackers(self) -> dict[str, "Run"]:
        return {name: _TrackerOfChain(self, name) for name in self.trackers}

    def require_one_detector(self) -> None:
        if self.detector == "panda":
            raise InputError('this is drawn for one tracker at a time; give it run.tracker("ft") or run.tracker("stt")')

    @cached_property
    def hit_times_ns(self) -> Array:
        """A stream's times, on the clock of its tracks."""
        if "time_ns" in self.hits:
            return np.asarray(self.hits["time_ns"] - self.result.time_origin_ns, np.float64)
        ticks = self.hits["tick"].astype(np.uint32)
        steps = np.diff(ticks, prepend=ticks[:1]).astype(np.int32)
        times: Array = (ticks[:1] + np.cumsum(steps, dtype=np.int64)) * self.settings["stream.tick_ns"]
        return times

    @property
    def found(self) -> Table:
        return self.result[self.found_name]

    @cached_property
    def found_offsets(self) -> Array:
        counts = self.events[self._found_count]
        return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])

    @cached_property
    def track_of_used(self) -> Array:
        """For each row of `track_hits`, its row of `tracks`."""
        if "track_hits" not in self.result:
            return np.empty(0, np.int64)
        return np.repeat(np.arange(self.found.rows), self.found["n_hits"].astype(np.int64))

    @cached_property
    def used(self) -> Array:
        """For each row of `track_hits`, its row of `hits`."""
        if "track_hits" not in self.result:
            return np.empty(0, np.int64)
        events = np.repeat(np.arange(self.events.rows), np.diff(self.found_offsets))
        return self._rows_of(events[self.track_of_used], self.result["track_hits"]["hit"])

    def _with_residuals(self, tables: list[str]) -> Tables:
        """The result, if it has these tables. Otherwise its first events are reconstructed again."""
        if all(name in self.result for name in tables):
            return self.result
        events = max(int(np.searchsorted(self.offsets, MOST_HITS_AGAIN, "right")) - 1, 1)
        offsets = self.offsets[: 0 if self.is_stream else events + 1].astype(np.uint32)
        rows = MOST_HITS_AGAIN if self.is_stream else offsets[-1]
        hits = Hits({name: own[:rows] for name, own in self.hits.items()}, offsets, np.arange(events))
        return Reconstructor(self.detector, backend="cpu", settings=self._run_settings, tables=tables)(hits)

    def _residuals_in(self, result: Mapping[str, Table]) -> Table:
        events = result["events"]
        of_track = np.repeat(np.arange(events.rows), events["n_tracks"].astype(np.int64))
        hit = result["residuals"]["hit"]
        rows = self._rows_of(np.repeat(of_track, result["tracks"]["n_residuals"]), hit)
        return Table({"row": np.where(hit < 0, -1, rows), **result["residuals"]})

    def _rows_of(self, events: Array, hits: Array) -> Array:
        """The rows of `hits` that a result means, given the places of their events."""
        rows: Array = self.offsets[events] + hits
        return rows

    @cached_property
    def residuals(self) -> Table:
        """A straw tracker's table of that name, with each hit's `row` of `hits`, or -1."""
        return self._residuals_in(self._with_residuals(["tracks", "residuals"]))

    def condition(self, key: str) -> Table | None:
        """The table of a setting such as `drift.offsets`, as the run had it."""
        found = _core.condition(self.detector, changes_of(self.detector, self._run_settings), key)
        return Table(found[key]) if found else None

    def condition_in_words(self) -> str:
        """The field or the thresholds, as the run has printed them."""
        return _core.used_for(self.detector, changes_of(self.detector, self._run_settings), [])[2]

    @cached_property
    def geometry(self) -> Table:
        """The geometry, with a row for each channel, or for each sensor of the VELO."""
        return geometry(self.detector, channels=self.detector != "velo", settings=self.settings)

    @cached_property
    def evaluation(self) -> Evaluation:
        if self.truth is None:
            raise InputError("this needs the truth")
        if "input" in self.events:
            raise InputError("the truth is one sample's, but the result has several inputs")
        return evaluate_in_detail(self.detector, self.result, self.truth, self.settings)

    def row_of(self, event: int | None) -> int:
        """The row in `events` of this event. None means an event with the median number of tracks or clusters."""
        counts = np.diff(self.found_offsets)
        if event is None and len(counts) > 0:
            busy = np.sort(counts[counts > 0]) if counts.any() else counts
            return int(np.argmax(counts == busy[len(busy) // 2]))
        rows = np.flatnonzero(self.events["event"] == event)
        if len(rows) == 0:
            raise InputError(f"the result has no event {event}")
        return int(rows[0])


def _of_tracker(named: Mapping[str, Value], tracker: str) -> dict[str, Value]:
    """`ft_tracks` as `tracks`, and `n_ft_hits` as `n_hits`."""
    prefixes = (f"{tracker}_", f"n_{tracker}_")
    return {name.replace(prefixes[0], "", 1): own for name, own in named.items() if name.startswith(prefixes)}


class _TrackerOfChain(Run):
    def __init__(self, chain: Run, name: str) -> None:
        self._chain, self.detector, self.truth = chain, name, chain.truth
        self.found_name, self._found_count = "tracks", "n_tracks"
        self.is_stream, self.is_raw = chain.is_stream, False
        self.settings = {
            key: chain.settings.get(f"{name}.{key}", chain.settings.get(key, default))
            for key, default in default_settings(name).items()
        }
        self.events = Table({"event": chain.events["event"], **_of_tracker(chain.events, name)})
        self.result = Tables({"events": self.events, **_of_tracker(chain.result, name)}, name, self.settings)
        self.result.provenance = chain.result.provenance
        channels = chain.hits["channel"].astype(np.int64)
        self._rows = np.flatnonzero((channels >= FIRST_CHANNELS[name]) & (channels < END_CHANNELS[name]))
        self.hits = {key: own[self._rows] for key, own in chain.hits.items()}
        self.hits["straw"] = channels[self._rows] - FIRST_CHANNELS[name]
        self.offsets = np.searchsorted(self._rows, chain.offsets)

    def _rows_of(self, events: Array, hits: Array) -> Array:
        of_hit = np.repeat(np.arange(self.events.rows), np.diff(self.offsets))
        names = self.hits["row"] if "row" in self.hits else self._rows - self._chain.offsets[of_hit]
        span = int(names.max(initial=0)) + 1
        return look_up(of_hit * span + names, events * span + hits)

    @cached_property
    def residuals(self) -> Table:
        result = self._chain._with_residuals([f"{self.detector}_tracks", f"{self.detector}_residuals"])
        events = Table(_of_tracker(result["events"], self.detector))
        return self._residuals_in({"events": events, **_of_tracker(result, self.detector)})

    def condition(self, key: str) -> Table | None:
        return self._chain.condition(f"{self.detector}.{key}")

    @cached_property
    def evaluation(self) -> Evaluation:
        figures, tables = self._chain.evaluation
        return Evaluation(_of_tracker(figures, self.detector), _of_tracker(tables, self.detector))
