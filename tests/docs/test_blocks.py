"""The manual's C and JSON run, and none of its examples is of a kind that nothing runs."""

import json
import re
from pathlib import Path

import pytest
from manual import BLOCKS, FENCED, PAGES, ROOT, Example, blocks
from running import run
from shell import SNELL
from stand_ins import write_stand_ins


def test_every_block_is_of_a_kind_that_is_run() -> None:
    """tests/python/test_documents.py runs the Python, since that needs the package."""
    assert [str(b) for b in BLOCKS if b.language not in ("c", "json", "python", "sh")] == []
    for page in PAGES:
        assert not re.search("```|~~~", FENCED.sub("", page.read_text("utf-8"))), page.name


@pytest.mark.parametrize("block", blocks("c"), ids=str)
def test_c(block: Example, tmp_path: Path) -> None:
    (tmp_path / "example.c").write_text(block.text, "utf-8")
    write_stand_ins(tmp_path, ["model.obj"])
    kind = "FUNCTIONS" if block.text.startswith("static") else "STATEMENTS"
    harnessed = [f"{ROOT}/tests/docs/harness.c", f'-D{kind}="example.c"', "-I."]
    sources = ["example.c"] if "int main(" in block.text else harnessed
    libraries = Path(SNELL).parent
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-fopenmp", f"-I{ROOT}/include"]
    flags += [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lsnell-render", "-lsnell", "-lm"]
    run(["cc", *sources, *flags], tmp_path)
    run(["./a.out"], tmp_path, gpu="SNELL_GPU" in block.text)


@pytest.mark.parametrize("block", blocks("json"), ids=str)
def test_json(block: Example, tmp_path: Path) -> None:
    scene = json.loads(block.text)
    ball = {"type": "sphere"}
    scene.setdefault(
        "objects", [ball | {"material": m} for m in scene.get("materials", [])] or [ball]
    )
    (tmp_path / "scene.json").write_text(json.dumps(scene))
    write_stand_ins(tmp_path, re.findall(r'"([^"]*)"', block.text))
    run(["snell", "render", "scene.json"], tmp_path)
