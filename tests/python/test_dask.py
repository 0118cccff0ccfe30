"""A real scheduler and two worker processes, on the loopback interface."""

import json
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import hitweave
import hitweave.dask
import pytest
from distributed import Client


class Cluster(NamedTuple):
    address: str
    workers: list


@pytest.fixture
def cluster(scratch):
    processes = []

    def start(*words):
        local = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
        processes.append(subprocess.Popen(["dask", *words, *local], stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        for _ in range(2):
            start("worker", "--scheduler-file", "scheduler.json", "--nthreads", "1", "--no-nanny")
        with Client(scheduler_file="scheduler.json", timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield Cluster(json.loads(Path("scheduler.json").read_text())["address"], processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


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

    next(Path("out.h5.parts").glob("*/7.h5")).unlink()
    assert hitweave.dask.reconstruct("ft", inputs, "out.h5", **arguments).skipped == 39
    command("compare", "alone.h5", "out.h5")

    time.sleep(0.01)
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
    assert "line 2" in command("reco", "ft", "broken.csv", "-o", "no", "--scheduler", cluster.address, code=2)
    assert not Path("no").exists()
