from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from prognos_core.data.outcome import Classes, Survival
from prognos_core.stats.metrics import Truth, net_benefit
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
