#!/bin/bash
# Makes the source distribution, and from it a wheel that carries the libraries that it links.
# Usage: make_wheel.sh FOLDER, with build, auditwheel and patchelf from tests/python/requirements.txt.
set -euo pipefail
plain=$(mktemp -d)
trap 'rm -rf "$plain"' EXIT

python3 -m build --outdir "$plain" "$(dirname "$0")/.."
auditwheel repair --wheel-dir "$1" "$plain"/*.whl
cp "$plain"/*.tar.gz "$1"
