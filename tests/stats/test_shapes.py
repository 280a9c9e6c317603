import numpy as np
import pandas as pd
import pytest

from prognos_core.data.outcome import Survival
from prognos_core.stats.regression.ratios import RatioModel
from prognos_core.stats.regression.shapes import Shapes, Spline


def rejections(cohorts, bend=0.0, fading=0.0):
    """Shares of p < 0.05 in the tests of linearity and of a change at time 0.5."""
    rng, p = np.random.default_rng(0), []
    for _ in range(cohorts):
        x, lost = pd.Series(rng.normal(size=200), name="x"), rng.uniform(0, 3, 200)
        early, late = (rng.exponential(np.exp(-slope * x - bend * x**2)) for slope in (0.6, 0.6 - fading))
        time = np.where(early < 0.5, early, 0.5 + late)
        outcome = Survival(np.minimum(time, lost), time < lost)
        shapes = Shapes({"x": Spline.learn(x.to_numpy(), 4)}), Shapes(varying=("x",), change=0.5), Shapes()
        curved, changing, plain = (RatioModel.of([x], outcome, shapes=each) for each in shapes)
        p.append([curved.wald(curved.bends).p, changing.against(plain.fit).p])
    return (np.array(p) < 0.05).mean(axis=0)


@pytest.mark.slow
def test_the_tests_of_linearity_and_of_a_change_have_their_size_and_power():
    assert rejections(200).max() < 0.09
    assert rejections(20, bend=0.4)[0] >= 0.9
    assert rejections(20, fading=1.0)[1] >= 0.9


def test_ties_that_would_put_knots_together_leave_a_usable_spline():
    nodes = np.r_[np.zeros(180), np.arange(1.0, 21)]
    spline = Spline.learn(nodes, 4)
    assert len(np.unique(spline.knots)) >= 3
    assert np.allclose(spline.basis(np.array([spline.low, spline.high])), [[0, 0, 0], [1, 0, 0]])
