"""Scenes for Snell and Mitsuba, each written once and told to both."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from public_scenes import View

Picture = NDArray[np.float32]
Triple = tuple[float, float, float]
Entry = dict[str, Any]


@dataclass
class Scene:
    name: str
    camera: Entry
    objects: list[Entry] = field(default_factory=list)  # as in a scene file, with their materials
    sky: Path | None = None
    alike: bool = True  # or else the two have slightly different models of a glossy surface

    def save(self, folder: Path) -> Path:
        document = {
            "camera": self.camera,
            "sky": {"file": str(self.sky)} if self.sky else [0, 0, 0],
            "materials": {str(i): each["material"] for i, each in enumerate(self.objects)},
            "objects": [each | {"material": str(i)} for i, each in enumerate(self.objects)],
        }
        path = folder / f"{self.name}.json"
        path.write_text(json.dumps(document))
        return path

    def for_mitsuba(self, mi: Any, side: int, sampler: str, roulette: int) -> Any:
        transform = mi.ScalarTransform4f()
        camera = self.camera
        scene = {
            "type": "scene",
            "integrator": {"type": "path", "max_depth": -1, "rr_depth": roulette},
            "sensor": {
                "type": "perspective",
                "fov": camera["fov"],
                "to_world": transform.look_at(camera["eye"], camera["at"], camera["up"]),
                "sampler": {"type": sampler},
                "film": {"type": "hdrfilm", "width": side, "height": side, "box": {"type": "box"}},
            },
        }
        if self.sky:  # the middle of Mitsuba's image is +z
            turn = transform.rotate([0, 1, 0], 90)
            scene["sky"] = {"type": "envmap", "filename": str(self.sky), "to_world": turn}
        shapes = {f"shape{i}": mitsuba_shape(each) for i, each in enumerate(self.objects)}
        return mi.load_dict(scene | shapes)


def mitsuba_bsdf(material: Entry) -> Entry:
    if material["type"] == "glass":
        return {"type": "dielectric", "int_ior": material["ior"], "ext_ior": 1.0}
    if material["type"] == "metal" and "roughness" not in material:
        return {"type": "conductor", "material": "none"}
    if "maps" in material:
        color = {"type": "bitmap", "filename": material["maps"]["color"]}
    else:
        color = {"type": "rgb", "value": material["color"]}
    facets = {"distribution": "ggx", "alpha": material.get("roughness", 0) ** 2}
    one_side: Entry = {
        "matte": {"type": "diffuse", "reflectance": color},
        "plastic": {"type": "roughplastic", "diffuse_reflectance": color, **facets},
        "metal": {"type": "roughconductor", "specular_reflectance": color, **facets},
    }
    return {"type": "twosided", "both": one_side[material["type"]]}


def mitsuba_shape(entry: Entry) -> Entry:
    material = entry["material"]
    shape: Entry = {"bsdf": mitsuba_bsdf(material)}
    if "emission" in material:
        radiance = {"type": "rgb", "value": material["emission"]}
        shape["emitter"] = {"type": "area", "radiance": radiance}
    if entry["type"] == "sphere":
        return shape | {key: entry[key] for key in ("type", "center", "radius")}
    return shape | {"type": Path(entry["file"]).suffix[1:], "filename": entry["file"], **FLAT}


FLAT = {"face_normals": True}


def matte(*color: float) -> Entry:
    return {"type": "matte", "color": list(color)}


def lamp(*emission: float) -> Entry:
    return matte(0, 0, 0) | {"emission": list(emission)}


def sphere(center: Triple, radius: float, material: Entry) -> Entry:
    return {"type": "sphere", "center": list(center), "radius": radius, "material": material}


def quads(path: Path, sides: list[tuple[Triple, Triple, Triple]], material: Entry) -> Entry:
    """Each is a corner and two edges, whose cross product is its front."""
    lines = []
    for i, (corner, u, v) in enumerate(np.array(sides, float)):
        lines += ["v {} {} {}".format(*(corner + step)) for step in (0, u, u + v, v)]
        lines += [f"f {4 * i + 1} {4 * i + j} {4 * i + j + 1}" for j in (2, 3)]
    path.write_text("\n".join(lines) + "\n")
    return {"type": "model", "file": str(path), "material": material}


def block(x: float, z: float, height: float, degrees: float) -> list[Any]:
    cosine, sine = 0.6 * np.cos(np.radians(degrees)), 0.6 * np.sin(np.radians(degrees))
    u, v, up = np.array([[cosine, 0, -sine], [sine, 0, cosine], [0, height, 0]])
    low = np.array([x, 0, z]) - (u + v) / 2
    walls = [(low, up, u), (low, v, up), (low + u, up, v), (low + v, u, up)]
    return [*walls, (low + up, v, u)]


def room(name: str, folder: Path, lamp_side: float, contents: list[Any]) -> Scene:
    """The lamp fills a hole in the ceiling, so that no two surfaces coincide."""
    half, rest = lamp_side / 2, 1 - lamp_side / 2
    white = [
        ((-1, 0, -1), (0, 0, 2), (2, 0, 0)),
        ((-1, 0, -1), (2, 0, 0), (0, 2, 0)),
        *(((x, 2, -1), (rest, 0, 0), (0, 0, 2)) for x in (-1, half)),
        *(((-half, 2, z), (lamp_side, 0, 0), (0, 0, rest)) for z in (-1, half)),
    ]
    glow = 1 / lamp_side**2
    parts: list[tuple[list[Any], Entry]] = [
        (white + contents, matte(0.73, 0.71, 0.68)),
        ([((-1, 0, -1), (0, 2, 0), (0, 0, 2))], matte(0.63, 0.06, 0.05)),
        ([((1, 0, -1), (0, 0, 2), (0, 2, 0))], matte(0.14, 0.45, 0.09)),
        (
            [((-half, 2, -half), (lamp_side, 0, 0), (0, 0, lamp_side))],
            lamp(4 * glow, 3 * glow, 2 * glow),
        ),
    ]
    camera = {"eye": [0, 1, 3.9], "at": [0, 1, 0], "up": [0, 1, 0], "fov": 38}
    objects = [quads(folder / f"{name}{i}.obj", *part) for i, part in enumerate(parts)]
    return Scene(name, camera, objects)


def cornell_box(folder: Path) -> Scene:
    return room(
        "cornell_box", folder, 0.45, block(-0.33, -0.3, 1.2, 18) + block(0.33, 0.4, 0.6, -17)
    )


def glass_room(folder: Path) -> Scene:
    scene = room("glass_room", folder, 1, [])
    scene.objects += [
        sphere((0.4, 0.46, 0.2), 0.45, {"type": "glass", "ior": 1.5}),
        sphere((-0.5, 0.26, 0.5), 0.25, {"type": "glass", "ior": 1.33}),
        sphere((-0.45, 0.41, -0.45), 0.4, {"type": "metal", "color": [1, 1, 1]}),
    ]
    return scene


def write_sky(folder: Path, mi: Any) -> Path:
    """A blue dome with a warm, soft sun."""
    down, around = np.meshgrid(*((np.arange(n) + 0.5) / n for n in (1024, 2048)), indexing="ij")
    sun = 60 * np.exp(-((down - 0.27) ** 2 + (2 * (around - 0.62)) ** 2) / 0.04**2)
    dome = (0.3 + 0.5 * down)[..., None] * [0.5, 0.7, 1] + sun[..., None] * [1, 0.85, 0.6]
    mi.Bitmap(dome.astype(np.float32)).write(str(folder / "sky.hdr"))
    return folder / "sky.hdr"


def open_air(folder: Path, mi: Any) -> Scene:
    ground = [((-3, 0, -3), (0, 0, 6), (6, 0, 0)), *block(-0.8, -0.6, 1.2, 25)]
    objects = [
        quads(folder / "ground.obj", ground, matte(0.6, 0.55, 0.5)),
        sphere((0.2, 0.5, 0.4), 0.5, matte(0.7, 0.2, 0.1)),
        sphere((1, 0.4, -0.6), 0.4, {"type": "metal", "color": [1, 1, 1]}),
    ]
    camera = {"eye": [0, 1.6, 4], "at": [0, 0.6, 0], "up": [0, 1, 0], "fov": 40}
    return Scene("open_air", camera, objects, write_sky(folder, mi))


def interior(view: View, folder: Path) -> Scene:
    """All matte, with a glowing ball where the view has its light."""
    x, y, z = view.light
    model = folder / f"{view.name}.ply"
    if not model.exists():
        model.write_bytes(view.read_ply())
    objects = [
        {"type": "model", "file": str(model), "material": matte(0.65, 0.6, 0.55)},
        sphere((x, y, z), 0.1, lamp(300, 300, 300)),
    ]
    return Scene(view.name, view.camera(), objects)


def box(lower: Triple, upper: Triple) -> list[Any]:
    low, (x, y, z) = np.array(lower), np.diag(np.subtract(upper, lower))
    lower_faces = [(low, z, y), (low, x, z), (low, y, x)]
    return [*lower_faces, (low + x, y, z), (low + y, z, x), (low + z, x, y)]


def window_room(folder: Path, mi: Any) -> Scene:
    """A furnished room on a lawn. The sky and its sun light it through one open window."""
    shell = [
        box((-2.2, 2.6, -3.2), (2.2, 2.8, 3.2)),
        box((-2.2, 0, -3), (-2, 2.6, 3)),
        *(box((-2.2, 0, z), (2.2, 2.6, z + 0.2)) for z in (-3.2, 3)),
        *(box((2, y, -3), (2.2, top, 3)) for y, top in ((0, 0.9), (2.2, 2.6))),
        *(box((2, 0.9, z), (2.2, 2.2, end)) for z, end in ((-3, -1.3), (0.3, 3))),
    ]
    legs = [box((x, 0, z), (x + 0.07, 0.7, z + 0.07)) for x in (-0.7, 0.6) for z in (-1.5, -0.6)]
    wood = [
        box((-2.2, -0.2, -3.2), (2.2, 0, 3.2)),
        box((-0.8, 0.7, -1.6), (0.8, 0.76, -0.4)),
        *legs,
    ]
    parts = [
        ([side for part in shell for side in part], matte(0.75, 0.73, 0.7)),
        ([side for part in wood for side in part], matte(0.5, 0.33, 0.2)),
        (block(1.3, -2.3, 1.8, 10) + block(0.6, 0.8, 0.5, -25), matte(0.2, 0.3, 0.6)),
        ([((-20, -0.1, -20), (0, 0, 40), (40, 0, 0))], matte(0.2, 0.3, 0.1)),
    ]
    objects = [quads(folder / f"window_room{i}.obj", *part) for i, part in enumerate(parts)]
    objects.append(sphere((0, 0.97, -1), 0.2, matte(0.7, 0.15, 0.1)))
    camera = {"eye": [-1.6, 1.5, 2.7], "at": [0.7, 1, -1], "up": [0, 1, 0], "fov": 65}
    return Scene("window_room", camera, objects, write_sky(folder, mi))


def write_texture(path: Path, mi: Any, tint: Triple, stripes: int) -> Path:
    """Planks with a grain, at 1024 x 1024."""
    v, u = np.meshgrid(*[np.arange(1024) / 1024] * 2, indexing="ij")
    plank = np.random.default_rng(stripes).uniform(0.7, 1, stripes)[(v * stripes).astype(int)]
    grain = 0.9 + 0.1 * np.sin(2 * np.pi * (40 * v + np.sin(6 * np.pi * u)))
    linear = (plank * grain)[..., None] * tint
    mi.Bitmap((255 * linear ** (1 / 2.2)).astype(np.uint8)).write(str(path))
    return path


def write_textured_ply(path: Path, points: NDArray[Any], triangles: NDArray[Any]) -> Path:
    """The texture is projected at a slant, so that it varies on walls and floors alike."""
    used, corners = np.unique(triangles, return_inverse=True)
    uv = points[used] @ np.array([[0.5, 0.2], [0.1, 0.5], [0.4, -0.3]])
    faces = np.zeros(len(triangles), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, corners.reshape(-1, 3)
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(used)}"]
    lines += [f"property float {name}" for name in "xyzuv"]
    lines += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header"]
    vertices = np.hstack([points[used], uv]).astype("<f4")
    path.write_bytes("\n".join([*lines, ""]).encode() + vertices.tobytes() + faces.tobytes())
    return path


def glossy_interior(view: View, folder: Path, mi: Any, panels: bool) -> Scene:
    """Varnished floors and tables, papered walls, and small parts of plastic and of rough metal.

    It is lit by four panels that shine downward, or else by the matte interior's glowing ball.
    """
    name = f"glossy_{view.name}"
    plain = interior(view, folder)
    mesh = mi.load_dict({"type": "ply", "filename": plain.objects[0]["file"], **FLAT})
    points = np.array(mesh.vertex_positions_buffer()).reshape(-1, 3)
    triangles = np.array(mesh.faces_buffer()).reshape(-1, 3)
    a, b, c = points[triangles].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1) / 2
    level = (np.abs(normals[:, 1]) > 1.8 * areas) & (a[:, 1] < view.eye[1])
    metal = np.floor(2 * a).sum(1) % 3 == 0
    kinds = np.where(areas > 0.01, np.where(level, 0, 1), np.where(metal, 2, 3))
    materials: list[tuple[Entry, Triple]] = [
        ({"type": "plastic", "roughness": 0.2}, (0.55, 0.35, 0.2)),
        ({"type": "matte"}, (0.8, 0.78, 0.72)),
        ({"type": "metal", "roughness": 0.35}, (0.9, 0.8, 0.6)),
        ({"type": "plastic", "roughness": 0.4}, (0.4, 0.55, 0.7)),
    ]
    objects: list[Entry] = []
    for i, (material, tint) in enumerate(materials):
        maps = {"color": str(write_texture(folder / f"texture{i}.png", mi, tint, 4 + 2 * i))}
        model = write_textured_ply(folder / f"{name}{i}.ply", points, triangles[kinds == i])
        objects.append({"type": "model", "file": str(model), "material": material | {"maps": maps}})
    x, y, z = view.light
    corners = [(x + dx, y, z + dz) for dx in (-1.2, 0.8) for dz in (-2, 0.5)]
    sides = [(corner, (0.4, 0.0, 0.0), (0.0, 0.0, 0.4)) for corner in corners]
    lamps = quads(folder / f"{name}_panels.obj", sides, lamp(40, 38, 34) | {"sides": "front"})
    objects.append(lamps if panels else plain.objects[1])
    return Scene(name, view.camera(), objects, alike=False)
