"""No control character from a file, or from a file's name, reaches the terminal."""

import json
import os
import subprocess
import unicodedata
from pathlib import Path

import pytest
from shell import SNELL

TRIANGLE = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
# The last two are an overlong form of U+009B, and U+009B after a sequence that is cut short.
CONTROLS = [b"\x1b", b"\x07", b"\x7f", b"\xc2\x9b", b"\x9b", b"\xe0\x82\x9b", b"\xe2\xc2\x9b"]


@pytest.fixture(autouse=True)
def scratch(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def assert_printable(data: bytes) -> None:
    """A byte that is not UTF-8 is taken as an eight-bit terminal would take it."""
    for letter in data.decode("utf-8", "surrogateescape").replace("\n", ""):
        plain = chr(ord(letter) - 0xDC00) if 0xDC80 <= ord(letter) <= 0xDCFF else letter
        assert unicodedata.category(plain) != "Cc", data


def printed(*words: str | bytes, rows: bytes = b"") -> bytes:
    done = subprocess.run([SNELL, *words], capture_output=True, input=rows)
    assert done.returncode in (0, 1, 2)
    assert_printable(done.stdout + done.stderr)
    return done.stdout + done.stderr


@pytest.mark.parametrize("control", CONTROLS)
def test_names_in_files_and_of_files(control: bytes) -> None:
    name = b"a" + control + b"31mz"
    model = name + b".obj"
    Path(os.fsdecode(model)).write_bytes(b"mtllib %s.mtl\no %s\n" % (name, name) + TRIANGLE)
    Path("other.obj").write_bytes(TRIANGLE)
    resuming = ["render", "other.obj", "--size", "2x2", "--checkpoint", name + b".film"]
    printed(*resuming)
    for words in [
        ["info", model],
        ["info", name + b".ply"],
        ["render", model, "--size", "2x2", "--layers", "id"],
        ["render", model, "other.obj", "--size", "2x2", "-o", "out"],
        resuming,
        ["render", "other.obj", "--camera", name],
        ["render", "other.obj", b"--" + name],
        ["compare", name + b".ply"],
        ["view", name + b".ply"],
        ["cast", "other.obj", name + b".csv"],
        [name],
    ]:
        assert b"31mz" in printed(*words) or words[0] == "view"  # which a build may lack
    assert_printable(Path(os.fsdecode(name + b".id.json")).read_bytes())
    for rows in [b"x,y,z,%s\n0,0,0,0\n", b"x,y,z\n0,0,%s\n"]:
        assert b"31mz" in printed("cast", "other.obj", "-", "--query", "nearest", rows=rows % name)


def test_the_folder_of_the_example() -> None:
    assert printed("example", "a\x1b[31m") == b"a?[31m/scene.json\n"


def test_cameras_keep_their_letters_and_lose_their_controls() -> None:
    letters = '\u00db\u4e1b\U0001f49b"\\'  # the UTF-8 of each of the three ends in 0x9B
    cameras = [
        {"name": name, "eye": [0, 0, 3], "at": [0, 0, 0]} for name in ("a\x1b\x9b\x7f", letters)
    ]
    Path("a.json").write_text(json.dumps({"cameras": cameras, "objects": [{}]}))
    assert json.loads(printed("info", "a.json", "--json"))["cameras"] == ["a???", letters]
    assert b"a???" in printed("info", "a.json")
    assert letters.encode() in printed("render", "a.json", "--camera", "absent")
    printed("render", "a.json", "--camera", "all", "--size", "2x2")
    assert_printable(b"".join(map(bytes, Path().iterdir())))
