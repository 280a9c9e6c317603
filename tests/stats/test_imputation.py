import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.imputation_coverage import coverage
from prognos_core.stats.regression.imputation import imputations, rubin
from prognos_core.stats.regression.risk_sets import nelson_aalen
from tests.reference.cox_cases import COLUMNS, R, outcome


def test_pooling_matches_mice():
    r = R["rubin"]
    pooled = rubin(np.array(r["estimates"]), np.sqrt(r["variances"]), 56)
    assert_allclose(pooled, [r["estimate"], np.sqrt(r["variance"]), r["df"], r["fmi"]])


def test_the_cumulative_hazard_matches_survfit():
    assert_allclose(nelson_aalen(outcome()), R["nelson_aalen"])


def test_only_gaps_are_filled_and_with_observed_values():
    first, second = imputations(COLUMNS, outcome(), 2, 0)
    for given, filled in zip(COLUMNS, first, strict=True):
        assert filled.where(given.notna()).equals(given)
        assert filled.isin(given.dropna()).all()
    assert not first[1].equals(second[1])


@pytest.mark.slow
def test_intervals_cover_where_complete_cases_are_biased():
    table = coverage("gaps depend on the outcome", cohorts=60, count=5).set_index(["term", "model"])
    assert table.xs("imputed", level="model")["coverage"].min() >= 0.86
    assert table.loc[("treated", "complete cases"), "coverage"] < 0.75
    assert table.loc[("treated", "imputed"), "width"] < table.loc[("treated", "complete cases"), "width"]
