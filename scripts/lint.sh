#!/usr/bin/env bash
# Runs all linters; `make lint` prepares for it.  usage: lint.sh TOOLCHAIN_FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."
linters=$1/linters/bin

git ls-files -z '*.cpp' '*.hpp' | xargs -0 clang-format --dry-run --Werror
"$linters/ruff" check .
"$linters/ruff" format --check .
git ls-files -z '*.py' ':!tests' | xargs -0 "$linters/mypy" --strict
python3 scripts/tidy.py build/release
