#!/bin/bash
# Makes every package, tries each in an empty folder outside the checkout, and runs the Python tests
# against the wheel. The install from git takes the last commit; the others take the working tree.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
tests=$root/tests/install
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

stage() {
    printf -- '-- %s (at %d s)\n' "$1" "$SECONDS"
    cd "$(mktemp -d)"
}

# Shows a command's output only if it fails.
quietly() {
    "$@" >"$work/log" 2>&1 || { cat "$work/log" && echo "Failed: $*" && exit 1; }
}

# The builds lie equally deep in their sources, so ccache compiles each file only once.
export TMPDIR=$work CCACHE_BASEDIR=$work CCACHE_NOHASHDIR=1 CMAKE_C_COMPILER_LAUNCHER=ccache
export CMAKE_GENERATOR=Ninja SKBUILD_BUILD_DIR=build/python PIP_DISABLE_PIP_VERSION_CHECK=1

# The builds are outside the checkout, and the tests of `denoise` need its denoiser.
denoiser=()
"$root/scripts/install_from_conda.sh" oidn || (($? == 77))
if [[ -d $root/.deps/oidn ]]; then
    denoiser=("-DSNELL_OIDN_HEADERS=$root/.deps/oidn/include"
        "-DSNELL_OIDN=$root/.deps/oidn/lib/libOpenImageDenoise.so")
    # A wheel keeps no run path to a folder outside itself.
    export LD_LIBRARY_PATH=$root/.deps/oidn/lib
fi
export CMAKE_ARGS=${denoiser[*]}

stage "The interface"
python3 "$root/scripts/list_interface.py" | diff "$tests/interface.txt" - ||
    { echo "If that is meant: python3 scripts/list_interface.py >tests/install/interface.txt" && exit 1; }

tools=$root/.deps/packages
if ! cmp -s "$root/tests/python/requirements.txt" "$tools/requirements.txt"; then
    echo "Installing from PyPI into $tools: $(xargs <"$root/tests/python/requirements.txt")"
    python3 -m venv "$tools"
    quietly "$tools/bin/pip" install --no-compile -r "$root/tests/python/requirements.txt"
    cp "$root/tests/python/requirements.txt" "$tools"
fi

# Usage: install_and_try PACKAGE wheel|source|queries
install_and_try() {
    python3 -m venv --without-pip "$work/$2"
    quietly "$tools/bin/pip" --python "$work/$2/bin/python" install --no-compile --no-cache-dir "$1"
    "$work/$2/bin/python" "$tests/try_package.py" "$2"
}

stage "The source distribution, and a wheel from it"
PATH=$tools/bin:$PATH quietly "$root/scripts/make_wheel.sh" "$work/dist"
wheel=$(echo "$work"/dist/*-cp311-abi3-manylinux*.whl)
echo "${wheel##*/}: $(stat -c %s "$wheel") bytes"
(($(stat -c %s "$wheel") < 10000000))
install_and_try "$wheel" wheel

stage "The Python tests"
quietly "$tools/bin/pip" install --force-reinstall --no-deps "$wheel"
"$tools/bin/pytest" --quiet -p no:cacheprovider "$root/tests/python"

stage "pip install git+file://"
install_and_try "git+file://$root" source

stage "The source distribution, without the picture libraries"
PKG_CONFIG_LIBDIR=/nonexistent install_and_try "$(echo "$work"/dist/*.tar.gz)" queries

stage "Making the .deb"
tar --extract --strip-components=1 --file "$work"/dist/*.tar.gz
source=$PWD
quietly cmake -S . -B build/deb -DCMAKE_INSTALL_PREFIX=/usr "${denoiser[@]}"
quietly cmake --build build/deb
quietly cpack --config build/deb/CPackConfig.cmake -B "$work/deb"

stage "FetchContent, with only a C compiler"
PKG_CONFIG_LIBDIR=/nonexistent CXX=/nonexistent quietly cmake -S "$tests/fetch" -B "$source/build/host" \
    -DCMAKE_BUILD_TYPE=Release -DFETCHCONTENT_SOURCE_DIR_SNELL="$source" \
    -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON -DCMAKE_DISABLE_FIND_PACKAGE_Vulkan=ON
quietly cmake --build "$source/build/host"
[[ $("$source/build/host/first_ray") == "triangle 0 at t = 1" ]]

stage "Using the .deb"
"$tests/check_deb.sh" "$work"/deb/snell_*.deb

stage "All packages work"
