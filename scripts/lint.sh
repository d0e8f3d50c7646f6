#!/bin/bash
# Every check that reads the source without running it.
# Usage: lint.sh BUILD_FOLDER, configured with the tests, the benchmark and compile_commands.json.
set -euo pipefail
build=$(realpath "$1")
cd "$(dirname "$0")/.."

tools=.deps/python
scripts/install_python.sh

files() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

files '*.[ch]' | xargs -0 clang-format --dry-run --Werror
files '*.sh' .ci/run | xargs -0 shellcheck
$tools/bin/ruff check
$tools/bin/ruff format --check
files '*.py' ':!tests' | xargs -0 $tools/bin/mypy
python3 scripts/check_layers.py

# shellcheck disable=SC2016 # the backticks are Markdown's
sed -n '/^```c$/,/^```$/{/^```c$/d;/^```$/q;p}' README.md | diff -u examples/first_ray.c - ||
    { echo "The README's C example must equal examples/first_ray.c." && exit 1; }

# One file a process: clang-tidy 14 misjudges va_list in every file after its first.
files '*.c' ':!*/neon.c' | xargs -0 -P "$(nproc)" -n 1 clang-tidy --quiet -p "$build" 2>&1 |
    sed '/^[0-9]* warnings\? generated\.$/d'
files '*/neon.c' | xargs -0 -I '{}' clang-tidy --quiet '{}' -- --target=aarch64-linux-gnu -std=c11 \
    -Iinclude -Isrc
