import numpy as np
import pytest

from prognos_core.stats.components import leading_components


@pytest.mark.parametrize(("shape", "count"), [((20, 1), 1), ((20, 50), 3), ((50, 20), 3), ((300, 260), 1)])
def test_components_are_those_of_the_singular_value_decomposition(shape, count):
    x = np.random.default_rng(0).normal(size=shape)
    loadings, squares = leading_components(x, count)
    _, values, rows = np.linalg.svd(x, full_matrices=False)
    assert squares[::-1] == pytest.approx(values[:count] ** 2)
    assert np.abs(rows[:count] @ loadings[:, ::-1]) == pytest.approx(np.eye(count), abs=1e-8)


def test_a_matrix_of_zeros_has_no_component():
    assert leading_components(np.zeros((300, 300)), 1)[0].shape == (300, 0)
