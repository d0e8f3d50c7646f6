"""trimesh's ray interface on exact queries: `mesh.ray = RayMeshIntersector(mesh)`.

This module does not import trimesh. docs/python-migration.md lists where the answers differ.
"""

from functools import cached_property
from typing import Any, Literal, Protocol, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Doubles, as_floats, as_rows, as_whole, broadcast
from ._scene import Scene

__all__ = ["RayMeshIntersector"]

Indices: TypeAlias = NDArray[np.int64]

# Far from the axes and the diagonals, along which a model's holes tend to line up.
_PROBES = np.array([[0.4375, 0.609375, 0.65625], [-0.71875, 0.59375, -0.296875]])


class _Trimesh(Protocol):
    @property
    def vertices(self) -> Any: ...
    @property
    def faces(self) -> Any: ...


def _read_rays(ray_origins: ArrayLike, ray_directions: ArrayLike) -> tuple[Doubles, Doubles]:
    """Always in float64, as trimesh's answers are."""

    def read(value: ArrayLike, name: str) -> Doubles:
        rows = as_floats(value, name).astype(np.float64, copy=False)
        return as_rows(rows.reshape(1, 3) if rows.shape == (3,) else rows, name)

    origins, directions = broadcast(
        ray_origins=read(ray_origins, "ray_origins"),
        ray_directions=read(ray_directions, "ray_directions"),
    )
    return origins, directions


class _Prepared:
    """What is known of one state of the mesh."""

    def __init__(self, mesh: _Trimesh, threads: int) -> None:
        self.state = hash(mesh)
        self.threads = threads
        self.scene = Scene(mesh.vertices, mesh.faces, threads=threads)

    @cached_property
    def solid(self) -> tuple[Scene, bool]:
        """The scene for inside tests, and whether it is closed."""
        report = self.scene.check_meshes()
        if report.duplicate_faces:
            single = Scene(
                geometries=self.scene.geometries, drop_duplicates=True, threads=self.threads
            )
            is_closed = single.check_meshes().open_edges == 0
            # Faces are doubled in error, unless they are the wall between two closed bodies.
            if is_closed or report.open_edges:
                return single, is_closed
        return self.scene, report.open_edges == 0


class RayMeshIntersector:
    """Answers `mesh.ray` and `mesh.contains` for a trimesh.Trimesh, and follows its changes.

    `scale_to_box` is accepted and has no effect, since no answer depends on the mesh's scale.
    `threads=0` uses every core.

    >>> import trimesh
    >>> from snell.trimesh import RayMeshIntersector
    >>> mesh = trimesh.creation.box()
    >>> mesh.ray = RayMeshIntersector(mesh)
    >>> locations, rays, triangles = mesh.ray.intersects_location([[0, 0, 3]], [[0, 0, -1]])
    >>> locations[:, 2]
    array([ 0.5, -0.5])
    """

    def __init__(self, geometry: _Trimesh, scale_to_box: bool = True, *, threads: int = 0) -> None:
        self.mesh = geometry
        self.threads = as_whole(threads, "threads")
        self._prepared: _Prepared | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_prepared": None}

    def _prepare(self) -> _Prepared:
        if self._prepared is None or self._prepared.state != hash(self.mesh):
            self._prepared = _Prepared(self.mesh, self.threads)
        return self._prepared

    @property
    def scene(self) -> Scene:
        """The mesh as it is now, for the queries that trimesh's interface lacks."""
        return self._prepare().scene

    @overload
    def intersects_id(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        multiple_hits: bool = ...,
        max_hits: int = ...,
        return_locations: Literal[False] = ...,
    ) -> tuple[Indices, Indices]: ...

    @overload
    def intersects_id(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        multiple_hits: bool = ...,
        max_hits: int = ...,
        *,
        return_locations: Literal[True],
    ) -> tuple[Indices, Indices, Doubles]: ...

    def intersects_id(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        multiple_hits: bool = True,
        max_hits: int = 100,
        return_locations: bool = False,
    ) -> tuple[NDArray[Any], ...]:
        """The triangles that are hit, their rays, and if asked the locations.

        All first hits come before all second hits, and so on up to `max_hits` for a ray. A point
        that several triangles share is listed once.
        """
        count = as_whole(max_hits, "max_hits", least=1) if multiple_hits else 1
        rays = (*_read_rays(ray_origins, ray_directions), 0.0, np.inf, None)
        found = _core.locations(self.scene._handle, self.threads, *rays, count)
        return found if return_locations else found[:2]

    def intersects_location(
        self,
        ray_origins: ArrayLike,
        ray_directions: ArrayLike,
        multiple_hits: bool = True,
        max_hits: int = 100,
    ) -> tuple[Doubles, Indices, Indices]:
        """The locations of shape (m, 3) that are hit, their rays, and their triangles."""
        triangles, rays, locations = self.intersects_id(
            ray_origins, ray_directions, multiple_hits, max_hits, return_locations=True
        )
        return locations, rays, triangles

    def intersects_first(self, ray_origins: ArrayLike, ray_directions: ArrayLike) -> Indices:
        """The first triangle that each ray hits, or -1."""
        origins, directions = _read_rays(ray_origins, ray_directions)
        hits = _core.hits(self.scene._handle, self.threads, origins, directions, 0.0, np.inf, None)
        return hits["primitive"].astype(np.int64)

    def intersects_any(
        self, ray_origins: ArrayLike, ray_directions: ArrayLike
    ) -> NDArray[np.bool_]:
        """Whether each ray hits the mesh."""
        return self.scene.occluded(*_read_rays(ray_origins, ray_directions), threads=self.threads)

    def contains_points(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Whether each point of shape (n, 3) is inside. That is exact for a closed mesh, whose
        surface counts as inside.

        An open mesh is judged as trimesh does: by a ray each way, and by a second pair where
        those disagree though both meet the mesh.
        """
        rows = as_rows(as_floats(points, "points"), "points").astype(np.float64, copy=False)
        scene, is_closed = self._prepare().solid
        if is_closed:
            return scene.contains(rows, threads=self.threads)
        inside = np.zeros(len(rows), bool)
        unsure = np.arange(len(rows))
        for probe in _PROBES:
            ahead = scene.count_crossings(rows, probe, threads=self.threads)
            (met,) = ahead.nonzero()
            rows, unsure, ahead = rows.take(met, axis=0), unsure.take(met), ahead.take(met)
            behind = scene.count_crossings(rows, -probe, threads=self.threads)
            inside[unsure] = ahead & behind & 1
            (split,) = ((ahead ^ behind) & (behind > 0)).nonzero()
            rows, unsure = rows.take(split, axis=0), unsure.take(split)
        return inside
