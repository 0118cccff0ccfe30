"""Sending a file to a server, as a detector would."""

import os
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hitweave import _core
from hitweave._columns import Path
from hitweave._hits import Hits, hits_in, pass_on
from hitweave.live._producer import Producer

HITS_READ_AT_ONCE = 1 << 20
HITS_IN_MESSAGE = 1 << 17
MESSAGES_PER_SECOND = 1000


def _part(hits: Hits, first: int, last: int) -> Hits:
    """Some events, or some hits of a stream."""
    if hits.is_stream:
        return replace(hits, columns={name: own[first:last] for name, own in hits.columns.items()})
    labels = {name: own[first:last] for name, own in hits.labels.items()}
    runs = None if hits.runs is None else hits.runs[first:last]
    return Hits(hits.columns, hits.offsets[first : last + 1], hits.events[first:last], labels, runs)


def _messages(reader: _core.HitReader, skipped: int, batch: int, most_hits: int) -> Iterator[tuple[Hits, int]]:
    """Each comes with its number of events, or of a stream's hits."""
    while tables := reader.read(HITS_READ_AT_ONCE, HITS_READ_AT_ONCE):
        hits = hits_in(tables)
        count = len(next(iter(hits.columns.values())) if hits.is_stream else hits.events)
        first, skipped = min(skipped, count), max(skipped - count, 0)
        while first < count:
            fitting = first + most_hits
            if not hits.is_stream:
                fitting = min(
                    int(np.searchsorted(hits.offsets, int(hits.offsets[first]) + most_hits, "right")) - 1, fitting
                )
            last = min(max(fitting, first + 1), first + batch, count)
            yield _part(hits, first, last), last - first
            first = last


def replay(path: Path, producer: Producer, *, rate: float | None = None, batch: int | None = None) -> int:
    """Send any input of `hitweave reco` at `rate` events a second, or hits of a stream; by default as fast as it goes.

    A message has up to `batch` of those. What the producer's source has sent before is left out. Returns how many went.
    """
    if (rate is not None and not rate > 0) or (batch is not None and batch < 1):
        raise _core.InputError("the rate and the batch must be positive")
    reader = _core.HitReader(producer.detector, os.fspath(path), producer.events_taken)
    pass_on(reader.notices())
    batch = batch or max(int(min((rate or np.inf) / MESSAGES_PER_SECOND, HITS_IN_MESSAGE)), 1)
    most_hits = min(HITS_IN_MESSAGE, producer.largest_message // 64)
    sent, started = 0, time.monotonic()
    for hits, count in _messages(reader, producer.hits_taken if reader.is_stream() else 0, batch, most_hits):
        sent += count
        if rate and (early := started + sent / rate - time.monotonic()) > 0:
            time.sleep(early)
        producer.send(hits)
    if reader.is_stream():
        producer.end_stream()
    producer.flush()
    return sent
