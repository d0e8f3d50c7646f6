from pathlib import Path

import pytest
from shell import CUBE_CORNERS, CUBE_FACES, save_obj


@pytest.fixture
def cube(tmp_path: Path) -> Path:
    """The unit cube, with its fronts facing out."""
    return save_obj(tmp_path / "cube.obj", CUBE_CORNERS, CUBE_FACES)
