import threading
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from pages.inputs.cohort.draft import Draft
from pages.state import session
from pages.state.store import STORE
from pages.state.tab import Tab
from pages.state.workspace import Workspace
from prognos_core.analyses.base import AnalysisSettings, CohortAnalysis
from prognos_core.analyses.result import Result
from tests.cohorts import make_cohort


def test_a_duplicate_starts_from_the_same_choices_and_shares_none():
    first = Tab(Workspace())
    first.add_cohort(make_cohort(20, 10))
    first.drafts["made up", "ntp"] = {"seed": 1}
    first.state |= {"patient/choices": {"form": {"age": 50}}, "data/new": Draft({"time": "os"})}
    second = first.duplicate()
    assert (second.active, second.drafts) == (first.active, first.drafts)
    second.add_cohort(make_cohort(30, 10).renamed("Other"))
    second.drafts["made up", "ntp"]["seed"] = 2
    second.state["patient/choices"]["form"]["age"] = 70
    second.state["data/new"].values["time"] = "rfs"
    assert (first.cohort.name, first.drafts["made up", "ntp"]) == ("made up", {"seed": 1})
    assert (first.state["patient/choices"], first.state["data/new"].values) == ({"form": {"age": 50}}, {"time": "os"})


def test_a_run_in_one_tab_neither_cancels_nor_replaces_that_of_another():
    gates = [threading.Event(), threading.Event()]
    analysis = CohortAnalysis(
        "slow",
        "",
        AnalysisSettings,
        lambda cohort, settings: {"ended": gates[settings.seed].wait(30)},
        lambda numbers, cohort, settings: Result(f"seed {settings.seed}"),
    )
    first, cohort = Tab(Workspace()), make_cohort(20, 10)
    first.add_cohort(cohort)
    tabs = [first, first.duplicate()]
    jobs = [tab.start(analysis, cohort, AnalysisSettings(seed=seed)) for seed, tab in enumerate(tabs)]
    for seed in (1, 0):
        gates[seed].set()
        assert jobs[seed].finished.wait(30)
    assert [tab.runs[cohort.name, "slow"].result.summary for tab in tabs] == ["seed 0", "seed 1"]


@pytest.mark.slow
def test_freezing_asks_for_the_sheets_words_and_a_new_name_is_a_new_patient(monkeypatch, request):
    monkeypatch.setattr(session, "workspace_key", lambda: "freezing")
    request.addfinalizer(lambda: STORE.clear("freezing"))
    tab = Tab(STORE.open("freezing"))
    tab.add_cohort(make_cohort(60, 10).renamed("My cohort", "status"))
    tab.state["tabs/patient"] = "Freeze a model"
    tab.drafts["My cohort", "fit"] = {"model": "clinical", "folds": 3, "repeats": 1}
    app = AppTest.from_file(str(Path(__file__).parents[2] / "app.py"), default_timeout=120)
    app.switch_page("pages/patient.py").run()

    def labelled(widgets, label):
        return next(each for each in widgets if each.label.startswith(label))

    for label, text in {"Disease": "Kidney failure", "Event": "graft loss", "Training": "Adults in Oslo"}.items():
        assert not tab.workspace.jobs
        labelled(app.text_input, label).set_value(text)
        labelled(app.button, "Freeze").click().run()
    assert all(job.finished.wait(120) for job in tab.workspace.jobs)
    labelled(app.run().button, "Use it for a patient").click().run()
    assert not app.number_input
    labelled(app.text_input, "Patient").set_value("Ada").run()
    labelled(app.number_input, "age").set_value(71.0).run()
    labelled(app.checkbox, "Go on without").check().run()
    sheet = " ".join(each.proto.body for each in app.get("html"))
    assert all(words in sheet for words in ("Ada", "age 71", "Kidney failure", "Risk of graft loss", "Adults in Oslo"))
    labelled(app.text_input, "Patient").set_value("Ben").run()
    assert labelled(app.number_input, "age").value is None
    assert not app.subheader


@pytest.mark.slow
def test_a_click_on_run_outlasts_the_redraw_that_a_changed_setting_causes(monkeypatch, request):
    monkeypatch.setattr(session, "workspace_key", lambda: "clicking")
    request.addfinalizer(lambda: STORE.clear("clicking"))
    (workspace := STORE.open("clicking")).add_cohort(make_cohort(60, 10))
    app = AppTest.from_file(str(Path(__file__).parents[2] / "app.py"), default_timeout=120)
    app.switch_page("pages/clinical_genes.py").run()
    # Random splits grey out the folds, for which the page starts again before it has reached the button.
    next(each for each in app.number_input if each.label == "Random splits").set_value(2)
    app.button("run/added-value").click().run()
    app.run()
    assert [job.settings["splits"] for job in workspace.jobs] == [2]
