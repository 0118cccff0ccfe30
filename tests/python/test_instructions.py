import json
import shutil
import sys
from pathlib import Path

import pytest


def test_the_guard_repeats_its_count_and_fails_when_that_grows(command, source):
    program = source / "build/release/bin/hitweave"
    if not shutil.which("valgrind") or not program.exists():
        pytest.skip("this needs valgrind and the release build")
    devices = json.loads(command("devices", "--json", program=program))
    if not any(device["usable"] and device.get("isa") == "avx2" for device in devices):
        pytest.skip("this needs AVX2")

    counts = Path("counts.json")
    guard = (source / "bench/instructions.py", program, "--only", "straws", "--counts", counts)
    command(*guard, "--record", program=sys.executable)
    command(*guard, "--tolerance", 0, program=sys.executable)
    counts.write_text(json.dumps({"straws": json.loads(counts.read_text())["straws"] * 0.9}))
    assert "These have grown, or have no record: straws" in command(*guard, code=1, program=sys.executable)
