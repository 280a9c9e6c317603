import numpy as np
import pytest
from scipy.stats import rankdata

from prognos_core.data.outcome import Classes, Survival
from prognos_core.stats import screens
from tests.reference.survival_cases import BASICS, COHORTS, COLUMNS, agree, outcome


@pytest.mark.parametrize("case", COHORTS)
def test_gene_statistics_agree_with_r(case):
    x, r = COHORTS[case][COLUMNS].to_numpy(), BASICS["screens"][case]
    time, event = outcome(COHORTS[case])
    agree(screens.association(x, Survival(time, event)), r["cox_score"])
    agree(screens.t_statistic(x, event), r["t"])
    agree(screens.correlation(x, time), r["correlation"])
    agree(screens.false_discovery_rate(np.array(r["p"], float)), r["fdr"])


def test_constant_genes_score_nothing():
    time, event = outcome(COHORTS["tied"])
    x = np.ones((len(time), 1)) * [0, 0.1, 7.3, 13.37, 1234.567]
    for score in (
        screens.association(x, Survival(time, event)),
        screens.t_statistic(x, event),
        screens.correlation(x, time),
    ):
        assert np.abs(score).max() < 1e-4


def test_top_breaks_ties_by_position():
    scores = np.array([1.0, 3, 2, 3, 2])
    assert screens.top(scores, 3).tolist() == [1, 3, 2]
    assert screens.top(scores, 9).tolist() == [1, 3, 2, 4, 0]


def test_false_discovery_rate_of_no_tests():
    assert np.isnan(screens.false_discovery_rate(np.full(2, np.nan))).all()


@pytest.mark.parametrize("survival", [True, False])
def test_each_fold_is_screened_as_if_alone(survival):
    rng = np.random.default_rng(0)
    x, folds = rng.normal(size=(60, 1500)), rng.random((3, 60)) < 0.8
    event = rng.random(60) < 0.5
    target = Survival(rng.integers(1, 15, 60) * 1.0, event) if survival else Classes.binary(event)
    alone = [screens.association(x[rows], target[rows]) for rows in folds]
    assert screens.associations(x, target, folds) == pytest.approx(np.array(alone), abs=1e-12)


def test_row_ranks_are_scipys():
    x = np.random.default_rng(0).normal(size=(40, 30)).round(1)
    x[3] = x[4] = 2.0
    assert np.array_equal(screens.row_ranks(x), rankdata(x, axis=1))
    assert np.array_equal(screens.row_ranks(x.T), rankdata(x.T, axis=1))
