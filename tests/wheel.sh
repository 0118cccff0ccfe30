#!/usr/bin/env bash
# Installs the wheel into a small Debian that has Python and no compiler or library of ours, and uses it there.
# usage: wheel.sh BARE_SYSTEM PYTHON_ENVIRONMENT WHEEL
set -euo pipefail
system=$1
wheel=$3

"$2/bin/auditwheel" show "$wheel" | tr '\n' ' ' | grep -Eq 'consistent with the following platform tag: +"manylinux_2_(1[0-9]|2[0-8])_'

inside() { unshare --mount --root="$system" --wd=/trial env -i PATH=/trial/packages/bin:/usr/bin:/bin PYTHONPATH=/trial/packages "$@"; }
rm -rf "$system/trial"
mkdir "$system/trial"
trap 'rm -rf "$system/trial"' EXIT
version=$(inside python3 -c 'import sys; print(*sys.version_info[:2], sep=".")')
"$2/bin/pip" install --quiet --no-compile --only-binary=:all: --python-version "$version" --target "$system/trial/packages" "$wheel"
sed -i '1c#!/usr/bin/python3' "$system/trial/packages/bin/hitweave"

inside bash -euo pipefail <<'END'
if command -v cc g++ cmake; then exit 1; fi
hitweave devices
hitweave simulate ft -n 300 -o sample.parquet
hitweave reco ft sample.parquet -o out.h5
hitweave reco ft sample.parquet -o out.root --isa scalar
hitweave compare out.h5 out.root
hitweave report out.h5 --hits sample.parquet -o page.html
if hitweave reco ft missing.csv -o none; then exit 1; else test $? = 2; fi

hitweave keys -o keys
hitweave serve ft --config out.h5 --listen ipc://in --publish ipc://out --keys keys --metrics 0 &
trap 'kill $! 2>/dev/null || true' EXIT
hitweave replay sample.parquet --to ipc://in --keys keys
kill $!
python3 -c '
from hitweave import live
live.joined(live.Consumer("ipc://out", keys="keys")).write("live.h5")'
wait $!
hitweave compare out.h5 live.h5
END
echo "The wheel works without a compiler."
