#!/bin/bash
# Runs the digest program's AVX-512 kernels and compares them with its portable ones: on this
# processor if it can, and else on Bochs's model of a Skylake-X, at a few seconds a scene.
# Usage: avx512.sh BUILD_FOLDER [SCENES]
set -euo pipefail
here=$(realpath "$(dirname "$0")")
digest=$(realpath "$1/tests/query/snell_digest")
scenes=${2:-18}
mkdir -p "$1/avx512"
cd "$1/avx512"

emulate() {
    strip "$digest" -o disk
    local sectors=$((($(stat --format=%s disk) + 511) / 512))
    truncate --size=%$((16 * 63 * 512)) disk # whole cylinders, as bochsrc shapes them
    gcc -nostdlib -static -Wl,-Ttext=0xf0000,--oformat=binary,--entry=0,--build-id=none \
        -DSECTORS=$sectors -DARGUMENT_1='"avx512"' -DARGUMENT_2="\"$scenes\"" \
        "$here/firmware.S" -o rom
    # Bochs exits with 1 even after a clean shutdown. The digest's last line tells that it finished.
    echo continue >commands.txt
    # -unlock clears the lock that a killed run leaves on the disk.
    TERM=dumb bochs -unlock -f "$here/bochsrc" -rc commands.txt \
        </dev/null >output.txt 2>errors.txt || true
    sed -n '/^(0) \[/,/^(0)\.\[/{//!p}' output.txt
}

"$digest" portable "$scenes" >expected.txt
status=0
"$digest" avx512 "$scenes" >found.txt || status=$?
where="on this processor"
if ((status == 77)); then
    where="under Bochs"
    emulate >found.txt
fi
diff expected.txt found.txt
echo "AVX-512 $where: the same bits on $scenes scenes."
