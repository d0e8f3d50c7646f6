"""Uses a fresh install of the Python package. Usage: try_package.py wheel|source|queries"""

import subprocess
import sys
from pathlib import Path

import snell

COMMAND = [Path(sys.prefix, "bin", "snell"), "render", "triangle.obj", "--size", "16x16"]
SYSTEM_LIBRARIES = ("libc.", "libm.", "libz.", "libdl.", "libpthread.")

scene = snell.Scene([[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]])
assert scene.trace([0.25, 0.25, 1], [0, 0, -1]).t == 1
assert scene.nearest([0.25, 0.25, 2]).distance == 2
Path("triangle.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")

if sys.argv[1] == "queries":
    try:
        snell.render("triangle.obj")
        sys.exit("there should be no renderer")
    except ImportError as error:
        assert "libjansson-dev" in str(error)
    refusal = subprocess.run(COMMAND, capture_output=True, text=True)
    assert refusal.returncode == 1 and "libjansson-dev" in refusal.stderr
else:
    assert snell.render("triangle.obj", size=(16, 16)).std() > 10
    subprocess.run([*COMMAND, "--quiet"], check=True)
    assert Path("triangle.png").read_bytes().startswith(b"\x89PNG")
    # Only a child process that has started can give this refusal.
    Path("empty.dae").write_text("<COLLADA/>")
    refusal = subprocess.run([COMMAND[0], "info", "empty.dae"], capture_output=True, text=True)
    assert "Assimp cannot read it" in refusal.stderr or "built without" in refusal.stderr

if sys.argv[1] == "wheel":
    packages = Path(snell.__file__).parent.parent
    for binary in (next(packages.glob("snell/_core*.so")), next(packages.glob("*.scripts/snell"))):
        for line in subprocess.check_output(["ldd", binary], text=True).splitlines():
            if "=>" in line and not line.strip().startswith(SYSTEM_LIBRARIES):
                assert str(packages) in line, f"{binary.name} needs the system's {line}"
    carried = list(packages.glob("snell.libs/*"))
    licences = list(packages.glob("snell-*.dist-info/licenses/*/copyright"))
    assert len(licences) == len(carried) > 0
    assert any("Petri Lehtinen" in path.read_text("utf-8") for path in licences)  # jansson's author
