"""The same loop on a real Dask scheduler with two worker processes, all on loopback."""

import pickle
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pandas as pd
import pytest
from distributed import Client

from prognos_core.analyses.validate import validate
from prognos_core.data.errors import PrognosError
from prognos_core.data.progress import Cancelled, Watcher, watching
from prognos_core.validation.workers import computing, run_tasks
from tests.browser.driver import free_port, wait_for_port
from tests.cohorts import make_cohort


@pytest.fixture
def cluster(tmp_path):
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:

        def dask(*words):
            command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        wait_for_port(port, dask("scheduler", "--port", str(port)))
        workers = [dask("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_cluster_gives_the_local_numbers_even_if_a_worker_dies(cluster, monkeypatch):
    address, workers = cluster
    cohort, settings = make_cohort(), {"models": ("clinical", "ridge", "boost"), "repeats": 1, "permutations": 6}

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
