#!python
"""Stands in for the `snell` command in an install that has only the queries."""

import sys

from snell._world import MISSING_RENDERER

sys.exit(f"snell: {MISSING_RENDERER}")
