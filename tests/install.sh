#!/usr/bin/env bash
# Installs a build, then builds and runs the examples against it.  usage: install.sh CMAKE BUILD SOURCE
set -euo pipefail
cmake=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$cmake" --install "$2" --prefix "$scratch/prefix" >/dev/null
for example in library embed; do
  "$cmake" -S "$3/examples/$example" -B "$scratch/$example" -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
  "$cmake" --build "$scratch/$example" >/dev/null
done
"$scratch/prefix/bin/hitweave" --version
"$scratch/library/one_track" | tee "$scratch/printed"
grep -q '^charge -1, p = 2\.[45]' "$scratch/printed"

# usage: tracks_of DETECTOR FLAG...    Simulates a sample, and prints how many tracks the command finds in it.
tracks_of() {
  "$scratch/prefix/bin/hitweave" simulate "$@" -n 200 -o "$scratch/$1" --set beam.momentum_gev=8.9
  "$scratch/prefix/bin/hitweave" reco "$1" "$scratch/$1" -o "$scratch/found" --force
  tail -n +2 "$scratch/found/tracks.csv" | wc -l
}
ft=$(tracks_of ft)
stt=$(tracks_of stt --set simulate.stream=true)
"$scratch/library/tour" "$scratch"/{ft,stt}/hits.csv | diff - <(cat <<END
one batch: $ft tracks, $ft rows at the wall
from a source: $((2 * ft)) tracks
from a stream: $stt tracks
END
)

{ "$scratch/embed/trigger" && "$scratch/embed/plugin"; } | diff - <(cat <<END
first thread: 100 tracks, pT 3.0 GeV/c
second thread: 100 tracks, pT 1.2 GeV/c
submitted before the change: 100 tracks, pT 3.0 GeV/c
submitted after it: 100 tracks, pT 1.2 GeV/c
a cluster at column 10.5
a cluster at column 400.0
END
)
if ldd "$scratch"/prefix/lib*/libhitweave.so | grep libcuda; then
  echo "The library would not load without a GPU driver."
  exit 1
fi

if said=$("$cmake" -S "$3" -B "$scratch/bare" -DCMAKE_DISABLE_FIND_PACKAGE_TBB=ON -DCMAKE_DISABLE_FIND_PACKAGE_ZLIB=ON 2>&1) ||
  ! grep -q 'apt-get install libtbb-dev zlib1g-dev' <<<"$said"; then
  echo "A build that lacks libraries has to name them all."
  exit 1
fi

if grep -q '^HITWEAVE_ALPAKA:BOOL=ON' "$2/CMakeCache.txt"; then
  "$cmake" -S "$3/examples/alpaka" -B "$scratch/alpaka" -DCMAKE_PREFIX_PATH="$scratch/prefix" \
    "-D$(grep '^alpaka_DIR:' "$2/CMakeCache.txt")" >/dev/null
  "$cmake" --build "$scratch/alpaka" >/dev/null
  [[ $("$scratch/alpaka/alpaka_module" | grep -c ': 2 clusters, 27.0 GeV') == 2 ]]
else
  echo "Skipping examples/alpaka: this build has no Alpaka"
fi

if ! grep -q '^CMAKE_CUDA_COMPILER:[A-Z]*=/' "$2/CMakeCache.txt"; then
  echo "Skipping examples/device_memory: this build has no CUDA"
  exit
fi
"$cmake" -S "$3/examples/device_memory" -B "$scratch/device_memory" -DCMAKE_PREFIX_PATH="$scratch/prefix" >/dev/null
"$cmake" --build "$scratch/device_memory" >/dev/null
if "$scratch/prefix/bin/hitweave" devices | grep -e '--backend cuda --device 0' | grep -qv unusable; then
  [[ $("$scratch/device_memory/device_memory") == "2000 clusters, 1000 of them large" ]]
else
  echo "Skipping the run of examples/device_memory, which is only compiled: there is no GPU"
fi
