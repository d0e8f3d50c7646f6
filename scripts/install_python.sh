#!/bin/bash
# Installs the Python tools of the tests and the linters into .deps/python, and says so first.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=.deps/python
cmp -s scripts/requirements.txt $tools/requirements.txt && exit 0
echo "Installing from PyPI into $tools: $(xargs <scripts/requirements.txt)"
python3 -m venv $tools
$tools/bin/pip install --quiet --disable-pip-version-check -r scripts/requirements.txt
cp scripts/requirements.txt $tools
