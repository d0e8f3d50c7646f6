#!/bin/bash
# Runs a command on lavapipe under the validation layers, and fails if they say anything. With
# SNELL_TEST_CARD=1 it takes the system's own driver instead.
# Usage: with_lavapipe.sh COMMAND...
set -euo pipefail
here=$(realpath "$(dirname "$0")")
prefix=$(realpath -m "$here/../../.deps/lavapipe")

if [[ ! -e $prefix/lib/libVkLayer_khronos_validation.so ]]; then
    echo "Skipped: run scripts/install_from_conda.sh lavapipe first."
    [[ ${CI:-} == true ]] && exit 1
    exit 77
fi
scratch=$(mktemp --directory)
trap 'rm -r "$scratch"' EXIT

driver=$prefix/share/vulkan/icd.d/lvp_icd.$(uname -m).json
[[ ${SNELL_TEST_CARD:-} ]] || export VK_DRIVER_FILES=$driver
# The layer is found by name, and needs a newer C++ library than Debian's, which a sanitizer or
# Python may load first. The prefix's other libraries must stay out of the way.
ln --symbolic "$prefix"/lib/{libVkLayer_khronos_validation.so,libstdc++.so.6,libgcc_s.so.1} "$scratch"
export LD_LIBRARY_PATH=$scratch${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# The driver's compiler leaks a little with each shader. It is in C++, and none of Snell is.
printf 'leak:%s\n' createIntelJITEventListener libstdc++ >"$scratch/leaks"
export LSAN_OPTIONS=suppressions=$scratch/leaks:print_suppressions=0
# The leak checker can crash on the thread-local storage of libraries that are opened at run time.
# GCC's runtime would also refuse to start behind keep_loaded.c.
export ASAN_OPTIONS=intercept_tls_get_addr=0:verify_asan_link_order=0
export VK_LAYER_PATH=$prefix/share/vulkan/explicit_layer.d
export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
export VK_LAYER_VALIDATE_SYNC=1 VK_LAYER_REPORT_FLAGS=error,warn
export XDG_CACHE_HOME=$scratch XDG_RUNTIME_DIR=$scratch

status=0
"$@" 2>&1 | tee "$scratch/output" || status=$?
if grep --quiet --extended-regexp 'Validation (Error|Warning)' "$scratch/output"; then
    echo "The validation layers were not silent."
    exit 1
fi
exit "$status"
