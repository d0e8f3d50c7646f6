"""The public scenes that the benchmarks share. They are not part of the repository."""

import csv
import lzma
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("SNELL_DATA", ROOT.parent / "shared" / "data")) / "bench"
SKIPPED = 77  # the exit status when they, or a peer, are missing


@dataclass
class View:
    name: str
    eye: list[float]
    at: list[float]
    up: list[float]
    light: list[float]
    fov: float

    def camera(self) -> dict[str, Any]:
        """As in a scene file."""
        return {"eye": self.eye, "at": self.at, "up": self.up, "fov": self.fov}

    def read_ply(self) -> bytes:
        return lzma.decompress((DATA / f"{self.name}.ply.xz").read_bytes())


def read_views() -> dict[str, View]:
    def view(row: dict[str, str]) -> View:
        eye, at, up, light = (
            [float(row[f"{key}_{axis}"]) for axis in "xyz"] for key in ("eye", "at", "up", "light")
        )
        return View(row["name"], eye, at, up, light, float(row["fov_degrees"]))

    with (DATA / "views.tsv").open(encoding="utf-8") as table:
        return {row["name"]: view(row) for row in csv.DictReader(table, delimiter="\t")}
