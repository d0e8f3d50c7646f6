#!/bin/bash
# Runs Python tests with the first Python that has the modules they need. Without one it is a
# counted skip, but a failure when CI=true.
# Usage: pytest.sh MODULE,MODULE ARGUMENT...
set -euo pipefail
modules=$1
shift
for python in "$(dirname "$0")/../../.deps/python/bin/python" python3 /usr/bin/python3; do
    if "$python" -c "import pytest, $modules" 2>/dev/null; then
        PYTHONPATH=$(dirname "$0") exec "$python" -B -m pytest -q -p no:cacheprovider "$@"
    fi
done
echo "No Python has pytest and $modules; scripts/requirements.txt lists them."
[[ ${CI:-} == true ]] && exit 1 || exit 77
