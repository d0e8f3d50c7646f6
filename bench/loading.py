"""Times Snell and Assimp as they load the same million triangles from four formats.

Each load runs in a process of its own, from a file that the system has cached, and the best of
several counts. Assimp runs without post-processing or validation, which is its fastest. Memory is
the rise of the process's peak, as Linux reports it. Prints a Markdown table.
"""

import argparse
import ctypes
import ctypes.util
import json
import re
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
SIDE = 708  # squares, so that there are just over a million triangles
MOST_MEMORY = 2  # times the mesh, as floats and 32-bit indices
SKIPPED = 77

Vertices = NDArray[np.float32]
Faces = NDArray[np.uint32]


def make_terrain(side: int) -> tuple[Vertices, Faces]:
    x, z = np.meshgrid(*[np.linspace(-1, 1, side + 1)] * 2)
    y = 0.1 * np.sin(9 * x) * np.cos(7 * z) + np.random.default_rng(1).normal(0, 1e-3, x.shape)
    corner = np.arange((side + 1) ** 2).reshape(side + 1, -1)[:-1, :-1].reshape(-1, 1)
    faces = corner + np.array([0, side + 1, 1, 1, side + 1, side + 2])
    vertices = np.stack([x, y, z], -1).reshape(-1, 3)
    return vertices.astype("<f4"), faces.reshape(-1, 3).astype("<u4")


def ply_header(encoding: str, vertices: Vertices, faces: Faces) -> bytes:
    return (
        f"ply\nformat {encoding} 1.0\nelement vertex {len(vertices)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    ).encode()


def lines(pattern: str, rows: Vertices | Faces) -> bytes:
    return (pattern * len(rows) % tuple(rows.ravel().tolist())).encode()


def binary_ply(vertices: Vertices, faces: Faces) -> bytes:
    records = np.zeros(len(faces), [("corners", "u1"), ("indices", "<u4", 3)])
    records["corners"], records["indices"] = 3, faces
    header = ply_header("binary_little_endian", vertices, faces)
    return header + vertices.tobytes() + records.tobytes()


def ascii_ply(vertices: Vertices, faces: Faces) -> bytes:
    header = ply_header("ascii", vertices, faces)
    return header + lines("%.6f %.6f %.6f\n", vertices) + lines("3 %d %d %d\n", faces)


def obj(vertices: Vertices, faces: Faces) -> bytes:
    return lines("v %.6f %.6f %.6f\n", vertices) + lines("f %d %d %d\n", faces + np.uint32(1))


def glb(vertices: Vertices, faces: Faces) -> bytes:
    data = vertices.tobytes() + faces.tobytes()
    bounds = {"min": vertices.min(0).tolist(), "max": vertices.max(0).tolist()}
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": len(vertices), "type": "VEC3"}
            | bounds,
            {"bufferView": 1, "componentType": 5125, "count": faces.size, "type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": vertices.nbytes},
            {"buffer": 0, "byteOffset": vertices.nbytes, "byteLength": faces.nbytes},
        ],
        "buffers": [{"byteLength": len(data)}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(data), len(text), b"JSON")
    return head + text + struct.pack("<I4s", len(data), b"BIN") + data


# Each with its file's name, and how many times as fast as Assimp Snell must be.
FORMATS: dict[str, tuple[str, Callable[[Vertices, Faces], bytes], int]] = {
    "binary PLY": ("binary.ply", binary_ply, 5),
    "GLB": ("mesh.glb", glb, 5),
    "OBJ": ("mesh.obj", obj, 2),
    "ASCII PLY": ("ascii.ply", ascii_ply, 2),
}


def memory(field: str) -> int:
    found = re.search(rf"{field}:\s+(\d+) kB", Path("/proc/self/status").read_text())
    assert found
    return 1024 * int(found[1])


def load_here(library: str, path: str) -> None:
    """Prints the seconds and the bytes that one load takes."""
    loaded = ctypes.CDLL(library)
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak anew
    before = memory("VmRSS")
    start = time.perf_counter()
    if hasattr(loaded, "snell_world_load"):
        done = loaded.snell_world_load(path.encode(), None, ctypes.byref(ctypes.c_void_p())) == 0
    else:
        loaded.aiImportFile.restype = ctypes.c_void_p
        done = loaded.aiImportFile(path.encode(), 0) is not None
    seconds = time.perf_counter() - start
    if not done:
        sys.exit(f"{library} cannot load {path}")
    print(seconds, memory("VmHWM") - before)


def load_apart(library: str, path: Path) -> tuple[float, float]:
    command = [sys.executable, __file__, "--load", library, str(path)]
    seconds, size = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()
    return float(seconds), float(size)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, default=ROOT / "build/libsnell-render.so")
    parser.add_argument("--rounds", type=int, default=5, help="loads by each (default: 5)")
    parser.add_argument("--load", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.load:
        load_here(*options.load)
        return 0
    assimp = ctypes.util.find_library("assimp")
    if not assimp:
        print("1 skipped: the comparison of loading needs Assimp")
        return SKIPPED
    vertices, faces = make_terrain(SIDE)
    mesh = vertices.nbytes + faces.nbytes
    print(f"{len(faces)} triangles, {mesh / 1e6:.1f} MB as floats. Best of {options.rounds}.\n")
    print("| format | file, MB | Snell, ms | Assimp, ms | times as fast | Snell, MB | Assimp, MB |")
    print("| --- " + "| ---: " * 6 + "|")
    faults = []
    with tempfile.TemporaryDirectory() as scratch:
        for title, (name, encode, floor) in FORMATS.items():
            path = Path(scratch, name)
            size = path.write_bytes(encode(vertices, faces))
            libraries = (str(options.library.resolve()), assimp)
            runs = [[load_apart(each, path) for each in libraries] for _ in range(options.rounds)]
            ours, theirs = (min(run[i] for run in runs) for i in range(2))
            print(
                f"| {title} | {size / 1e6:.0f} | {ours[0] * 1e3:.0f} | {theirs[0] * 1e3:.0f} "
                f"| {theirs[0] / ours[0]:.1f} | {ours[1] / 1e6:.0f} | {theirs[1] / 1e6:.0f} |",
                flush=True,
            )
            if theirs[0] < floor * ours[0] or ours[1] > MOST_MEMORY * mesh:
                faults.append(title)
    if faults:
        print(f"\nToo slow, or over {MOST_MEMORY} times the mesh's memory: {', '.join(faults)}.")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
