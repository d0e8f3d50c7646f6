#!/bin/bash
# Runs paths.py with Mitsuba, which it installs into .deps/mitsuba and says so first.
set -euo pipefail
root=$(dirname "$0")/..
tools=$root/.deps/mitsuba

if ! "$tools/bin/python" -c "import mitsuba" 2>/dev/null; then
    echo "Installing Mitsuba 3.9.1 and NumPy from PyPI into .deps/mitsuba."
    python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet --disable-pip-version-check mitsuba==3.9.1 numpy
fi
# Its kernels do not compile with LLVM 15, which it might find first.
DRJIT_LIBLLVM_PATH=${DRJIT_LIBLLVM_PATH:-libLLVM-19.so} exec "$tools/bin/python" -B \
    "$root/bench/paths.py" "$@"
