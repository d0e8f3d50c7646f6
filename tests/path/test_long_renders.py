"""Ctrl-C, kills, time limits and denoising, through the command."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from renders import PATHS, lack, wait_for
from shell import SNELL, snell


def start(*words: object, **options: Any) -> "subprocess.Popen[str]":
    return subprocess.Popen([SNELL, *map(str, [*PATHS, *words])], text=True, **options)


def pixels(path: Path) -> Any:
    return np.frombuffer(path.read_bytes()[-12 * 72 * 40 :], "<f4")


def test_a_killed_render_resumes_to_the_same_bits(tmp_path: Path) -> None:
    saved, picture = tmp_path / "saved", tmp_path / "a.pfm"
    flags = ["--checkpoint", saved, "--checkpoint-every", 0.01, "-o", picture]
    with start(*flags, "--samples", 1000000) as process:
        wait_for(saved, process)
        process.kill()
    assert not picture.exists()
    samples = 20 + int(np.frombuffer(saved.read_bytes()[56:], "<u8")[::1025].max())
    assert "resuming" in snell(*PATHS, *flags, "--samples", samples).stderr
    snell(*PATHS, "--samples", samples, "-o", tmp_path / "b.pfm")
    assert picture.read_bytes() == (tmp_path / "b.pfm").read_bytes()
    before = saved.read_bytes()
    assert "other settings" in snell(*PATHS, *flags, "--seed", 1, status=1).stderr
    assert saved.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "flags"),
    [("whitted", []), ("path", ["--integrator", "path", "--samples", 16, "--seed", 3])],
)
def test_a_checkpoint_of_version_1_gives_its_picture(
    tmp_path: Path, name: str, flags: list[object]
) -> None:
    stored = Path(__file__).parent / "version_1"
    saved, picture = tmp_path / "saved", tmp_path / "a.pfm"
    shutil.copyfile(stored / f"{name}.checkpoint", saved)
    scene = stored / "cornell_box.json"
    snell("render", scene, "--size", "24x24", *flags, "--checkpoint", saved, "-o", picture)
    assert picture.read_bytes() == (stored / f"{name}.pfm").read_bytes()


def test_an_old_checkpoint_opens_though_its_scene_now_reads_differently(tmp_path: Path) -> None:
    stored = Path(__file__).parent / "version_1"
    scene, saved, picture = tmp_path / "ball.json", tmp_path / "saved", tmp_path / "a.pfm"
    scene.write_text('{"objects": [{"type": "sphere"}]}')
    shutil.copyfile(stored / "path.checkpoint", saved)
    flags = ["--size", "24x24", "--integrator", "path", "--samples", 16, "--seed", 3]
    ended = snell("render", scene, *flags, "--checkpoint", saved, "-o", picture, status=1)
    assert "another scene" in ended.stderr
    assert picture.read_bytes() == (stored / "path.pfm").read_bytes()
    assert saved.read_bytes() == (stored / "path.checkpoint").read_bytes()


def test_an_outdated_checkpoint_is_shown_and_left_as_it_is(tmp_path: Path) -> None:
    scene, saved = tmp_path / "ball.json", tmp_path / "saved"
    scene.write_text('{"objects": [{"type": "sphere"}]}')
    flags = ["render", scene, "--integrator", "path", "--size", "8x8", "--checkpoint", saved]
    snell(*flags, "--samples", 2, "-o", tmp_path / "a.pfm")
    old = saved.read_bytes()[:16] + b"\1" + saved.read_bytes()[17:]
    saved.write_bytes(old)
    message = snell(*flags, "--samples", 4, "-o", tmp_path / "b.pfm", status=1).stderr
    assert "earlier version" in message
    assert "automatic lights" in message
    assert saved.read_bytes() == old
    assert (tmp_path / "a.pfm").read_bytes() == (tmp_path / "b.pfm").read_bytes()


def test_a_terminal_sees_the_time_left_and_ctrl_c_keeps_the_picture(tmp_path: Path) -> None:
    screen, terminal = pty.openpty()
    with start("--samples", 1000000, "-o", tmp_path / "a.pfm", stderr=terminal) as process:
        shown = b""
        while not re.search(rb"%  \d+:\d\d:\d\d left", shown):
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    while b"wrote" not in shown:
        shown += os.read(screen, 4096)
    assert b"interrupted; writing the picture so far" in shown
    assert pixels(tmp_path / "a.pfm").mean() > 0.01


def test_samples_bound_a_time_limit(tmp_path: Path) -> None:
    for flags, samples in ((["--time", 1e-9], 1), (["--time", 1000, "--samples", 9], 9)):
        done = snell(*PATHS, *flags, "--stats", "-", "-o", tmp_path / "a.png")
        assert json.loads(done.stdout)["samples"] == samples


def test_denoising_brings_a_picture_nearer_the_truth(tmp_path: Path) -> None:
    with start("--samples", 4, "--denoise", "-o", tmp_path / "a.pfm", stderr=-1) as process:
        if "cannot denoise: it needs Open Image Denoise" in process.communicate()[1]:
            lack("Open Image Denoise")
    snell(*PATHS, "--samples", 4, "-o", tmp_path / "b.pfm")
    snell(*PATHS, "--samples", 256, "--seed", 1, "-o", tmp_path / "c.pfm")
    clean, noisy, truth = (np.minimum(pixels(tmp_path / f"{name}.pfm"), 1) for name in "abc")
    assert np.mean((clean - truth) ** 2) < np.mean((noisy - truth) ** 2) / 2


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--spd"], "need --integrator whitted"),
        (["--time", 0], "--time"),
        (["--aperture", -1], "aperture"),
        (["--checkpoint-every", 5], "needs --checkpoint"),
        (["--checkpoint", "a.png", "-o", "a.png"], "would overwrite"),
        (["--checkpoint", PATHS[1]], "would overwrite"),
    ],
)
def test_wrong_calls(tmp_path: Path, flags: list[object], cause: str) -> None:
    assert cause in snell(*PATHS, *flags, status=2, cwd=tmp_path).stderr
