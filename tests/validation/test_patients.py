"""The patient is the unit of every split, shuffle and bootstrap."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognos_core.data.outcome import Classes
from prognos_core.methods.catalogue import MODELS, build_model
from prognos_core.stats.metrics import Truth
from prognos_core.validation.held_out import HeldOut, Part
from prognos_core.validation.loop import validate
from prognos_core.validation.patients import patient_numbers, shuffled_rows
from prognos_core.validation.permutation import permutation_test
from prognos_core.validation.scoring import Scores
from prognos_core.validation.splits import Plan
from tests.cohorts import make_cohort, twice

PLANS = [Plan(), Plan("leave-one-out"), Plan("monte-carlo", splits=4), Plan("monte-carlo", splits=4, balanced=True)]


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_a_second_sample_of_every_patient_changes_no_model(name):
    once, new = (make_cohort(50, 150, gene_effect=0, clinical_effect=0, seed=seed) for seed in (0, 1))
    risks = [
        build_model(name, clinical=once.covariates, horizon=30).fit(each.features(), each.outcome.y)
        for each in (once, twice(once))
    ]
    assert risks[1].predict_proba(new.features()) == pytest.approx(risks[0].predict_proba(new.features()), abs=1e-9)


@given(st.integers(0, 50), st.sampled_from(PLANS), st.booleans())
def test_a_patients_samples_stay_together(seed, plan, paired):
    rng = np.random.default_rng(seed)
    patients = np.arange(60) // 2 if paired else rng.permutation(np.r_[np.arange(30), rng.integers(30, size=30)])
    target = Classes(np.arange(60) % 2 if paired else patients % 2, positive=0, patients=patients)
    for split in replace(plan, seed=seed).draw(target) + build_model("sum").inner_splits(target):
        assert not set(patients[split.train]) & set(patients[split.test])
        assert np.isin(patients, patients[split.test]).sum() == len(split.test)


def test_a_shuffle_moves_whole_patients_and_turns_pairs():
    patients = np.r_[np.arange(20), np.arange(10)]
    shuffles = np.array([shuffled_rows(Classes(patients > 4, patients=patients), rng) for rng in rngs(200)])
    assert (np.sort(shuffles) == np.arange(30)).all()
    assert (patients[shuffles[:, :10]] == patients[shuffles[:, 20:]]).all()
    assert set(shuffles[:, 0]) == {*range(10), *range(20, 30)}


def rngs(count):
    return np.random.default_rng(0).spawn(count)


@pytest.mark.slow
def test_shuffled_outcomes_vary_as_much_as_without_the_repeats():
    once = make_cohort(40, 150, gene_effect=0, clinical_effect=0)
    models, plan, nulls = {"clinical": build_model("clinical", clinical=once.covariates)}, Plan(repeats=1), []
    for cohort in (once, twice(once)):
        study = models, cohort.features(), cohort.outcome.pinned(30), plan
        nulls.append(permutation_test(validate(*study), *study, 8)[1].query("statistic == 'c_index'")["value"])
    assert nulls[1].std() > 0.02
    assert nulls[1].mean() == pytest.approx(nulls[0].mean(), abs=0.08)


def test_a_bootstrap_is_no_narrower_for_repeat_samples():
    rng = np.random.default_rng(0)
    label, risk = np.arange(60) % 2 == 0, rng.normal(size=60)

    def interval(rows):
        part = Part("all", np.arange(len(rows)), np.broadcast_to(risk[rows], (4, 1, len(rows))))
        return (
            Scores(HeldOut(["m"], rows, Truth.of(Classes(label[rows], positive=True, patients=rows)), [part]))
            .metric()
            .to_numpy()
        )

    assert interval(np.arange(180) // 3) == pytest.approx(interval(np.arange(60)))


@pytest.mark.parametrize("samples", [1, 2, 3, 5])
def test_repeat_samples_are_found_however_many_there_are(samples):
    rng, patient = np.random.default_rng(0), np.arange(30 * samples) // samples
    values = rng.normal(size=(30, 300))[patient] + rng.normal(0, 0.3, (len(patient), 300))
    assert (pd.factorize(patient_numbers(pd.DataFrame(values)))[0] == patient).all()
