"""Files of any size, for scaling.py. Each grows by triangles, corners, nodes or rows."""

import base64
import io
import json
import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from loading import Faces, Vertices, ascii_ply, binary_ply, glb, lines, make_terrain, obj
from numpy.typing import NDArray

MILLION = 1_000_000
Mesh = tuple[Vertices, Faces]
Numbers = NDArray[Any]


@dataclass
class Maker:
    extension: str
    count: int
    encode: Callable[[int], bytes]

    def save(self, folder: Path, count: int) -> Path:
        """A material file gets a model that names it."""
        path = folder / f"input.{self.extension}"
        path.write_bytes(self.encode(count))
        if self.extension == "mtl":
            path = path.with_suffix(".obj")
            faces = "".join(f"o part {i}\nusemtl paint {i}\nf 1 2 3\n" for i in range(count))
            path.write_text("mtllib input.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\n" + faces)
        return path


def terrain(count: int) -> Mesh:
    return make_terrain(round((count / 2) ** 0.5))


def loose(corners: Numbers) -> Mesh:
    vertices = corners.reshape(-1, 3).astype("<f4")
    return vertices, np.arange(len(vertices), dtype="<u4").reshape(-1, 3)


def scatter(*shape: int) -> Numbers:
    return np.random.default_rng(1).random(shape)


def needles(count: int) -> Mesh:
    return loose(scatter(count, 1, 3) + np.array([[0, 0, 0], [1, 1, 1], [1, 1.001, 1]]))


def identical(count: int) -> Mesh:
    return loose(np.tile(np.eye(3), (count, 1)))


def corners_of(mesh: Mesh) -> Vertices:
    return mesh[0][mesh[1]].reshape(-1, 9)


def binary_stl(count: int) -> bytes:
    corners = corners_of(terrain(count))
    facets = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", 9), ("spare", "<u2")])
    facets["corners"] = corners
    return bytes(80) + struct.pack("<I", len(facets)) + facets.tobytes()


def ascii_stl(count: int) -> bytes:
    facet = "facet normal 0 0 0\nouter loop\n" + "vertex %g %g %g\n" * 3 + "endloop\nendfacet\n"
    return b"solid\n" + lines(facet, corners_of(terrain(count))) + b"endsolid\n"


def gltf_nodes(count: int) -> bytes:
    """One chain, in which each node is the child of the last and places the same triangle."""
    data = base64.b64encode(np.eye(3, dtype="<f4").tobytes()).decode()
    nodes = [{"mesh": 0, "translation": [1, 0, 0], "children": [i + 1]} for i in range(count)]
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [*nodes, {}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": f"data:;base64,{data}"}],
    }
    return json.dumps(document).encode()


def scene_objects(count: int) -> bytes:
    materials = {f"paint {i}": {"color": i / count} for i in range(count)}
    objects = [{"center": [i, 0, 0], "material": name} for i, name in enumerate(materials)]
    return json.dumps({"materials": materials, "objects": objects}).encode()


def scene_mesh(count: int) -> bytes:
    vertices, faces = terrain(count)
    mesh = {"vertices": vertices.tolist(), "triangles": faces.tolist()}
    return json.dumps({"objects": [mesh]}).encode()


def polygon(x: Numbers, y: Numbers) -> bytes:
    face = "f " + " ".join(map(str, range(1, len(x) + 1)))
    return lines("v %.17g %.17g 0\n", np.stack([x, y], 1)) + face.encode()


def polar(angles: Numbers, radii: Numbers) -> bytes:
    return polygon(radii * np.cos(angles), radii * np.sin(angles))


def around(radii: Numbers) -> bytes:
    return polar(np.linspace(0, 2 * np.pi, len(radii), endpoint=False), radii)


def comb(count: int) -> bytes:
    """It lies on the slant, where boxes fit its teeth worst."""
    i = np.arange(count)
    x, y = np.append(i // 2, [count, -1]), np.append(1 + (i + 1) // 2 % 2 * count, [0, 0])
    return polygon(x + y, y - x)


def spiral(count: int) -> bytes:
    angles = np.pi / 64 * np.arange(count // 2)
    return polar(np.append(angles, angles[::-1]), np.append(angles + 13, angles[::-1] + 10))


def plate(count: int) -> bytes:
    """Square holes in a row, each joined to the rim by an edge that is run both ways."""
    holes = count // 7
    x = 4 * np.arange(holes)[:, None] + [1, 1, 1, 3, 3, 1, 1]
    y = np.tile([0, 1, 3, 3, 1, 1, 0], holes)
    return polygon(np.append(x, [4 * holes, 4 * holes, 0, 0]), np.append(y, [0, 4, 4, 0]))


def npy(count: int) -> bytes:
    stream = io.BytesIO()
    np.save(stream, scatter(count, 6))
    return stream.getvalue()


READ = {
    "binary PLY, triangles": Maker("ply", MILLION, lambda n: binary_ply(*terrain(n))),
    "ASCII PLY, triangles": Maker("ply", MILLION, lambda n: ascii_ply(*terrain(n))),
    "binary STL, triangles": Maker("stl", MILLION, binary_stl),
    "ASCII STL, triangles": Maker("stl", MILLION, ascii_stl),
    "OBJ, triangles": Maker("obj", MILLION, lambda n: obj(*terrain(n))),
    "OBJ and MTL, objects and materials": Maker(
        "mtl", 100_000, lambda n: "".join(f"newmtl paint {i}\nKd 1\n" for i in range(n)).encode()
    ),
    "GLB, triangles": Maker("glb", MILLION, lambda n: glb(*terrain(n))),
    "glTF, nested nodes": Maker("gltf", 200_000, gltf_nodes),
    "NFF, triangles": Maker(
        "nff", MILLION, lambda n: lines("p 3" + " %g" * 9 + "\n", corners_of(terrain(n)))
    ),
    "scene file, objects and materials": Maker("json", 100_000, scene_objects),
    "scene file, triangles": Maker("json", 200_000, scene_mesh),
    "polygon, corners of a comb": Maker("obj", MILLION, comb),
    "polygon, corners of a star": Maker("obj", MILLION, lambda n: around(1 + np.arange(n) % 2)),
    "polygon, corners of a ragged star": Maker("obj", MILLION, lambda n: around(0.1 + scatter(n))),
    "polygon, corners of a spiral": Maker("obj", MILLION, spiral),
    "polygon, corners of a plate with holes": Maker("obj", MILLION, plate),
    "polygon, corners of a scribble": Maker("obj", MILLION, lambda n: polygon(*scatter(2, n))),
}
TABLES = {
    "CSV, rays": Maker("csv", MILLION, lambda n: lines("%g," * 5 + "%g\n", scatter(n, 6))),
    "NPY, rays": Maker("npy", 4 * MILLION, npy),
}
BUILT = {
    "terrain": Maker("ply", MILLION, lambda n: binary_ply(*terrain(n))),
    "long diagonal needles": Maker("ply", 200_000, lambda n: binary_ply(*needles(n))),
    "identical triangles": Maker("ply", 200_000, lambda n: binary_ply(*identical(n))),
}
