"""A newcomer's mistakes are answered with what to do next."""

import numpy as np
import pytest
import snell
from shapes import CUBE_FACES, CUBE_VERTICES


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        ("snell.Scene('square.obj')", "snell.load"),
        ("snell.Scene(vertices, faces + 1)", "count from 0"),
        ("snell.Scene(vertices, [[0, 1, 3, 2]])", "quadrilaterals"),
        ("snell.Scene(geometries=[cube])", "snell.Instances"),
        ("snell.Scene(instances=[cube])", "snell.Instances"),
        ("snell.Scene(vertices, faces, nthreads=1)", " threads"),
        ("cube.trace([0, 0, 0], [0, 0, 1], max_distance=5)", "tmax"),
        ("cube.trace([0, 0, 0], [0, 0, 1], culling='back')", " cull,"),
        ("snell.render(cube, width=8)", " size,"),
        ("snell.render(cube, time=1)", " seconds,"),
        ("snell.save(np.zeros((2, 2, 3), np.uint8), 'a.png')", "path comes first"),
        ("snell.load('square.obj').identify(np.array([0]))", "what a query returned"),
    ],
)
def test_the_message_advises(mistake: str, advice: str, cube: snell.Scene) -> None:
    names = {"vertices": CUBE_VERTICES, "faces": np.array(CUBE_FACES), "cube": cube}
    with pytest.raises((TypeError, ValueError), match=advice):
        eval(mistake, {"snell": snell, "np": np, **names})
