"""What the tests of long renders share."""

import os
import subprocess
import time
from pathlib import Path
from typing import NoReturn

import pytest

SCENE = Path(__file__).resolve().parents[2] / "examples/cornell_box/scene.json"
PATHS = ["render", SCENE, "--integrator", "path", "--size", "72x40"]


def lack(what: str) -> NoReturn:
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"{what} is missing")


def wait_for(path: Path, process: "subprocess.Popen[str]") -> None:
    while not path.exists():
        assert process.poll() is None
        time.sleep(0.002)
