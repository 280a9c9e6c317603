"""Analyses of cohorts with a competing event or delayed entry."""

from dataclasses import replace

import numpy as np
import pytest

import prognos_core as prognos
from prognos_core.analyses.across.lined_up.analysis import AcrossAnalysis
from prognos_core.analyses.catalogue import ANALYSES, load_analysis
from prognos_core.analyses.honouring import HONOURS
from prognos_core.analyses.parts.modelling import model_names
from prognos_core.data.errors import PrognosError
from prognos_core.methods.catalogue import MODELS, build_model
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
@pytest.mark.parametrize("name", [name for name in ANALYSES if name in HONOURS])
def test_whatever_honours_them_runs_and_comes_back_from_a_project(name, monkeypatch):
    if isinstance(load_analysis(name), AcrossAnalysis):
        pytest.skip("takes several cohorts")
    cohort = with_competing(projects.COHORT)
    monkeypatch.setattr(projects, "COHORT", with_entry(cohort) if "entry" in HONOURS[name] else cohort)
    before = projects.tab_after(name)
    (old,), (new,) = before.runs.values(), projects.reopened(before).runs.values()
    assert new.result.cohort.digest == projects.COHORT.digest
    assert new.result.summary == old.result.summary
    assert all(figure.data for figure in new.result.figures.values())
