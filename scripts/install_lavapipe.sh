#!/bin/bash
# Installs a software Vulkan driver that traces rays, and the validation layers, into .deps/lavapipe
# for the GPU tests. Exits with 77 if that needs micromamba and there is none, except in CI, where
# it is required.
set -euo pipefail
cd "$(dirname "$0")/.."

[[ -e .deps/lavapipe/lib/libvulkan_lvp.so &&
    -e .deps/lavapipe/lib/libVkLayer_khronos_validation.so ]] && exit 0
if ! command -v micromamba >/dev/null; then
    echo "Debian's lavapipe traces no rays. conda-forge's needs micromamba, which is not installed." >&2
    [[ ${CI:-} == true ]] && exit 1
    exit 77
fi
echo "Installing lavapipe and Vulkan's validation layers from conda-forge into .deps/lavapipe."
micromamba create --quiet --yes --prefix "$PWD/.deps/lavapipe" \
    --override-channels --channel conda-forge mesa-lavapipe=26.2 vulkan-validation-layers=1.4.341
