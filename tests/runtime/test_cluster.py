"""The same loop on a real Dask scheduler with two worker processes, all on loopback."""

import os
import pickle
import re
import shlex
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import psutil
import pytest
from distributed import Client

from prognos_core.analyses.evaluation.validate_telling import validate
from prognos_core.data.errors import PrognosError
from prognos_core.runtime.progress import Cancelled, Watcher, watching
from prognos_core.runtime.workers import computing, run_tasks
from tests.browser.driver import free_port, wait_for_port
from tests.cohorts import make_cohort
from tests.waiting import cancelled_if_hung


@pytest.fixture
def cluster(tmp_path):
    """Started by the manual's recipe, but on free ports and with workers that nobody restarts."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    manual = (Path(__file__).parents[2] / "docs/deployment.md").read_text("utf-8").replace("\\\n", "")
    recipe = dict(re.findall(r"^dask (scheduler|worker) (.*) &$", manual, re.M))
    assert all("--dashboard-address 127.0.0.1:" in line for line in recipe.values())
    with ExitStack() as stack:

        def dask(role, *more):
            words = shlex.split(recipe[role].replace(":8786", f":{port}").replace(":8787", ":0"))
            log = stack.enter_context((tmp_path / "dask.log").open("a"))
            command = [sys.executable, "-m", "dask", role, *words, *more]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=log))
            stack.callback(process.kill)
            return process

        wait_for_port(port, scheduler := dask("scheduler", "--port", str(port)))
        workers = [dask("worker", "--nworkers", "1", "--no-nanny") for _ in range(2)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        sockets = [each for process in (scheduler, *workers) for each in psutil.Process(process.pid).net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        yield address, workers


def run_on(address, function, tasks=range(4)):
    with cancelled_if_hung(), computing(scheduler=address):
        return list(run_tasks(function, ("cohort",), tasks, None))


def test_a_cluster_gives_the_local_numbers_even_if_a_worker_dies(cluster, monkeypatch):
    address, workers = cluster
    cohort, models = make_cohort(), ("clinical", "ridge", "boost")
    settings = {"models": models, "set": "boost.n_steps=20", "folds": 3, "repeats": 1, "permutations": 6}

    class Killer(Watcher):
        def update(self, stage, done, total):
            if stage.startswith("Repeating") and done == 1:
                workers[0].kill()

    sent, submit = [], Client.submit

    def recorded(client, function, *arguments, **options):
        if function is pickle.loads:
            sent.append(pickle.loads(*arguments))
        return submit(client, function, *arguments, **options)

    monkeypatch.setattr(Client, "submit", recorded)
    with watching(Killer()):
        remote = validate(cohort, scheduler=address, **settings)
    assert workers[0].poll() is not None
    assert [value.shape for value in sent if isinstance(value, pd.DataFrame)] == [cohort.features().shape]
    local = validate(cohort, jobs=1, **settings)
    for name in ("predictions", "metrics", "permutation"):
        pd.testing.assert_frame_equal(remote.tables[name], local.tables[name], check_exact=True)


def test_an_address_that_is_none_is_a_clear_error():
    with pytest.raises(PrognosError, match="No Dask scheduler"):
        validate(make_cohort(), models=("clinical",), scheduler="nonsense://127.0.0.1:1")


def test_cancel_ends_a_run_that_has_lost_every_worker(cluster):
    address, workers = cluster

    class Killer(Watcher):
        def update(self, stage, done, total):
            if done == 1:
                for worker in workers:
                    worker.kill()
                threading.Timer(0.5, self.cancel).start()

    with watching(Killer()), computing(scheduler=address), pytest.raises(Cancelled):
        list(run_tasks(lambda _, seconds: time.sleep(seconds), ("cohort",), [0, 3600, 3600], "Waiting"))


def test_a_task_that_kills_its_worker_ends_the_run(cluster, monkeypatch):
    monkeypatch.setattr("prognos_core.runtime.cluster._PATIENCE_SECONDS", 2, raising=False)
    with pytest.raises(PrognosError, match="workers kept dying"):
        run_on(cluster[0], lambda *_: os._exit(1))


def test_faults_end_the_run_and_stay_out_of_the_clusters_log(cluster, tmp_path):
    address, _ = cluster
    assert run_on(address, lambda _, task: task, tasks := [(len, "ab"), [1], {"a": 2}]) == tasks
    with pytest.raises(KeyError, match="patient 0"):
        run_on(address, lambda _, task: {}[f"patient {task}"])
    assert "patient 0" not in (tmp_path / "dask.log").read_text()

    with Client(address, set_as_default=False) as client:
        one = list(client.nthreads())[:1]
        client.run(lambda: setattr(sys.modules["prognos_core"], "__version__", "0.0.1"), workers=one)
        with pytest.raises(PrognosError, match=r"it has 0\.0\.1"):
            run_on(address, lambda _, task: task)

        def uninstall():
            sys.modules.update({name: None for name in [*sys.modules, "prognos_core"] if name.startswith("prognos")})

        client.run_on_scheduler(uninstall)
        client.run(uninstall)
    with pytest.raises(PrognosError, match="Install that version on every worker"):
        run_on(address, lambda _, task: task)
