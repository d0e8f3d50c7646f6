import json
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from shell import SNELL, save_hills, save_obj

MARKUP = "<img src=x onerror=document.title='run'>"
TIMEOUT_SECONDS = 60


def pytest_configure(config: pytest.Config) -> None:
    """A viewer that hangs would otherwise make every later test wait for its timeout too."""
    config.option.maxfail = config.option.maxfail or 1
    signal.signal(signal.SIGUSR1, signal.default_int_handler)


@contextmanager
def viewing(*words: object) -> Iterator[str]:
    """Yields the address of a viewer, which must end well on Ctrl-C. If it ends sooner, the tests
    are interrupted at once, whatever they are waiting for."""
    command = [SNELL, "view", "--port", "0", *map(str, words)]
    may_end = threading.Event()

    def watch() -> None:
        server.wait()
        if not may_end.is_set():
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)

    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        assert server.stdout
        watcher = threading.Thread(target=watch)
        try:
            watcher.start()
            yield server.stdout.readline().strip()
        finally:
            may_end.set()
            server.send_signal(signal.SIGINT)
            watcher.join(TIMEOUT_SECONDS)
            server.kill()
            log.seek(0)
            assert server.wait() == 0, f"the viewer ended with {server.returncode}: {log.read()}"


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


@pytest.fixture(scope="session")
def costly_address(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """Enough copies of some hills to make them instances, the first turned to face the camera. To
    their right are slivers, whose boxes overlap, and which cost much though few rays hit them."""
    folder = tmp_path_factory.mktemp("costly")
    save_hills(folder / "hills.obj", 12)
    sliver = np.array([[1, -1, 0], [2.5, 1, 0], [2.5, 1.001, 0]])
    corners = np.concatenate([np.add(sliver, [0, 0, z / 100]) for z in range(150)])
    save_obj(folder / "slivers.obj", corners, np.arange(len(corners)).reshape(-1, 3))
    copies = [
        {"rotate": [90, 0, 0], "translate": [-1.3, 1.1, 0], "name": "hills"},
        *({"translate": [-3, -2, -1 - 2 * row], "name": f"row {row}"} for row in range(8)),
    ]
    content = {
        "camera": {"eye": [0, 0, 6], "at": [0, 0, 0]},
        "objects": [
            {"file": "hills.obj", "scale": 2, "copies": copies},
            {"file": "slivers.obj", "name": MARKUP},
        ],
    }
    (folder / "scene.json").write_text(json.dumps(content))
    with viewing(folder / "scene.json") as served:
        yield served
