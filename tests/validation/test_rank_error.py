from dataclasses import replace

import numpy as np
import pytest

from prognos_core.data.outcome import Classes
from prognos_core.methods.catalogue import build_model
from prognos_core.stats.metrics import Truth, auc_error, c_index, harrell_pairs
from prognos_core.validation.held_out import OUTPUTS, HeldOut, Part
from prognos_core.validation.loop import validate
from prognos_core.validation.scoring import Scores
from prognos_core.validation.splits import Plan
from tests.cohorts import make_cohort, twice


def clinical_scores(cohort, **plan):
    models = {"all": build_model("clinical", clinical=cohort.covariates), "none": build_model("clinical")}
    return Scores(validate(models, cohort.features(), cohort.target(), Plan(**plan)))


def width(table):
    return (table["high"] - table["low"]).iloc[0]


def fixed_scores(cohort, risks, seed=0):
    """Scores that no split changes."""
    values, target = np.array([risks] * len(OUTPUTS)), cohort.target()
    parts = [Part(split.name, split.test, values[..., split.test]) for split in Plan(seed=seed).draw(target)]
    return Scores(HeldOut(["first", "second"][: len(risks)], cohort.samples, Truth.of(target), parts))


def test_the_patients_shares_add_up_to_c():
    cohort = make_cohort()
    risks = cohort.expression.to_numpy().T[:3].round()
    shares = harrell_pairs(cohort.target()).by_patient(risks)
    assert shares.sum(axis=1) / 2 == pytest.approx([1, *c_index(risks, cohort.target())])


def test_a_score_that_was_not_learned_gets_delongs_interval():
    cohort = make_cohort(400, survival=False)
    age = cohort.clinical["age"].to_numpy()
    expected = 2 * 1.96 * auc_error(age, cohort.outcome.event)
    assert width(fixed_scores(cohort, [age]).metric()) == pytest.approx(expected, rel=0.05)


def test_the_products_of_pairs_are_those_of_a_loop():
    cohort = make_cohort(30)
    target, risks = cohort.target(), cohort.expression.to_numpy().T[:2].round()
    pairs = [(i, j) for i in range(30) for j in range(30) if target.event[i] and target.time[i] < target.time[j]]
    u = np.array([[1, *(np.sign(risks[:, i] - risks[:, j]) + 1) / 2] for i, j in pairs]) / len(pairs)
    assert harrell_pairs(target).products(risks) == pytest.approx(u.T @ u)


def test_the_products_of_very_many_pairs_are_estimated():
    rng = np.random.default_rng(0)
    label, risk = rng.random(2000) < 0.4, rng.normal(size=(1, 2000))
    found = harrell_pairs(Classes.binary(label)).products(risk) * label.sum() * (~label).sum()
    assert found == pytest.approx(np.array([[1, 0.5], [0.5, 0.5]]), rel=0.1)


@pytest.mark.slow
def test_scores_that_nearly_agree_get_the_spread_that_their_difference_has():
    rng, cohort, tables = np.random.default_rng(0), make_cohort(100, 10, survival=False), []
    for _ in range(120):
        risk, noise = rng.normal(size=(2, 100))
        tables.append(fixed_scores(cohort, [risk, risk + 0.05 * noise]).difference("first").iloc[0])
    estimate, low, high = np.transpose(tables)
    assert np.sqrt(np.mean((high - low) ** 2)) == pytest.approx(2 * 2.01 * estimate.std(), rel=0.15)


def test_a_high_c_has_more_room_below_than_above():
    cohort = make_cohort(60, 10, gene_effect=0, clinical_effect=3)
    estimate, low, high = clinical_scores(cohort).metric().iloc[0]
    assert estimate - low > high - estimate > 0


def test_widths_hold_still_between_seeds():
    cohort = make_cohort(200, 10, gene_effect=0)
    widths = [width(clinical_scores(cohort, seed=seed).metric()) for seed in range(6)]
    assert max(widths) < 1.15 * min(widths)


def test_the_width_of_a_difference_holds_still_between_seeds():
    cohort = make_cohort(200, 10, gene_effect=0)
    age, gene = cohort.clinical["age"].to_numpy() / 10, cohort.expression.iloc[:, 0].to_numpy()
    widths = [width(fixed_scores(cohort, [age, age + 0.3 * gene], seed).difference("first")) for seed in range(10)]
    assert max(widths) < 1.08 * min(widths)


