"""Paints a building with its hours of sun in a year, at 48 degrees north. y is up, and +z south.

Usage: python sun_hours.py building.obj sun.png
"""

import sys

import numpy as np
import snell

if len(sys.argv) != 3 or not sys.argv[2].lower().endswith(".png"):
    sys.exit(__doc__)

# The sun's direction every half hour, on the middle day of each month.
latitude = np.radians(48)
month, hour = np.mgrid[0:12, 0.25:24:0.5].reshape(2, -1)
declination = np.radians(-23.44) * np.cos(2 * np.pi * (month + 0.83) / 12)
turn = np.radians(15 * (hour - 12))
noon, pole = np.cos(declination) * np.cos(turn), np.sin(declination)
up = noon * np.cos(latitude) + pole * np.sin(latitude)
south = noon * np.sin(latitude) - pole * np.cos(latitude)
sun = np.stack([-np.cos(declination) * np.sin(turn), up, south], axis=1)[up > 0]
hours_by_month = (month[up > 0, np.newaxis] == np.arange(12)) * 0.5 * 365 / 12

building = snell.load(sys.argv[1])
middle = (building.info.lower + building.info.upper) / 2
size = np.linalg.norm(building.info.upper - building.info.lower)
eye = middle + size * np.array([0.6, 0.8, 1.1])
origins, directions = snell.camera_rays(eye=eye, at=middle, size=(800, 600))
hits = building.trace(origins, directions)

normals = hits.normals * -np.sign(np.sum(hits.normals * directions, axis=-1, keepdims=True))
months = building.exposure(hits.spawn(normals), sun, weights=hours_by_month, normals=normals)
year = months.sum(axis=-1)

scale = np.array([[30, 30, 80], [150, 40, 110], [240, 120, 40], [255, 240, 150]])
picture = np.stack([np.interp(year, np.linspace(0, 4400, 4), tones) for tones in scale.T], axis=-1)
snell.save(sys.argv[2], np.where(hits.hit[..., np.newaxis], picture, 255).astype(np.uint8))
print(f"At most {months[..., 11].max():.0f} hours in December, and {year.max():.0f} in the year.")
