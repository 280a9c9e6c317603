from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognos_core.data.outcome import Classes, Survival
from prognos_core.stats import pairs
from prognos_core.stats.metrics import Truth, net_benefit, roc_curve
from prognos_core.validation.cuts import cut_outputs
from prognos_core.validation.held_out import HeldOut, Part
from prognos_core.validation.patients import bootstrap_counts
from prognos_core.validation.scoring import THRESHOLDS, Scores, _statistics


def one_test_set(survival, size=41):
    """With tied times, tied scores, patients who are there twice, and a model that failed."""
    rng = np.random.default_rng(0)
    event, risk = rng.random(size) < 0.5, rng.integers(1, 10, size) / 10
    target = Survival(rng.integers(1, 20, size) * 1.0, event) if survival else Classes.binary(event)
    target = replace(target, patients=np.arange(size) % 37)
    outputs = cut_outputs(risk, risk, risk > 0.4, 0.4)
    part = Part("external", np.arange(size), np.stack([outputs, outputs * np.nan], axis=1))
    return HeldOut(["fitted", "failed"], pd.RangeIndex(size), Truth.of(target), [part])


@pytest.mark.parametrize("survival", [True, False])
def test_draws_taken_together_give_what_each_gives_alone(survival):
    held_out = one_test_set(survival)
    for metric, statistic in _statistics(held_out.truth).items():
        np.testing.assert_allclose(Scores(held_out).values(metric), held_out.per_split(statistic), atol=1e-12)

    def benefits(part, truth):
        return net_benefit(part.probability, truth, THRESHOLDS)

    np.testing.assert_allclose(held_out.per_split(benefits, True), held_out.per_split(benefits), atol=1e-12)


def test_a_patient_is_drawn_with_all_their_samples():
    target = one_test_set(False).truth.target
    drawn = np.random.default_rng(0).integers(len(target.first_rows), size=(5, len(target.first_rows)))
    expected = (drawn[:, :, None] == target.patient).sum(axis=1)
    assert (expected == bootstrap_counts(target, 5, np.random.default_rng(0)).T).all()


@pytest.mark.parametrize("survival", [True, False])
def test_the_roc_band_is_that_of_the_draws_one_by_one(survival):
    held_out, grid = one_test_set(survival), np.linspace(0, 1, 101)
    expected = held_out.estimate(lambda part, truth: np.interp(grid + 1e-11, *roc_curve(part.risk[0], truth)[:2]))
    table = Scores(held_out).roc().set_index("model")[["estimate", "low", "high"]]
    np.testing.assert_allclose(table.loc["fitted"].T, np.clip(expected, 0, 1), atol=1e-8)
    assert table.loc["failed"].isna().all(axis=None)


@pytest.mark.parametrize("metric", ["c_index", "auc"])
def test_among_many_patients_the_linear_draws_are_within_a_tenth_of_an_error_of_the_exact(metric, monkeypatch):
    held_out = one_test_set(True, 2500).only(["fitted"])
    held_out = replace(held_out, truth=Truth.of(replace(held_out.truth.target, patients=None)))
    linear = Scores(held_out).values(metric)
    monkeypatch.setattr(pairs, "_LINEAR_FROM", np.inf)
    exact = Scores(held_out).values(metric)
    assert 0 < (linear - exact).std() < exact.std() / 10
