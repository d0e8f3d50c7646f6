"""Runs an example's command, on lavapipe if it asks for a GPU."""

import os
import subprocess
from pathlib import Path

import pytest
from manual import ROOT

SKIPPED = 77


def run(command: list[str], folder: Path, *, gpu: bool = False) -> None:
    """An example must end well and warn of nothing."""
    settings = {
        "PATH": f"{ROOT}/tests/docs/bin:{os.environ['PATH']}",
        "MESA_SHADER_CACHE_DIR": str(folder.parent),  # so that lavapipe compiles only once
    }
    done = subprocess.run(
        [str(ROOT / "tests/gpu/with_lavapipe.sh")] * gpu + command,
        cwd=folder,
        env=os.environ | settings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    skip_if_left_out(done.returncode, done.stdout)
    assert done.returncode == 0, done.stdout
    assert gpu or "warning" not in done.stdout  # lavapipe is announced by one


def skip_if_left_out(status: int | None, output: str) -> None:
    """Only CI must have every optional part."""
    if (status == SKIPPED or "built without" in output) and os.environ.get("CI") != "true":
        pytest.skip(output)
