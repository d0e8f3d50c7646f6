"""Whatever goes wrong while a command writes, each earlier file stays whole."""

import fcntl
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from shell import SNELL, snell

RENDER = "render scene.json -q --size 160x120 --samples 1 --threads 1 "
LAYER = RENDER + "--only-layers --layers normal -o a.png --layer-format "
# Each is the first file that its command writes with more than a few bytes.
WRITERS = {
    **{f"a.{kind}": RENDER + f"-o a.{kind}" for kind in ("png", "jpg", "exr", "pfm")},
    **{f"a.normal.{kind}": LAYER + kind for kind in ("npy", "pfm", "exr", "png")},
    "a.id.json": RENDER + "--size 1x1 --layers id -o a.png",
    "stats.json": RENDER + "--size 1x1 -o a.png --stats stats.json",
    "a.film": RENDER + "--size 8x8 --integrator path -o a.png --checkpoint a.film --samples 3",
    "hits.csv": "cast scene.json rays.csv -o hits.csv",
    "hits.npy": "cast scene.json rays.csv -o hits.npy",
}
FREE_BYTES = 200
SCENE = '{"camera": {"eye": [0, 0, 3], "at": [0, 0, 0]}, "objects": [{"name": "%s"}]}' % ("o" * 300)


@pytest.fixture(autouse=True)
def inputs(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("scene.json").write_text(SCENE)
    Path("rays.csv").write_text("0.1,0,3,0,0,-1\n" * 5000)


def save_earlier(name: str) -> Path:
    """The name is a link into a folder that holds nothing else."""
    kept = Path("kept", "earlier").absolute()
    kept.parent.mkdir()
    if name == "a.film":
        snell(*WRITERS[name].split(), "--samples", 2)
        Path(name).rename(kept)
    else:
        kept.write_text("earlier")
    Path(name).symlink_to(kept)
    return kept


def fill_disk() -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (FREE_BYTES, FREE_BYTES))


def check_refusal(name: str, cause: str, error: str) -> None:
    if "this Snell was built without" in error:
        pytest.skip(error)
    assert f"{name}: cannot write it: {cause}" in error


def has_unnamed_files(folder: Path) -> bool:
    try:
        os.close(os.open(folder, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        return False
    return True


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_and_a_kill(name: str) -> None:
    kept = save_earlier(name)
    earlier = kept.read_bytes()
    words = WRITERS[name].split()
    check_refusal(name, "File too large", snell(*words, preexec_fn=fill_disk, status=1).stderr)
    assert kept.read_bytes() == earlier
    assert not list(Path().rglob(".snell*"))

    # The kernel sends the signal at the first write to any file in the folder.
    folder = os.open(kept.parent, os.O_RDONLY)

    def die_on_writing() -> None:
        fcntl.fcntl(folder, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(folder, fcntl.F_NOTIFY, fcntl.DN_MODIFY)

    snell(*words, preexec_fn=die_on_writing, pass_fds=[folder], status=-signal.SIGKILL)
    os.close(folder)
    assert kept.read_bytes() == earlier
    assert len(list(kept.parent.glob(".snell*"))) == (0 if has_unnamed_files(kept.parent) else 1)

    snell(*words)
    assert kept.read_bytes() != earlier


@pytest.mark.parametrize("name", ["a.pfm", "a.normal.npy", "hits.csv"])
def test_a_pipe_that_closes_midway(name: str) -> None:
    os.mkfifo(name)
    command = [SNELL, *WRITERS[name].split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        with Path(name).open("rb", buffering=0) as pipe:
            assert pipe.read(1)
        check_refusal(name, "Broken pipe", child.communicate()[1])
        assert child.returncode == 1


@pytest.mark.parametrize(
    "words",
    [
        "cast scene.json rays.csv",
        "info scene.json",
        RENDER + "--stats -",
    ],
)
def test_a_closed_standard_output_is_a_failure(words: str) -> None:
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([SNELL, *words.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 1
    assert b"Sanitizer" not in done.stderr
    assert not list(Path().rglob(".snell*"))


def test_the_example_is_whole_or_absent() -> None:
    assert "cannot write it" in snell("example", "folder", preexec_fn=fill_disk, status=1).stderr
    assert not list(Path("folder").iterdir())


@pytest.mark.parametrize(
    "name", ["a.png", "a.normal.npy", "stats.json", "a.film", "hits.npy", "example"]
)
def test_each_file_and_its_folder_are_flushed_around_the_rename(name: str) -> None:
    environment = os.environ | {"LD_PRELOAD": os.environ["SNELL_FLUSH_LOG"]}
    environment["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    words = WRITERS.get(name, "example .").split()
    if name == "example":
        Path("scene.json").unlink()
    calls = [line.split() for line in snell(*words, env=environment).stdout.splitlines()]
    renames = [i for i, call in enumerate(calls) if call[0] == "rename"]
    assert renames
    for i in renames:
        assert calls[i - 1] == ["fsync", *calls[i][1:]]
        assert calls[i + 1][:2] == ["fsync", str(Path().stat().st_ino)]
