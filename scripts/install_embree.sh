#!/bin/bash
# Installs the benchmark's peer into .deps/embree. Exits with 77 if that needs micromamba and there
# is none, except in CI, where it is required.
set -euo pipefail
cd "$(dirname "$0")/.."

[[ -e .deps/embree/include/embree4/rtcore.h ]] && exit 0
if ! command -v micromamba >/dev/null; then
    echo "Embree 4.4.1 comes from conda-forge, which needs micromamba, and that is not installed." >&2
    [[ ${CI:-} == true ]] && exit 1
    exit 77
fi
echo "Installing Embree 4.4.1 from conda-forge into .deps/embree."
micromamba create --quiet --yes --prefix "$PWD/.deps/embree" \
    --override-channels --channel conda-forge embree=4.4.1
