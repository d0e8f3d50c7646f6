"""Grids, volumes, gradients, data at hits, and other libraries' meshes."""

import pickle
from pathlib import Path
from types import SimpleNamespace

import meshio
import numpy as np
import pytest
import snell
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from shapes import CUBE_FACES, CUBE_VERTICES, rays


def grid_points(shape: tuple[int, ...], bounds: np.ndarray) -> np.ndarray:
    return np.stack(np.meshgrid(*map(np.linspace, *bounds, shape), indexing="ij"), axis=-1)


@pytest.mark.parametrize("kept", [1, 0.95])
def test_grids_have_the_bits_of_points_at_linspace(kept: float) -> None:
    mesh = trimesh.creation.torus(0.8, 0.3)
    scene = snell.Scene(mesh.vertices, mesh.faces[np.random.default_rng(0).random(2048) < kept])
    shape = (21, 17, 30)
    for bounds in (None, [[-0.3, -1.2, -0.1], [0.9, 0.1, 0.7]]):
        points = grid_points(shape, scene.grid_bounds(shape) if bounds is None else bounds)
        distances = scene.signed_distance(points)
        assert_array_equal(scene.contains_grid(shape, bounds), scene.contains(points), strict=True)
        assert_array_equal(scene.signed_distance_grid(shape, bounds), distances, strict=True)
        near = np.where(np.abs(distances) > 0.1, np.copysign(np.inf, distances), distances)
        narrow = scene.signed_distance_grid(shape, bounds, 0.1, dtype="f4")
        assert_array_equal(narrow, near.astype("f4"), strict=True)


def test_grids_refuse_what_cannot_be(cube: snell.Scene) -> None:
    assert cube.contains_grid((0, 3, 3)).shape == (0, 3, 3)
    assert cube.contains_grid(3, (0, 1), mask=1).all()
    with pytest.raises(MemoryError, match="GB"):
        cube.contains_grid(10**5)
    with pytest.raises(ValueError, match="shape"):
        cube.contains_grid((4, 4))
    with pytest.raises(TypeError, match="shape"):
        cube.contains_grid(0.1)
    for bounds in ([0, 1, 0, 1, 0, 1], (1, 0), (0, np.nan)):
        with pytest.raises(ValueError, match="bounds"):
            cube.signed_distance_grid(4, bounds)
    with pytest.raises(TypeError, match="skip"):
        cube.contains_grid(4, skip=1)


def test_gradients_and_volumes_keep_the_points_shape(cube: snell.Scene) -> None:
    points = np.ma.masked_greater([[[0.5, 0.5, 0.75], [1, 1, 0.5]], [[2, 0, 0], [9, 0, 0]]], 5)
    distances, gradients = cube.signed_distance_and_gradient(points)
    assert distances.tolist() == [[-0.25, 0], [1, None]]
    assert_allclose(gradients[0], [[0, 0, 1], [0.5**0.5, 0.5**0.5, 0]])
    assert gradients.mask[1].tolist() == [[False] * 3, [True] * 3]
    assert cube.which_volume(points).geometry.tolist() == [[0, 0], [-1, None]]
    assert cube.which_volume([0.5, 0.5, 0.5]) == (0, -1)


def test_rooms_that_are_groups_of_one_mesh() -> None:
    lines = []
    for index, (name, corners) in enumerate(
        [
            ("hall", CUBE_VERTICES * 4),
            ("study", CUBE_VERTICES * 4 + [4, 0, 0]),
            ("box", CUBE_VERTICES + 1),
        ]
    ):
        lines += [f"g {name}", *(f"v {x} {y} {z}" for x, y, z in corners)]
        lines += [f"f {a} {b} {c}" for a, b, c in CUBE_FACES + 8 * index + 1]
    Path("house.obj").write_text("\n".join(lines))
    model = snell.load("house.obj")
    found = model.which_object([[3, 3, 3], [5, 3, 3], [1.5, 1.5, 1.5], [9, 9, 9]])
    assert np.array([*model.names, ""])[found].tolist() == ["hall", "study", "box", ""]


def test_interpolated_positions_are_the_hits(cube: snell.Scene) -> None:
    moves = np.tile(np.eye(4), (2, 1, 1))
    moves[:, 0, 3] = [-2, -0.75]
    sheet = snell.Mesh([[-9, -9, -1], [9, -9, -1], [0, 9, -1]])
    scene = snell.Scene(
        geometries=[snell.Spheres([1, 0, 0], 0.5), sheet], instances=snell.Instances(cube, moves)
    )
    drawn = np.vstack([sheet.vertices, *(CUBE_VERTICES + move[:3, 3] for move in moves)])
    origins, directions = (array.reshape(20, 25, 3) for array in rays(500))
    for found in (
        scene.trace(origins, directions),
        scene.nearest(origins),
        scene.crossings(origins, directions),
    ):
        on_mesh = (found.instance >= 0) | (found.geometry == 1)
        assert 0 < on_mesh.mean() < 1
        expected = np.where(on_mesh[..., None], found.points, np.nan)
        assert_allclose(found.interpolate(drawn), expected, atol=1e-5)
        shared = found.interpolate(np.vstack([sheet.vertices, CUBE_VERTICES]).astype("f4"))
        assert shared.dtype == np.float32
        assert_allclose(shared[..., 1:], expected[..., 1:], atol=1e-5)
        faces = np.where(found.instance >= 0, 1 + 12 * found.instance + found.primitive, 0)
        assert_array_equal(found.interpolate(np.arange(25)), np.where(on_mesh, faces, -1))


