"""Work outlasts the server, and reaches nobody else."""

import errno
import os
import stat
from dataclasses import replace

import pytest

from pages.inputs.work.earlier_runs import go_back
from pages.state import saving as saving_module
from pages.state import work_folder
from pages.state.projects import as_project
from pages.state.store import PASSING, Store
from pages.state.tab import Tab
from prognos_core.analyses.catalogue import load_analysis
from prognos_core.data.errors import PrognosError
from prognos_core.data.sources.source import Upload
from prognos_core.frozen.file import MODEL_FILE
from prognos_core.project import load_project, project_bytes
from tests.cohorts import make_cohort
from tests.project.test_saved_projects import FIXTURES
from tests.waiting import soon

COHORT = make_cohort(60, 400, seed=2).renamed("Ward")
KEY = "browser secret-cookie"
BY = [f"gene:{gene}" for gene in COHORT.genes[:2]]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PROGNOS_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr(saving_module, "_PAUSE_SECONDS", 600)  # so that each test says when to save
    return tmp_path / "data"


@pytest.fixture
def server():
    """Starts another."""
    stores = []
    yield lambda: stores.append(Store()) or stores[-1]
    for store in stores:
        store.close()


def run(tab, command, **values):
    analysis = load_analysis(command)
    job = tab.start(analysis, tab.cohort, analysis.settings(**values))
    assert job.finished.wait(60)
    assert job.error is None
    return tab.runs[tab.active, command]


def working(store, key=KEY):
    tab = Tab(store.open(key))
    tab.add_cohort(COHORT)
    run(tab, "survival", by=BY[0])
    return tab


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "lock"}


def test_the_same_user_finds_everything_after_a_restart_and_nobody_else_does(server, folder):
    tab = working(first := server())
    run(tab, "survival", by=BY[1])
    run(tab, "signature", by="grade", fdr=1)
    model = run(tab, "fit", model="clinical").result.files[MODEL_FILE]
    tab.add_cohort(COHORT.take(slice(30)).renamed("Gone"))
    tab.workspace.remove_cohort("Gone")
    before = as_project(tab)
    first.close()

    second = server()
    (again,) = second.open(KEY).tabs.values()
    after = as_project(again)
    assert after.cohorts["Ward"].digest == COHORT.digest
    assert (after.drafts, after.history, after.signatures) == (before.drafts, before.history, before.signatures)
    assert {s: r.summary for s, r in after.results.items()} == {s: r.summary for s, r in before.results.items()}
    assert after.results["Ward", "fit"].files[MODEL_FILE] == model
    assert [values["by"] for values, _ in after.earlier["Ward", "survival"]] == BY[:1]
    assert [list(project.cohorts) for project in again.workspace.removed] == [["Gone"]]
    stranger = second.open("browser another")
    assert not stranger.cohorts
    assert not stranger.saving.others()
    assert not any(b"secret-cookie" in bytes(path) + content for path, content in files(folder).items())
    if os.name == "posix":
        assert {stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.rglob("*"))} == {0o700, 0o600}


def test_a_change_is_saved_by_itself(server, monkeypatch):
    monkeypatch.setattr(saving_module, "_PAUSE_SECONDS", 0.01)
    workspace = working(server()).workspace
    soon(lambda: not workspace.unsaved(), 30)
    assert workspace.saving.saved.runs


def test_an_idle_workspace_leaves_memory_and_comes_back(server):
    workspace = working(store := server()).workspace
    store.expire(idle_seconds=-1)
    assert not workspace.cohorts
    assert list(store.open(KEY).runs) == [("Ward", "survival")]


def test_a_click_or_a_new_name_neither_encodes_nor_writes_the_matrix_again(server, monkeypatch):
    working(first := server())
    first.close()
    (tab,) = server().open(KEY).tabs.values()
    sizes, dump = [], work_folder.Codec.dump
    monkeypatch.setattr(work_folder.Codec, "dump", lambda *a: sizes.append(len(content := dump(*a))) or content)
    tab.state["tabs/data"] = "Subgroup"
    tab.add_cohort(tab.cohort.renamed("Clinic"), "Ward")
    assert tab.workspace.saving.save()
    assert 0 < sum(sizes) < COHORT.expression.to_numpy().nbytes / 5


def test_a_save_that_stops_at_any_step_leaves_the_one_before(server, monkeypatch):
    tab = working(first := server())
    first.close()
    write, found = work_folder.write_whole, []
    while "New" not in found[-1:]:
        (tab,) = (store := server()).open(KEY).tabs.values()
        tab.workspace.remove_cohort("Ward")
        tab.workspace.removed.clear()
        tab.add_cohort(make_cohort(20, 5, seed=len(found)).renamed("New"))
        steps = iter([write] * len(found))
        with monkeypatch.context() as patch:
            patch.setattr(work_folder, "write_whole", lambda *a, steps=steps: next(steps)(*a))
            store.close()
        found += (store := server()).open(KEY).cohorts
        store.close()
    assert found == ["Ward"] * 4 + ["New"]  # after none or more of two tables and a cohort, and then the index


