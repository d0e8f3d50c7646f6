"""Masked arrays, pandas' nullable columns and empty lists."""

import numpy as np
import pandas as pd
import pytest
import snell
import trimesh
from numpy.testing import assert_array_equal
from shapes import CUBE_FACES, CUBE_VERTICES
from snell.trimesh import RayMeshIntersector

UP = [0, 0, 1]
MIDDLES = np.full((3, 3), 0.5)


def hide(values: object, place: object = 1) -> np.ma.MaskedArray:
    """The hidden value is a valid one, so an answer that ignores the mask looks right."""
    array = np.ma.MaskedArray(values, copy=True)
    array[place] = np.ma.masked
    return array


def nullable(array: np.ma.MaskedArray, dtype: str = "Float64") -> pd.DataFrame:
    return pd.DataFrame(array.data, dtype=dtype).mask(np.ma.getmaskarray(array))


FORMS = {
    "masked": lambda array: array,
    "list of masked rows": list,
    "lists with the masked constant": lambda array: [list(row) for row in array],
    "frame": nullable,
    "frame of float32": lambda array: nullable(array, "Float32"),
    "frame of mixed columns": lambda array: nullable(array).astype({0: "float64"}),
    "frame's objects": lambda array: nullable(array).to_numpy(),
    "frame's lists": lambda array: nullable(array).to_numpy().tolist(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_missing_coordinate_is_as_nan(form: str, cube: snell.Scene) -> None:
    points = FORMS[form](hide(MIDDLES, (1, 2)))
    hits = cube.trace(points, UP)
    assert hits.t.tolist() == [0.5, np.inf, 0.5]
    assert (hits.t.dtype == np.float64) and np.isnan(hits.points[1]).all()
    assert cube.trace([0.5, 0.5, 0.5], points).hit.tolist() == [True, False, True]
    assert cube.crossings(points, UP).counts.tolist() == [1, 0, 1]
    assert cube.nearest(points).hit.tolist() == [True, False, True]
    assert snell.Scene(geometries=snell.Spheres(points, 1)).info.dropped == 1
    corners = hide(CUBE_VERTICES, (0, 2))
    scene = snell.Scene(FORMS[form](corners), CUBE_FACES)
    assert scene.info.dropped == np.count_nonzero(CUBE_FACES == 0)
    adapter = RayMeshIntersector(trimesh.Trimesh(CUBE_VERTICES, CUBE_FACES))
    assert adapter.intersects_location(points, UP)[1].tolist() == [0, 2]


def test_plain_answers_keep_the_mask(cube: snell.Scene) -> None:
    adapter = RayMeshIntersector(trimesh.Trimesh(CUBE_VERTICES, CUBE_FACES))
    for ask in [
        cube.contains,
        cube.signed_distance,
        cube.winding_numbers,
        adapter.contains_points,
        lambda points: adapter.intersects_any(points, UP),
        lambda points: cube.occluded(points, UP),
        lambda points: cube.occluded(MIDDLES, UP, tmax=points[:, 2] * 9),
        lambda points: cube.count_crossings([0.5, 0.5, 0.5], points),
        lambda points: cube.exposure(points + 2, [UP]),
        lambda points: cube.exposure([2, 2, 2], [UP], normals=points),
        lambda points: cube.exposure(points, [UP], landed=True)[:, 0],
    ]:
        whole = ask(MIDDLES).tolist()
        assert ask(hide(MIDDLES, (1, 2))).tolist() == [whole[0], None, whole[2]]
        assert ask(np.ma.MaskedArray(MIDDLES)).tolist() == whole
    assert cube.contains(hide(MIDDLES[0])) is np.ma.masked
    assert cube.trace(MIDDLES, UP, tmin=hide([0, 0, 0])).hit.tolist() == [True, False, True]


REFUSED = {
    "faces": lambda cube: snell.Scene(CUBE_VERTICES, hide(CUBE_FACES)),
    "mask": lambda cube: cube.trace(MIDDLES, UP, mask=hide([1, 1, 1])),
    "skip": lambda cube: cube.nearest(MIDDLES, skip=pd.Series([1, None, 1], dtype="Int64")),
    "matrices": lambda cube: snell.Instances(cube, [hide(np.eye(4))]),
    "directions": lambda cube: cube.exposure(MIDDLES, hide(MIDDLES)),
    "weights": lambda cube: cube.exposure(MIDDLES, MIDDLES, weights=hide([1, 1, 1])),
    "primitive": lambda cube: cube.safe_origins(hide([0, 1])),
    "u": lambda cube: cube.safe_origins(0, hide([0.1, 0.2])),
    "back": lambda cube: cube.safe_origins(0, back=pd.array([True, None])),
    "origin": lambda cube: cube.steps(hide(UP), UP),
    "tmax": lambda cube: cube.steps(UP, UP, tmax=np.ma.masked),
    "eye": lambda cube: snell.Camera(hide(UP)),
    "lights": lambda cube: snell.Renderer(cube, lights=hide(MIDDLES)),
    "picture": lambda cube: snell.save("a.png", hide(np.zeros((2, 2, 3), np.uint8))),
    "out": lambda cube: snell.render(cube, out=hide(np.zeros((2, 2, 3), np.uint8))),
}


@pytest.mark.parametrize("name", REFUSED)
def test_elsewhere_a_missing_value_is_refused(name: str, cube: snell.Scene) -> None:
    with pytest.raises(ValueError, match=rf"^{name}\b.* masked"):
        REFUSED[name](cube)


def test_whole_nullable_columns_are_as_arrays(cube: snell.Scene) -> None:
    vertices, faces = (pd.DataFrame(own).convert_dtypes() for own in (CUBE_VERTICES, CUBE_FACES))
    for given in (faces, faces.to_numpy()):
        assert_array_equal(snell.Mesh(vertices, given).faces, CUBE_FACES)
    assert_array_equal(snell.Mesh(vertices, faces).vertices, CUBE_VERTICES)
    narrow = pd.DataFrame(MIDDLES, dtype="Float32")
    hits = cube.trace(narrow, narrow, mask=pd.Series([1, 0, 1], dtype="UInt32"))
    assert hits.t.dtype == np.float32 and hits.hit.tolist() == [True, False, True]
    with pytest.raises(TypeError, match="points"):
        cube.contains(pd.DataFrame([["1", "2", "3"]]))


@pytest.mark.parametrize("none", [[], (), pd.DataFrame(columns=["x", "y", "z"])])
def test_no_rays_have_no_answers(none: object, cube: snell.Scene) -> None:
    for ask in (cube.trace, cube.occluded, cube.count_crossings, cube.crossings, cube.costs):
        assert ask(none, none).shape == ask(UP, none, tmax=[], mask=[], skip=[]).shape == (0,)
    for ask in (cube.contains, cube.nearest, cube.signed_distance, cube.winding_numbers):
        assert ask(none).shape == (0,)
    assert cube.exposure(none, [UP], normals=none).shape == (0,)
    assert cube.trace(none, none).spawn(none).shape == cube.safe_origins([])[0].shape == (0, 3)
    assert snell.Scene(none, none, instances=snell.Instances(cube, [])).info.primitives == 0
