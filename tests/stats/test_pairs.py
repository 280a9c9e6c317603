"""Counting pairs by sorting gives what the table of all pairs gives."""

import tracemalloc

import numpy as np
import pytest

from prognos_core.data.outcome import Classes, Survival
from prognos_core.stats import metrics, pairs


def everything(risks, target):
    truth = metrics.Truth.of(target)
    kinds = metrics.harrell_pairs(truth.target), metrics.uno_pairs(truth), metrics.horizon_pairs(truth)
    parts = [part.ravel() for kind in kinds for part in (kind.ordered(risks), kind.by_patient(risks))]
    return np.concatenate([*parts, [metrics.auc_error(risks[0], truth.target.poor)]])


@pytest.mark.parametrize("seed", range(12))
def test_sorting_equals_the_table_with_ties_gaps_and_competing_events(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    size, digits = rng.integers(2, 90), seed % 3
    time, causes = rng.exponential(size=size).round(digits), rng.integers(0, 3, size)
    risks = rng.normal(size=(3, size)).round(digits)
    risks[2] = np.nan
    targets = Survival(time, causes == 1), Survival(time, causes == 1, causes=causes), Classes.binary(causes == 1)
    by_table = [everything(risks, target) for target in targets]
    monkeypatch.setattr(pairs, "_FEW_PAIRS", -1)
    for target, expected in zip(targets, by_table, strict=True):
        np.testing.assert_allclose(everything(risks, target), expected, atol=1e-12)


@pytest.mark.slow
def test_100000_untied_patients_need_little_memory():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=100_000)
    target = Survival(-risk + rng.normal(size=len(risk)) + 20, np.ones(len(risk), bool))
    tracemalloc.start()
    found = metrics.harrell_pairs(target).by_patient(risk[None])[1].sum() / 2
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == pytest.approx(0.5 + np.arcsin(0.5**0.5) / np.pi, abs=0.003)  # Kendall's tau of a normal pair
    assert peak < 50e6
