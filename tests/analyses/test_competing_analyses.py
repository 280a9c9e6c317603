"""Analyses of cohorts with a competing event or delayed entry."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import prognos_core as prognos
from pages.views.next_steps import steps_after
from prognos_core.analyses.catalogue import ANALYSES
from prognos_core.analyses.cohort.description import follow_up_table
from prognos_core.analyses.honouring import HONOURS
from prognos_core.analyses.parts.modelling import model_names
from prognos_core.analyses.survival.factors import clinical_factors
from prognos_core.data.errors import PrognosError
from prognos_core.data.event_names import event_verb
from prognos_core.data.outcome import Survival
from prognos_core.methods.catalogue import MODELS, build_model
from prognos_core.readers.clinical.follow_up import check_covariates
from prognos_core.readers.genes.network import read_network
from prognos_core.reports.folder import write_result
from prognos_core.stats.survival.curves import event_curve, kaplan_meier
from prognos_core.store.cohort_file import read_cohort
from tests.cohorts import make_cohort, with_competing
from tests.project import test_project as projects

COHORT = with_competing(make_cohort(240, 40))


def test_curves_become_incidences_as_in_cmprsk():
    result = prognos.survival(prognos.load_cohort(example="clinical_rotterdam"), by="node", landmark=5)
    tests, table = result.tables["tests"], result.tables["incidence"]
    assert (tests["test"].iloc[0], tests["statistic"].iloc[0]) == ("Gray's test", pytest.approx(224.3239253, abs=1e-3))
    assert result.tables["landmark"]["incidence"].tolist() == pytest.approx([0.2692226, 0.5232898], abs=1e-6)
    assert result.tables["hazard_ratios"]["hazard_ratio"].iloc[0] == pytest.approx(2.1979245, abs=1e-4)
    drawn = [trace.y[-1] for trace in result.figures["survival"].data if trace.meta]
    assert drawn == pytest.approx(table.groupby("group", sort=False)["incidence"].last().tolist())
    assert "Gray's test" in result.methods
    assert "Kaplan" not in result.methods


def test_the_screen_says_which_hazard_it_tests():
    assert "cause-specific" in " ".join(prognos.screen(COHORT).verdict.cautions)


def test_an_early_event_among_few_entrants_is_pointed_out():
    cohort = make_cohort(60, 12)
    time = cohort.outcome.time
    late = replace(cohort, outcome=replace(cohort.outcome, entry=np.where(time > np.sort(time)[2], 0.9 * time, 0)))
    result = prognos.survival(late, by="grade")
    assert result.tables["medians"]["patients"].sum() == 60
    assert "had entered" in " ".join(result.verdict.cautions)
    with pytest.raises(PrognosError, match="delayed entry"):
        build_model("ridge").fit(late.expression, late.outcome)


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_each_model_predicts_the_incidence_or_refuses(name):
    model = build_model(
        name, clinical=COHORT.covariates, **({"network": read_network("string")} if name == "netrank" else {})
    )
    if name not in model_names(COHORT):
        assert name == "trees"
        with pytest.raises(PrognosError, match="competing event"):
            model.fit(COHORT.features(), COHORT.outcome)
        return
    mean = model.fit(COHORT.features(), COHORT.outcome).predict_event(COHORT.features(), 40).value.mean()
    incidence, censoring = (1 - curve(COHORT.outcome).at(40) for curve in (event_curve, kaplan_meier))
    assert abs(mean - incidence) < 0.04 < censoring - mean


@pytest.mark.slow
def test_validation_is_calibrated_to_the_incidence():
    result = prognos.validate(COHORT, models=["consensus"], repeats=1, jobs=1)
    metrics = result.tables["metrics"].query("model == 'consensus'").set_index("metric")
    assert metrics.loc["c_index", "low"] > 0.55
    assert abs(metrics.loc["calibration_gap", "estimate"]) < 0.03
    assert "Aalen-Johansen" in result.methods
    assert "incidence" in result.tables


def with_entry(cohort):
    late = np.arange(len(cohort)) % 2
    return replace(cohort, outcome=replace(cohort.outcome, entry=late * cohort.outcome.time / 3))


def test_an_inspected_folder_keeps_both(tmp_path):
    cohort = with_entry(COHORT)
    write_result(prognos.inspect(cohort), tmp_path / "folder")
    assert read_cohort(tmp_path / "folder").digest == cohort.digest


@pytest.mark.slow
@pytest.mark.usefixtures("few_bootstraps")
@pytest.mark.parametrize("name", [name for name in ANALYSES if name in HONOURS])
def test_whatever_honours_them_runs_and_comes_back_from_a_project(name):
    cohort = with_competing(projects.COHORT)
    cohort = with_entry(cohort) if "entry" in HONOURS[name] else cohort
    before = projects.tab_after(name, cohort)
    (old,), (new,) = before.runs.values(), projects.reopened(before).runs.values()
    assert new.result.cohort.digest == cohort.digest
    assert new.result.summary == old.result.summary
    assert all(figure.data for figure in new.result.figures.values())


def test_competing_events_do_not_stand_in_for_follow_up():
    beyond = replace(COHORT, outcome=COHORT.outcome.pinned(COHORT.outcome.time.max() + 1))
    with pytest.raises(PrognosError, match="still followed"):
        prognos.validate(beyond, models=["clinical"], jobs=1)


def test_follow_up_counts_from_entry():
    # On the scale of age: whenever they entered, they were seen for 1 to 5 years.
    entry = np.array([70.0, 40, 60, 50, 80])
    outcome = Survival(entry + np.arange(1, 6), np.zeros(5, bool), entry=entry)
    assert follow_up_table(outcome)["median"][0] == 3


def test_curves_that_begin_late_say_whom_they_are_for():
    cohort = make_cohort(60, 12)
    late = replace(cohort.outcome, time=cohort.outcome.time + 50, entry=np.full(60, 50.0))
    said = [" ".join(prognos.survival(c, by="grade").verdict.cautions) for c in (replace(cohort, outcome=late), cohort)]
    assert "Nobody was followed before 50 months" in said[0]
    assert "Nobody" not in said[1]


def test_the_time_of_entry_is_the_last_factor_on_offer():
    cohort = with_entry(COHORT)
    clinical = cohort.clinical.assign(entry=cohort.outcome.entry)[["entry", "grade", "age"]]
    assert clinical_factors(replace(cohort, clinical=clinical, covariates=())) == ["grade", "age", "entry"]


def test_cox_says_what_fine_and_gray_assume_of_entry():
    said = [" ".join(prognos.cox(each, by="age").verdict.cautions) for each in (with_entry(COHORT), COHORT)]
    assert ["time of entry" in text for text in said] == [True, False]


@pytest.mark.parametrize("codes", [[0, 0, 1], [0, 1, 1], [5, 7, 9]])
def test_a_copy_of_the_competing_status_is_no_covariate(codes):
    clinical = COHORT.clinical.assign(leak=np.array(codes, float)[COHORT.outcome.causes])
    with pytest.raises(PrognosError, match="the outcome itself"):
        check_covariates(replace(COHORT, clinical=clinical, covariates=("leak",)))


@pytest.mark.slow
def test_the_default_comparison_has_no_model_that_must_fail():
    result = prognos.compare(COHORT, folds=2, repeats=1, jobs=1)
    notes = " ".join(result.notes)
    assert "Left out: “Survival trees”, which cannot allow for a competing event." in notes
    assert "failed" not in notes
    assert len(result.tables["leaderboard"]) == 7


def test_no_next_step_leads_to_a_refusal():
    result = SimpleNamespace(provenance=SimpleNamespace(analysis="ntp"))
    steps = steps_after(result, with_entry(COHORT), SimpleNamespace(signature="sotiriou_grade", distance="cosine"))
    assert [step.analysis for step in steps] == ["cox"]


@pytest.mark.parametrize(
    ("noun", "verb"),
    [
        ("Death", "die"),
        ("death from any cause", "die of any cause"),
        ("death from another cause", "die of another cause"),
        ("death from cancer or relapse", "experience death from cancer or relapse"),
        ("PSA failure", "experience PSA failure"),
        ("a second tumour", "have a second tumour"),
    ],
)
def test_an_event_of_any_name_has_a_verb(noun, verb):
    assert event_verb(noun) == verb
