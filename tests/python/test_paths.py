"""The keywords of the path tracer."""

import os
from typing import Any

import numpy as np
import pytest
import snell
from numpy.testing import assert_allclose

FACING = {"eye": (0.5, 0.5, 4), "at": (0.5, 0.5, 0), "up": (0, 1, 0), "size": (48, 48)}


def trace_paths(scene: snell.Scene, **options: Any) -> Any:
    usual = {"sky": (4, 4, 4), "samples": 16, **FACING}
    return snell.render(scene, integrator="path", dtype=np.float32, **usual | options)


def test_clamp_dims_what_is_brighter(cube: snell.Scene) -> None:
    assert_allclose(trace_paths(cube)[0, 0], 4)
    assert_allclose(trace_paths(cube, clamp=0.5).max(), 0.5, rtol=1e-5)


def test_seconds_ends_a_render_of_hours(cube: snell.Scene) -> None:
    picture = trace_paths(cube, samples=1 << 20, size=(256, 256), seconds=0.01)
    assert picture.min() > 0  # every pixel has a sample


def test_a_lens_blurs_what_is_out_of_focus(cube: snell.Scene) -> None:
    def edge_width(**lens: float) -> int:
        """In pixels, of the cube's two sides together."""
        row = trace_paths(cube, samples=64, **lens)[20:28, :, 0].mean(axis=0)
        share = (row - row[24]) / (4 - row[24])
        return int(np.count_nonzero((share > 0.1) & (share < 0.9)))

    assert edge_width() <= 2 and edge_width(aperture=0.3, focus_distance=3) <= 2
    # The face is 3 away, so each point spreads over 0.3 * (1 / 1.5 - 1 / 3) radians, or 6.6 pixels.
    # From a tenth to nine tenths of a disc is 0.69 of its width.
    assert 8 <= edge_width(aperture=0.3, focus_distance=1.5) <= 10


def test_denoise_comes_nearer_to_many_samples() -> None:
    balls = snell.Scene(geometries=[snell.Spheres([[0.5, 0.5, 0], [0.5, 0.5, -101]], [1, 100])])
    try:
        denoised = trace_paths(balls, samples=2, denoise=True)
    except ValueError as error:
        if "built without" not in str(error) or os.environ.get("CI") == "true":
            raise
        pytest.skip(str(error))
    truth = trace_paths(balls, samples=256)
    assert np.std(denoised - truth) < np.std(trace_paths(balls, samples=2) - truth) / 2
