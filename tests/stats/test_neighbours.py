import numpy as np
import pytest
from scipy.spatial.distance import cdist

from prognos_core.stats.blocks import in_blocks
from prognos_core.stats.samples.neighbours import least, neighbour_distances


@pytest.mark.parametrize("patients", [3, 1700])
def test_distances_are_those_of_the_whole_table(patients):
    points = np.random.default_rng(0).normal(size=(patients, 12))
    points[-1] = points[0]
    table = cdist(points, points) + np.diag(np.full(patients, np.inf))
    np.testing.assert_allclose(neighbour_distances(points, 2) ** 2, np.sort(table)[:, :2] ** 2, atol=1e-4)


@pytest.mark.parametrize("count", [1, 5, 30, 50])
def test_of_equal_values_the_first_is_least(count):
    table = np.random.default_rng(0).integers(8, size=(20, 40)) * 1.0
    assert (least(table, count) == np.argsort(table, kind="stable")[:, :count]).all()


@pytest.mark.parametrize("rows", [0, 1, 300])
def test_blocks_cover_every_row_once(rows):
    assert in_blocks(np.negative, np.arange(rows), 10**6).tolist() == [-row for row in range(rows)]
