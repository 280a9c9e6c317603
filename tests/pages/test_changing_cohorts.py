"""Any loaded cohort can be given another outcome, other covariates and other names."""

import numpy as np
import pytest

from pages.inputs import examples
from pages.inputs.cohort import upload
from pages.inputs.cohort.cohorts import add_subgroup
from pages.inputs.cohort.draft import Draft
from pages.inputs.cohort.names import rename
from pages.state.projects import as_project
from pages.state.tab import Tab
from pages.state.workspace import Workspace
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.project import load_project, project_bytes
from prognos_core.readers.cohort import load_cohort
from tests.project.test_saved_projects import FIXTURES, opened

EXAMPLE = "breast_unc_gse1992"


def confirmed(tab, draft, changed="", **values):
    """What the form does."""
    draft.propose(files := draft.files())
    for name, value in values.items():
        draft.set(name, value)
    draft.kind = "Class" if "label" in values else draft.kind
    cohort = upload._cohort(draft, files, upload._reviewed(draft, files))
    upload.accept(tab, draft, cohort.renamed(draft.name), changed)
    return tab.cohort


def changed(tab, **values):
    return confirmed(tab, Draft.of(tab.cohort, tab.workspace.sources.get(tab.active)), tab.active, **values)


def reopened(tab):
    return opened(Upload("p", project_bytes(as_project(tab))))


@pytest.fixture
def uploaded():
    """Patients 0 to 9 have no follow-up, and the even ones are in arm A."""
    follow_up = [f"{'' if n < 10 else n},{int(n % 3 == 0)}" for n in range(40)]
    rows = (f"P{n},{follow_up[n]},{'AB'[n % 2]},{40 + n * 7 % 31},{'xy'[n % 4 // 2]}" for n in range(40))
    file = Upload("ward.csv", "\n".join(["id,months,died,arm,age,response", *rows]).encode())
    confirmed(tab := Tab(Workspace()), Draft({"clinical": (file,)}), time="months", event="died", covariates=["age"])
    return tab


def test_a_subgroup_in_a_reopened_project_takes_another_outcome_with_the_patients_that_it_gains(uploaded):
    add_subgroup(uploaded, uploaded.cohort, ["arm=A"])
    rename(
        uploaded,
        uploaded.cohort,
        "Arm A",
        "relapse",
        variables={"age": "Age at surgery"},
        levels={"response": {"x": "none"}},
        units={"age": "years"},
    )
    before, tab = uploaded.cohort, reopened(uploaded)
    same = changed(tab)
    assert (len(same), same.digest, same.outcome.noun) == (15, before.digest, "relapse")
    other = changed(tab, label="response")
    assert (other.name, len(other), other.outcome.name) == ("Arm A", 20, "response")
    assert (other.heading("age"), other.level("response", "x")) == ("Age at surgery (years)", "none")


def test_without_its_files_a_cohort_says_whom_it_cannot_get_back(uploaded):
    uploaded.workspace.sources.clear()
    other = changed(uploaded, label="response")
    assert (len(other), other.flow[0].remaining, other.origin.value("--time")) == (30, 40, "")
    assert any("10 samples that were excluded" in note.message for note in other.notes)


def test_a_project_may_not_name_a_file_on_the_server(uploaded):
    project = as_project(uploaded)
    project.sources[uploaded.active] = {"clinical": ("/srv/others.csv",), "time": "months"}
    assert load_project(Upload("p", project_bytes(project))).sources == {uploaded.active: {"time": "months"}}


@pytest.mark.slow
def test_every_cohort_of_the_first_release_keeps_its_outcome_under_other_covariates():
    tab = opened(FIXTURES / "uploaded.prognos-project")
    for name, before in list(tab.workspace.cohorts.items()):
        tab.active = name
        after = changed(tab, covariates=before.covariates[:1])
        assert after.covariates == before.covariates[:1]
        assert after.expression.equals(before.expression)
        assert after.clinical.equals(before.clinical)
        assert after.outcome.describe() == before.outcome.describe()
        assert np.array_equal(after.outcome.event, before.outcome.event)


@pytest.mark.slow
def test_a_subgroup_of_an_example_can_be_changed_and_the_example_replaces_no_change(monkeypatch):
    monkeypatch.setattr(examples, "current_tab", lambda: tab)
    tab = Tab(Workspace())
    whole = examples.open_example(EXAMPLE)
    assert examples.open_example(EXAMPLE) is whole
    mine = changed(tab, covariates=["age"])
    add_subgroup(tab, mine, ["grade=3"])
    direct = load_cohort(example=EXAMPLE, where=["grade=3"], covariates=["age"], horizon=24)
    assert changed(tab, horizon=24.0).digest == direct.digest
    assert examples.open_example(EXAMPLE).name == f"{whole.name} 2"
    assert tab.workspace.cohorts[whole.name] is mine


def test_names_that_would_clash_are_refused(uploaded):
    whole = uploaded.cohort
    add_subgroup(uploaded, whole, ["arm=A"])
    with pytest.raises(PrognosError, match="Another cohort"):
        rename(uploaded, uploaded.cohort, whole.name, None)
    with pytest.raises(PrognosError, match="Two variables"):
        rename(uploaded, whole, "", None, variables={"age": "arm"})
