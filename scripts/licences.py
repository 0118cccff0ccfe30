"""Copy the licences of the conda packages whose code is in the wheel into its dist-info folder."""

import argparse
import json
import shutil
from pathlib import Path

PACKAGES = (
    *("cli11", "cpp-httplib", "cppzmq", "eigen", "fast_float", "fmt", "hdf5", "libboost", "libhwy"),
    *("liblzma", "libsodium", "libzlib", "lz4-c", "nlohmann_json", "tbb", "tomlplusplus", "xxhash", "zeromq"),
)


def main(toolchain: Path, info: Path) -> None:
    installed = {own["name"]: own for own in map(json.loads, map(Path.read_text, toolchain.glob("conda-meta/*.json")))}
    folder = info / "licenses"
    folder.mkdir(exist_ok=True)
    lines = []
    for package in map(installed.__getitem__, PACKAGES):
        lines.append(f"{package['name']} {package['version']}: {package['license']}\n")
        texts = Path(package["link"]["source"], "info/licenses")
        if texts.exists():
            shutil.copytree(texts, folder / package["name"])
    (folder / "BUNDLED.txt").write_text("".join(lines))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolchain", type=Path)
    parser.add_argument("info", type=Path)
    given = parser.parse_args()
    main(given.toolchain, given.info)
