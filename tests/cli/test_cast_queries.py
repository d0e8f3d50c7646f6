"""Each query of `snell cast`, against answers known from geometry."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import ArrayLike, NDArray
from shell import CUBE_CORNERS, CUBE_FACES, STRUCTURES, parse_csv, save_obj, snell

SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], float)
HALVES = [[0, 1, 2], [0, 2, 3]]
DOWN = [0.25, 0.5, 3, 0, 0, -1]


def cast(model: Path, rows: ArrayLike, query: str, *flags: object) -> NDArray[Any]:
    np.save(model.with_name("rows.npy"), np.asarray(rows, float))
    done = snell("cast", model, model.with_name("rows.npy"), "--query", query, *flags)
    return parse_csv(done.stdout)


@pytest.mark.parametrize("structure", STRUCTURES)
def test_a_hit_names_its_point(cube: Path, structure: str) -> None:
    flags = ["--surface", "--cost", "--structure", structure]
    hit, miss = cast(cube, [DOWN, [5, 5, 5, 1, 0, 0]], "trace", *flags)
    a, b, c = CUBE_CORNERS[CUBE_FACES[int(hit["primitive"])]]
    assert (a + hit["u"] * (b - a) + hit["v"] * (c - a)).tolist() == [0.25, 0.5, 1]
    assert hit[["t", "x", "y", "z", "nx", "ny", "nz"]].tolist() == (2, 0.25, 0.5, 1, 0, 0, 1)
    assert 1 <= hit["primitives_tested"] <= 12
    assert miss[["t", "primitive", "geometry", "instance"]].tolist() == (np.inf, -1, -1, -1)
    assert np.isnan(miss["x"])


def test_survey_coordinates_keep_a_millimetre(tmp_path: Path) -> None:
    corner = np.array([612345.678, 5212345.678, 1234.567])
    model = save_obj(tmp_path / "field.obj", corner + 10000 * SQUARE, HALVES)
    rays = [[*(corner + np.array([east, 5, 1.001])), 0, 0, -1] for east in (-0.0005, 0.0005)]
    outside, inside = cast(model, rays, "trace")["t"]
    assert outside == np.inf
    assert inside == pytest.approx(1.001, abs=1e-11)


def test_choosing_what_counts(cube: Path) -> None:
    assert cast(cube, [DOWN], "trace", "--tmin", 2.5)["t"] == 3
    assert cast(cube, [DOWN], "trace", "--cull", "front")["t"] == 3
    assert cast(cube, [DOWN], "count-crossings", "--cull", "back")["crossings"] == 1
    assert cast(cube, [DOWN], "occluded", "--tmax", 1.99)["occluded"] == 0
    assert cast(cube, [[*DOWN, 0, 2]], "occluded", "--tmax", 1.99)["occluded"] == 1
    top = cast(cube, [DOWN], "trace")["primitive"][0]
    text = f"ox oy oz dx dy dz skip_primitive\n.25 .5 3 0 0 -1 {top}\n.25 .5 3 0 0 -1 -1\n"
    assert parse_csv(snell("cast", cube, "-", input=text).stdout)["t"].tolist() == [3, 2]
    done = snell("cast", cube, "-", input=text + "0 0 0 0 0 1 2.5\n", status=1)
    assert "line 4: skip_primitive is 2.5" in done.stderr


def test_crossings_through_edges_count_once_and_keep_their_rays(cube: Path) -> None:
    rays = np.tile([5.0, 5, 5, 1, 0, 0], (40000, 1))
    rays[1] = [0.5, 0.5, 3, 0, 0, -1]
    rays[-1] = [-1, -1, -1, 1, 1, 1]
    assert cast(cube, rays[:2], "count-crossings")["crossings"].tolist() == [0, 2]
    listed = cast(cube, rays, "crossings")[["ray", "t", "front"]].tolist()
    assert listed == [(1, 2, 1), (1, 3, 0), (39999, 1, 1), (39999, 2, 0)]


def test_points_against_the_cube_s_formula(cube: Path) -> None:
    points = np.random.default_rng(2).uniform(-0.5, 1.5, (300, 3))
    beyond = np.abs(points - 0.5) - 0.5
    signed = np.linalg.norm(beyond.clip(0), axis=1) + beyond.max(1).clip(None, 0)
    outside = signed > 0
    for rule in ("auto", "even-odd", "non-zero", "winding-number"):
        assert (cast(cube, points, "contains", "--inside", rule)["inside"] == ~outside).all()
    assert cast(cube, points, "signed-distance")["distance"] == pytest.approx(signed, abs=1e-12)
    winding = cast(cube, points, "winding-number")["winding_number"]
    assert winding == pytest.approx(1.0 * ~outside, abs=0.02)
    nearest = cast(cube, points[outside], "nearest", "--max-distance", 0.3)
    reached = signed[outside] <= 0.3
    assert (np.isfinite(nearest["distance"]) == reached).all()
    assert nearest["y"][reached] == pytest.approx(points[outside][reached, 1].clip(0, 1))


def test_holes_and_duplicates_are_reported(tmp_path: Path, cube: Path) -> None:
    middle = "0.5,0.4,0.3\n"
    holed = save_obj(tmp_path / "holed.obj", CUBE_CORNERS, CUBE_FACES[1:])
    doubled = save_obj(tmp_path / "doubled.obj", CUBE_CORNERS, np.tile(CUBE_FACES, (2, 1)))
    flipped = save_obj(
        tmp_path / "flipped.obj", CUBE_CORNERS, [CUBE_FACES[0, ::-1], *CUBE_FACES[1:]]
    )
    for model, counts in {
        cube: [0, 0, 0],
        holed: [3, 0, 0],
        doubled: [0, 0, 12],
        flipped: [0, 3, 0],
    }.items():
        info = json.loads(snell("info", model, "--json").stdout)
        assert [info["open_edges"], info["miswound_edges"], info["duplicate_faces"]] == counts
    assert "open shells      1 " in snell("info", holed).stdout
    contains = ["-", "--query", "contains", "--inside", "even-odd"]
    assert snell("cast", cube, *contains, input=middle).stderr == ""
    assert "3 open edges" in snell("cast", holed, *contains, input=middle).stderr
    assert "12 duplicate faces" in snell("cast", doubled, *contains, input=middle).stderr
    done = snell("cast", doubled, *contains, "--drop-duplicates", input=middle)
    assert (done.stdout, done.stderr) == ("inside\n1\n", "")


def test_flawed_meshes_need_no_flag(tmp_path: Path) -> None:
    points = np.array([[0.3, 0.4, 0.2], [0.7, 0.6, 0.65], [0.5, 0.4, -0.6], [-0.8, 0.3, 0.6]])
    two_cubes = np.vstack([CUBE_FACES, CUBE_FACES + 8])
    hollow = np.vstack([CUBE_FACES, CUBE_FACES[:, ::-1] + 8])
    flipped = [CUBE_FACES[0, ::-1], *CUBE_FACES[1:]]
    counted = ["closed_shells", "cavities", "open_shells", "flipped_faces"]
    for second_cube, faces, inside, counts in [
        *(
            (CUBE_CORNERS, np.delete(CUBE_FACES, i, 0), [1, 1, 0, 0], [0, 0, 1, 0])
            for i in range(12)
        ),
        (CUBE_CORNERS, np.tile(CUBE_FACES, (2, 1)), [1, 1, 0, 0], [1, 0, 0, 0]),
        (CUBE_CORNERS, flipped, [1, 1, 0, 0], [1, 0, 0, 1]),
        (CUBE_CORNERS + 0.5, two_cubes, [1, 1, 0, 0], [2, 0, 0, 0]),
        (CUBE_CORNERS * 0.4 + 0.5, hollow, [1, 0, 0, 0], [2, 1, 0, 0]),
    ]:
        model = save_obj(tmp_path / "a.obj", np.vstack([CUBE_CORNERS, second_cube]), faces)
        assert cast(model, points, "contains")["inside"].tolist() == inside
        assert (cast(model, points, "signed-distance")["distance"] < 0).tolist() == inside
        assert not snell("cast", model, "-", "--query", "contains", input="0,0,9\n").stderr
        info = json.loads(snell("info", model, "--json").stdout)
        assert [info[key] for key in counted] == counts


def test_safe_origins_and_exposure_give_the_view_factor_of_opposed_squares(tmp_path: Path) -> None:
    save_obj(tmp_path / "square.obj", SQUARE, HALVES)
    scene = tmp_path / "squares.json"
    placed = [{"file": "square.obj"}, {"file": "above.obj"}]
    save_obj(tmp_path / "above.obj", SQUARE + np.array([0, 0, 1]), HALVES)
    scene.write_text(json.dumps({"objects": placed}))
    random = np.random.default_rng(3)
    low, high = np.sort(random.random((2, 2000)), axis=0)
    np.save(tmp_path / "sites.npy", np.stack([np.arange(2000) % 2, low, high - low], 1))
    sensors = tmp_path / "sensors.npy"
    snell("cast", scene, tmp_path / "sites.npy", "--query", "safe-origins", "-o", sensors)
    assert ((np.load(sensors)["z"] > 0) & (np.load(sensors)["z"] < 1e-9)).all()
    height = (np.arange(500) + 0.5) / 500
    around = np.arange(500) * np.pi * (3 - 5**0.5)
    reach = np.sqrt(1 - height**2)
    sky = np.stack(
        [reach * np.cos(around), reach * np.sin(around), height, 0 * height + 2 / 500], 1
    )
    np.savetxt(tmp_path / "sky.csv", sky)
    flags = ["--directions", tmp_path / "sky.csv", "--cosine", "--about-normals", "--landed"]
    shares = parse_csv(snell("cast", scene, sensors, "--query", "exposure", *flags).stdout)
    assert shares["geometry_0"].max() == 0
    assert shares["geometry_1"].mean() == pytest.approx(0.1998, abs=0.003)
    assert shares["unblocked"].mean() == pytest.approx(1 - 0.1998, abs=0.003)


def test_a_site_on_no_triangle_is_named(cube: Path) -> None:
    done = snell(
        "cast", cube, "-", "--query", "safe-origins", input="3,.2,.2\n12,.2,.2\n", status=1
    )
    assert "line 2: the model has no such triangle" in done.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--query hits", "one of trace, occluded"),
        ("--query exposure", "needs --directions"),
        ("--query contains --surface", "--surface means nothing to --query contains"),
        ("--tmin 2 --tmax 1", "--tmin"),
        ("--tmax far", "a number"),
        ("--leaf-size 4 --branches 8", "--branches 2"),
        ("--grid-cells 4x4", "--grid-cells"),
        ("third.csv", "two files"),
    ],
)
def test_a_wrong_call_says_why(flags: str, cause: str) -> None:
    assert cause in snell("cast", "model.obj", "rays.csv", *flags.split(), status=2).stderr
