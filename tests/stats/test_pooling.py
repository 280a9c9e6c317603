import json
from pathlib import Path

import numpy as np
import pytest

from prognos_core.stats.pooling import pool

CASES = json.loads((Path(__file__).parents[1] / "reference/pooling.json").read_text())


def padded(part):
    return np.array([case[part] + [np.nan] * (10 - len(case[part])) for case in CASES]).T


def test_one_at_a_time_and_all_at_once_match_metafor():
    together = pool(padded("y"), padded("se"))
    for at, case in enumerate(CASES):
        alone = pool(case["y"], case["se"])
        assert alone.weights == pytest.approx(case["weights"], abs=1e-6)
        normal = pool(case["y"], case["se"], hartung_knapp=False)
        known = 3 if len(case["y"]) > 2 else 2
        assert [normal.low, normal.p, normal.predicted_high][:known] == pytest.approx(case["normal"][:known], abs=1e-6)
        for name in case.keys() - {"normal", "y", "se", "weights"}:
            expected = np.nan if name.startswith("predicted") and len(case["y"]) < 3 else case[name]
            found = [getattr(alone, name), getattr(together, name)[at]]
            assert found == pytest.approx([expected] * 2, abs=1e-6, nan_ok=True), (at, name)


def test_one_cohort_or_none_gives_nothing():
    found = pool([[0.3, np.nan], [np.inf, np.nan]], [[0.1, 0.1], [np.nan, 0.1]])
    assert np.isnan([found.estimate, found.low, found.p, found.i2]).all()
    assert list(found.cohorts) == [1, 0]


def test_the_interval_covers_under_heterogeneity_and_finds_an_effect():
    rng = np.random.default_rng(0)
    errors = rng.uniform(0.1, 0.25, (6, 4000))
    found = pool(rng.normal(0.5, np.sqrt(errors**2 + 0.04)), errors)
    assert 0.94 < ((found.low < 0.5) & (found.high > 0.5)).mean() < 0.98
    assert (found.p < 0.05).mean() > 0.85
