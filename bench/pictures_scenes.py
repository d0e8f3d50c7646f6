"""The scenes of the whole-picture benchmark, written once for each renderer.

All three light a matte surface by AMBIENT + DIFFUSE * cos from one lamp without fall-off, and show
a sky of SKY. Snell's frame is right-handed and the peers' left-handed, so theirs has z negated.
"""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from public_scenes import read_views

Floats = NDArray[np.float64]

COLOR = 0.8
SKY = 0.15
AMBIENT = COLOR * SKY
DIFFUSE = 0.7
MIRROR = 0.9
LEFT_HANDED = np.array([1.0, 1.0, -1.0])


@dataclass
class Scene:
    name: str
    eye: Floats
    at: Floats
    up: Floats
    fov: float
    light: Floats
    ply: bytes  # binary, as in the benchmark's data
    spheres: Floats = field(default_factory=lambda: np.zeros((0, 4)))  # x, y, z, radius

    def mesh(self) -> tuple[Floats, NDArray[np.int32]]:
        header, data = self.ply.split(b"end_header\n", 1)
        counts = [
            int(line.split()[2]) for line in header.splitlines() if line.startswith(b"element")
        ]
        vertices = np.frombuffer(data, "<f4", 3 * counts[0]).reshape(-1, 3)
        face = np.dtype([("corners", "u1"), ("indices", "<i4", 3)])
        return vertices.astype(np.float64), np.frombuffer(data, face, counts[1], vertices.nbytes)[
            "indices"
        ]


def mesh_scenes() -> list[Scene]:
    return [
        Scene(
            name,
            np.array(view.eye),
            np.array(view.at),
            np.array(view.up),
            view.fov,
            np.array(view.light),
            view.read_ply(),
        )
        for name, view in read_views().items()
    ]


def flake(center: Floats, radius: float, axis: Floats, levels: int) -> list[list[float]]:
    """A sphere with nine of a third its size on it, and so on."""
    spheres = [[*center, radius]]
    across = np.cross(axis, [0.3, 0.5, 0.8])
    across /= np.linalg.norm(across)
    for index in range(9 if levels else 0):
        around, above = (
            (index * math.tau / 6, 0.0) if index < 6 else ((index + 0.25) * math.tau / 3, 0.95)
        )
        level = math.cos(around) * across + math.sin(around) * np.cross(axis, across)
        outward = math.cos(above) * level + math.sin(above) * axis
        spheres += flake(center + outward * radius * 4 / 3, radius / 3, outward, levels - 1)
    return spheres


def sphere_scene() -> Scene:
    """7,381 mirrored spheres on a matte floor."""
    header = (
        b"ply\nformat binary_little_endian 1.0\nelement vertex 4\nproperty float x\n"
        b"property float y\nproperty float z\nelement face 2\n"
        b"property list uchar int vertex_indices\nend_header\n"
    )
    corners = np.array([[-9, -1, -9], [-9, -1, 9], [9, -1, 9], [9, -1, -9]], "<f4").tobytes()
    faces = b"".join(b"\3" + np.array(face, "<i4").tobytes() for face in ([0, 1, 2], [0, 2, 3]))
    up = np.array([0.0, 1.0, 0.0])
    spheres = np.array(flake(np.zeros(3), 1.0, up, 4))
    return Scene(
        "mirrored spheres",
        np.array([3.4, 2.6, 2.4]),
        0.3 * up,
        up,
        40.0,
        np.array([4.0, 8.0, -2.0]),
        header + corners + faces,
        spheres,
    )


def write_snell(scene: Scene, path: Path) -> None:
    path.with_suffix(".ply").write_bytes(scene.ply)
    spheres = [
        {"center": ball[:3], "radius": ball[3], "material": "mirror"}
        for ball in scene.spheres.tolist()
    ]
    lamp = {
        "position": scene.light.tolist(),
        "intensity": math.pi * DIFFUSE / COLOR,
        "falloff": False,
    }
    document = {
        "camera": {
            "eye": scene.eye.tolist(),
            "at": scene.at.tolist(),
            "up": scene.up.tolist(),
            "fov": scene.fov,
        },
        "sky": {"radiance": SKY, "ambient": SKY},
        "lights": [lamp],
        "materials": {"matte": {"color": COLOR}, "mirror": {"type": "metal", "color": MIRROR}},
        "objects": [{"file": path.with_suffix(".ply").name, "material": "matte"}, *spheres],
    }
    path.write_text(json.dumps(document), encoding="utf-8")


