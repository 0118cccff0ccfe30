"""A server and its clients, as processes on loopback."""

import contextlib
import itertools
import json
import os
import pickle
import re
import signal
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from pathlib import Path

import hitweave
import numpy as np
import pytest
import zmq
from hitweave import live
from prometheus_client.parser import text_string_to_metric_families
from same_tables import assert_same

FIELD = {"beam.momentum_gev": 8.9}
SET_FIELD = "--set=beam.momentum_gev=8.9"
ANY_PORTS = ("--listen=0", "--publish=0")


class Server:
    def __init__(self, process):
        self.process = process
        line = next(line for line in process.stderr if "listening on" in line)
        self.listen, self.publish, self.page = re.findall(r"\w+://[^\s,]+", line)

    def metric(self, name, **labels):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.page) as page:
            families = text_string_to_metric_families(page.read().decode())
        found = (own for family in families for own in family.samples if own.name == f"hitweave_{name}")
        return sum(own.value for own in found if labels.items() <= own.labels.items())

    def wait_for(self, name, least, **labels):
        for _ in range(3000):
            if self.metric(name, **labels) >= least:
                return
            time.sleep(0.02)
        pytest.fail(f"{name} stays below {least}")

    def drain(self):
        self.process.send_signal(signal.SIGTERM)

    def said(self, code=0):
        said = self.process.stderr.read()
        assert self.process.wait(60) == code, said
        return said


@pytest.fixture
def start():
    processes = []

    def run(*words, **options):
        processes.append(subprocess.Popen(list(map(str, words)), text=True, **options))
        return processes[-1]

    yield run
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def serve(start):
    def run(detector, *flags):
        words = ("hitweave", "serve", detector, "--backend=cpu", "--metrics=0", *ANY_PORTS, *flags)
        return Server(start(*words, stderr=subprocess.PIPE))

    return run


@pytest.fixture(scope="module")
def hits():
    return {name: own for name, own in hitweave.simulate("ft", 400)["hits"].items() if name != "particle"}


def events_of(hits, first, last):
    return {name: own[(hits["event"] >= first) & (hits["event"] < last)] for name, own in hits.items()}


@pytest.mark.parametrize(
    ("detector", "events", "making", "flags"),
    [
        ("ft", 300, [], ["--tables=tracks", "--batch=50"]),
        ("stt", 300, ["--set=simulate.stream=true"], []),
        ("panda", 300, ["--set=simulate.stream=true"], ["--batch=3000"]),
        ("velo", 6, [], ["--tables=clusters,tracks,vertices"]),
        ("velo", 6, ["--set=simulate.format=hits"], []),
        ("pf", 3, [], []),
    ],
)
def test_the_published_tables_are_those_of_reco(detector, events, making, flags, serve, command):
    command("simulate", detector, "-n", events, "-o", "sample", *making)
    command("reco", detector, "sample", "-o", "out.h5", *flags)
    server = serve(detector, "--config=out.h5", *flags)
    command("replay", "sample", "--to", server.listen, "--batch", 1234 if "stream" in str(making) else 2)
    server.drain()
    assert_same(live.joined(live.Consumer(server.publish)), hitweave.read("out.h5"))
    assert "0 refused; batches: 0 failed" in server.said()


def test_a_server_forgets_the_producers_without_a_name(hits, serve):
    server = serve("ft", SET_FIELD)
    for name, remembered in ((None, 0), ("readout", 10)):
        with live.Producer(server.listen, source=name) as producer:
            producer.send(events_of(hits, 0, 10))
        with live.Producer(server.listen, source=producer.source) as again:
            assert again.events_taken == remembered
    server.drain()
    assert live.joined(live.Consumer(server.publish))["events"].rows == 20


RECORDER = """
import pickle, sys, time
from pathlib import Path
from hitweave import live
for result in live.Consumer(sys.argv[1], name="recorder"):
    if result.sequence == int(sys.argv[2]):
        print("stuck", flush=True)
        time.sleep(100)
    Path(f"{result.sequence:05}.result").write_bytes(pickle.dumps(result))
"""


