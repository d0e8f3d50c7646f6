import json
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from shell import SNELL

MARKUP = "<img src=x onerror=document.title='run'>"


@contextmanager
def viewing(*words: object) -> Iterator[str]:
    """Yields the address of a viewer, which must then end well on Ctrl-C."""
    command = [SNELL, "view", "--port", "0", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


@pytest.fixture(scope="session")
def scene(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A glass ball before a wall, met head on, with names that a page or a shell could misread."""
    path = tmp_path_factory.mktemp("scene") / f"it's {MARKUP} $(x).json"
    content = {
        "camera": {"eye": [0, 0, 6], "at": [0, 0, 0]},
        "sky": [0.2, 0.3, 0.5],
        "lights": [{"position": [3, 3, 4], "intensity": [60, 60, 60]}],
        "materials": {MARKUP: {"type": "glass", "ior": 1.5}},
        "objects": [
            {"type": "sphere", "center": [0, 0, 0], "radius": 1, "material": MARKUP},
            {"type": "box", "lower": [-2, -2, -3], "upper": [2, 2, -2]},
            *({"type": "sphere", "center": [x / 4, -1.5, 0], "radius": 0.1} for x in range(-9, 9)),
        ],
    }
    path.write_text(json.dumps(content))
    return path


@pytest.fixture(scope="session")
def address(scene: Path) -> Iterator[str]:
    with viewing(scene) as served:
        yield served
