#!/bin/bash
# Cross-builds the digest program for AArch64, runs it under QEMU, and compares it with this
# machine's. Usage: neon.sh BUILD_FOLDER [SCENES]
set -euo pipefail
build=$1
scenes=${2:-36}
cross=$build/aarch64

cmake -S "$(dirname "$0")" -B "$cross" --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DSNELL_WERROR=ON -DSNELL_GPU=OFF
cmake --build "$cross" --parallel "$(nproc)" --target snell_digest

compare() {
    "$build/tests/query/snell_digest" portable "$2" >"$cross/expected.txt"
    qemu-aarch64 "$cross/snell_digest" "$1" "$2" | diff "$cross/expected.txt" -
    echo "AArch64, $1: the same bits on $2 scenes."
}
compare neon "$scenes"
compare portable 4