def spell(points: Floats, separator: str) -> list[str]:
    return [separator.join(f"{x:.8g}" for x in point) for point in (points * LEFT_HANDED).tolist()]


def write_povray(scene: Scene, path: Path, aspect: float, depth: int) -> None:
    eye, at, up, light = spell(np.array([scene.eye, scene.at, scene.up, scene.light]), ",")
    vertices, faces = scene.mesh()
    focal_length = 0.5 / math.tan(math.radians(scene.fov / 2))
    lines = [
        f"#version 3.7; global_settings {{ assumed_gamma 1 max_trace_level {depth} }}",
        f"camera {{ location <{eye}> direction z*{focal_length} up y right x*{aspect}",
        f"sky <{up}> look_at <{at}> }}",
        f"background {{ rgb {SKY} }} light_source {{ <{light}> rgb 1 }}",
        "#declare Mirror = texture { pigment { rgb 1 }",
        f"finish {{ ambient 0 diffuse 0 reflection {MIRROR} }} }}",
        f"mesh2 {{ vertex_vectors {{ {len(vertices)}",
        *(f",<{point}>" for point in spell(vertices, ",")),
        f"}} face_indices {{ {len(faces)}",
        *(f",<{a},{b},{c}>" for a, b, c in faces.tolist()),
        f"}} pigment {{ rgb 1 }} finish {{ ambient {AMBIENT} diffuse {DIFFUSE} }} }}",
        *(
            f"sphere {{ <{center}>, {radius:.8g} texture {{ Mirror }} }}"
            for center, radius in zip(
                spell(scene.spheres[:, :3], ","), scene.spheres[:, 3], strict=True
            )
        ),
    ]
    path.write_text("\n".join(lines) + "\n", encoding="ascii")


def write_tachyon(scene: Scene, path: Path, size: tuple[int, int], depth: int) -> None:
    zoom = 0.5 / math.tan(math.radians(scene.fov / 2))
    # Tachyon's rays pass through a corner of each pixel, so its camera is turned by half of one.
    forward = (scene.at - scene.eye) / np.linalg.norm(scene.at - scene.eye)
    right = np.cross(forward, scene.up) / np.linalg.norm(np.cross(forward, scene.up))
    forward -= (right + np.cross(right, forward)) * 0.5 / (zoom * size[1])
    eye, view, up, light = spell(np.array([scene.eye, forward, scene.up, scene.light]), " ")
    vertices, faces = scene.mesh()
    points = spell(vertices, " ")
    lines = [
        f"BEGIN_SCENE RESOLUTION {size[0]} {size[1]}",
        f"CAMERA ZOOM {zoom} ASPECTRATIO 1 ANTIALIASING 0 RAYDEPTH {depth}",
        f"CENTER {eye} VIEWDIR {view} UPDIR {up} END_CAMERA",
        f"BACKGROUND {SKY} {SKY} {SKY} LIGHT CENTER {light} RAD 0 COLOR 1 1 1",
        f"TEXDEF M AMBIENT {AMBIENT} DIFFUSE {DIFFUSE} SPECULAR 0 OPACITY 1 COLOR 1 1 1 TEXFUNC 0",
        f"TEXDEF S AMBIENT 0 DIFFUSE 0 SPECULAR {MIRROR} OPACITY 1 COLOR 1 1 1 TEXFUNC 0",
        *(f"TRI V0 {points[a]} V1 {points[b]} V2 {points[c]} M" for a, b, c in faces.tolist()),
        *(
            f"SPHERE CENTER {center} RAD {radius:.8g} S"
            for center, radius in zip(
                spell(scene.spheres[:, :3], " "), scene.spheres[:, 3], strict=True
            )
        ),
        "END_SCENE",
    ]
    path.write_text("\n".join(lines) + "\n", encoding="ascii")
