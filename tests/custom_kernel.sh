#!/usr/bin/env bash
# Builds an outside project's kernels against the install tree. Its vertex finder follows ft on every device, and must
# find the target with the same bits on each.  usage: custom_kernel.sh CMAKE BUILD SOURCE COMPILER
set -euo pipefail
cmake=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$cmake" --install "$2" --prefix "$scratch/prefix" >/dev/null
# Away from the project's tree, none of its headers can be found by accident.
cp -r "$3/examples/custom_kernel" "$scratch/source"
CUDAARCHS=75-virtual "$cmake" -S "$scratch/source" -B "$scratch/build" -G Ninja -DCMAKE_BUILD_TYPE=Release \
  $(sed -n 's/^alpaka_DIR:/-D&/p' "$2/CMakeCache.txt") -DCMAKE_PREFIX_PATH="$scratch/prefix" -DCMAKE_CXX_COMPILER="$4" -DCMAKE_BUILD_RPATH="$(dirname "$4")/../lib" >/dev/null
"$cmake" --build "$scratch/build"

"$scratch/prefix/bin/hitweave" simulate ft -n 60 --set beam.momentum_gev=8.9 --set simulate.solenoid_t=0 \
  -o "$scratch/sample"
lines=$("$scratch/build/custom_kernel" "$scratch/sample")
echo "$lines"
answers=$(grep -o '[0-9]* vertices, .*' <<<"$lines" | sort -u)
[[ $(wc -l <<<"$answers") == 1 ]]
awk '{ exit !($1 == 60 && -5 < $7 && $7 < 0 && 0 < $9 && $9 < 5) }' <<<"$answers"
