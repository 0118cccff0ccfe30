#!/usr/bin/env bash
# Runs all linters; `make lint` prepares for it.  usage: lint.sh TOOLCHAIN_FOLDER PYTHON_ENVIRONMENT
set -euo pipefail
cd "$(dirname "$0")/.."
linters=$1/linters/bin

git ls-files -z '*.cpp' '*.hpp' '*.cu' '*.c' '*.h' | xargs -0 clang-format --dry-run --Werror
"$linters/ruff" check .
"$linters/ruff" format --check .
git ls-files -z '*.py' '*.pyi' ':!tests' | xargs -0 "$2/bin/mypy"
python3 scripts/tidy.py build/release build/python
