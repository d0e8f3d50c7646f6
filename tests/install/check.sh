#!/bin/bash
# Installs a build, moves the tree, and uses it as other projects would.
# Usage: check.sh BUILD_FOLDER COMPILER
set -euo pipefail
here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
compiler=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

expect() {
    [[ $2 == "$3" ]] || { printf '%s: expected "%s" but got "%s"\n' "$1" "$3" "$2" && exit 1; }
}

cmake --install "$build" --prefix first >/dev/null
mv first prefix
libraries=$(dirname "$(find "$work/prefix" -name libsnell.so)")

needed_by() {
    readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\.so.*/\1/p'
}
expect "Libraries that libsnell needs" \
    "$(needed_by "$libraries/libsnell.so" | grep -Ev '^(libc|libm|libpthread|ld-linux.*)$')" ""

# Each shared library exports the functions that its header declares, and nothing else.
for pair in snell:snell.h snell-render:render.h; do
    library=$libraries/lib${pair%:*}.so
    expect "Soname" "$(objdump -p "$library" | awk '/SONAME/ {print $2}')" "lib${pair%:*}.so.0"
    diff <(nm --dynamic --defined-only --format=just-symbols "$library" | sort) \
        <(tr '\n' ' ' <"prefix/include/snell/${pair#*:}" |
            grep -oP '(?<!define )SNELL_(API|EXPERIMENTAL) [^(;#/]*?\Ksnell_\w+(?=\()' | sort)
    expect "Symbols of the static library that could clash with a host's" \
        "$(nm --extern-only --defined-only --format=just-symbols "${library%.so}.a" |
            grep -Ev '^(snell_|snl_|SNL_|$)|:$')" ""
done

expect "Libraries that are opened by an absolute path" \
    "$(strings "$libraries/libsnell-render.so" prefix/bin/snell | grep -E '^/.*/lib[^/]*\.so')" ""

# Padding inside a struct could not be carved into a field, since no caller is known to zero it.
expect "Hidden padding in the public structs" \
    "$(LC_ALL=C "$compiler" -Wpadded -fsyntax-only -Iprefix/include -x c \
        prefix/include/snell/render.h 2>&1 | grep 'padding struct.* to align [^ ]* \[')" ""

check_programs() {
    expect "$1" "$("$2/first_ray$3")" "triangle 0 at t = 1"
    expect "$1" "$("$2/picture$3")" "rendered"
    expect "$1" "$("$2/from_cpp$3")" "depth 2"
}

# Usage: compile SOURCE PACKAGE SUFFIX [--static]
compile() {
    read -ra flags < <(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs "$2" "${@:4}")
    local language=("$compiler" -std=c99) name=${1##*/}
    [[ $1 == *.c ]] || language=(c++ -std=c++11)
    "${language[@]}" -pedantic -Wall -Wextra -Werror "$1" -o "${name%.*}$3" \
        "${flags[@]}" "${@:4}"
}
compile "$here/../../examples/first_ray.c" snell ""
compile "$here/../../examples/first_ray.c" snell _static --static
compile "$here/picture.c" snell-render ""
compile "$here/picture.c" snell-render _static --static
compile "$here/from_cpp.cpp" snell-render ""
compile "$here/from_cpp.cpp" snell-render _static --static
LD_LIBRARY_PATH=$libraries check_programs "pkg-config" . ""
check_programs "pkg-config, static" . _static

cmake -S "$here" -B user -DCMAKE_C_COMPILER="$compiler" -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build user >/dev/null
check_programs "find_package" user ""
check_programs "find_package, static" user _static

printf 'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n' >triangle.obj
prefix/bin/snell render triangle.obj --size 16x16
expect "The command's picture" "$(head -c 4 triangle.png | tail -c 3)" PNG

# Only a child process that has started can give this refusal.
echo '<COLLADA/>' >empty.dae
expect "Assimp's process" \
    "$(prefix/bin/snell info empty.dae 2>&1 | grep -cE 'Assimp cannot read it|built without')" 1
