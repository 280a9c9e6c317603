import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.hazard_regression import PHReg

from prognos_core import PrognosError, cox, load_cohorts, pool, pool_genes
from tests.across.several import GENE, A, B, C, study, with_columns, with_outcome

R = json.loads((Path(__file__).parents[1] / "reference/pooled_cohorts.json").read_text())
DUKE_ER = ["er_level=er", "er_level:>0=1"]


@pytest.fixture(scope="module")
def breast():
    return load_cohorts(["breast_unc_gse1992", "breast_norway_gse4335", "breast_duke_gse3143"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "table", "settings"),
    [
        ("crude", "pooled", {"by": "AURKA"}),
        ("adjusted", "pooled_adjusted", {"by": "AURKA"}),
        ("er", "pooled", {"by": "er", "map": DUKE_ER}),
        ("er_positive", "pooled", {"by": "AURKA", "map": DUKE_ER, "only": "er=1"}),
    ],
)
def test_the_breast_cohorts_match_coxph_and_metafor(breast, case, table, settings):
    result = pool(breast, **settings)
    table = result.tables[table]
    assert list(table["cohort"]) == [*breast.names, "pooled"]
    for name, expected in R[case].items():
        assert table[name].to_numpy()[-np.size(expected) :] == pytest.approx(np.ravel(expected), abs=1e-5), name
    assert "relapse (Breast cancer, UNC), death (Breast cancer, Norway; Breast cancer, Duke)" in result.summary


@pytest.mark.slow
def test_a_column_that_one_cohort_lacks_is_not_taken_for_a_gene_there(breast):
    result = pool(breast, by="er")
    assert list(result.tables["pooled"]["cohort"]) == [*breast.names[:2], "pooled"]
    assert "Duke is left out. It has no column 'er'. If one of its own (ER level)" in result.summary


@pytest.mark.slow
def test_a_score_is_not_judged_on_the_patients_that_it_came_from(breast):
    result = pool([*breast, "breast_vantveer78"], by="signature:", signature="vantveer_metastasis")
    assert list(result.tables["pooled"]["cohort"]) == [*breast.names, "pooled"]
    assert "van 't Veer, so that cohort is left out" in result.summary


def test_a_cohorts_scale_changes_nothing_and_the_diamond_is_the_pooled_ratio():
    result = pool([A, B, C], by=GENE)
    rescaled = pool([A, replace(B, expression=5 * B.expression - 3), C], by=GENE)
    pd.testing.assert_frame_equal(result.tables["pooled"], rescaled.tables["pooled"])
    row, diamond = result.tables["pooled"].iloc[-1], result.figures["forest"].data[1]
    assert list(diamond.x[:3]) == list(row[["low", "hazard_ratio", "high"]])
    assert [name for name in result.figures if name.startswith("curves")] == ["curves_1", "curves_2", "curves_3"]


def test_a_column_in_another_case_is_the_same_factor():
    capitals = replace(B, clinical=B.clinical.rename(columns=str.upper), covariates=("AGE", "GRADE", "SITE"))
    found, expected = (pool([A, second], by="age").tables["pooled_adjusted"] for second in (capitals, B))
    pd.testing.assert_frame_equal(found, expected)


def test_a_cohort_counts_as_adjusted_for_its_subgroup_but_not_for_nothing():
    cohorts = [A, replace(B, covariates=("site",)), replace(C, covariates=())]
    result = pool(cohorts, by=GENE, only="site=left")
    assert list(result.tables["pooled_adjusted"]["cohort"]) == ["A", "B", "pooled"]
    assert "Only in the crude estimate, for want of covariates with values: C." in result.summary


def test_delayed_entry_and_a_competing_event_are_allowed_for():
    entry = A.outcome.time * np.resize([0, 0.8], 70)
    causes = np.where(B.outcome.event, np.resize([1, 1, 2], 70), 0)
    cohorts = [with_outcome(A, entry=entry), with_outcome(B, event=causes == 1, causes=causes)]
    result = pool(cohorts, by=GENE, adjust=())
    for cohort, found in zip(cohorts, result.tables["pooled"]["log_ratio"], strict=False):
        gene, outcome = cohort.expression[[GENE]], cohort.outcome
        peer = PHReg(outcome.time, gene / gene.std(), outcome.event, outcome.entry).fit()
        assert found == pytest.approx(peer.params[0], abs=1e-6)
    screened = pool_genes(cohorts).tables["genes"].set_index("gene").loc[GENE, "log_ratio"]
    assert screened == pytest.approx(result.tables["pooled"]["log_ratio"].iloc[-1], abs=1e-4)
    assert "cause-specific hazard: a competing event counts as censoring (B)" in result.summary
    assert [name for name in result.tables if "incidence" in name] == ["curves_2_incidence"]


