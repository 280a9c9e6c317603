"""Against cohorts in which each patient's risk is known."""

from itertools import product

import numpy as np
import pytest

from benchmarks.trees_simulation import HORIZON
from benchmarks.true_risk import CLINICAL, simulate
from prognos_core.data.outcome import Outcome
from prognos_core.methods.calibration import calibrated
from prognos_core.methods.catalogue import build_model
from tests.cohorts import make_cohort


def test_a_patients_interval_covers_their_true_risk():
    covered, widths = [], []
    for seed in range(10):
        X, y, true = simulate("ten modules", 300, seed)
        model = build_model("ridge", clinical=CLINICAL, horizon=HORIZON).fit(X[:100], y[:100])
        _, low, high = (each[:, 0] for each in model.predict_event(X[100:]))
        covered.append((low <= true[100:]) & (true[100:] <= high))
        widths.append(high - low)
    assert 0.9 <= np.mean(covered) <= 0.98
    assert np.mean(widths) < 0.65


@pytest.mark.slow
@pytest.mark.parametrize(("name", "truth"), [("ridge", "one gene"), ("sum", "interaction")])
def test_the_interval_covers_an_effect_that_the_model_cannot_express(name, truth):
    covered = []
    for seed in range(40, 55):
        X, y, true = simulate(truth, 450, seed)
        model = build_model(name, clinical=CLINICAL, horizon=HORIZON).fit(X[:250], y[:250])
        _, low, high = (each[:, 0] for each in model.predict_event(X[250:]))
        covered.append((low <= true[250:]) & (true[250:] <= high))
    assert 0.89 <= np.mean(covered) <= 0.97


@pytest.mark.parametrize("survival", [True, False])
def test_the_allowance_for_a_learned_score_moves_no_prediction_and_is_small_for_few_genes(survival):
    cohort, times = make_cohort(200, survival=survival), np.array([10.0, 30])
    extra = []
    for genes in (cohort.expression, cohort.expression.iloc[:, :2]):
        model = build_model("ridge").fit(genes, cohort.outcome.y)
        plain = calibrated(model.trace_["held_out"], cohort.target())
        before, after = plain.probability(model.predict_risk(genes)[:, None], times), model.predict_event(genes, times)
        assert after.value == pytest.approx(before.value)
        margins = (cohort.outcome.link(each.high) - cohort.outcome.link(each.value) for each in (after, before))
        variance = np.subtract(*np.square(list(margins)))
        assert variance == pytest.approx(variance.mean(), rel=1e-4)
        extra.append(variance.mean())
    assert 0 < extra[1] < extra[0] / 5


@pytest.mark.slow
def test_the_consensus_leans_on_the_clinical_model_unless_the_genes_add_something():
    def clinical_share(effect, seed):
        cohort = make_cohort(gene_effect=effect, seed=seed)
        model = build_model("consensus", clinical=cohort.covariates).fit(cohort.features(), cohort.outcome.y)
        return dict(zip(model.members_, model.shares_, strict=True))["clinical"]

    # Before any evidence, it has a quarter.
    assert min(clinical_share(0, seed) for seed in range(5)) > 0.25
    assert clinical_share(1.5, 0) < 0.05


@pytest.mark.slow
def test_the_trees_risks_are_spread_as_widely_as_the_true_ones():
    def slope(truth, seed, **parameters):
        X, y, true = simulate(truth, 400, seed)
        model = build_model("trees", clinical=CLINICAL, horizon=HORIZON, **parameters).fit(X[:120], y[:120])
        link = Outcome.of(y).link
        return np.polyfit(link(model.predict_proba(X[120:])[:, 1]), link(true[120:]), 1)[0]

    cases = list(product(("useless", "weak module", "strong module", "one gene"), range(40, 43)))
    assert 0.85 <= np.mean([slope(*case) for case in cases]) <= 1.15
    assert np.mean([slope(*case, recalibrate=False) for case in cases[::4]]) > 1.4


def test_the_trees_narrow_their_intervals_only_if_they_have_missed_no_signal():
    def outside(truth):
        X, y, _ = simulate(truth, 250, 0)
        return build_model("trees", clinical=CLINICAL).fit(X, y).recalibration_.outside

    assert outside("ten modules") < 0.03 < 0.04 < outside("useless")


def test_without_genes_the_consensus_is_mostly_the_clinical_model():
    cohort = make_cohort()
    model = build_model("consensus", clinical=cohort.covariates, members=("ridge", "trees"))
    model.fit(cohort.clinical, cohort.outcome.y)
    assert dict(zip(model.members_, model.shares_, strict=True))["clinical"] == pytest.approx(5 / 6)