def test_interpolation_reads_lengths_and_types(cube: snell.Scene) -> None:
    hits = pickle.loads(pickle.dumps(cube.trace([[0.5, 0.25, 3], [7, 7, 7]], [0, 0, -1])))
    assert hits.interpolate(list("abcdefghijkl")).tolist() == [
        "abcdefghijkl"[hits.primitive[0]],
        "",
    ]
    assert hits.interpolate(np.full((8, 2), 255, "u1"), fill=0).tolist() == [[255, 255], [0, 0]]
    assert cube.nearest([0.5, 0.25, 3]).interpolate(CUBE_VERTICES[:, 1]) == 0.25
    with pytest.raises(ValueError, match="8 vertices and 12 faces"):
        hits.interpolate(np.zeros(9))
    near = snell.Scene(np.eye(4, 3), [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]]).nearest(
        [9, 0, 0]
    )
    with pytest.raises(ValueError, match="per="):
        near.interpolate([5, 6, 7, 8])
    assert near.interpolate([5, 6, 7, 8], per="vertex") == 5


@pytest.mark.parametrize("landed", [False, True])
def test_columns_of_weights_are_separate_sums(cube: snell.Scene, landed: bool) -> None:
    points, directions = rays(150)
    weights = np.random.default_rng(0).random((150, 12))
    options = {"normals": directions[::-1], "cosine": True, "landed": landed}
    apart = [cube.exposure(points, directions, weights=column, **options) for column in weights.T]
    together = cube.exposure(points, directions, weights=weights, **options)
    assert_array_equal(together, np.stack(apart, axis=-1), strict=True)
    assert together.any()


def assert_is_unit_cube(scene: snell.Scene) -> None:
    assert scene.signed_distance([[0.5, 0.5, 0.25], [3, 1, 1]]).tolist() == [-0.25, 2]
    report = scene.check_meshes()
    assert (report.closed_shells, report.flipped_faces, *report) == (1, 0, 0, 0, 0)


def test_meshes_of_other_libraries() -> None:
    """Open3D and PyVista are too large to install here, so their attributes stand in for them."""
    mesh = trimesh.Trimesh(CUBE_VERTICES, CUBE_FACES)
    counted = np.insert(CUBE_FACES, 0, 3, axis=1).ravel()
    triangles = SimpleNamespace(points=CUBE_VERTICES, faces=counted)
    polygons = SimpleNamespace(is_all_triangles=False, triangulate=lambda: triangles)
    for own in (mesh, polygons, SimpleNamespace(vertices=CUBE_VERTICES, triangles=CUBE_FACES)):
        assert_is_unit_cube(snell.Scene(own))
        assert_is_unit_cube(snell.Scene(geometries=[own]))
    with pytest.raises(TypeError, match="PointCloud has no faces"):
        snell.Scene(trimesh.PointCloud(CUBE_VERTICES))


@pytest.mark.parametrize(
    "cells",
    [
        [
            ("line", [[0, 1]]),
            ("triangle", CUBE_FACES[:2]),
            ("quad", CUBE_FACES.reshape(6, 6)[1:, [0, 1, 2, 5]]),
        ],
        [("hexahedron", [[0, 4, 6, 2, 1, 5, 7, 3]]), ("quad", [[0, 1, 3, 2]])],
        [("wedge", [[0, 4, 6, 1, 5, 7], [0, 6, 2, 1, 7, 3]])],
        [("pyramid", [[0, 4, 6, 2, 7], [0, 2, 3, 1, 7], [0, 1, 5, 4, 7]])],
        [("tetra", [[0, 4, 2, 1], [6, 2, 4, 7], [5, 4, 1, 7], [3, 1, 2, 7], [1, 2, 7, 4]])],
    ],
)
def test_meshios_cells(cells: list[tuple[str, object]]) -> None:
    assert_is_unit_cube(snell.Scene(meshio.Mesh(CUBE_VERTICES, cells)))


def test_a_concave_quad_in_the_plane_keeps_its_notch() -> None:
    dart = meshio.Mesh([[0, 0], [1, 1], [2, 0], [1, 3]], [("quad", [[0, 1, 2, 3]])])
    assert snell.Scene(dart).occluded([[1, 0.5, 1], [1, 2, 1]], [0, 0, -1]).tolist() == [
        False,
        True,
    ]


def test_a_trimesh_scene_gives_an_instance_for_each_node() -> None:
    graph = trimesh.Scene()
    graph.add_geometry(trimesh.creation.box(), geom_name="box")
    graph.add_geometry(trimesh.PointCloud(CUBE_VERTICES))
    for name, x, height in (("tall", 3, 4), ("flat", 6, 0)):
        matrix = np.diag([1.0, 1, height, 1])
        matrix[0, 3] = x
        graph.graph.update(name, matrix=matrix, geometry="box")
    hits = snell.Scene(graph).trace([[0, 0, 9], [3, 0, 9], [6, 0, 9]], [0, 0, -1])
    assert hits.t.tolist() == [8.5, 7, 9]
    assert [graph.graph.nodes_geometry[i] for i in hits.instance] == ["box", "tall", "flat"]
