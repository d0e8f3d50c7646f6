"""Each query, against rational arithmetic or a formula."""

import pickle

import numpy as np
import pytest
import snell
from numpy.testing import assert_allclose, assert_array_equal
from shapes import CUBE_FACES, CUBE_VERTICES, exact_hits, rays, soup

DOWN = [0, 0, -1]


@pytest.mark.parametrize("mesh_type", [np.float32, np.float64])
@pytest.mark.parametrize("ray_type", [np.float32, np.float64])
def test_rays_agree_with_rational_arithmetic(mesh_type: type, ray_type: type) -> None:
    triangles = soup(30).astype(mesh_type)
    origins, directions = (array.astype(ray_type) for array in rays(40))
    exact = [exact_hits(triangles, *ray) for ray in zip(origins, directions, strict=True)]
    scene = snell.Scene(triangles)
    hits, listed = scene.trace(origins, directions), scene.crossings(origins, directions)
    assert hits.t.dtype == ray_type and 10 < hits.hit.sum() < 40
    assert hits.primitive.tolist() == [own[0][1] if own else -1 for own in exact]
    first = np.array([float(own[0][0]) if own else np.inf for own in exact], ray_type)
    assert_allclose(hits.t, first, rtol=1e-12)
    assert_array_equal(scene.occluded(origins, directions), hits.hit)
    assert scene.count_crossings(origins, directions).tolist() == [len(own) for own in exact]
    assert listed.primitive.tolist() == [index for own in exact for _, index in own]
    assert listed.ray.tolist() == [ray for ray, own in enumerate(exact) for _ in own]
    for found, keep in ((hits, hits.hit), (listed, listed.hit)):
        a, b, c = np.moveaxis(triangles[found.primitive[keep]].astype(float), 1, 0)
        weighed = a + found.u[keep, None] * (b - a) + found.v[keep, None] * (c - a)
        assert_allclose(found.points[keep], weighed, atol=1e-5)
        normals = np.cross(b - a, c - a)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        assert_allclose(found.normals[keep], normals, atol=1e-5)


def test_a_miss_and_bad_rays(cube: snell.Scene) -> None:
    hits = cube.trace([[9, 9, 9], [np.nan, 0.5, 3], [0.5, 0.5, 3]], [DOWN, DOWN, [0, 0, 0]])
    assert np.isposinf(hits.t).all() and np.isnan(hits.points).all() and not hits.normals.any()
    assert (np.stack([hits.primitive, hits.geometry, hits.instance]) == -1).all()
    assert not cube.occluded(hits.spawn(DOWN), DOWN).any()
    assert not cube.trace([9, 9, 9], DOWN) and cube.trace([0.5, 0.5, 3], DOWN)
    assert cube.crossings([9, 9, 9], DOWN).points.shape == (0, 3)


def test_float64_keeps_its_precision() -> None:
    place = np.array([500_000.123456, 6_000_000.654321, 100.5])
    scene = snell.Scene(CUBE_VERTICES * 1e-3 + place, CUBE_FACES)
    origins = place + np.array([[1e-6, 5e-4, 1], [-1e-6, 5e-4, 1]])
    assert_allclose(scene.trace(origins.tolist(), DOWN).t, [0.999, np.inf], rtol=1e-12)
    assert scene.contains(origins - [0, 0, 0.9995]).tolist() == [True, False]


def test_limits_are_not_rounded_across_a_hit(cube: snell.Scene) -> None:
    ray = np.float32([0.5, 0.25, 3]), np.float32(DOWN)
    assert cube.trace(*ray, tmax=2.0).t.dtype == np.float32
    for kind in (float, np.array):
        assert not cube.occluded(*ray, tmax=kind(2 - 1e-12))
        assert cube.occluded(*ray, tmax=kind(2.0)) and cube.occluded(*ray, tmax=kind(1e300))
        assert cube.trace(*ray, tmin=kind(2 + 1e-12)).t == 3
    assert cube.trace(np.float32([0.5, 0.25, -3]), ray[1], tmin=-1e300).t == -4


def test_points_agree_with_the_formula_for_a_cube(cube: snell.Scene) -> None:
    points = np.random.default_rng(0).uniform(-1, 2, (70, 130, 3))
    beyond = np.abs(points - 0.5) - 0.5
    distances = np.linalg.norm(beyond.clip(0), axis=-1) + beyond.max(axis=-1).clip(None, 0)
    assert_allclose(cube.signed_distance(points), distances, atol=1e-14)
    for rule in ("auto", "even-odd", "non-zero", "winding-number"):
        assert_array_equal(cube.contains(points, inside=rule), distances < 0)
    assert_allclose(cube.winding_numbers(points), distances < 0, atol=0.02)
    near = cube.nearest(points, max_distance=0.5)
    assert_array_equal(near.hit, np.abs(distances) <= 0.5)
    outside = near.hit & (distances > 0)
    assert_allclose(near.points[outside], points[outside].clip(0, 1), atol=1e-14)
    assert np.isnan(near.points[~near.hit]).all() and np.isinf(near.distance[~near.hit]).all()
    assert cube.nearest([[1, 1, 1], [1, 1, 1.5]], max_distance=0).hit.tolist() == [True, False]


