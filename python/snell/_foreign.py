"""The meshes of trimesh, Open3D, PyVista and meshio, known by their attributes alone."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = tuple[NDArray[Any], NDArray[Any]]

# The faces of meshio's solid cells, in its order of corners. Each faces outward.
SOLID_FACES = {
    "tetra": [[0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3]],
    "pyramid": [[0, 3, 2, 1], [0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]],
    "wedge": [[0, 2, 1], [3, 4, 5], [0, 1, 4, 3], [1, 2, 5, 4], [2, 0, 3, 5]],
    "hexahedron": [
        [0, 3, 2, 1],
        [4, 5, 6, 7],
        [0, 1, 5, 4],
        [1, 2, 6, 5],
        [2, 3, 7, 6],
        [3, 0, 4, 7],
    ],
}


def _has(value: object, *names: str) -> bool:
    return all(hasattr(value, name) for name in names)


def is_trimesh_scene(value: object) -> bool:
    return _has(value, "geometry", "graph")


def _cut_polygons(points: NDArray[Any], polygons: NDArray[Any]) -> NDArray[Any]:
    """Cuts each into a fan, from the first corner that sees all of it."""
    sides = polygons.shape[1]
    fan = np.array([[0, corner, corner + 1] for corner in range(1, sides - 1)])
    triangles = polygons[:, fan]
    left = np.arange(len(polygons) if sides > 3 else 0)
    for turn in range(sides):
        triangles[left] = polygons[left][:, (fan + turn) % sides]
        corners = points[triangles[left]].astype(np.float64)
        areas = np.cross(corners[:, :, 1] - corners[:, :, 0], corners[:, :, 2] - corners[:, :, 0])
        whole = areas.sum(axis=1, keepdims=True)
        backward = (areas * whole).sum(axis=2) < -1e-9 * (whole * whole).sum(axis=2)
        left = left[backward.any(axis=1)]
    if len(left) and sides > 4:
        raise ValueError(
            f"a polygon of {sides} corners is too concave to cut into a fan; triangulate the mesh, "
            "or read its file with snell.load"
        )
    return triangles.reshape(-1, 3)


def _skin(faces: list[NDArray[Any]], surface: list[NDArray[Any]]) -> NDArray[Any]:
    """The faces that only one cell has, and that are not among the mesh's surface cells."""
    listed = np.concatenate(faces)
    keys = np.sort(np.concatenate([listed, *surface]), axis=1)
    _, which, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    skin: NDArray[Any] = listed[counts[which.ravel()[: len(listed)]] == 1]
    return skin


def _read_meshio(mesh: Any) -> Arrays:
    """Its surface cells in their order, and then the skin of its solid cells."""
    points = np.asarray(mesh.points)
    points = np.pad(points, ((0, 0), (0, 1))) if points.shape[1:] == (2,) else points
    polygons: list[NDArray[Any]] = []
    faces: list[NDArray[Any]] = []
    for block in mesh.cells:
        # Cells of a higher order, such as "triangle6", begin with their corners.
        kind, cells = block.type.rstrip("0123456789"), block.data
        if kind in ("triangle", "quad", "polygon"):
            polygons.append(np.asarray(cells)[:, : {"triangle": 3, "quad": 4}.get(kind)])
        elif kind in SOLID_FACES:
            faces += [np.asarray(cells)[:, face] for face in SOLID_FACES[kind]]
        elif kind not in ("vertex", "line"):
            raise ValueError(f"the mesh has cells of the type {block.type!r}, which Snell lacks")
    for sides in (3, 4):
        if own := [face for face in faces if face.shape[1] == sides]:
            polygons.append(_skin(own, [face for face in polygons if face.shape[1] == sides]))
    cut = [_cut_polygons(points, block.astype(np.int64)) for block in polygons]
    return points, np.concatenate([np.empty((0, 3), np.int64), *cut])


def _read(mesh: Any) -> Arrays | None:
    if _has(mesh, "vertices", "faces"):  # trimesh
        return np.asarray(mesh.vertices), np.asarray(mesh.faces)
    if _has(mesh, "vertices", "triangles"):  # Open3D
        return np.asarray(mesh.vertices), np.asarray(mesh.triangles)
    if _has(mesh, "vertex", "triangle", "to_legacy"):  # Open3D's tensors
        if mesh.is_empty() or "indices" not in mesh.triangle:
            return np.empty((0, 3)), np.empty((0, 3), np.int32)
        return mesh.vertex.positions.cpu().numpy(), mesh.triangle.indices.cpu().numpy()
    if _has(mesh, "is_all_triangles", "triangulate"):  # PyVista's PolyData
        cut = mesh if mesh.is_all_triangles else mesh.triangulate()
        return np.asarray(cut.points), np.asarray(cut.faces).reshape(-1, 4)[:, 1:]
    if _has(mesh, "extract_surface"):
        raise TypeError(f"this {type(mesh).__name__} is no surface; give its extract_surface()")
    if _has(mesh, "points", "cells", "cell_data"):  # meshio
        return _read_meshio(mesh)
    if is_trimesh_scene(mesh):
        raise TypeError("a trimesh.Scene is many meshes; give it to snell.Scene by itself")
    if _has(mesh, "vertices") or _has(mesh, "points") or _has(mesh, "point"):
        raise TypeError(f"this {type(mesh).__name__} has no faces for a ray to hit")
    return None


def read_foreign(mesh: object) -> Arrays | None:
    """The vertices and the triangles of another library's mesh, or None if it is no such thing."""
    arrays = None if isinstance(mesh, np.ndarray | list | tuple) else _read(mesh)
    if arrays and len(arrays[0]) and not len(arrays[1]):
        raise ValueError(f"the {type(mesh).__name__} has points, but no faces for a ray to hit")
    return arrays
