"""These tests run against the installed package: see scripts/check_packages.sh."""

from pathlib import Path

import pytest
import snell
from shapes import CUBE_FACES, CUBE_VERTICES, SQUARE_OBJ


@pytest.fixture
def cube() -> snell.Scene:
    return snell.Scene(CUBE_VERTICES, CUBE_FACES)


@pytest.fixture(autouse=True)
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.chdir(tmp_path)
    (tmp_path / "square.obj").write_text(SQUARE_OBJ)
    return tmp_path
