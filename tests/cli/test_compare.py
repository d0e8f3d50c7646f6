import json
from pathlib import Path
from typing import Any

from shell import STRUCTURES, save_hills, snell


def compare(model: Path, *flags: object) -> dict[str, dict[str, Any]]:
    rows = json.loads(snell("compare", model, "--json", *flags).stdout)
    return {row["structure"]: row for row in rows}


def test_every_structure_is_measured(tmp_path: Path) -> None:
    rows = compare(save_hills(tmp_path / "hills.obj", 50))
    assert list(rows) == STRUCTURES
    for row in rows.values():
        assert min(row["build_seconds"], row["bytes"], row["rays_per_second"]) > 0
    brute = rows.pop("brute")
    assert (brute["boxes_per_ray"], brute["primitives_per_ray"]) == (0, 5000)
    assert brute["rays"] < 1280 * 960
    for row in rows.values():
        assert 0 < row["boxes_entered_per_ray"] <= row["boxes_per_ray"] < 100
        assert 0 < row["primitives_per_ray"] < 50


def test_the_flags_for_study_reach_the_structures(cube: Path) -> None:
    def tests(structure: str, *flags: object) -> float:
        return float(
            compare(cube, "--structure", structure, *flags)[structure]["primitives_per_ray"]
        )

    # In one cell or one leaf, each ray that meets the cube's box tests all twelve triangles.
    undivided = tests("grid", "--grid-cells", 1)
    assert 1 < undivided < 12
    assert abs(tests("median", "--leaf-size", 12) - undivided) < 0.1
    assert tests("median", "--leaf-size", 1) < tests("median", "--leaf-size", 1, "--max-depth", 1)


def test_the_table_has_a_row_for_each_structure_chosen(cube: Path) -> None:
    lines = snell("compare", cube, "--structure", "brute", "--structure", "kd").stdout.splitlines()
    assert lines[0].startswith("12 primitives")
    assert lines[-2].startswith("kd ")
    assert lines[-1].split()[3:5] == ["0", "12.0"]
