"""Draws a slice through a scan's signed distance field, blue inside and orange outside.

Usage: python distance_slice.py bunny.ply slice.png
"""

import sys

import numpy as np
import snell

if len(sys.argv) != 3 or not sys.argv[2].lower().endswith(".png"):
    sys.exit(__doc__)

scan = snell.load(sys.argv[1])  # it may have holes
middle = (scan.info.lower + scan.info.upper) / 2
reach = 0.6 * (scan.info.upper - scan.info.lower)[:2].max()
corner = np.array([reach, reach, 0])
field = scan.signed_distance_grid((800, 800, 1), (middle - corner, middle + corner))

distance = field[:, ::-1, 0].T[..., np.newaxis] / reach  # a picture's rows run down
colour = np.where(distance < 0, [0.35, 0.6, 1], [1, 0.65, 0.3])
colour *= 0.85 + 0.15 * np.cos(120 * distance)  # contours
colour[np.abs(distance[..., 0]) < 0.003] = 1
snell.save(sys.argv[2], (255 * colour).astype(np.uint8))
