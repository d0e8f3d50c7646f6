"""Shows what ten times the input costs, for every reader and every builder.

Each step runs on one thread in a process of its own, and the least of several rounds counts. Time
is the processor's, and memory is the rise of the process's peak. Prints a Markdown table, and fails
if a row grows more than twice as fast as its input.
"""

import argparse
import ctypes
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from loading import ROOT, memory
from scaling_inputs import BUILT, READ, TABLES, Maker

MOST_GROWTH = 20
# A structure and a quality, as snell_build_options numbers them.
BUILDERS = {
    "sah": (0, 0),
    "sah, fast build": (0, 1),
    "sah, fast trace": (0, 2),
    "median": (1, 0),
    "kd": (2, 0),
    "grid": (3, 0),
    "brute": (4, 0),
}
PR_SET_THP_DISABLE = 41


def measure_here(build: Path, path: str, builder: str) -> None:
    """Prints the seconds and the bytes that it takes to load the file, or else to build it."""
    library = ctypes.CDLL(str(build / "libsnell-render.so"))
    library.snell_render_last_error.restype = ctypes.c_char_p
    world, scene = ctypes.c_void_p(), ctypes.c_void_p()
    options = (ctypes.c_uint32 * 128)(*BUILDERS.get(builder, (0, 0)), 0, 1)
    steps: list[Callable[[], int]] = [
        lambda: library.snell_world_load(path.encode(), None, ctypes.byref(world)),
        lambda: library.snell_world_build_scene(world, options, ctypes.byref(scene)),
    ]
    for step in steps[: 2 if builder else 1]:
        Path("/proc/self/clear_refs").write_text("5")
        before, start = memory("VmRSS"), time.process_time()
        if step():
            sys.exit(library.snell_render_last_error().decode())
    print(time.process_time() - start, memory("VmHWM") - before)


def measure(build: Path, path: Path, builder: str) -> tuple[float, float]:
    if path.suffix in (".csv", ".npy"):
        return measure_cast(build, path)
    command = [sys.executable, __file__, "--build", str(build), "--measure", str(path), builder]
    seconds, size = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()
    return float(seconds), float(size)


def measure_cast(build: Path, path: Path) -> tuple[float, float]:
    """The whole command. A child of this process would inherit its peak, so GNU time starts it."""
    model = path.with_name("triangle.obj")
    model.write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    cast = [build / "snell", "cast", model, path, "--threads", "1", "-o", f"{path}.out.npy"]
    command = ["/usr/bin/time", "--format", "%U %S %M", *map(str, cast)]
    user, system, peak = subprocess.run(command, capture_output=True, check=True).stderr.split()
    return float(user) + float(system), 1024 * float(peak)


def rows() -> Iterator[tuple[str, Maker, str]]:
    for title, maker in (READ | TABLES).items():
        yield title, maker, ""
    for title, maker in BUILT.items():
        for builder in BUILDERS:
            yield f"{builder}: {title}", maker, builder


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build's folder")
    parser.add_argument("--rounds", type=int, default=3, help="of each size (default: 3)")
    parser.add_argument("--only", nargs="+", default=[""], help="rows that hold any of these")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    build = options.build.resolve()
    if options.measure:
        measure_here(build, *options.measure)
        return 0
    # Huge pages would round up the small input's memory. Children inherit the setting.
    ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)
    print("| input | count | ms | MB | time, times a tenth's | memory, times a tenth's |")
    print("| --- " + "| ---: " * 5 + "|")
    faults = []
    for title, maker, builder in rows():
        if not any(part in title for part in options.only):
            continue
        costs = []
        for count in (maker.count // 10, maker.count):
            with tempfile.TemporaryDirectory() as scratch:
                path = maker.save(Path(scratch), count)
                runs = [measure(build, path, builder) for _ in range(options.rounds)]
            costs.append([min(run[i] for run in runs) for i in range(2)])
        seconds, size = costs[1]
        growth = [large / small for small, large in zip(*costs, strict=True)]
        print(
            f"| {title} | {maker.count:,} | {seconds * 1e3:.0f} | {size / 1e6:.0f} "
            f"| {growth[0]:.1f} | {growth[1]:.1f} |",
            flush=True,
        )
        faults += [title] if max(growth) > MOST_GROWTH else []
    if faults:
        print(f"\nGrew over {MOST_GROWTH} times: {'; '.join(faults)}.")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