def test_killed_clients_come_back_and_nothing_is_lost(hits, serve, start, command):
    hitweave.Tables({"hits": hits}).write("hits.h5")
    server = serve("ft", SET_FIELD, "--batch=5")
    replay = ("replay", "hits.h5", "--to", server.listen, "--source=daq", "--batch=5")
    recorder = start(sys.executable, "-c", RECORDER, server.publish, 3, stdout=subprocess.PIPE)
    producer = start("hitweave", *replay, "--rate=20")
    assert recorder.stdout.readline() == "stuck\n"
    for process in (recorder, producer):
        process.kill()
        process.wait()
    assert 0 < server.metric("events_total") < 400
    command(*replay)
    recorder = start(sys.executable, "-c", RECORDER, server.publish, -1)
    server.wait_for("results_delivered_total", 10)
    server.drain()
    assert recorder.wait(60) == 0
    assert "0 dropped" in server.said()
    results = [pickle.loads(file.read_bytes()) for file in sorted(Path().glob("*.result"))]
    assert_same(live.joined(results), hitweave.reconstruct("ft", hits, settings=FIELD))


class Relay:
    """Stands between a client and the server, and can lose what is on its way."""

    def __init__(self, address):
        self._target = ("127.0.0.1", int(address.rpartition(":")[2]))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port, self.swallows, self._ends = self._listener.getsockname()[1], False, []
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        while True:
            ends = [self._listener.accept()[0]]
            with contextlib.suppress(OSError):
                ends.append(socket.create_connection(self._target))
                self._ends += ends
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._pump, args=pair, daemon=True).start()

    def _pump(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(b"" if self.swallows else data)

    def cut(self):
        for end in self._ends:
            end.shutdown(socket.SHUT_RDWR)
        self._ends, self.swallows = [], False


def test_a_lost_connection_loses_nothing(hits, serve):
    server = serve("ft", SET_FIELD, "--batch=100")
    inward, outward = Relay(server.listen), Relay(server.publish)
    consumer = live.Consumer(outward.port)
    with live.Producer(inward.port) as producer:
        producer.send(events_of(hits, 0, 100))
        results = [next(consumer)]
        outward.swallows = True
        producer.send(events_of(hits, 100, 200))
        server.wait_for("events_total", 200)
        inward.swallows = True
        producer.send(events_of(hits, 200, 300))
        time.sleep(0.3)
        inward.cut()
        outward.cut()
        producer.send(events_of(hits, 300, 400))
    results += itertools.islice(consumer, 3)
    assert_same(live.joined(results), hitweave.reconstruct("ft", hits, settings=FIELD))


def test_batches_close_by_size_or_by_deadline(hits, serve):
    server = serve("ft", SET_FIELD, "--batch=20", "--deadline=1500")
    messages = [events_of(hits, first, first + 10) for first in (0, 10, 20)]
    with live.Producer(server.listen) as producer, live.Consumer(server.publish) as consumer:
        for message in messages:
            producer.send(message)
        assert [next(consumer)["events"].rows for _ in range(2)] == [20, 10]
    assert [server.metric("batches_total", closed_by=why) for why in ("size", "deadline")] == [1, 1]
    assert server.metric("latency_seconds_count") == 2
    assert server.metric("rows_total", table="events") == 30


@pytest.mark.parametrize("form", ["float", "since 1970", "compact"])
@pytest.mark.parametrize("detector", ["stt", "panda"])
def test_a_clock_without_hits_releases_a_streams_tracks(detector, form, serve):
    name = "channel" if detector == "panda" else "straw"
    origin = 1_800_000_000 * 10**9 if form == "since 1970" else 0
    spills, clocks = [], []
    for spill, collisions in enumerate([120, 3, 60]):
        settings = {"simulate.stream": True, **FIELD}
        own = hitweave.simulate(detector, collisions, seed=spill + 1, settings=settings)["hits"]
        times = np.round(own["time_ns"]).astype(np.int64) + 1000 + spill * 700_000_000  # a counter wraps twice between
        spills.append({name: own[name], "time_ns": times + origin if origin else times.astype(float)})
        clocks.append([origin + int(times.max()) + 50_000, origin + (spill + 1) * 700_000_000 - 1000])
    whole = {key: np.concatenate([own[key] for own in spills]) for key in spills[0]}
    expected = hitweave.reconstruct(detector, whole, settings=FIELD)

    server = serve(detector, SET_FIELD, "--deadline=1")
    results = []
    with live.Producer(server.listen) as producer, live.Consumer(server.publish) as consumer:
        for spill, (after, before_next) in zip(spills, clocks, strict=True):
            ticks = (16 * spill["time_ns"]).astype(np.int64).astype(np.uint32)
            producer.send({name: spill[name].astype(np.uint16), "tick": ticks} if form == "compact" else spill)
            producer.advance(after - 50_000)  # too soon to settle anything
            producer.advance(after)
            waiting = len(spill[name])
            while waiting > 0:
                results.append(next(consumer))
                waiting -= results[-1]["events"]["n_hits"][0]
            batches = server.metric("batches_total")
            producer.advance(before_next)
            server.wait_for("batches_total", batches + 1)
    assert_same(live.joined(results), expected)
    assert results[-1].time_origin_ns == origin


def test_a_slow_consumer_pushes_back(hits, serve):
    server = serve("ft", SET_FIELD, "--batch=1", "--keep=1KB")
    producer, sent = live.Producer(server.listen, timeout=1.5), 0
    with pytest.raises(hitweave.Error, match="does it have a consumer"):
        for sent in range(1, 401):
            producer.send(events_of(hits, sent - 1, sent))
    assert sent < 60
    assert server.metric("held_back_seconds_total") > 0
    with live.Consumer(server.publish) as consumer:
        found = live.joined(itertools.islice(consumer, sent))
    producer.close()
    assert_same(found, hitweave.reconstruct("ft", events_of(hits, 0, sent), settings=FIELD))


def test_results_wait_for_every_consumer_or_are_counted(hits, serve):
    server = serve("ft", SET_FIELD, "--batch=1", "--consumers=2", "--drain=0.5")
    first = live.Consumer(server.publish, name="first")
    with live.Producer(server.listen) as producer:
        for event in range(3):
            producer.send(events_of(hits, event, event + 1))
    assert [next(first).sequence for _ in range(3)] == [0, 1, 2]
    second = live.Consumer(server.publish, name="second")
    assert [next(second).sequence for _ in range(2)] == [0, 1]
    server.wait_for("results_delivered_total", 1)
    server.drain()
    assert "results: 1 delivered, 2 dropped" in server.said(code=1)


HASTY_CONSUMER = """
import os, sys
from hitweave import live
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # ZeroMQ's thread then has to wait for its turn
with live.Consumer(sys.argv[1], name=sys.argv[2]) as consumer:
    next(consumer)
os._exit(0)
"""


def test_the_server_hears_a_consumer_that_exits_as_soon_as_it_has_closed(hits, serve, command):
    server = serve("ft", SET_FIELD, "--batch=1")
    with live.Producer(server.listen) as producer:
        for event in range(8):
            producer.send(events_of(hits, event, event + 1))
    for name in range(8):
        command("-c", HASTY_CONSUMER, server.publish, name, program=sys.executable)
    server.drain()
    assert "8 delivered, 0 dropped" in server.said()


def test_a_silent_consumer_can_be_forgotten(hits, serve):
    server = serve("ft", SET_FIELD, "--forget-after=2")
    gone = live.Consumer(server.publish, name="gone")
    server.wait_for("consumers_forgotten_total", 1)
    with live.Producer(server.listen) as producer:
        producer.send(hits)
    assert server.metric("consumers") == 0
    with live.Consumer(server.publish) as consumer:
        next(consumer)
    server.wait_for("results_delivered_total", 1)
    gone.close()


def test_bad_messages_are_refused_and_counted(hits, serve):
    server = serve("ft", SET_FIELD, "--largest-message=1MB")
    columns = [["events", "event", "int64"], ["events", "n_hits", "uint32"], ["hits", "straw", "int32"]]
    columns.append(["hits", "radius_cm", "float32"])
    sound = [np.array([7], "i8"), np.array([2], "u4"), np.array([1, 2], "i4"), np.zeros(2, "f4")]

    def message(frames=sound, **changes):
        return [json.dumps({"hitweave": 1, "type": "hits", "columns": columns} | changes).encode(), *frames]

    bad = {
        "no JSON object": [b"\xff{"],
        "at most 16384 bytes": [b"[" * 100_000],
        "protocol's version": message(hitweave=2),
        "must be hits, hello or leave": message(type="subscribe"),
        "but 3 frames follow": message(sound[:3]),
        "list of": message(columns=[1, 2, 3, 4]),
        "cannot have the type": message(columns=[*columns[:3], ["hits", "radius_cm", "text"]]),
        "no column radius_cm": message(columns=[*columns[:3], ["hits", "other", "float32"]]),
        "no whole values": message([*sound[:3], b"12345"]),
        "differ in length": message([*sound[:3], np.zeros(3, "f4")]),
        "adds up to 4294967295": message([sound[0], np.array([2**32 - 1], "u4"), *sound[2:]]),
        "needs the columns event and n_hits": message(sound[1:], columns=columns[1:]),
        "of their own": message([*sound, sound[0]], columns=[*columns, ["events", "status", "int64"]]),
        "only a stream": message(clock_ns=5),
        "is unknown": message(clock=5),
        "go together": message(source="daq"),
        "has to come first": message(source="daq", sequence=3),
        "the limit is": message([*sound[:3], bytes(2 << 20)]),
    }
    with zmq.Context() as context, context.socket(zmq.DEALER) as client:
        client.linger, client.rcvtimeo = 0, 30_000
        client.connect(server.listen)
        for reason, frames in bad.items():
            client.send_multipart(frames)
            assert reason in client.recv_json()["reason"]
        for _ in range(2):
            client.send_multipart(message(source="daq", sequence=0))
            assert client.recv_json()["next"] == 1
    assert server.metric("messages_refused_total") == len(bad)
    assert server.metric("messages_refused_total", reason="oversized") == server.metric("messages_repeated_total") == 1

    with live.Producer(server.listen) as producer:
        with pytest.raises(hitweave.InputError, match="refused message 0: the result's events"):
            columns = {"straw": sound[2], "radius_cm": sound[3]}
            producer.send(hitweave.Hits(columns, np.array([0, 2]), sound[0], {"status": sound[0]}))
            producer.flush()
        producer.send(events_of(hits, 0, 2))
    with pytest.raises(hitweave.InputError, match="not at hand"):
        next(live.Consumer(server.publish, start=99))
    server.drain()
    assert live.joined(live.Consumer(server.publish))["events"]["event"].tolist() == [7, 0, 1]


def test_a_batch_that_fails_is_published_as_such(serve):
    server = serve("stt", SET_FIELD)
    stream = hitweave.simulate("stt", 100, settings={"simulate.stream": True, **FIELD})["hits"]
    with live.Producer(server.listen) as producer, live.Consumer(server.publish) as consumer:
        producer.send({"straw": stream["straw"], "time_ns": stream["time_ns"] // 64 * 64})
        assert "too coarse" in next(consumer).failure
        producer.send(stream)
        producer.end_stream()
        results = [next(consumer)]
        while not results[-1].ends_stream:
            results.append(next(consumer))
    assert_same(live.joined(results), hitweave.reconstruct("stt", stream))
    assert server.metric("batches_failed_total") == 1


def test_health_is_published(hits, serve):
    server = serve("ft", "--set=field.scale=0")
    assert np.isnan(server.metric("healthy"))
    with live.Producer(server.listen) as producer:
        producer.send(hits)
    server.wait_for("results_kept", 1)
    assert server.metric("healthy") == 0
    assert server.metric("health_figure", figure="hits_on_tracks") < 0.5
    server.drain()
    assert [result.health.verdict for result in live.Consumer(server.publish)] == ["unhealthy"]
    assert "unhealthy" in server.said(code=3)


def test_addresses_beyond_loopback_need_keys(command):
    # None of these is ever opened.
    for flag in ("--listen=tcp://*:0", "--publish=0.0.0.0:0", "--listen=tcp://[::]:0", "--listen=127.0.0.1.invalid:0"):
        others = [own for own in ANY_PORTS if own[:8] != flag[:8]]
        assert "needs CURVE keys" in command("serve", "ft", SET_FIELD, flag, *others, code=2)
    assert "loopback" in command("serve", "ft", SET_FIELD, *ANY_PORTS, "--metrics=0.0.0.0:0", code=2)
    Path("mine").write_text("kept")
    assert "not a socket" in command("serve", "ft", SET_FIELD, "--listen=ipc://mine", "--publish=0", code=2)
    assert Path("mine").read_text() == "kept"


def test_only_known_keys_get_in(hits, serve, command):
    command("keys", "-o", "keys")
    assert os.stat("keys/server.secret").st_mode & 0o77 == 0
    assert "never replaced" in command("keys", "client", "-o", "keys", code=2)
    server = serve("ft", SET_FIELD, "--keys=keys")
    command("keys", "stranger", "-o", "keys")
    for options in ({}, {"keys": "keys", "key": "stranger"}):
        with pytest.raises(hitweave.Error, match="are the keys right"):
            live.Producer(server.listen, timeout=0.5, **options)
    with pytest.raises(hitweave.Error, match="are the keys right"):
        next(live.Consumer(server.publish, keys="keys", key="stranger", timeout=2))
    assert server.metric("keys_refused_total") >= 2
    with live.Producer(server.listen, keys="keys") as producer:
        producer.send(hits)
    server.drain()
    assert_same(
        live.joined(live.Consumer(server.publish, keys="keys")), hitweave.reconstruct("ft", hits, settings=FIELD)
    )
