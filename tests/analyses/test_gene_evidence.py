"""The test of the genes, as each analysis tells it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import prognos_core as prognos
from prognos_core.analyses.parts.gene_evidence import gene_evidence
from prognos_core.analyses.parts.gene_evidence_telling import finding
from tests.cohorts import make_cohort, twice

# The genes have an adjusted hazard ratio of 1.5, which a difference in C does not show.
MODEST = make_cohort(160, gene_effect=0.4, clinical_effect=1.2)
QUICK = {"steps": 40, "genes": 20, "gene_counts": (), "repeats": 1, "jobs": 1}


def with_useless_genes(cohort):
    """Patients come in pairs who differ only in having opposite genes, so no gene can go with the outcome by luck."""
    pairs = cohort.take(np.arange(2 * len(cohort)) // 2)
    ids, genes = pd.Index([f"P{number:04d}" for number in range(len(pairs))], name="sample"), pairs.expression
    genes = genes.mean() + (genes - genes.mean()).mul(np.resize([1, -1], len(pairs)), axis=0)
    return replace(pairs, expression=genes.set_axis(ids), clinical=pairs.clinical.set_axis(ids))


@pytest.fixture(scope="module")
def added():
    return prognos.added_value(MODEST, **QUICK)


@pytest.mark.slow
def test_information_and_gain_are_answered_apart(added):
    gain, test = added.tables["gain"].set_index("metric"), added.tables["test"]
    assert added.verdict.answer == "The genes are independently prognostic, with a small gain in prediction."
    assert list(test) == ["test", "p"]
    assert test["p"].iloc[0] < 0.05
    assert list(gain.index) == ["c_index", "brier", "net_benefit"]
    assert gain.loc["c_index", "low"] < 0
    metrics = added.tables["metrics"].pivot(index="metric", columns="model", values="estimate").loc[gain.index]
    assert gain["estimate"].to_numpy() == pytest.approx(metrics["prevalidated"] - metrics["clinical"])
    _, ratio, low, high = added.tables["adjusted_ratio"].iloc[0]
    assert low < min(ratio, 1.5) < max(ratio, 1.5) < high


@pytest.mark.slow
@pytest.mark.parametrize(("survival", "ratio"), [(True, "hazard"), (False, "odds")])
def test_useless_genes_get_a_limit_and_never_nothing(survival, ratio):
    cohort = with_useless_genes(make_cohort(60, survival=survival, gene_effect=0, clinical_effect=1))
    result = prognos.added_value(cohort, **QUICK)
    assert result.tables["test"]["p"].iloc[0] > 0.9
    assert result.verdict.answer.startswith("There is no clear evidence")
    assert f"rule out an adjusted {ratio} ratio above" in result.verdict.cautions[0]
    assert "nothing" not in result.summary


def test_compare_makes_the_same_test(added):
    result = prognos.compare(MODEST, models=("ridge",), repeats=1, jobs=1)
    pd.testing.assert_frame_equal(result.tables["test"], added.tables["test"])
    assert "independently prognostic" in result.verdict.answer


@pytest.mark.slow
def test_a_panel_tests_its_own_markers():
    useful, useless = (
        prognos.panel(MODEST, candidates=list(MODEST.genes[at]), repeats=1, folds=3, jobs=1)
        for at in (slice(3), slice(20, 23))
    )
    assert useful.tables["test"]["p"].iloc[0] < 0.05 < useless.tables["test"]["p"].iloc[0]
    assert "The markers are independently prognostic" in useful.summary
    assert "for any one marker" in useless.summary


@pytest.mark.slow
def test_a_card_and_a_sheet_carry_the_same_test(added):
    result = prognos.fit(MODEST, model="ridge", repeats=1, jobs=1)
    pd.testing.assert_frame_equal(result.tables["test"], added.tables["test"])
    sheet = prognos.predict(MODEST.take([0]), model=result.model).tables["sheet"]
    for table in (result.tables["card"], sheet):
        text = " ".join(table["value"])
        assert "The genes are independently prognostic" in text
        assert added.verdict.keys[0].value in text


@pytest.mark.slow
@pytest.mark.parametrize("model", ["lasso", "panel"])
def test_a_card_tests_only_the_listed_genes(model):
    result = prognos.fit(MODEST, model=model, candidates=list(MODEST.genes[20:23]), repeats=1, folds=3, jobs=1)
    assert result.tables["test"]["p"].iloc[0] > 0.05
    assert "The data rule out" in " ".join(result.tables["card"]["value"])


def test_neither_order_nor_repeat_samples_change_the_answer(added):
    shuffled = MODEST.take(np.random.default_rng(0).permutation(len(MODEST)))
    shuffled = replace(shuffled, expression=shuffled.expression.iloc[:, ::-1])
    pd.testing.assert_frame_equal(gene_evidence(shuffled, 0)["tests"], added.tables["test"])
    useless = make_cohort(60, 1000, gene_effect=0)
    once, doubled = (
        prognos.compare(each, models=("voting",), repeats=1, jobs=1).tables["test"]["p"].iloc[0]
        for each in (useless, twice(useless))
    )
    assert doubled == pytest.approx(once, abs=0.05)


@pytest.mark.parametrize(
    ("p", "gain", "ending"),
    [
        (0.01, (0.08, -0.01, 0.17), "an uncertain gain in prediction"),
        (0.01, (-0.01, -0.03, 0.01), "prediction did not improve here"),
        (0.01, (-0.05, -0.08, -0.02), "worse than the clinical variables alone"),
        (0.01, (np.nan,) * 3, "independently prognostic"),
        (0.2, (0.05, 0.01, 0.09), "though held-out prediction improved"),
    ],
)
def test_the_two_answers_may_differ(p, gain, ending):
    assert finding({"tests": pd.DataFrame({"p": [p]})}, pd.Series(gain, ["estimate", "low", "high"])).endswith(ending)
