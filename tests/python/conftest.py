"""These tests use the installed package, from a scratch folder."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
SCRIPTS = Path(sys.executable).parent


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def source():
    return SOURCE


@pytest.fixture
def samples():
    folder = Path(os.environ.get("HITWEAVE_SAMPLES", SOURCE.parent / "shared"))
    if not (folder / "ft").exists():
        pytest.skip(f"the reference samples are not in {folder}")
    return folder


@pytest.fixture
def command():
    def run(*words, code=0, program="hitweave", **options):
        done = subprocess.run(
            [program, *map(str, words)], capture_output=True, text=True, check=False, timeout=300, **options
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run
