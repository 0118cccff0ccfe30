#!/usr/bin/env bash
# Installs a build, then builds and runs examples/library against it.  usage: install.sh CMAKE BUILD SOURCE
set -euo pipefail
cmake=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$cmake" --install "$2" --prefix "$scratch/prefix" >/dev/null
"$cmake" -S "$3/examples/library" -B "$scratch/build" -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
"$cmake" --build "$scratch/build" >/dev/null
"$scratch/prefix/bin/hitweave" --version
"$scratch/build/one_track" | tee "$scratch/printed"
grep -q '^charge -1, p = 2\.[45]' "$scratch/printed"
