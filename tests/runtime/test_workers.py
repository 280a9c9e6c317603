"""Runs share one pool of workers. However one of them ends, the next finds the pool free and whole."""

import gc
import math
import os
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from joblib import Parallel, delayed
from joblib.externals.loky.process_executor import _ExecutorManagerThread

from prognos_core.data.errors import PrognosError
from prognos_core.runtime.progress import Cancelled, Watcher
from prognos_core.runtime.turns import waiting
from prognos_core.runtime.workers import _POOL, computing, run_tasks, usable_cores
from tests.waiting import cancelled_if_hung, soon

pytestmark = [pytest.mark.slow, pytest.mark.skipif(usable_cores(2) < 2, reason="needs two cores")]
ONE_QUICK_THEN_LONG = [0, *[120] * 4]


def run(function, tasks, watcher=None, shared=()):
    with cancelled_if_hung(watcher), computing(jobs=2):
        return list(run_tasks(function, shared, tasks, "Working", heavy=True))


class Acting(Watcher):
    """Does something when the first result comes."""

    def __init__(self, action):
        super().__init__()
        self.action = action

    def update(self, stage, done, total):
        if done == 1:
            self.action()


def test_cancel_ends_long_tasks_and_the_waiting_run_goes_on():
    began = threading.Event()
    with ThreadPoolExecutor() as threads:
        first = threads.submit(run, time.sleep, ONE_QUICK_THEN_LONG, watcher := Acting(began.set))
        assert began.wait(60)
        second = threads.submit(run, abs, [-1, -2, -3])
        assert soon(lambda: waiting(_POOL), 20)
        watcher.cancel()
        assert isinstance(first.exception(30), Cancelled)
        assert second.result() == [1, 2, 3]


def test_a_cancel_that_lands_after_its_own_turn_spares_the_next_run():
    # On a busy server, the thread that cancels can be held up between finding the interrupt and calling it.
    found = []
    run(abs, [-1, -2], first := Acting(lambda: found.append(first.interrupt)))
    assert run(time.sleep, [0, 0.3, 0.3], Acting(found[0])) == [None] * 3


@pytest.mark.filterwarnings("ignore:.*adjusting the input task iterator")
def test_an_interrupted_run_frees_the_pool_even_if_a_notebook_keeps_its_traceback():
    def interrupted():
        with computing(jobs=2):
            results = run_tasks(time.sleep, (), ONE_QUICK_THEN_LONG, None, heavy=True)
            next(results)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as kept:
        interrupted()
    assert run(abs, [-1, -2, -3]) == [1, 2, 3]
    assert "results" in kept.traceback[-1].locals


def test_a_cancelled_run_lets_go_of_its_data():
    # More than a pipe holds, so that the last task is stuck halfway to the busy workers.
    patients = {f"patient {number}" for number in range(50_000)}
    kept = weakref.ref(patients)
    watcher = Acting(lambda: threading.Timer(1, watcher.cancel).start())
    with suppress(Cancelled):
        run(lambda _, seconds: time.sleep(seconds), ONE_QUICK_THEN_LONG, watcher, shared=(patients,))
    del patients

    def freed():
        gc.collect()
        return kept() is None

    assert soon(freed, 20)


@pytest.mark.filterwarnings("ignore:.*adjusting the input task iterator")
def test_a_task_handed_out_just_as_the_run_ends_crashes_no_thread(monkeypatch):
    def slowly(manager, check=_ExecutorManagerThread.is_shutting_down):
        time.sleep(0.1)
        return check(manager)

    monkeypatch.setattr(_ExecutorManagerThread, "is_shutting_down", slowly)
    monkeypatch.setattr(threading, "excepthook", (crashes := []).append)
    with computing(jobs=2):
        next(run_tasks(time.sleep, (), ONE_QUICK_THEN_LONG, None, heavy=True))
    assert crashes == []


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [(os._exit, PrognosError, "ended from outside"), (math.log, ValueError, "positive")],
    ids=["a worker dies", "a task fails"],
)
def test_a_failed_run_says_why_and_the_next_one_works(function, error, words):
    with pytest.raises(error, match=words):
        run(function, [0] * 5)
    assert run(abs, [-1, -2, -3]) == [1, 2, 3]


@pytest.mark.filterwarnings("ignore:.*adjusting the input task iterator")
def test_a_run_ends_cleanly_after_the_users_own_joblib_call_has_replaced_its_pool():
    with computing(jobs=2):
        results = run_tasks(abs, (), [-1, -2], None, heavy=True)
        assert next(results) == 1
        assert Parallel(2)(delayed(abs)(number) for number in (-3, -4)) == [3, 4]
    assert run(abs, [-1, -2, -3]) == [1, 2, 3]
