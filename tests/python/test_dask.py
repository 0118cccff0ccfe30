"""A real scheduler and two worker processes, on the loopback interface."""

import json
import os
import subprocess
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import hitweave
import hitweave.dask
import pytest
from distributed import Client
from hitweave._parts import Cutter


class Cluster(NamedTuple):
    address: str
    workers: list
    scheduler: subprocess.Popen
    add_worker: Callable


@pytest.fixture
def cluster(scratch, request):
    processes = []

    def start(*words):
        local = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
        processes.append(subprocess.Popen(["dask", *words, *local], stderr=subprocess.DEVNULL))

    def add_worker():
        start("worker", "--scheduler-file", "scheduler.json", "--nthreads", "1", "--no-nanny")

    try:
        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        for _ in range(workers := getattr(request, "param", 2)):
            add_worker()
        with Client(scheduler_file="scheduler.json", timeout=120) as client:
            if workers:
                client.wait_for_workers(workers, timeout=120)
        address = json.loads(Path("scheduler.json").read_text())["address"]
        yield Cluster(address, processes[1:], processes[0], add_worker)
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_tables_and_devices_reach_the_workers_and_name_their_parts(cluster, command):
    hitweave.simulate("ft", 300).write("sample.h5")
    for flags in (["--tables", "tracks", "--device", "0,0"], []):
        command("reco", "ft", "sample.h5", "-o", "alone.h5", *flags)
        shared = ["--scheduler", cluster.address, "--events-per-part", 100]
        assert "0 of 3 parts were there" in command("reco", "ft", "sample.h5", "-o", "shared.h5", *flags, *shared)
        command("compare", "alone.h5", "shared.h5")


def test_a_killed_worker_loses_and_doubles_nothing(cluster, command):
    inputs = ["a.h5", "b.h5"]
    for seed, name in enumerate(inputs):
        hitweave.simulate("ft", 8000, seed=seed).write(name)
    command("reco", "ft", *inputs, "-o", "alone.h5", "--set", "field.scale=-1")
    written_at_the_kill = []

    def kill_one(done, parts):
        if done == 2:
            cluster.workers[0].kill()
            written_at_the_kill.append(len(list(Path("out.h5.parts").glob("*/*.h5"))))

    arguments = {"scheduler": cluster.address, "settings": {"field.scale": -1}, "events_per_part": 400, "isa": "scalar"}
    summary = hitweave.dask.reconstruct("ft", inputs, "out.h5", progress=kill_one, **arguments)
    assert written_at_the_kill[0] < summary.parts == 40
    command("compare", "alone.h5", "out.h5")

    lost, cut, *_ = Path("out.h5.parts").glob("*/*.h5")
    lost.unlink()
    cut.write_bytes(cut.read_bytes()[:5000])
    assert hitweave.dask.reconstruct("ft", inputs, "out.h5", **arguments).skipped == 38
    command("compare", "alone.h5", "out.h5")

    hitweave.simulate("ft", 10).write("b.h5")
    assert hitweave.dask.reconstruct("ft", inputs, "out.h5", **arguments).skipped == 0


def test_the_command_takes_a_scheduler(cluster, command):
    command("simulate", "velo", "-n", 11, "-o", "events.mdf")
    command("simulate", "stt", "-n", 80, "-o", "stream", "--set", "simulate.stream=true")
    Path("mask.csv").write_text("sensor\n7\n")
    for words in (("velo", "events.mdf", "--mask", "mask.csv"), ("stt", "stream")):
        command("reco", *words, "-o", "alone")
        command("reco", *words, "-o", "out", "--scheduler", cluster.address)
        command("compare", "alone", "out")
    Path("broken.csv").write_text("event,straw,radius_cm\n0,1,wide\n")
    assert "line 2" in command(
        "reco", "ft", "broken.csv", "--set=field.scale=1", "-o", "no", "--scheduler", cluster.address, code=2
    )
    assert not Path("no").exists()


def test_the_whole_run_is_judged_and_its_tables_count(cluster, command):
    frame = hitweave.simulate("ft", 100)["hits"].to_pandas()
    frame.loc[frame["event"] < 10, "radius_cm"] = 9
    for name in ("hits.csv", "copy.csv"):
        frame.to_csv(name, index=False)
    Path("mask.csv").write_text("straw\n40\n")

    def run(**settings):
        settings = {"beam.momentum_gev": 8.9, "mask": "mask.csv"} | settings
        return hitweave.dask.reconstruct(
            "ft", ["hits.csv", "copy.csv"], "out", scheduler=cluster.address, settings=settings, events_per_part=10
        )

    assert run().events == 200
    assert hitweave.read("out").health.verdict == "healthy"
    assert run(mask={"straw": [40]}).skipped == 20
    stamp = Path("mask.csv").stat().st_mtime_ns
    Path("mask.csv").write_text("straw\n41\n")
    os.utime("mask.csv", ns=(stamp, stamp))
    assert run().skipped == 0
    with pytest.raises(hitweave.HealthError) as caught:
        run(**{"field.scale": 0})
    assert caught.value.result["events"].rows == 200
    words = ("reco", "ft", "hits.csv", "-o", "out", "--set=field.scale=0", "--scheduler", cluster.address)
    assert "the run is unhealthy" in command(*words, code=3)


@pytest.mark.parametrize("cluster", [0], indirect=True)
def test_workers_may_come_late_and_the_scheduler_may_go(cluster):
    hitweave.simulate("ft", 2000).write("hits.h5")
    with warnings.catch_warnings():
        warnings.filterwarnings("always", ".*has no workers")
        warnings.showwarning = lambda message, *_: "has no workers" in str(message) and cluster.add_worker()
        assert hitweave.dask.reconstruct("ft", "hits.h5", "out.h5", scheduler=cluster.address).parts > 4
    arguments = {"scheduler": cluster.address, "events_per_part": 10, "progress": lambda *_: cluster.scheduler.kill()}
    with pytest.raises(hitweave.Error, match="scheduler is gone"):
        hitweave.dask.reconstruct("ft", "hits.h5", "out.h5", **arguments)


def test_parts_follow_the_workers_who_are_there():
    cutter = Cutter([100_000], None)
    parts = [cutter.next_part(1) for _ in range(2)]
    while cutter.left:
        parts.append(cutter.next_part(50))
    assert len(parts) > 150
    assert [part.first for part in parts] + [100_000] == [0] + [part.last for part in parts]
