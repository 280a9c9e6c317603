"""Another processor changes the last bits of sums and exponentials. That must not change what a model learns."""

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

from prognos_core.methods.catalogue import MODELS, build_model
from prognos_core.methods.netrank.marker_panel import MarkerPanel
from prognos_core.methods.netrank.model import NetRank
from prognos_core.methods.svm import RadialSVM, Trial, trial_margins
from prognos_core.stats.screens import top
from tests.cohorts import make_cohort


def jittered(values, seed=0):
    return values * (1 + np.random.default_rng(seed).integers(-2, 3, values.shape) * np.finfo(float).eps)


def high_or_low(patients, seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 2, (patients, 5)) * 1.0
    return x, x[:, 2] + rng.normal(size=patients) / 2 > 0.5


@pytest.mark.parametrize("patients", [60, 160], ids=["batched", "libsvm"])
@pytest.mark.parametrize("weighted", [False, True])
def test_margins_depend_on_neither_the_last_bits_nor_the_order_of_patients(patients, weighted):
    for seed in range(6):
        x, label = high_or_low(patients, seed)
        trials = [Trial(x, label, x), Trial(jittered(x), label, x), Trial(x[::-1], label[::-1], x)]
        plain, noisy, reversed_ = trial_margins(trials, weighted)
        assert noisy.tolist() == plain.tolist()
        assert reversed_ == pytest.approx(plain, abs=1.01e-4)
        assert (np.abs(reversed_) == 1).tolist() == (np.abs(plain) == 1).tolist()


def test_patients_on_the_margin_tie():
    x, label = high_or_low(80, 0)
    scaled = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)
    exact = SVC(gamma=1 / 5, tol=1e-12).fit(scaled, label).decision_function(scaled)
    on_margin = np.abs(np.abs(exact) - 1) < 1e-6
    assert on_margin.sum() > 20
    for margins in (RadialSVM.fit(x, label).margin(x), *trial_margins([Trial(x, label, x)], weighted=False)):
        assert margins == pytest.approx(exact, abs=6e-5)
        assert set(margins[on_margin]) == {-1, 1}


@pytest.mark.slow
@pytest.mark.parametrize("tune_by", ["concordance", "accuracy"])
def test_a_panel_keeps_the_same_markers(tune_by):
    for seed in range(5):
        x, label = high_or_low(70, seed)
        tables = [
            pd.DataFrame(values, columns=list("abcde")) for values in (x + 1, jittered(x + 1), jittered(x + 1, 1))
        ]
        panels = [MarkerPanel(clinical=tuple(t), tune_by=tune_by, calibrate=False).fit(t, label) for t in tables]
        assert len({panel.kept_ for panel in panels}) == 1


def test_netrank_chooses_the_same_damping_and_genes_among_duplicates():
    cohort = make_cohort(60, 80)
    values = cohort.expression.copy()
    values.iloc[:, 40:] = values.iloc[:, :40].to_numpy() + 1
    for settings in ({"damping": None}, {"damping": 0.0}, {"coexpression": True}):
        first, second = (NetRank(**settings).fit(each, cohort.outcome.y) for each in (values, jittered(values)))
        assert (first.damping_, list(first.genes_used())) == (second.damping_, list(second.genes_used()))
        assert first.predict_event(values).value == pytest.approx(second.predict_event(values).value, abs=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("as_published", [False, True], ids=["default", "published"])
def test_every_model_predicts_the_same(name, as_published):
    cohort = make_cohort(50, 40)
    features = cohort.features()
    first, second = (
        build_model(name, as_published, clinical=cohort.covariates).fit(each, cohort.outcome.y).predict_event(features)
        for each in (features, features.assign(**jittered(cohort.expression)))
    )
    assert first.value == pytest.approx(second.value, abs=1e-8)


def test_scores_that_only_rounding_parts_are_ties():
    scores = np.array([0.3, 0.1 + 0.2, -1e-17, 1e-17, np.inf, 0.3 + 1e-9, -np.inf, np.inf])
    assert top(scores, 4).tolist() == [4, 7, 5, 0]
    assert top(scores, 8).tolist() == [4, 7, 5, 0, 1, 2, 3, 6]
