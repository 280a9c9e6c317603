import threading
import time
import weakref
from dataclasses import replace

import numpy as np
import pytest

from pages.state import jobs
from pages.state.faults import UNEXPECTED
from pages.state.jobs import Job
from pages.state.store import Store
from pages.state.tab import Tab
from pages.state.workspace import Workspace
from pages.views.result import is_current
from prognos_core.analyses.base import AnalysisSettings, CohortAnalysis
from prognos_core.analyses.result import Result
from prognos_core.data.cohort import Origin
from prognos_core.data.errors import PrognosError
from prognos_core.runtime.turns import Resource, waiting
from tests.cohorts import make_cohort


def test_idle_workspaces_expire():
    store = Store()
    old, fresh = store.open("old"), store.open("fresh")
    old.last_seen = time.monotonic() - 100
    store.expire(idle_seconds=50)
    assert store.open("old") is not old
    assert store.open("fresh") is fresh


def test_clearing_frees_a_cohort_whoever_still_holds_the_workspace_or_a_queued_job():
    store, cohort = Store(), make_cohort()
    workspace, matrix = store.open("key"), weakref.ref(cohort.expression)
    workspace.add_cohort(cohort)
    queued = Job("owner", cohort.describe)
    workspace.jobs[queued] = cohort.name, "validate"
    del cohort
    assert matrix() is not None
    store.clear("key")
    assert matrix() is None
    assert not queued.active


def test_scores_go_with_their_cohort():
    workspace, cohort = Workspace(), make_cohort()
    workspace.add_cohort(cohort)
    workspace.scores(cohort)["metagenes"] = [1.0]
    assert workspace.scores(cohort)
    workspace.remove_cohort(cohort.name)
    assert workspace.state == {}


def test_a_free_place_goes_to_whoever_has_least_running(monkeypatch):
    monkeypatch.setattr(jobs, "RUNS", Resource(places=2, each=2))
    started, gates, made = [], {}, {}
    for name in ("a1", "a2", "a3", "b1", "b2"):
        gates[name] = threading.Event()
        made[name] = Job(name[0], lambda name=name: (started.append(name), gates[name].wait(30)))
        made[name].start()
        while len(started) + len(waiting(jobs.RUNS)) < len(made):
            time.sleep(0.001)
    made["b2"].cancel()
    for name in ("b2", "a1", "b1", "a3", "a2"):
        gates[name].set()
        assert made[name].finished.wait(30)
    assert started == ["a1", "a2", "b1", "a3"]


@pytest.mark.parametrize("name", ["Ward", "Clinic"])
def test_new_names_retell_the_results_and_fit_nothing(name):
    fits, gate = [], threading.Event()

    def compute(cohort, settings):
        fits.append(settings.seed)
        gate.wait(30)
        return {}

    def tell(numbers, cohort, settings):
        return Result(f"{cohort.name}: {cohort.outcome.name}")

    workspace, cohort = Workspace(), make_cohort().renamed("Ward", "death")
    workspace.add_cohort(cohort)
    workspace.signatures["own"] = None, "Ward"
    gate.set()
    tab = Tab(workspace)
    first, second = (CohortAnalysis(command, "", AnalysisSettings, compute, tell) for command in ("first", "second"))
    assert tab.start(first, cohort, AnalysisSettings()).finished.wait(30)
    gate.clear()
    running = tab.start(second, cohort, AnalysisSettings(seed=1))
    changed = replace(cohort.renamed(name, "relapse"), origin=Origin(("--event-name", "relapse")))
    workspace.add_cohort(changed, "Ward")
    gate.set()
    assert running.finished.wait(30)
    assert list(workspace.cohorts) == [name] == [workspace.signatures["own"][1]]
    for command in ("first", "second"):
        result = tab.runs[name, command].result
        assert result.summary == f"{name}: relapse"
        assert is_current(result, changed)
        assert result.provenance.command.startswith(f"prognos {command} --event-name relapse --")
    assert [verdict for _, verdict in workspace.history] == [f"{name}: relapse"] * 2
    assert fits == [0, 1]
    workspace.add_cohort(changed.take(np.arange(20)).renamed("Few"), name)
    assert list(workspace.cohorts) == [name, "Few"]


@pytest.mark.parametrize(("error", "shown"), [(PrognosError, "patient 17"), (KeyError, UNEXPECTED)])
def test_a_fault_is_logged_without_its_message(error, shown, caplog):
    secret = " ".join(["patient", "17"])

    def work():
        raise error(secret)

    job = Job("owner", work)
    job.run()
    assert job.error == shown
    assert secret not in caplog.text
