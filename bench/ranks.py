"""Times --mpi: two one-thread ranks against one, and what a tile costs the coordinator."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MPIRUN = "mpirun --allow-run-as-root --bind-to none --mca pml ob1 --mca btl self,vader"
MPIRUN += " --mca oob_tcp_if_include lo"
FLOOR = 1.8


def seconds(snell: Path, ranks: int, scene: Path, side: int, samples: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        words = [*MPIRUN.split(), "-n", ranks, snell, "render", scene, "--mpi", "--threads", 1]
        words += ["--integrator", "path", "--size", f"{side}x{side}", "--samples", samples, "-q"]
        words += ["--stats", "-", "-o", f"{folder}/a.pfm"]
        return float(
            json.loads(subprocess.check_output(list(map(str, words))))["seconds"]["render"]
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--snell", type=Path, default=ROOT / "build/snell")
    parser.add_argument("--repeats", type=int, default=4)
    asked = parser.parse_args()
    box = ROOT / "examples/cornell_box/scene.json"
    runs = [[seconds(asked.snell, n, box, 256, 64) for n in (1, 2)] for _ in range(asked.repeats)]
    one, two = map(min, zip(*runs, strict=True))
    print(f"one rank {one:.2f} s, two ranks {two:.2f} s: {one / two:.2f} times as fast")

    # With nothing to hit and one sample, nearly all the time goes to moving tiles.
    with tempfile.TemporaryDirectory() as folder:
        empty = Path(folder) / "empty.json"
        empty.write_text('{"sky": [1, 1, 1]}')
        least = min(seconds(asked.snell, 2, empty, 1024, 1) for _ in range(asked.repeats))
    print(f"a tile, there and back: at most {1e6 * least / (1024 / 16) ** 2:.0f} microseconds")
    return 0 if one / two >= FLOOR else 1


if __name__ == "__main__":
    sys.exit(main())
