#!/bin/bash
# Installs Open Image Denoise into .deps/oidn, where the build finds it. Exits with 77 if there is no
# micromamba, except in CI, where it is required.
set -euo pipefail
cd "$(dirname "$0")/.."

[[ -e .deps/oidn/include/OpenImageDenoise/oidn.h ]] && exit 0
if ! command -v micromamba >/dev/null; then
    echo "The denoiser comes from conda-forge, which needs micromamba, and that is not installed." >&2
    [[ ${CI:-} == true ]] && exit 1
    exit 77
fi
echo "Installing Open Image Denoise from conda-forge into .deps/oidn."
micromamba create --quiet --yes --prefix "$PWD/.deps/oidn" \
    --override-channels --channel conda-forge openimagedenoise=2.5.1
