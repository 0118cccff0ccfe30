#!/usr/bin/env bash
# Fuzzes the named targets, or all, one on each core. Corpora, logs and findings stay in BUILD/fuzz.
# Without SECONDS it is a short run from the seeds alone, which does the same every time.
# usage: fuzz.sh BUILD [SECONDS [TARGET...]]
set -euo pipefail
program=$1/bin/hitweave_fuzz
folder=$1/fuzz
seconds=${2:-}
targets=("${@:3}")
((${#targets[@]})) || mapfile -t targets < <("$program")

fuzz() {
  local corpus=$folder/$1 log=$folder/$1.log length=("-max_total_time=$seconds")
  if [[ -z $seconds ]]; then
    corpus+=.short
    length=(-seed=1 -runs=300)
    rm -rf "$corpus"
  fi
  if "$program" "--target=$1" "--seed-into=$corpus" "$corpus" "${length[@]}" -timeout=30 -rss_limit_mb=2048 \
    "-artifact_prefix=$folder/$1-" >"$log" 2>&1; then
    echo "$1: $(tail -1 "$log")"
  else
    tail -40 "$log"
    echo "$1: FAILED; repeat it with $program --target=$1 FILE"
    return 1
  fi
}

mkdir -p "$folder"
export -f fuzz
export program folder seconds
printf '%s\n' "${targets[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$0"'