def test_other_shapes() -> None:
    cones = [[20, 0, 0]], 1, [[20, 0, 3]], 1
    scene = snell.Scene(
        geometries=[
            snell.Spheres([[0, 0, 0], [5, 0, 0]], [1, 2]),
            snell.Boxes([9, -1, 0], [11, 1, 4]),
            snell.Cones(*cones, caps=True),
            snell.Cones([30, 0, 0], 2, [30, 0, 2], 0),
        ]
    )
    hits = scene.trace([[x, 0, 10] for x in (0, 5, 10, 20, 31)], DOWN)
    assert_allclose(hits.t, [9, 8, 6, 7, 9])
    assert hits.geometry.tolist() == [0, 0, 1, 2, 3] and hits.primitive.tolist() == [0, 1, 0, 0, 0]


def test_instances_and_refit_answer_as_the_mesh_written_out() -> None:
    triangles = soup(50)
    part = snell.Scene(triangles)
    random = np.random.default_rng(2)
    before, after = np.eye(3, 4) + random.normal(0, 0.3, (2, 5, 3, 4))
    placed = snell.Scene(instances=snell.Instances(part, before))
    refitted = placed.refit(instances=[snell.Instances(part, after)])
    for scene, matrices in ((placed, before), (refitted, after)):
        moved = np.concatenate([triangles @ m[:, :3].T + m[:, 3] for m in matrices])
        hits, flat = scene.trace(*rays(500)), snell.Scene(moved).trace(*rays(500))
        assert_allclose(hits.t, flat.t, rtol=1e-9)
        assert_array_equal(
            (hits.instance * 50 + hits.primitive)[hits.hit], flat.primitive[flat.hit]
        )
    other = soup(50, seed=3)
    assert_array_equal(
        part.refit(other).trace(*rays(500)).t, snell.Scene(other).trace(*rays(500)).t
    )


@pytest.mark.parametrize("structure", ["median", "kd", "grid", "brute"])
def test_no_structure_changes_an_answer(structure: str) -> None:
    scene = snell.Scene(soup(300), structure=structure, isa="portable")
    assert (scene.info.structure, scene.info.isa) == (structure, "portable")
    usual = snell.Scene(soup(300), quality="fast-trace")
    assert_array_equal(scene.trace(*rays(9000)).t, usual.trace(*rays(9000)).t)


def test_rules_reach_the_right_rays_in_every_part() -> None:
    sheets = [snell.Mesh([[-9, -9, z], [9, -9, z], [0, 9, z]], mask=1 << z) for z in range(3)]
    scene = snell.Scene(geometries=sheets)
    masks = np.random.default_rng(0).integers(0, 8, 10_000)
    hits = scene.trace([0, 0, 5], DOWN, mask=masks)
    assert hits.geometry.tolist() == [int(mask).bit_length() - 1 for mask in masks]
    assert_array_equal(scene.trace([0, 0, 5], DOWN, skip=hits).geometry, np.where(masks > 3, 1, 2))
    chosen = scene.trace(
        np.tile([0, 0, 5], (10_000, 1)), DOWN, filter=lambda c: c.geometry == c.ray % 3
    )
    assert_array_equal(chosen.geometry, np.arange(10_000) % 3)
    assert scene.trace([0, 0, -5], [0, 0, 1], skip=[0, -1]).geometry.tolist() == [1, 0]
    assert scene.nearest([0, 0, 5], mask=[1, 2, 0]).distance.tolist() == [5, 4, np.inf]
    assert scene.occluded([0, 0, 5], DOWN, cull="back")
    assert not scene.occluded([0, 0, 5], DOWN, cull="front")
    with pytest.raises(ZeroDivisionError):
        scene.trace([0, 0, 5], DOWN, tmax=np.full(100, 9.0), filter=lambda _: 1 / 0)


