#!/usr/bin/env bash
# Code for a wide instruction set must not offer the linker a function that other code could take for
# its own, such as an AVX-512 copy of a standard template.  usage: own_symbols.sh NM NAMESPACE OBJECT...
set -euo pipefail
functions=$("$1" --demangle --defined-only --extern-only "${@:3}" | grep -E '^[0-9a-f]+ [TWi] ')
grep -q launch_kernels <<<"$functions"
if grep -v -e "$2" -e '::launch_[a-z]*<' -e ' __clang_call_terminate$' <<<"$functions"; then
  echo "These functions are not in the namespace $2."
  exit 1
fi
