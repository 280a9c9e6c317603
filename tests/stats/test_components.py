import numpy as np
import pytest

from prognos_core.stats.components import first_components, leading_components


@pytest.mark.parametrize(("shape", "count"), [((20, 1), 1), ((20, 50), 3), ((50, 20), 3), ((300, 260), 1)])
def test_components_are_those_of_the_singular_value_decomposition(shape, count):
    x = np.random.default_rng(0).normal(size=shape)
    loadings, squares = leading_components(x, count)
    _, values, rows = np.linalg.svd(x, full_matrices=False)
    assert squares[::-1] == pytest.approx(values[:count] ** 2)
    assert np.abs(rows[:count] @ loadings[:, ::-1]) == pytest.approx(np.eye(count), abs=1e-8)


def test_a_matrix_of_zeros_has_no_component():
    assert leading_components(np.zeros((300, 300)), 1)[0].shape == (300, 0)


@pytest.mark.parametrize("shape", [(1, 9), (6, 40), (40, 6)])
def test_a_stack_gives_each_first_component(shape):
    blocks = np.random.default_rng(0).normal(size=(30, *shape))
    blocks[0] = 0
    loadings, squares = first_components(blocks)
    columns, values, _ = np.linalg.svd(blocks[1:])
    assert squares == pytest.approx([0, *values[:, 0] ** 2], rel=1e-12)
    assert np.abs(loadings[1:]) == pytest.approx(np.abs(columns[..., 0]), abs=1e-10)
    assert not loadings[0].any()
