#!/usr/bin/env bash
# The example finds both of its vertices, with the same bits on every device.  usage: custom_kernel.sh PROGRAM
set -euo pipefail
lines=$("$1")
echo "$lines"
answers=$(grep -o 'vertices at .*' <<<"$lines" | sort -u)
[[ $(wc -l <<<"$answers") == 1 ]]
awk '{ exit !(($3 - 1.2)^2 < 1e-10 && ($5 + 3)^2 < 1e-10) }' <<<"$answers"
