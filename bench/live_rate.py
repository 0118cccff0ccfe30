#!/usr/bin/env python3
"""The rate and the latency of `hitweave serve`, with producers and a consumer in processes of their own on loopback.

A latency runs from the call that sends a message to the arrival of its events' tables. Other flags go to `serve`.

    bench/live_rate.py ft SAMPLE --rate 1000000 --backend cuda --tables tracks
"""

import argparse
import multiprocessing
import re
import signal
import subprocess
import time
from dataclasses import replace

import hitweave
import numpy as np
from hitweave import live

WARM_UP_SECONDS = 1.5


def repeated(hits: hitweave.Hits, events: int) -> hitweave.Hits:
    copies = -(-events // len(hits.events))
    offsets = np.cumsum([0, *np.tile(np.diff(hits.offsets), copies)[:events]]).astype(np.uint32)
    columns = {name: np.tile(own, copies)[: offsets[-1]] for name, own in hits.columns.items()}
    return hitweave.Hits(columns, offsets, np.arange(events))


def produce(address: str, hits: hitweave.Hits, messages_per_second: float, until: float) -> None:
    """Each event's number is the time at which it was sent, on the clock that all processes share."""
    with live.Producer(address) as producer:
        due = time.monotonic()
        while (now := time.monotonic()) < until:
            due = max(due + 1 / messages_per_second, now - 0.01)
            time.sleep(max(due - now, 0))
            producer.send(replace(hits, events=np.full(len(hits.events), time.monotonic_ns())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("detector")
    parser.add_argument("sample")
    parser.add_argument("--rate", type=float, default=np.inf, help="events a second (default: all that it takes)")
    parser.add_argument("--message", type=int, default=1000, help="events in a message (default: 1000)")
    parser.add_argument("--producers", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=4)
    given, flags = parser.parse_known_args()
    hits = repeated(hitweave.read_hits(given.detector, given.sample), given.message)
    words = ["hitweave", "serve", given.detector, "--listen=0", "--publish=0", *flags]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        said = ""
        for line in server.stderr or ():
            said += line
            if "listening on" in line:
                break
        else:
            raise SystemExit(said)
        listen, publish = re.findall(r"tcp://[^\s,]+", said)
        first = time.monotonic() + WARM_UP_SECONDS
        last = first + given.seconds
        pace = given.rate / given.message / given.producers
        producers = [
            multiprocessing.Process(target=produce, args=(listen, hits, pace, last)) for _ in range(given.producers)
        ]
        for producer in producers:
            producer.start()
        latencies = []
        with live.Consumer(publish) as consumer:
            while (result := consumer.poll(0.5)) is not None or time.monotonic() < last:
                if result is not None and first <= time.monotonic() < last:
                    latencies.append(time.monotonic_ns() - result["events"]["event"][:: given.message])
        for producer in producers:
            producer.join()
        server.send_signal(signal.SIGTERM)
    milliseconds = np.concatenate(latencies) / 1e6
    median, most = np.percentile(milliseconds, [50, 99])
    rate = len(milliseconds) * given.message / given.seconds
    print(f"{given.detector}: {rate:,.0f} events/s; latency {median:.2f} ms, and 99 % within {most:.2f} ms")


if __name__ == "__main__":
    main()
