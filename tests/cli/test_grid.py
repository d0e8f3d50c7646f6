from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from shell import snell


def distances_to_cube(lower: list[float], upper: list[float], shape: list[int]) -> np.ndarray:
    points = np.stack(np.meshgrid(*map(np.linspace, lower, upper, shape), indexing="ij"), axis=-1)
    gaps = np.abs(points - 0.5) - 0.5
    return np.linalg.norm(np.maximum(gaps, 0), axis=-1) + np.minimum(gaps.max(axis=-1), 0)


def test_a_grid_holds_the_formulas_distances(cube: Path, tmp_path: Path) -> None:
    out = tmp_path / "field.npy"
    done = snell("grid", cube, "-o", out, "--size", "7x5x11", "--progress")
    assert done.stdout == "lower -0.25,-0.5,-0.125\nupper 1.25,1.5,1.125\n"
    assert done.stderr.endswith("100 %\n")
    expected = distances_to_cube([-0.25, -0.5, -0.125], [1.25, 1.5, 1.125], [7, 5, 11])
    assert_allclose(np.load(out), expected, atol=1e-15)

    box = ["--lower", "-1,0,0.25", "--upper", "2,1.5,1", "--size", 4]
    expected = distances_to_cube([-1, 0, 0.25], [2, 1.5, 1], [4] * 3)
    snell("grid", cube, "-o", out, *box, "--float32", "--max-distance", 0.75)
    assert np.load(out).dtype == np.float32
    assert_array_equal(np.load(out), np.where(expected > 0.75, np.inf, expected))
    snell("grid", cube, "-o", out, *box, "--query", "contains")
    assert np.load(out).dtype == bool
    assert_array_equal(np.load(out), expected <= 0)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["-o", "field.csv"], 2, ".npy"),
        (["--lower", "0,0,0"], 2, "both"),
        (["--lower", "0,2,0", "--upper", "1,1,1"], 2, "above"),
        (["--query", "contains", "--float32"], 2, "--float32"),
        (["--size", "50000"], 1, "GB"),
        (["-o", "missing/field.npy"], 1, "missing"),
    ],
)
def test_refusals_come_before_the_model_is_read(
    tmp_path: Path, flags: list[str], status: int, message: str
) -> None:
    done = snell("grid", "absent.obj", "-o", "field.npy", *flags, status=status, cwd=tmp_path)
    assert message in done.stderr
    assert not list(tmp_path.iterdir())
