"""Meeting each hit of a ray in turn."""

import numpy as np
import pytest
import snell
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("count", [1, 5000])
def test_a_loop_meets_both_faces_that_two_solids_share(kind, count, cube):
    lifts = np.tile(np.eye(4), (3, 1, 1))
    lifts[:, 2, 3] = range(3)
    tower = snell.Scene(instances=snell.Instances(cube, lifts))
    origins = np.tile(np.array([0.3, 0.6, -1], kind), (count, 1))
    up = np.array([0, 0, 1], kind)
    hits = None
    for t, instance in zip([1, 2, 2, 3, 3, 4, np.inf], [0, 0, 1, 1, 2, 2, -1], strict=True):
        hits = tower.trace(origins, up, after=hits)
        assert_array_equal(hits.t, t)
        assert_array_equal(hits.instance, instance)
    assert not tower.trace(origins, up, after=hits).hit.any()


def test_after_must_be_hits_of_the_same_precision(cube):
    hits = cube.trace([0.3, 0.6, -1], [0, 0, 1])
    with pytest.raises(ValueError, match="float64"):
        cube.trace(np.float32([0.3, 0.6, -1]), np.float32([0, 0, 1]), after=hits)
    with pytest.raises(TypeError, match="Hits"):
        cube.trace([0.3, 0.6, -1], [0, 0, 1], after=1.0)
