import inspect
import re
from pathlib import Path

import hitweave
import hitweave.dask
from hitweave import plots


def test_the_stub_describes_the_compiled_module(command):
    assert (Path(hitweave.__file__).parent / "py.typed").exists()
    stub = (Path(hitweave.__file__).parent / "_core.pyi").read_text()
    declared = set(re.findall(r"^(?: *def |class )?(\w+)[(:]", stub, re.MULTILINE))
    public = {name for name in [*vars(hitweave._core), *vars(hitweave._core.Engine)] if not name.startswith("_")}
    assert public <= declared
    assert command("--version") == f"hitweave {hitweave.__version__}\n"


def test_all_public_functions_have_docstrings():
    for module in (hitweave, hitweave.dask, plots):
        functions = [own for name in module.__all__ if inspect.isfunction(own := getattr(module, name))]
        assert [own.__name__ for own in functions if not own.__doc__] == []