def test_a_failed_save_is_told_and_the_work_stays_until_one_succeeds(server, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    workspace = working(store := server()).workspace
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        store.expire(idle_seconds=-1)
        assert "No space left" in workspace.saving.error
        with pytest.raises(PrognosError, match="would be lost"):
            workspace.saving.begin(workspace.cohorts.clear)
    assert workspace.cohorts
    store.expire()
    assert not workspace.saving.error
    assert not workspace.unsaved()


@pytest.mark.parametrize("harm", ["index", "parts/*"])
def test_work_that_cannot_be_read_is_reported_and_left_alone(server, folder, harm):
    working(first := server())
    first.close()
    damaged = next(folder.glob(f"*/*/*/{harm}"))
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:100])
    before = files(folder)
    tab = Tab(workspace := server().open(KEY))
    assert "could not be opened" in workspace.saving.notice
    tab.add_cohort(make_cohort(20, 5).renamed("New"))
    assert workspace.saving.save()
    assert before.items() < files(folder).items()

    damaged.write_bytes(whole)
    (work,) = workspace.saving.others()
    workspace.saving.open(work.path, workspace.take_up)
    assert list(workspace.cohorts) == ["Ward"]
    assert [work.title for work in workspace.saving.others()] == ["New: 0 results"]


@pytest.mark.slow
def test_a_second_server_neither_writes_to_open_work_nor_deletes_it(server, folder):
    assert working(server()).workspace.saving.save()
    before, second = files(folder), server()
    assert "Another Prognos" in second.open(KEY).saving.notice
    assert working(second).workspace.saving.save()
    second.clear(KEY)
    assert "could not be deleted" in second.open(KEY).saving.notice
    assert files(folder) == before


def test_deleting_leaves_nothing_of_that_user_and_all_of_the_others(server, folder):
    store = server()
    assert working(store, "user other").workspace.saving.save()
    theirs, workspace = set(folder.rglob("*")), working(store).workspace
    project = load_project(FIXTURES / "example.prognos-project")
    workspace.saving.begin(lambda: workspace.take_up([project]))
    assert workspace.saving.save()
    assert [work.title for work in workspace.saving.others()] == ["Ward: 1 result"]
    saving = workspace.saving
    store.clear(KEY)
    saving.save()  # as one that was already due
    assert set(folder.rglob("*")) == theirs
    assert not store.open(KEY).cohorts


def test_a_cohort_that_is_deleted_for_good_leaves_the_disk(server, folder):
    workspace = working(server()).workspace
    workspace.remove_cohort("Ward")
    assert workspace.saving.save()
    assert list(folder.glob("*/*/*/parts/*"))
    workspace.removed.clear()
    assert workspace.saving.save()
    assert not list(folder.glob("*/*/*/parts/*"))


@pytest.mark.parametrize(("key", "no_save"), [(KEY, "True"), (PASSING + "key", "")])
def test_nothing_is_written_without_saving_or_without_a_cookie(server, folder, monkeypatch, key, no_save):
    monkeypatch.setenv("PROGNOS_NO_SAVE", no_save)
    working(store := server(), key)
    store.close()
    assert not folder.exists()


@pytest.mark.slow
def test_every_run_is_kept_and_comes_back_with_its_settings_under_todays_names(server):
    tab, slot = working(server()), ("Ward", "survival")
    first = tab.runs[slot].result
    for _ in range(2):
        run(tab, "survival", by=BY[1])
    tab.workspace.take_up([load_project(Upload("p", project_bytes(as_project(tab))))], tab)
    tab.add_cohort(tab.cohort.renamed("Clinic"), "Ward")
    earlier, _ = tab.workspace.all_runs(slot := ("Clinic", "survival"))
    assert earlier.result.verdict.answer == first.verdict.answer
    go_back(tab, slot, earlier)
    result = tab.runs[slot].result
    assert (tab.drafts[slot]["by"], result.provenance.cohort) == (BY[0], "Clinic")
    assert result.tables
    assert all(table.equals(first.tables[name]) for name, table in result.tables.items())
    assert len(as_project(tab).earlier[slot]) == 1


def test_each_derived_signature_is_listed_without_any_page(server):
    tab = working(server())
    for most in (3, 5, 5):
        run(tab, "signature", by="grade", fdr=1, most=most)
    assert list(tab.workspace.signatures) == ["Derived from Ward, by grade", "Derived from Ward, by grade 2"]


def test_remove_is_undone_even_if_the_name_has_been_taken(server):
    tab = working(server())
    workspace = tab.workspace
    run(tab, "survival", by=BY[1])
    workspace.sources["Ward"] = {"time": "t"}
    workspace.remove_cohort("Ward")
    assert workspace.runs == workspace.earlier == workspace.sources == {}
    tab.add_cohort(other := replace(make_cohort(20, 5), name="Ward"))
    workspace.bring_back(workspace.removed[0], tab)
    assert (workspace.cohorts["Ward"], tab.cohort.digest, workspace.removed) == (other, COHORT.digest, [])
    assert len(workspace.all_runs(slot := ("Ward 2", "survival"))) == 2
    assert (tab.runs[slot].result.provenance.cohort, list(workspace.sources)) == ("Ward 2", ["Ward 2"])
