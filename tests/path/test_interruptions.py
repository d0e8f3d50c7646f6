"""What a signal leaves behind, and what --skip-existing makes of it."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from renders import PATHS, SCENE, wait_for
from shell import SNELL, snell

ENDLESS = ["--samples", 1000000]


@pytest.fixture(autouse=True)
def scratch(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    shutil.copy(SCENE, "a.json")
    shutil.copy(SCENE, "b.json")


@contextlib.contextmanager
def running(*words: object) -> Iterator["subprocess.Popen[str]"]:
    """In a process group of its own, of which nothing is left afterwards."""
    command = [SNELL, *map(str, words)]
    with subprocess.Popen(command, stderr=-1, text=True, start_new_session=True) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def names_in(folder: str) -> set[str]:
    return {path.name for path in Path(folder).iterdir()}


def is_rendered(*words: object) -> bool:
    return "wrote" in snell(*words, "--skip-existing").stderr


def wait_for_busy_worker(process: "subprocess.Popen[str]") -> Path:
    """Gives its folder in /proc, once it has used a third of a second."""
    while True:
        assert process.poll() is None
        for path in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                fields = path.read_text().rsplit(")", 1)[1].split()
                parent, ticks = int(fields[1]), int(fields[11])
                if parent == process.pid and ticks > os.sysconf("SC_CLK_TCK") / 3:
                    return path.parent
        time.sleep(0.02)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_picture_is_not_skipped(number: int) -> None:
    words = [*PATHS, "-o", "a.png"]
    with running(*words, *ENDLESS, "--checkpoint", "film", "--checkpoint-every", 0.01) as process:
        wait_for(Path("film"), process)
        process.send_signal(number)
        assert process.wait() == 130
    assert Path("a.png").exists()
    assert is_rendered(*words, "--samples", 1)
    assert not is_rendered(*words, "--samples", 1)
    assert not list(Path().glob("*.unfinished"))


def test_a_time_limit_finishes_a_picture_unless_a_checkpoint_goes_on() -> None:
    words = [*PATHS, "--samples", 50, "--time", 1e-9]
    assert is_rendered(*words, "-o", "a.png")
    assert not is_rendered(*words, "-o", "a.png")
    words += ["--checkpoint", "film", "-o", "b.png"]
    assert is_rendered(*words)
    assert is_rendered(*words, "--time", 1000)
    assert not is_rendered(*words)


@pytest.mark.parametrize("others", [[], ["b.json"]])
def test_a_missing_or_empty_layer_or_view_is_made_again(others: list[str]) -> None:
    cameras = [{"name": name, "eye": [0, 0, 3], "at": [0, 0, 0]} for name in "lr"]
    scene = {"cameras": cameras, "objects": [{}], "output": {"layers": ["depth"]}}
    Path("a.json").write_text(json.dumps(scene))
    for flags, name in [([], "a.depth.png"), (["--camera", "all"], "a.r.png")]:
        words = ["render", "a.json", *others, "--size", "4x4", *flags]
        assert is_rendered(*words)
        whole = Path(name).read_bytes()
        Path(name).unlink()
        assert is_rendered(*words)
        Path(name).write_bytes(b"")
        assert is_rendered(*words)
        assert Path(name).read_bytes() == whole
        assert not is_rendered(*words)


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs Linux's /proc")
@pytest.mark.parametrize("integrator", ["whitted", "path"])
@pytest.mark.parametrize("ending", ["SIGTERM", "SIGHUP", "SIGKILL", "Ctrl-C"])
def test_no_worker_outlives_the_command(integrator: str, ending: str) -> None:
    words = ["render", "a.json", "b.json", "--size", "200x200", "--integrator", integrator]
    number = signal.SIGINT if ending == "Ctrl-C" else signal.Signals[ending]
    with running(*words, "--threads", 1, "-o", "out", "--samples", 10000) as process:
        worker = wait_for_busy_worker(process)
        (os.killpg if ending == "Ctrl-C" else os.kill)(process.pid, number)
        process.wait(60)
        assert ending == "SIGKILL" or not worker.exists()
        process.communicate(timeout=60)  # the pipe ends only when the worker has
    saves = integrator == "path" and ending != "SIGKILL"
    assert process.returncode == (130 if saves else -number)
    assert names_in("out") == ({"a.png", "a.png.unfinished"} if saves else set())
    assert snell(*words, "--size", "4x4", "-o", "out", "--skip-existing").stderr.count("wrote") == 2
    assert names_in("out") == {"a.png", "b.png"}
