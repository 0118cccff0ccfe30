import inspect
import re
import subprocess
import sys
from pathlib import Path

import hitweave
import hitweave.dask
from hitweave import live, plots


def test_the_stub_describes_the_compiled_module(command):
    assert (Path(hitweave.__file__).parent / "py.typed").exists()
    stub = (Path(hitweave.__file__).parent / "_core.pyi").read_text()
    declared = set(re.findall(r"^(?: *def |class )?(\w+)[(:]", stub, re.MULTILINE))
    public = {name for name in [*vars(hitweave._core), *vars(hitweave._core.Engine)] if not name.startswith("_")}
    assert public <= declared
    assert command("--version") == f"hitweave {hitweave.__version__}\n"


def test_libraries_load_only_when_used():
    script = """
import sys, hitweave.__main__
hitweave.reconstruct("ft", hitweave.simulate("ft", 3)["hits"])
print(*sys.modules)"""
    loaded = {
        name.partition(".")[0] for name in subprocess.check_output([sys.executable, "-c", script], text=True).split()
    }
    assert "numpy" in loaded
    assert not loaded & {"awkward", "dask", "distributed", "h5py", "matplotlib", "pandas", "pyarrow", "uproot", "zmq"}


def test_all_public_functions_have_docstrings():
    for module in (hitweave, hitweave.dask, live, plots):
        functions = [own for name in module.__all__ if inspect.isfunction(own := getattr(module, name))]
        assert [own.__name__ for own in functions if not own.__doc__] == []
