"""--mpi, with ranks on this machine."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from renders import PATHS, SCENE, lack, wait_for
from shell import SNELL, snell

MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1"
MPIRUN += " --mca btl self,vader --mca oob_tcp_if_include lo"


def ranks(count: int, *words: object) -> list[object]:
    return ["-n", count, SNELL, *words, "--mpi", "--threads", 1]


def launch(*words: object) -> "subprocess.Popen[str]":
    if not shutil.which("mpirun"):
        lack("Open MPI")
    leaks = {"LSAN_OPTIONS": "detect_leaks=0"}  # Open MPI has its own
    command = [*MPIRUN.split(), *map(str, words)]
    return subprocess.Popen(command, stdout=-1, stderr=-1, text=True, env=os.environ | leaks)


def run(*words: object, fails: bool = False) -> tuple[str, list[str]]:
    """Gives the output, and Snell's complaints."""
    process = launch(*words)
    output, errors = process.communicate()
    if "built without" in errors:
        lack("Open MPI")
    assert bool(process.returncode) == fails, errors
    return output, [line for line in errors.splitlines() if line.startswith("snell:")]


@pytest.mark.parametrize(
    ("count", "integrator"), [(1, "path"), (2, "path"), (4, "path"), (3, "whitted")]
)
def test_ranks_give_the_bits_of_one_process(tmp_path: Path, count: int, integrator: str) -> None:
    words = [*PATHS, "--integrator", integrator, "--samples", 48, "--transparent", "--fov", 60]
    snell(*words, "-o", tmp_path / "a.png")
    output, _ = run(*ranks(count, *words, "-o", tmp_path / "b.png", "--stats", "-"))
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
    shares = json.loads(output)["samples_by_rank"]
    assert len(shares) == count
    assert sum(shares) == 72 * 40 * 48


def test_a_killed_rank_ends_the_job_and_others_resume_it(tmp_path: Path) -> None:
    saved, picture, victim = tmp_path / "saved", tmp_path / "a.pfm", tmp_path / "pid"
    run(*ranks(1, "render", "--help"))
    words = [*PATHS, "--checkpoint", saved, "--checkpoint-every", 0.02, "-o", picture]
    endless = ranks(1, *words, "--samples", 1000000)
    noted = ["-n", 1, "sh", "-c", 'echo $$ > "$0"; exec "$@"', victim, *endless[2:]]
    with launch(*endless, ":", *noted) as job:
        wait_for(saved, job)
        os.kill(int(victim.read_text()), signal.SIGKILL)
        job.communicate()
    assert job.returncode != 0
    samples = 20 + int(np.frombuffer(saved.read_bytes()[56:], "<u8")[::1025].max())
    run(*ranks(3, *words, "--samples", samples))
    snell(*PATHS, "--samples", samples, "-o", tmp_path / "b.pfm")
    assert picture.read_bytes() == (tmp_path / "b.pfm").read_bytes()


def test_a_failure_is_told_once(tmp_path: Path) -> None:
    other = tmp_path / "other.json"
    other.write_text(SCENE.read_text().replace("0.73", "0.74"))
    flags = ["--size", "8x8", "-o", tmp_path / "a.png"]
    for first, second, cause in [
        (SCENE, other, "do not have the same scene"),
        (SCENE, tmp_path / "absent.obj", "rank 1: "),
        (tmp_path / "absent.obj", tmp_path / "absent.obj", "absent.obj"),
    ]:
        words = [*ranks(1, "render", first, *flags), ":", *ranks(2, "render", second, *flags)]
        (complaint,) = run(*words, fails=True)[1]
        assert cause in complaint
    assert not (tmp_path / "a.png").exists()


def test_files_are_dealt_out(tmp_path: Path) -> None:
    files = [shutil.copy(SCENE, tmp_path / f"{name}.json") for name in "abcde"]
    output, _ = run(*ranks(2, "render", *files, "--size", "8x8", "-o", tmp_path, "--stats", "-"))
    assert json.loads(output)["pictures"] == 5
    assert sum(json.loads(output)["samples_by_rank"]) == 5 * 8 * 8 * 4
    assert len({path.read_bytes() for path in tmp_path.glob("[a-e].png")}) == 1
    assert len(list(tmp_path.glob("*.png"))) == 5


def test_no_rank_replaces_a_texture_that_another_reads(tmp_path: Path) -> None:
    snell(*PATHS, "--samples", 1, "-o", tmp_path / "texture.png")
    texture = (tmp_path / "texture.png").read_bytes()
    for name, other in zip("abc", "bca", strict=True):
        (tmp_path / f"{name}.png").write_bytes(texture)
        (tmp_path / f"{name}.json").write_text(json.dumps({"sky": f"{other}.png"}))
    files = sorted(tmp_path.glob("*.json"))
    _, notices = run(*ranks(2, "render", *files, "--size", "8x8", "-o", tmp_path))
    assert len(notices) == 3
    (complaint,) = run(*ranks(2, "render", files[0], "-o", tmp_path / "b.png"), fails=True)[1]
    assert "would overwrite an input" in complaint
    for name in "abc":
        assert (tmp_path / f"{name}.png").read_bytes() == texture
        assert (tmp_path / f"{name}.snell.png").exists()


@pytest.mark.parametrize(
    "variables",
    [{"PMI_SIZE": "4", "PMI_RANK": "0"}, {"MPI_LOCALNRANKS": "2"}, {"SLURM_NTASKS": "2"}],
    ids=str,
)
def test_another_launcher_is_refused(tmp_path: Path, variables: dict[str, str]) -> None:
    settings = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self", "LSAN_OPTIONS": "detect_leaks=0"}
    settings["OMPI_MCA_ess_singleton_isolated"] = "1"
    words = [*PATHS, "--samples", 1, "--mpi", "-o", tmp_path / "a.png"]
    errors = snell(*words, env=os.environ | settings | variables, status=1).stderr
    if "needs Open MPI" in errors:
        lack("Open MPI")
    assert f"{next(iter(variables))} is " in errors
    assert not (tmp_path / "a.png").exists()
    snell(*words, env=os.environ | settings | {"PMI_SIZE": "1", "PMI_RANK": "0"})
