"""Scenes that Snell and Mitsuba define alike, each written once and told to both."""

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
        shapes = {f"shape{i}": mitsuba_shape(mi, each) for i, each in enumerate(self.objects)}
        return mi.load_dict(scene | shapes)


def mitsuba_shape(mi: Any, entry: Entry) -> Entry:
    material = entry["material"]
    if material["type"] == "glass":
        bsdf: Entry = {"type": "dielectric", "int_ior": material["ior"], "ext_ior": 1.0}
    elif material["type"] == "metal":
        bsdf = {"type": "conductor", "material": "none"}
    else:
        color = {"type": "rgb", "value": material["color"]}
        bsdf = {"type": "twosided", "both": {"type": "diffuse", "reflectance": color}}
    shape: Entry = {"bsdf": bsdf}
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
    """The lamp fills a hole in the ceiling, since Snell's would shine upward too."""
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


def open_air(folder: Path, mi: Any) -> Scene:
    """A blue dome with a warm, soft sun."""
    down, around = np.meshgrid(*((np.arange(n) + 0.5) / n for n in (1024, 2048)), indexing="ij")
    sun = 60 * np.exp(-((down - 0.27) ** 2 + (2 * (around - 0.62)) ** 2) / 0.04**2)
    dome = (0.3 + 0.5 * down)[..., None] * [0.5, 0.7, 1] + sun[..., None] * [1, 0.85, 0.6]
    mi.Bitmap(dome.astype(np.float32)).write(str(folder / "sky.hdr"))
    ground = [((-3, 0, -3), (0, 0, 6), (6, 0, 0)), *block(-0.8, -0.6, 1.2, 25)]
    objects = [
        quads(folder / "ground.obj", ground, matte(0.6, 0.55, 0.5)),
        sphere((0.2, 0.5, 0.4), 0.5, matte(0.7, 0.2, 0.1)),
        sphere((1, 0.4, -0.6), 0.4, {"type": "metal", "color": [1, 1, 1]}),
    ]
    camera = {"eye": [0, 1.6, 4], "at": [0, 0.6, 0], "up": [0, 1, 0], "fov": 40}
    return Scene("open_air", camera, objects, folder / "sky.hdr")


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
