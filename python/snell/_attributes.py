"""The caller's data at hits."""

from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import as_array, as_floats_or_nan, choice
from ._geometry import Mesh

if TYPE_CHECKING:
    from ._answers import Found
    from ._scene import Scene


class Numbering:
    """Numbers the vertices and the triangles of a scene's meshes, and then those of its parts.

    A part's come either once, or again for each instance as in Model.vertices.
    """

    def __init__(self, scene: "Scene") -> None:
        owners = {id(own): own for own in [scene, *(placed.part for placed in scene.instances)]}
        geometries = [geometry for own in owners.values() for geometry in own.geometries]
        self.meshes = [own if isinstance(own, Mesh) else Mesh([], []) for own in geometries]
        # For each geometry, the vertices and the triangles that come before it.
        self.starts = np.cumsum(
            [(0, 0), *((len(mesh.vertices), len(mesh)) for mesh in self.meshes)], axis=0
        )
        self.is_mesh = np.array([*(isinstance(own, Mesh) for own in geometries), False])
        ends = np.cumsum([len(own.geometries) for own in owners.values()])
        ranges = {
            key: (end - len(own.geometries), end)
            for (key, own), end in zip(owners.items(), ends, strict=True)
        }
        # The rest is for the scene itself, and then for each instance.
        first, end = np.repeat(
            [ranges[id(scene)], *(ranges[id(placed.part)] for placed in scene.instances)],
            [1, *map(len, scene.instances)],
            axis=0,
        ).T
        self.first_geometry = first
        drawn = np.cumsum(self.starts[end] - self.starts[first], axis=0)
        self.shifts = drawn - self.starts[end]
        self.once, self.drawn = self.starts[-1], drawn[-1]

    @cached_property
    def faces(self) -> NDArray[np.uint32]:
        if len(self.meshes) == 1:
            return self.meshes[0].faces
        starts = self.starts[:-1, 0].astype(np.uint32)
        shifted = [mesh.faces + start for mesh, start in zip(self.meshes, starts, strict=True)]
        return np.concatenate([np.empty((0, 3), np.uint32), *shifted])

    def read_length(self, length: int, per: str | None) -> tuple[int, bool]:
        """0 for vertices or 1 for faces, and whether each instance has its own."""
        kinds = [0, 1] if per is None else [choice(per, "per", ("vertex", "face"))]
        fitting = [kind for kind in kinds if length in (self.once[kind], self.drawn[kind])]
        if len(fitting) == 2 and length > 0:
            raise ValueError(
                f'there are {length} vertices and as many faces; give per="vertex" or per="face"'
            )
        if not fitting:
            counts = [
                " or ".join(map(str, sorted({self.once[kind], self.drawn[kind]})))
                + (" vertices", " faces")[kind]
                for kind in kinds
            ]
            raise ValueError(f"values has {length} rows, but the scene has {' and '.join(counts)}")
        return fitting[0], bool(length != self.once[fitting[0]])


def _missing_value(dtype: np.dtype[Any]) -> Any:
    return {"f": np.nan, "c": np.nan, "i": -1, "O": None}.get(dtype.kind, np.zeros((), dtype))


def interpolate(
    found: "Found",
    numbering: Numbering,
    values: ArrayLike,
    per: Literal["vertex", "face"] | None,
    fill: Any,
) -> NDArray[Any]:
    if np.ndim(values) == 0:
        raise ValueError(f"values must have a row for each vertex or face, but is {values!r}")
    kind, is_drawn = numbering.read_length(np.shape(values)[0], per)
    owner = np.ravel(found.instance) + 1
    geometry = np.where(
        np.ravel(found.hit), numbering.first_geometry[owner] + np.ravel(found.geometry), -1
    )
    on_mesh = numbering.is_mesh[geometry]
    triangles = numbering.starts[geometry, 1] + np.ravel(found.primitive)
    if kind == 1:
        is_masked = np.ma.is_masked(values)
        rows = (as_floats_or_nan if is_masked else as_array)(values, "values")
        results = np.empty((len(owner), *rows.shape[1:]), rows.dtype)
        results[...] = _missing_value(rows.dtype) if fill is None else fill
        results[on_mesh] = rows[(triangles + is_drawn * numbering.shifts[owner, 1])[on_mesh]]
        return results.reshape(found.shape + rows.shape[1:])[()]
    rows = np.require(as_floats_or_nan(values, "values"), requirements=["C", "A"])
    faces = numbering.faces
    if is_drawn:  # each place gets a triangle of its own
        faces = faces[triangles[on_mesh]] + numbering.shifts[owner[on_mesh], :1].astype(np.uint32)
        triangles = np.cumsum(on_mesh) - 1
    places = np.empty((len(owner), 4), np.uint32)
    for column, numbers in enumerate(
        (found.u.view(np.uint32), found.v.view(np.uint32), triangles, ~on_mesh)
    ):
        places[:, column] = np.ravel(numbers)
    results = np.empty((len(owner), *rows.shape[1:]))
    results[~on_mesh] = np.nan if fill is None else fill
    _core.interpolate(rows.reshape(len(rows), prod(rows.shape[1:])), faces, places, results)
    kept = rows.dtype if np.asarray(values).dtype.kind == "f" else np.float64
    return results.astype(kept, copy=False).reshape(found.shape + rows.shape[1:])[()]
