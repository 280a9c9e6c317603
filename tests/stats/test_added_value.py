from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore

from benchmarks.added_value import Setting
from prognos_core.data.outcome import Classes
from prognos_core.stats.added_effect import largest_gene_ratio, score_ratio
from prognos_core.stats.added_value import BeyondClinic, added_value_p
from prognos_core.validation.splits import k_fold


def with_splines(genes, clinical, target, *flips):
    return BeyondClinic.of(genes, clinical, target).p_values(*flips)["combined"]


BOTH_TESTS = pytest.mark.parametrize("p_value", [added_value_p, with_splines])


@pytest.mark.slow
@pytest.mark.parametrize("survival", [True, False])
def test_useless_genes_that_mirror_a_clinic_with_gaps_are_seldom_found(survival):
    assert Setting(60, survival, mirror=True, gaps=0.2, genes=200).rejected(150, flips=99) <= 0.08


@pytest.mark.slow
def test_p_is_even_where_most_patients_have_the_event():
    cohorts = (Setting(40, mirror=True, follow_up=8).draw(seed) for seed in range(200))
    p = pd.DataFrame([BeyondClinic.of(*cohort).p_values(49, seed) for seed, cohort in enumerate(cohorts)])
    assert p["strongest gene"].mean() == pytest.approx(0.51, abs=0.05)


def test_genes_that_follow_the_log_of_a_size_add_nothing_to_it():
    cohorts = [Setting(400, mirror=True, skewed=True, genes=50).draw(seed) for seed in range(7)]
    straight, curved = (
        np.median([BeyondClinic.of(*cohort, curved).p_values(99)["combined"] for cohort in cohorts])
        for curved in (False, True)
    )
    assert straight <= 0.05 < 0.2 < curved


def test_genes_that_tell_none_from_some_add_nothing_to_a_count():
    def p(seed):
        rng = np.random.default_rng(seed)
        nodes = np.ceil(rng.lognormal(0.8, 0.9, (400, 1))) * (rng.random((400, 1)) < 0.4)
        genes = zscore(rng.normal(size=(400, 20)) + 2 * (nodes > 0))
        target = Classes.binary(2 * (nodes[:, 0] > 0) - 1 > rng.logistic(size=400))
        return BeyondClinic.of(genes, nodes, target).p_values(99)["combined"]

    assert np.median([p(seed) for seed in range(7)]) > 0.2


@BOTH_TESTS
def test_a_cohort_without_censoring_is_tested(p_value):
    genes, clinical, target = Setting(60, ratio=3, genes=100, follow_up=1e9).draw(0)
    assert target.event.all()
    assert p_value(genes, clinical, target, 99) <= 0.02


@pytest.mark.slow
@BOTH_TESTS
def test_genes_that_stand_in_for_a_missing_value_add_nothing(p_value):
    cohorts = [Setting(600, mirror=True, gaps=0.4, genes=100).draw(seed) for seed in range(12)]
    with_gaps = [p_value(genes, clinical, target, 99) for genes, clinical, target in cohorts]
    filled = [p_value(genes, np.nan_to_num(clinical), target, 99) for genes, clinical, target in cohorts]
    assert np.median(filled) <= 0.05 < 0.2 < np.median(with_gaps)


@pytest.mark.slow
@pytest.mark.parametrize(("signal", "ratio"), [("module", 1.7), ("many", 1.7), ("one", 2.0)])
def test_independent_information_is_found(signal, ratio):
    assert Setting(280, ratio=ratio, signal=signal, mirror=True, genes=300).rejected(50, flips=99) >= 0.85


@pytest.mark.slow
def test_a_factor_that_many_genes_follow_weakly_shows_in_a_component():
    cohorts = (Setting(280, ratio=1.5, signal="many", genes=500).draw(seed) for seed in range(8))
    p = pd.DataFrame([BeyondClinic.of(*cohort).p_values(199) for cohort in cohorts]).mean()
    assert p["strongest component"] < min(p["strongest gene"], 0.1)


@BOTH_TESTS
def test_a_second_sample_of_each_patient_adds_no_evidence(p_value):
    genes, clinical, target = Setting(80, ratio=1.4, genes=100).draw(0)
    rows = np.arange(160) // 2
    twice = replace(target, patients=np.arange(80))[rows]
    assert p_value(genes[rows], clinical[rows], twice) == p_value(genes, clinical, target)


def test_samples_of_one_patient_flip_together():
    rng = np.random.default_rng(0)
    target = replace(Classes.binary(np.arange(40) % 2 == 0), patients=np.arange(40) // 2)
    null = BeyondClinic.of(rng.normal(size=(40, 5)), np.empty((40, 0)), target).flipped(20, 0)
    assert np.allclose(null[:, ::2], -null[:, 1::2], atol=1e-5)


def test_a_gene_that_is_a_clinical_variable_holds_nothing():
    _, clinical, target = Setting(100).draw(0)
    beyond = BeyondClinic.of(clinical[:, :2], clinical, target)
    assert (beyond.p_values() == 1).all()
    assert np.isnan(
        [*score_ratio(beyond, [split.test for split in k_fold(target, 10)]), largest_gene_ratio(beyond)]
    ).all()


@pytest.mark.slow
def test_the_ratio_of_the_score_is_covered_and_tells_signal_from_noise():
    noise, signal = (
        np.mean([Setting(200, ratio=ratio, genes=100).covered(seed, 1000) for seed in range(50)], axis=0)
        for ratio in (1.0, 2.0)
    )
    assert min(noise[0], signal[0], signal[2]) >= 0.9
    assert noise[1] <= 0.1 < 0.85 <= signal[1]


@pytest.mark.slow
def test_modules_among_many_useless_genes_owe_nothing_to_the_outcome():
    tests = (BeyondClinic.of(*Setting(40, genes=1500).draw(seed)).p_values(49, seed) for seed in range(100))
    assert np.mean([p["strongest module"] for p in tests]) > 0.44


def test_the_limit_for_one_gene_is_that_of_the_strongest_even_among_skewed_genes():
    genes, clinical, target = Setting(100, ratio=2.5, signal="one", genes=200).draw(0)
    genes[:, 1:] = zscore(np.exp(2 * genes[:, 1:]))
    alone, among = (largest_gene_ratio(BeyondClinic.of(each, clinical, target)) for each in (genes[:, :1], genes))
    assert among >= alone - 1e-4 > 2.5