def test_a_difference_is_paired_by_patient():
    cohort = make_cohort(200)
    age, gene = cohort.clinical["age"].to_numpy() / 10, cohort.expression.iloc[:, 0].to_numpy()
    scores = fixed_scores(cohort, [age, age + 0.1 * gene])
    difference = scores.difference("first")
    assert difference.loc["second", "low"] > 0
    assert width(difference) < width(scores.metric()) / 3


def test_no_difference_has_an_interval_beyond_what_is_possible():
    cohort = make_cohort(30, 10)
    rare = replace(cohort, outcome=replace(cohort.outcome, event=np.arange(30) < 2))
    risk = -rare.outcome.time * np.where(np.arange(30) == 0, -1, 1)
    values, target = np.array([[risk, -risk]] * len(OUTPUTS)), rare.target()
    parts = [Part(str(first), rows := np.arange(first, 30, 2), values[..., rows]) for first in (0, 1)]
    difference = Scores(HeldOut(["first", "second"], rare.samples, Truth.of(target), parts)).difference("first")
    assert difference.loc["second", "low"] == -1 < difference.loc["second", "high"]


def test_a_second_sample_of_each_patient_adds_no_certainty():
    cohort = make_cohort(150, 300, gene_effect=0)
    assert width(clinical_scores(twice(cohort)).metric()) == pytest.approx(
        width(clinical_scores(cohort).metric()), rel=0.15
    )


def test_without_retests_the_whole_score_is_taken_for_luck():
    cohort = make_cohort(200, 10, gene_effect=0)
    once, again = (width(clinical_scores(cohort, repeats=repeats).metric()) for repeats in (1, 2))
    assert 1.1 < once / again < 1.55


def test_a_failed_split_is_left_out_of_the_interval():
    cohort = make_cohort(200)
    age = cohort.clinical["age"].to_numpy()
    whole = fixed_scores(cohort, [age, age]).held_out
    failed = replace(whole.parts[0], values=whole.parts[0].values * np.array([[1], [np.nan]]))
    table = Scores(replace(whole, parts=[failed, *whole.parts[1:]])).metric()
    assert width(table.iloc[1:]) == pytest.approx(width(table), rel=0.1)


def test_the_width_of_a_difference_holds_still_though_the_fits_move_each_score():
    cohort, rng, widths = make_cohort(250, 10, gene_effect=0), np.random.default_rng(0), []
    target, age, gene = cohort.target(), cohort.clinical["age"].to_numpy() / 10, cohort.expression.to_numpy()[:, 0]
    for seed in range(10):
        parts = []
        for split in Plan(seed=seed).draw(target):
            risks = np.array([age, age + 0.2 * gene + 0.4 * rng.normal(size=len(age))])
            parts.append(Part(split.name, split.test, np.array([risks[:, split.test]] * len(OUTPUTS))))
        scores = Scores(HeldOut(["first", "second"], cohort.samples, Truth.of(target), parts))
        widths.append(width(scores.difference("first")))
    assert max(widths) < 1.15 * min(widths)


def test_the_interval_of_a_difference_owes_nothing_to_the_order_of_tied_patients():
    def difference(cohort):
        age, gene = cohort.clinical["age"].to_numpy() / 10, cohort.expression.to_numpy()[:, 0]
        parts = [
            Part(str(fold), rows := np.flatnonzero(cohort.samples.isin(whole.samples[fold::4])), values[..., rows])
            for values in [np.array([[age.round(), age.round() + gene.round()]] * len(OUTPUTS))]
            for fold in range(4)
        ]
        return Scores(HeldOut(["first", "second"], cohort.samples, Truth.of(cohort.target()), parts)).difference(
            "first"
        )

    whole = make_cohort(120, 10)
    turned = whole.take(np.arange(120)[::-1])
    assert difference(turned).to_numpy() == pytest.approx(difference(whole).to_numpy())


def test_fits_that_barely_depart_from_another_rule_out_no_more_than_identical_ones():
    cohort, rng, parts = make_cohort(100, 10), np.random.default_rng(0), []
    age = cohort.clinical["age"].to_numpy() / 10
    for split in Plan().draw(cohort.target()):
        risks = np.array([age, age + 0.01 * rng.normal(size=100), age])
        parts.append(Part(split.name, split.test, np.array([risks[:, split.test]] * len(OUTPUTS))))
    table = Scores(HeldOut(["first", "near", "same"], cohort.samples, Truth.of(cohort.target()), parts)).difference(
        "first"
    )
    assert (table["high"] - table["estimate"]).to_numpy() == pytest.approx([-np.log(0.05) / 100] * 2)
