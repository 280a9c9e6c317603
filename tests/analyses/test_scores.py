"""Published scores and the user's own."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr, ttest_ind
from statsmodels.duration.hazard_regression import PHReg

from prognos_core import PrognosError, cox, fit, load_cohort, scores, validate
from prognos_core.analyses.parts.training_patients import find_overlap
from prognos_core.analyses.rivals.adjusted import adjusted_ratios
from prognos_core.analyses.rivals.score import published_score
from prognos_core.analyses.survival.naming import Factors, FactorSettings
from prognos_core.data.sources.source import Upload
from prognos_core.readers.clinical.subgroups import subgroup
from prognos_core.readers.genes.published_scores import PUBLISHED, score_table
from prognos_core.stats import gene_scores
from tests.cohorts import make_cohort

QUICK = {"folds": 2, "repeats": 1, "jobs": 1}
COHORT = make_cohort(120, 40)
MINE = Upload("mine.txt", "\n".join(COHORT.genes[:10]).encode())


@cache
def example(name="breast_unc_gse1992"):
    return load_cohort(example=name)


def published(name, cohort):
    return published_score(name).on(cohort).of(cohort)


def test_scores_match_genefu(external):
    unc = example()
    genefu = pd.read_csv(external / "reference/genefu_breast_unc_gse1992.tsv", sep="\t", index_col=0).loc[unc.samples]
    for name in ("ggi", "gene70"):
        np.testing.assert_allclose(published(name, unc), genefu[name], atol=1e-6)
    raw = published("ror_s", unc)
    low, high = raw.quantile([0.025, 0.975])
    np.testing.assert_allclose((100 * (raw - low) / (high - low)).clip(0, 100), genefu["rorS"], atol=1e-6)


def test_the_21_genes_by_hand():
    table = score_table("oncotype_dx")
    z = pd.DataFrame([[0.0], [1.0], [-1.0]] * np.ones(16), columns=table.index)
    linear = -0.34 + 0.10 + 0.05 - 0.08 - 0.07
    expected = [0.47 * 8 + (1.04 + linear) * 7.5, (0.47 + 1.04 + linear) * 10.5, 0.47 * 8 + 1.04 * 6.5 + linear * 4.5]
    np.testing.assert_allclose(gene_scores.recurrence(z, table), expected)


def test_rules_with_gaps_match_scipy():
    rng = np.random.default_rng(0)
    values, weights = pd.DataFrame(rng.normal(size=(5, 30))).mask(rng.random((5, 30)) < 0.2), rng.normal(size=30)
    table, rows = pd.DataFrame({"coefficient": weights}), values.to_numpy()
    rho = [spearmanr(row, weights, nan_policy="omit")[0] for row in rows]
    t = [ttest_ind(row[weights > 0], row[weights < 0], equal_var=False, nan_policy="omit")[0] for row in rows]
    np.testing.assert_allclose(gene_scores.spearman(values, table["coefficient"]), rho)
    np.testing.assert_allclose(gene_scores.welch_t(values, table), t)


def test_no_weight_is_a_misread_minus_sign():
    assert score_table("ovarian_yoshihara2010")["coefficient"].abs().max() < 1


@pytest.mark.slow
def test_a_subgroup_changes_no_score():
    for whole in (example(), replace(example(), expression=example().expression + 8)):
        part = subgroup(whole, ["er=1"])
        for name in PUBLISHED:
            np.testing.assert_allclose(published(name, part), published(name, whole)[part.samples], atol=1e-9)
    settings = FactorSettings(signature="sotiriou_grade", own_scores=["example"], average_absent=True)
    for name in ("signature:", "score:example"):
        np.testing.assert_allclose(*(Factors(each, settings).get(name).values[part.samples] for each in (part, whole)))


def test_too_few_genes_and_unknown_names_are_refused():
    with pytest.raises(PrognosError, match=r"of the 52 genes .* needs 26.*before any gene filter"):
        scores(COHORT, scores=["gene70"])
    with pytest.raises(PrognosError, match="no score 'gg'"):
        scores(COHORT, scores=["gg"])
    with pytest.raises(PrognosError, match="has no order"):
        scores(COHORT, mine="site")


@pytest.mark.slow
def test_a_score_is_not_judged_on_its_own_patients():
    source = example("breast_vantveer78")
    for run in (lambda: scores(source, scores=["gene70"]), lambda: cox(source, by="score:gene70")):
        with pytest.raises(PrognosError, match="derived from these very patients"):
            run()
    with pytest.raises(PrognosError, match="cannot test it"):
        validate(source, models=["clinical"], covariate_scores=["ror_s"])
    model = fit(COHORT, model="ridge", **QUICK).model
    with pytest.raises(PrognosError, match="derived from these very patients"):
        scores(COHORT, mine=model)
    other = make_cohort(120, 40, seed=1)
    assert scores(other, mine=model, jobs=1).numbers["adjusted"]["low"].iloc[0] > 1
    with pytest.raises(PrognosError, match="could not compute it for one patient"):
        load_cohort(example="breast_vantveer78", covariates=["score:ggi"])


@pytest.mark.slow
def test_a_model_without_genes_is_not_judged_on_its_own_patients_either():
    own, other = (make_cohort(60, 0, seed=seed) for seed in (1, 2))
    model = fit(own, model="clinical", **QUICK).model
    with pytest.raises(PrognosError, match="derived from these very patients"):
        validate(own, models="clinical", own_scores=model, **QUICK)
    result = cox(other, by="score:model", own_scores=model, adjust=())
    assert "could not be checked" in result.summary
    assert "0 of 0" not in result.summary
    part = own.take((own.clinical["site"] != "left").to_numpy())
    with pytest.raises(PrognosError, match="derived from these very patients"):
        cox(part, by="score:model", own_scores=model, adjust=())
    with pytest.raises(PrognosError, match="includes the 37 patients that the model learned from"):
        cox(own, by="score:model", own_scores=fit(own.take(np.arange(37)), model="clinical", **QUICK).model, adjust=())


@pytest.mark.parametrize("step", [1 / 30, 1, 12])
def test_other_patients_whose_times_are_as_round_are_not_taken_for_the_training_patients(step):
    def rounded(patients, seed):
        cohort = make_cohort(patients, 0, seed=seed)
        return replace(cohort, outcome=replace(cohort.outcome, time=np.ceil(cohort.outcome.time / step) * step))

    frozen = fit(rounded(1000, 0), model="clinical", **QUICK).model.parts
    assert not any(find_overlap(frozen, rounded(size, size), None).found.any() for size in range(10, 200, 10))


def test_a_model_is_no_score_without_its_variables_unless_that_is_asked_for():
    own, other = (make_cohort(60, 0, seed=seed) for seed in (1, 2))
    model = fit(own, model="clinical", **QUICK).model
    settings = {"by": "score:model", "own_scores": model, "adjust": ()}
    for clinical in other.clinical.drop(columns="age"), other.clinical.assign(age=np.nan):
        lacking = replace(other, clinical=clinical, covariates=())
        with pytest.raises(PrognosError, match=r"'model' needs age, which this cohort lacks.*`average_absent`"):
            cox(lacking, **settings)
        assert "also uses age" in " ".join(cox(lacking, average_absent=True, **settings).notes)
    score = FactorSettings(own_scores=model, average_absent=True).ready(["model"], lacking)[0].of(lacking)
    average = other.features().assign(age=own.clinical["age"].mean())
    assert score.to_numpy() == pytest.approx(model.parts.model.predict_risk(average))


def test_no_held_out_patient_informs_a_fit():
    changed = COHORT.expression.copy()
    changed.iloc[0, :5] += 50
    for use in ({}, {"covariate_scores": ["mine"]}):
        first, second = (
            validate(each, models=["clinical"], own_scores=[MINE], **use, **QUICK).tables["predictions"]
            for each in (COHORT, replace(COHORT, expression=changed))
        )
        moved = first["sample"] == COHORT.samples[0]
        beside = first["split"].isin(first.loc[moved, "split"]) & ~moved
        pd.testing.assert_frame_equal(first[beside], second[beside])
        assert not np.allclose(first.loc[moved, "risk"], second.loc[moved, "risk"])


def test_adjusted_ratios_match_statsmodels():
    mine, theirs = COHORT.expression.iloc[:, 0], COHORT.expression.iloc[:, 1]
    row = adjusted_ratios(replace(COHORT, covariates=("age",)), mine, {"theirs": theirs}).iloc[-1]
    design = np.column_stack([mine / mine.std(), theirs, COHORT.clinical["age"]])
    peer = PHReg(COHORT.outcome.time, design, COHORT.outcome.event, ties="efron").fit()
    np.testing.assert_allclose([row["log_ratio"], row["error"]], [peer.params[0], peer.bse[0]], rtol=1e-5)


@pytest.mark.slow
def test_mine_outlasts_noise_but_not_its_own_twin():
    noise = Upload("noise.txt", "\n".join(COHORT.genes[20:30]).encode())
    twin = Upload("twin.txt", "\n".join([*COHORT.genes[:10], COHORT.genes[30]]).encode())
    result = scores(COHORT, mine=MINE, own_scores=[noise], **QUICK)
    assert "goes with a higher risk, even beside" in result.verdict.answer
    z = (genes := COHORT.expression.iloc[:, :10]).sub(genes.mean()).div(genes.std())
    np.testing.assert_allclose(result.tables["scores"]["mine"], z.mean(axis=1))
    assert "no clear evidence that it adds" in scores(COHORT, mine=twin, own_scores=[MINE], **QUICK).verdict.answer


@pytest.mark.slow
def test_the_coverage_of_many_scores_leaves_room_for_the_result():
    three = ["ggi", "gene70", "gene21"]
    verdict = validate(example(), models=["clinical"], scores=three, folds=2, repeats=1, jobs=1).verdict
    assert len(verdict.keys) >= 2
    assert not any(key.label.startswith("Genes of") for key in verdict.keys)
    assert sum(text.startswith("Genes of") for text in verdict.details) == 3
