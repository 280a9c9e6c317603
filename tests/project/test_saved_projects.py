"""Project files that release 0.1.0 saved."""

import json
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from pages.state import session
from pages.state.projects import as_project
from pages.state.store import STORE
from pages.state.tab import Tab
from pages.state.workspace import Workspace
from pages.views.result import is_current
from prognos_core.analyses.patient.predict_telling import predict
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.project import FORMAT, SUFFIX, load_project, project_bytes
from prognos_core.store import archive
from tests.project.project_facts import facts

FIXTURES = Path(__file__).parent / "fixtures"
NAMES = ["uploaded", "example"]


def opened(source, tab=None):
    tab = tab or Tab(Workspace())
    tab.workspace.take_up([load_project(source)], tab)
    return tab


@cache
def saved(name):
    return opened(FIXTURES / f"{name}{SUFFIX}")


def known_then(now, then):
    """Without the settings and fields that are newer than the file."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: known_then(value, then[key]) for key, value in now.items() if key in then}
    return now


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_it_opens_whole_and_can_be_saved_again(name):
    then = json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))
    again = opened(Upload("again", project_bytes(as_project(saved(name)))))
    for cohort in then["cohorts"].values():
        del cohort["digest"]  # Each format has its own; that no result turns stale is tested below.
    for tab in (saved(name), again):
        assert known_then(facts(tab), then) == then


def test_every_analysis_of_the_release_has_a_result():
    assert len({analysis for _, analysis in saved("uploaded").runs}) == 18


@pytest.mark.parametrize("name", NAMES)
def test_every_result_is_of_its_cohort_and_of_its_form(name):
    tab = saved(name)
    for slot, run in tab.runs.items():
        assert is_current(run.result, tab.workspace.cohorts[slot[0]]), slot
        # The Survival page keeps a part of its form in the workspace's state.
        assert slot[1] == "survival" or type(run.settings)(**tab.drafts[slot]) == run.settings, slot


@pytest.mark.parametrize(
    ("name", "cohort"), [("uploaded", "Clinic"), ("uploaded", "Ward, er=positive"), ("example", "Leukaemia, Golub")]
)
def test_its_models_predict_the_same(name, cohort):
    tab = saved(name)
    run = tab.runs[cohort, "predict"]
    assert any(run.settings.model.content in each.result.files.values() for each in tab.runs.values())
    then = run.result.tables["predictions"].drop(columns="note")
    now = predict(tab.workspace.cohorts[cohort], run.settings, jobs=1).tables["predictions"]
    pd.testing.assert_frame_equal(now[then.columns], then, rtol=1e-7, check_dtype=False, check_categorical=False)


@pytest.mark.slow
def test_the_pages_show_its_results_and_call_none_stale(monkeypatch, request):
    monkeypatch.setattr(session, "workspace_key", lambda: "saved project")
    request.addfinalizer(lambda: STORE.clear("saved project"))
    tab = opened(FIXTURES / f"uploaded{SUFFIX}", Tab(STORE.open("saved project")))
    app = AppTest.from_file(str(Path(__file__).parents[2] / "app.py"), default_timeout=120)
    for page in ("survival", "subtypes", "network", "trees", "clinical_genes", "compare"):
        app.switch_page(f"pages/{page}.py").run()
        assert not [*app.exception, *app.error], page
        assert not [each.value for each in app.warning if "stale" in each.value], page
        assert any(each.icon == ":material/lightbulb:" for each in app.info), page
    app.switch_page("pages/report.py").run()
    assert len([box for box in app.checkbox if "/report/" in box.key]) == len(tab.runs)


def rewritten(old, new, name="example"):
    """A project with a text replaced, and still in format 1."""
    members, version = archive.unpack(FIXTURES / f"{name}{SUFFIX}", FORMAT)
    assert old in members[archive.CONTENT]
    members[archive.CONTENT] = members[archive.CONTENT].replace(old, new)
    manifest = {"format": FORMAT.name, "version": version, "sha256": archive.checksum(members)}
    return Upload("p", archive.zipped([(archive.MANIFEST, json.dumps(manifest).encode()), *members.items()]))


def test_a_property_that_plotly_does_not_know_costs_no_result():
    assert (
        load_project(rewritten(b'"hovertemplate"', b'"since_removed"')).results.keys() == saved("example").runs.keys()
    )


def test_an_unknown_setting_does_not_pass_for_a_default():
    with pytest.raises(PrognosError):
        load_project(rewritten(b'["seed",', b'["renamed_seed",'))


def test_only_a_validation_that_took_absent_variables_as_average_goes_on_doing_so():
    (slot,) = (slot for slot in saved("uploaded").runs if slot[1] == "external")
    run = saved("uploaded").runs[slot]
    assert not run.settings.average_absent
    verdict = json.dumps(run.result.summary)[:-1].encode()
    project = load_project(
        rewritten(verdict, verdict + b" The cohort lacks age, so these were set to the training average.", "uploaded")
    )
    assert project.runs[slot][0]["average_absent"] is project.drafts[slot]["average_absent"] is True
