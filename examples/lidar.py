"""Carries a 16-beam lidar through a model, and writes its returns as a point cloud in CSV.

Usage: python lidar.py room.glb cloud.csv --start 0 1 0 --end 3 1 0
"""

import argparse
import csv
from pathlib import Path

import numpy as np
import numpy.typing as npt
import snell

ELEVATIONS = np.radians(np.linspace(-15, 15, 16))
FIRINGS_PER_TURN = 900
TURNS = 10


def beams(azimuths: npt.NDArray[np.float64]) -> npt.NDArray[np.float64]:
    """Unit directions of shape (firings, beams, 3), turning about y, which is up."""
    azimuth, elevation = np.meshgrid(azimuths, ELEVATIONS, indexing="ij")
    level = np.cos(elevation)
    return np.stack([level * np.cos(azimuth), np.sin(elevation), level * np.sin(azimuth)], axis=-1)


def main() -> None:
    parser = argparse.ArgumentParser(description="Carries a 16-beam lidar through a model.")
    parser.add_argument("model")
    parser.add_argument("cloud", type=Path)
    for name in ("--start", "--end"):
        parser.add_argument(name, type=float, nargs=3, metavar=("X", "Y", "Z"), required=True)
    parser.add_argument("--reach", type=float, default=100, help="in the model's units")
    arguments = parser.parse_args()
    if arguments.cloud.suffix.lower() != ".csv":
        parser.error("the cloud's name must end in .csv, so that it cannot replace a model")

    # The sensor moves as it turns, so each firing has an origin, which its beams share.
    firings = TURNS * FIRINGS_PER_TURN
    origins = np.linspace(arguments.start, arguments.end, firings)[:, np.newaxis]
    directions = beams(np.linspace(0, 2 * np.pi * TURNS, firings, endpoint=False))

    model = snell.load(arguments.model)
    hits = model.trace(origins, directions, tmax=arguments.reach)

    returned = hits.hit
    firing, beam = np.nonzero(returned)
    # A normal follows its triangle's winding, so it may point either way.
    cosines = np.abs(np.sum(hits.normals * directions, axis=-1))[returned]
    incidence = np.degrees(np.arccos(np.minimum(cosines, 1)))
    names = model.object_names(hits)[returned]

    with arguments.cloud.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["firing", "beam", "x", "y", "z", "range", "incidence", "object"])
        columns = (firing, beam, *hits.points[returned].T, hits.t[returned], incidence, names)
        writer.writerows(zip(*columns, strict=True))
    print(f"{len(names)} returns of {returned.size} beams, from {len(set(names))} objects")


if __name__ == "__main__":
    main()
