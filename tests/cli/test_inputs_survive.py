"""No output replaces a file that the run reads, or another of its outputs."""

import json
import shutil
from pathlib import Path

import pytest
from shell import snell

SMALL = ["--size", "8x8", "--samples", 1]
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
RAYS = "0.1,0.1,3,0,0,-1\n"


@pytest.fixture(autouse=True)
def scratch(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


def save_picture(path: str) -> None:
    Path("red.json").write_text('{"sky": [1, 0, 0]}')
    snell("render", "red.json", "--size", "2x2", "-o", path)
    Path("red.json").unlink()


def save_model(stem: str, texture: str, library: str = "") -> None:
    library = library or f"{stem}.mtl"
    Path(f"{stem}.obj").write_text(f"mtllib {library}\nusemtl wood\n{TRIANGLE}")
    Path(library).write_text(f"newmtl wood\nmap_Kd {texture}\n")
    save_picture(texture)


def contents() -> dict[str, bytes]:
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def new_files(*words: object, status: int = 0, **options: object) -> tuple[set[str], str]:
    """Runs the command, which must leave each file as it was. Also gives its messages."""
    before = contents()
    messages = snell(*words, status=status, **options).stderr
    after = contents()
    assert {name: after.get(name) for name in before} == before
    return set(after) - set(before), messages


def test_a_chosen_name_moves_aside_to_the_same_place_each_time() -> None:
    save_model("chair", "chair.png")
    Path("chair.png").chmod(0o444)
    made, messages = new_files("render", "chair.obj", *SMALL, "-q", "--skip-existing")
    assert made == {"chair.snell.png"}
    assert "chair.png would overwrite an input" in messages
    assert "chair.snell.png" in messages
    assert new_files("render", "chair.obj", *SMALL)[0] == set()
    assert new_files("render", "chair.obj", *SMALL, "--skip-existing") == (set(), "")
    save_picture("chair.snell.png")
    made, _ = new_files("render", "chair.obj", *SMALL, "--sky", "chair.snell.png")
    assert made == {"chair.snell2.png"}


def test_a_missing_texture_is_not_made() -> None:
    save_model("chair", "chair.png")
    Path("chair.png").unlink()
    assert new_files("render", "chair.obj", *SMALL)[0] == {"chair.snell.png"}


def test_skies_layers_views_and_tables_move_aside() -> None:
    save_picture("hall.left.png")
    save_model("wall", "hall.right.normal.png")
    cameras = [{"name": name, "eye": [0, 0, 3], "at": [0, 0, 0]} for name in ("left", "right")]
    Path("hall.left.id.json").write_text(json.dumps({"cameras": cameras}))
    scene = {
        "sky": "hall.left.png",
        "objects": [{"file": "wall.obj"}],
        "output": {"layers": ["normal", "id"]},
    }
    Path("hall.json").write_text(json.dumps(scene))
    words = ["render", "hall.json", *SMALL, "--cameras", "hall.left.id.json"]
    made, _ = new_files(*words, "--stats", "hall.right.png")
    assert made == {
        *(f"hall.left.{end}" for end in ("snell.png", "normal.png", "id.png", "id.snell.json")),
        *(f"hall.right.{end}" for end in ("snell.png", "normal.snell.png", "id.png", "id.json")),
        "hall.right.png",
    }
    assert json.loads(Path("hall.right.png").read_text())["pictures"] == 2


@pytest.mark.parametrize("flag", ["-o", "--stats", "--checkpoint"])
@pytest.mark.parametrize(
    "name", ["wood.png", "in/../wood.png", "here/wood.png", "soft.png", "hard.png"]
)
def test_a_given_name_is_refused_under_any_spelling(flag: str, name: str) -> None:
    save_model("chair", "wood.png")
    Path("in").mkdir()
    Path("here").symlink_to(".")
    Path("soft.png").symlink_to("wood.png")
    Path("hard.png").hardlink_to("wood.png")
    made, messages = new_files("render", "chair.obj", *SMALL, flag, name, status=2)
    assert not made
    assert f"{flag} {name} would overwrite an input (wood.png)" in messages


@pytest.mark.parametrize("other", ["a.png", "./a.png", "here/a.png", "dangling"])
def test_given_outputs_may_not_be_one_file(other: str) -> None:
    save_model("chair", "wood.png")
    Path("here").symlink_to(".")
    Path("dangling").symlink_to("a.png")
    for first, second in [("-o", "--stats"), ("-o", "--checkpoint"), ("--stats", "--checkpoint")]:
        made, messages = new_files("render", "chair.obj", first, "a.png", second, other, status=2)
        assert not made
        assert "would overwrite another output" in messages


@pytest.mark.parametrize("order", [1, -1])
def test_a_picture_spares_the_texture_of_another_model(order: int) -> None:
    save_model("a", "b.png")
    save_model("b", "c.png")
    Path("c.obj").write_text(TRIANGLE)
    words = ["render", *["a.obj", "b.obj", "c.obj"][::order], *SMALL, "--skip-existing"]
    assert new_files(*words)[0] == {"a.png", "b.snell.png", "c.snell.png"}
    assert new_files(*words) == (set(), "")


@pytest.mark.parametrize("name", ["b.obj", "b.mtl", "wood.png", "list"])
def test_the_stats_of_many_files_spare_every_input(name: str) -> None:
    Path("a.obj").write_text(TRIANGLE)
    save_model("b", "wood.png")
    Path("list").write_text("a.obj\nb.obj\n")
    flags = [*SMALL, "-o", "out", "--stats", name]
    assert not new_files("render", "--list", "list", *flags, status=2)[0]
    with Path("list").open() as names:
        assert not new_files("render", "--list", "-", *flags, status=2, stdin=names)[0]


@pytest.mark.parametrize("order", [1, -1])
def test_files_that_want_one_name_each_get_their_own(order: int) -> None:
    Path("a.json").write_text('{"objects": [{}], "output": {"layers": ["depth"]}}')
    Path("a.depth.obj").write_text(TRIANGLE)
    Path("b.obj").write_text(TRIANGLE)
    shutil.copy("a.json", "b.json")
    files = ["a.json", "a.depth.obj", "b.obj", "b.json"][::order]
    made, messages = new_files("render", *files, *SMALL, "-o", "out")
    assert len(made) == 6
    assert "wrote out/a.depth.png from a.depth.obj" in messages
    assert "wrote out/a.depth.snell.png from a.json" in messages
    assert "b.obj: another file has the same name" in messages


def test_cast_spares_all_that_it_reads() -> None:
    save_model("chair", "wood.png", "materials.txt")
    Path("rays.csv").write_text(RAYS)
    Path("texture.csv").symlink_to("wood.png")
    Path("model.csv").hardlink_to("chair.obj")
    for name in ["materials.txt", "texture.csv", "model.csv", "./rays.csv"]:
        made, messages = new_files("cast", "chair.obj", "rays.csv", "-o", name, status=2)
        assert not made
        assert "would overwrite an input" in messages
    with Path("rays.csv").open() as rays:
        assert not new_files("cast", "chair.obj", "-", "-o", "rays.csv", status=2, stdin=rays)[0]


@pytest.mark.parametrize(
    "words",
    [
        "render in/chair.obj --size 8x8",
        "render in/chair.obj in/chair.obj --size 8x8",
        "info in/chair.obj",
        "cast in/chair.obj -",
        "compare in/chair.obj --structure sah",
    ],
)
def test_a_further_folder_may_be_allowed(words: str) -> None:
    for folder in ("in", "shared", "other"):
        Path(folder).mkdir()
    Path("in/chair.obj").write_text(f"mtllib ../shared/wood.mtl\nusemtl wood\n{TRIANGLE}")
    Path("shared/wood.mtl").write_text("newmtl wood\nKd 1 0 0\n")
    if not words.startswith("compare"):  # which takes a while
        assert "--allow-folder" in snell(*words.split(), input=RAYS).stderr
    allowed = ["--allow-folder", "shared", "--allow-folder", "other"]
    assert "warning" not in snell(*words.split(), *allowed, input=RAYS).stderr
    assert "absent" in snell(*words.split(), "--allow-folder", "absent", status=2).stderr