def test_each_level_is_pooled_against_one_reference():
    without_first = B.take((B.clinical["grade"] != "G1").to_numpy())
    table = pool([A, without_first, C], by="grade", adjust=()).tables["pooled"]
    assert table.groupby("term")["cohort"].agg(list).to_dict() == {
        "grade: G1 vs G2": ["A", "C", "pooled"],
        "grade: G3 vs G2": ["A", "B", "C", "pooled"],
    }
    alone = cox(A, by="grade", adjust=()).tables["hazard_ratios"]["hazard_ratio"]
    assert table["hazard_ratio"].iloc[0] == pytest.approx(1 / alone[0])


@pytest.mark.parametrize(
    ("second", "settings", "words"),
    [
        (with_outcome(B, event=np.zeros(70, bool)), {}, "No patient of 'B' has had the event.*Leave that cohort out"),
        (replace(B, outcome=None), {}, "'B' has no survival outcome"),
        (replace(B, expression=B.expression.iloc[:, 1:]), {}, f"needs '{GENE}' in two cohorts.*not measured"),
        (B, {"by": "grade", "map": "B/grade=g"}, "It has no column 'grade'.*`map`"),
        (B, {"adjust": "age", "map": "B/age=years"}, "'B' cannot be adjusted for 'age'.*`map`"),
        (with_columns(B, grade=np.resize([1.0, 2, 3], 70)), {"by": "grade"}, "a number in some.*`map`"),
        (with_columns(B, site=pd.Categorical(["L", "R"] * 35)), {"by": "site"}, "no value that every cohort shares"),
        (with_columns(B, site=pd.Categorical(["left", "R"] * 35)), {"by": "site"}, "coded in different ways.*`map`"),
        (B.renamed(units={"age": "days"}), {"by": "age"}, "is in days and years"),
        (B, {"by": "metagene:Mg1"}, "cannot be pooled"),
    ],
)
def test_what_cannot_be_pooled_is_refused_with_the_remedy(second, settings, words):
    with pytest.raises(PrognosError, match=words):
        pool([A.renamed(units={"age": "years"}), second], **{"by": GENE} | settings)


@pytest.mark.slow
@pytest.mark.parametrize("adjusted", [False, True])
def test_every_gene_at_once_agrees_with_one_at_a_time(adjusted):
    gappy = B.expression.iloc[:, ::-1].drop(columns=A.genes[1]).mask(np.eye(70, 129, 100, bool))
    cohorts = [A, replace(B, expression=gappy), C]
    table = pool_genes(cohorts, adjusted=adjusted, interval="hartung-knapp").tables["genes"].set_index("gene")
    for gene in A.genes[:2]:
        row = pool(cohorts, by=gene).tables["pooled_adjusted" if adjusted else "pooled"].iloc[-1]
        names = ["log_ratio", "error", "p"]
        assert list(table.loc[gene, names]) == pytest.approx(list(row[names]), abs=2e-4)
    assert list(table.loc[A.genes[:2], "cohorts"]) == [3, 2]


@pytest.mark.slow
def test_the_screen_finds_the_true_genes_holds_its_size_and_marks_its_patients():
    cohorts = [study(name, seed, 90, 600) for seed, name in enumerate("ABCD")]
    table = pool_genes(cohorts).tables["genes"]
    true = table["gene"].isin(cohorts[0].genes[:10])
    assert (table["fdr"][true] < 0.05).all()
    assert 0.01 < (table["p"][~true] < 0.05).mean() < 0.07
    with pytest.raises(PrognosError, match="these very patients"):
        cox(cohorts[2], by="signature:", signature=table.head(20)[["gene", "fingerprints"]])
