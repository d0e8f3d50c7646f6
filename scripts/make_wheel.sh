#!/bin/bash
# Makes the source distribution, and from it a wheel that carries the libraries that it links,
# with their licences.
# Usage: make_wheel.sh FOLDER, on Debian or Ubuntu, with the tools of tests/python/requirements.txt.
set -euo pipefail
plain=$(mktemp -d)
trap 'rm -rf "$plain"' EXIT

python3 -m build --outdir "$plain" "$(dirname "$0")/.."
auditwheel repair --wheel-dir "$plain/repaired" "$plain"/*.whl
python3 -m wheel unpack --dest "$plain/open" "$plain"/repaired/*.whl

licences=$(echo "$plain"/open/*/*.dist-info/licenses)
for library in "$plain"/open/*/snell.libs/*; do
    # auditwheel puts a hash in each name.
    name=$(basename "$library" | sed -E 's/-[0-9a-f]{8}\./\./')
    package=$(dpkg-query --search "*/$name" | sed -n '1s/:.*//p') ||
        { echo "No Debian package holds $name, so its licence is unknown." >&2 && exit 1; }
    mkdir -p "$licences/$package"
    cp "/usr/share/doc/$package/copyright" "$licences/$package"
    # Debian keeps the longer licences apart, and the file only points to them.
    for common in /usr/share/common-licenses/*; do
        if grep --quiet --fixed-strings "$common" "$licences/$package/copyright"; then
            cp "$common" "$licences/$package"
        fi
    done
done

mkdir -p "$1"
python3 -m wheel pack --dest-dir "$1" "$plain"/open/*
cp "$plain"/*.tar.gz "$1"