def test_exposure_is_the_sum_over_its_rays() -> None:
    scene = snell.Scene(geometries=[snell.Mesh(soup(20, seed)) for seed in (0, 1)])
    (points, normals), (directions, _) = rays(5000), rays(30, seed=4)
    weights = np.arange(30.0)
    hits = scene.trace(points[:, None], directions)
    assert_allclose(scene.exposure(points, directions, weights=weights), ~hits.hit @ weights)
    landed = scene.exposure(points, directions, landed=True)
    assert_array_equal(landed, np.stack([(hits.geometry == i).sum(axis=1) for i in (0, 1)], axis=1))
    lengths = np.outer(np.linalg.norm(normals, axis=1), np.linalg.norm(directions, axis=1))
    lit = (~hits.hit * (normals @ directions.T / lengths).clip(0)).sum(axis=1)
    assert_allclose(
        scene.exposure(points, directions, normals=normals, cosine=True), lit, atol=1e-9
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_new_rays_leave_their_surface(dtype: type) -> None:
    turn, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))
    corners = (CUBE_VERTICES - 0.5) @ (turn * np.linalg.det(turn)) * 1000
    scene = snell.Scene(corners.astype(dtype), CUBE_FACES)
    outward = rays(5000)[1].astype(dtype)
    hits = scene.trace(np.zeros(3, dtype), outward)
    assert hits.spawn(outward).dtype == dtype
    assert not scene.occluded(hits.spawn(outward), outward).any()
    assert (scene.count_crossings(hits.spawn(-outward), -outward) == 1).all()
    origins, normals = scene.safe_origins(np.arange(12), back=[[False], [True]], dtype=dtype)
    assert scene.contains(origins).tolist() == [[False] * 12, [True] * 12]
    assert_allclose(origins[0], corners[CUBE_FACES].mean(axis=1), atol=1e-2)
    assert_array_equal(normals[0], -normals[1])


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-7), (np.float64, 1e-15)])
def test_points_stay_on_edges_that_new_rays_keep_from(dtype: type, error: float) -> None:
    corners = np.array([[0, 0, 0], [3, 0, 0], [0, 2, 0], [0, 0, 1]], dtype)
    scene = snell.Scene(corners, [[1, 2, 3], [0, 2, 1], [0, 1, 3], [0, 3, 2]])
    share = np.arange(65, dtype=dtype)[:, None] / 64
    targets = corners[1] + share * (corners[2] - corners[1])
    start = np.full(3, 0.25, dtype)
    hits = scene.trace(start, targets - start)
    assert_allclose(hits.points, targets, rtol=0, atol=1e-14)
    assert hits.normals.dtype == dtype
    assert_allclose(hits.normals - np.array([2, 3, 6]) / 7, 0, atol=error)
    assert scene.contains(hits.spawn(start - targets)).all()


def test_a_dropped_triangle_has_no_safe_origin() -> None:
    scene = snell.Scene(CUBE_VERTICES, [[0, 0, 1], *CUBE_FACES])
    origins, normals = scene.safe_origins(np.arange(13))
    assert np.isnan(origins[0]).all() and np.isnan(normals[0]).all()
    assert not scene.occluded(origins[1:], normals[1:]).any() and np.isfinite(origins[1:]).all()


def test_steps_are_what_costs_counts() -> None:
    scene = snell.Scene(soup(200))
    origins, directions = (array.astype(np.float32) for array in rays(30))
    for cost, *ray in zip(scene.costs(origins, directions), origins, directions, strict=True):
        kinds = scene.steps(*ray)["kind"].tolist()
        assert kinds.count("test primitive") == cost["primitives_tested"]
        assert kinds.count("test box") == cost["boxes_tested"] > 0


def test_reports() -> None:
    faces = [*CUBE_FACES[1:], [0, 0, 1], CUBE_FACES[5]]
    scene = snell.Scene(CUBE_VERTICES, faces)
    assert (scene.info.primitives, scene.info.dropped) == (12, 1)
    assert scene.check_meshes().duplicate_faces == 1
    assert snell.Scene(CUBE_VERTICES, faces, drop_duplicates=True).check_meshes() == (3, 0, 0)


BROKEN_CUBES = {
    "holed": (CUBE_VERTICES, CUBE_FACES[1:], 1),
    "doubled": (CUBE_VERTICES, np.vstack([CUBE_FACES, CUBE_FACES]), 1),
    "overlapping": (
        np.vstack([CUBE_VERTICES, CUBE_VERTICES + np.array([0.5, 0, 0])]),
        np.vstack([CUBE_FACES, CUBE_FACES + 8]),
        1.5,
    ),
}


@pytest.mark.parametrize("name", BROKEN_CUBES)
def test_inside_is_right_by_default(name: str) -> None:
    vertices, faces, length = BROKEN_CUBES[name]
    points = np.random.default_rng(0).uniform(-0.3, 1.8, (20000, 3))
    depth = np.minimum(points, [length, 1, 1] - points).min(axis=1)
    points, inside = points[abs(depth) > 0.1], depth[abs(depth) > 0.1] > 0
    scene = snell.Scene(vertices, faces)
    assert_array_equal(scene.contains(points, threads=2), inside)
    assert_array_equal(scene.signed_distance(points) < 0, inside)
    assert (scene.contains(points, inside="even-odd") != inside).any()


def test_the_report_counts_shells_and_is_a_tuple_of_three() -> None:
    vertices = np.vstack([CUBE_VERTICES, CUBE_VERTICES / 2 + 0.25, CUBE_VERTICES + 5])
    faces = np.vstack([CUBE_FACES, CUBE_FACES[:, ::-1] + 8, CUBE_FACES[1:] + 16])
    report = snell.Scene(vertices, faces).check_meshes()
    for own in (report, pickle.loads(pickle.dumps(report))):
        assert own == (3, 0, 0) and "open_shells=1" in repr(own)
        assert (own.closed_shells, own.cavities, own.open_shells, own.flipped_faces) == (2, 1, 1, 0)


def test_winding_numbers_take_a_mask() -> None:
    scene = snell.Scene(geometries=[snell.Mesh(CUBE_VERTICES, CUBE_FACES, mask=1)])
    assert_allclose(scene.winding_numbers([0.5, 0.5, 0.5], mask=[1, 2]), [1, 0], atol=0.01)
